// Renumbers the resources into one set of push descriptors, and sets NonWritable from actual use:
// the engine places barriers by `writable`, and drivers and validation layers go by the decoration.
#include "server/compile/passes/passes.h"

static void set_writable(struct module *module, uint32_t id, uint32_t member, bool writable)
{
    (writable ? module_undecorate : module_decorate)(module, id, member, SpvDecorationNonWritable);
}

static void bind_variable(struct module *module, const struct resource *resource, uint32_t id,
                          uint32_t binding)
{
    bool writable = resource->access & ACCESS_WRITE;
    module_set_binding(module, id, binding);
    if (resource->kind == RESOURCE_BUFFER || resource->is_storage) {
        set_writable(module, id, WHOLE, writable);
    }
    if (resource->is_storage) {
        (resource->access & ACCESS_READ ? module_undecorate : module_decorate)(
            module, id, WHOLE, SpvDecorationNonReadable);
    }
    // Otherwise a driver may assume that two variables at one binding do not alias.
    if (writable && resource->variables.count > 1) {
        module_undecorate(module, id, WHOLE, SpvDecorationRestrict);
        module_decorate(module, id, WHOLE, SpvDecorationAliased);
    }
}

static void mark_block(struct module *module, const struct instruction *variable, bool writable)
{
    const struct instruction *block = module_pointee(module, variable);
    for (uint32_t member = 0; member < block->count; member++) {
        set_writable(module, block->id, member, writable);
    }
}

static void mark_members(struct compilation *compilation, bool writable)
{
    for (size_t i = 0; i < compilation->interface.resources.count; i++) {
        const struct resource *resource = &compilation->interface.resources.items[i];
        if (resource->kind != RESOURCE_BUFFER ||
            (bool)(resource->access & ACCESS_WRITE) != writable) {
            continue;
        }
        for (size_t j = 0; j < resource->variables.count; j++) {
            mark_block(&compilation->module, resource->variables.items[j], writable);
        }
    }
}

enum status pass_bind(struct compilation *compilation, struct error *error)
{
    (void)error;
    struct module *module = &compilation->module;
    uint32_t binding = 0;
    for (; binding < compilation->interface.resources.count; binding++) {
        const struct resource *resource = &compilation->interface.resources.items[binding];
        for (size_t i = 0; i < resource->variables.count; i++) {
            bind_variable(module, resource, resource->variables.items[i]->id, binding);
        }
    }
    // Buffers may share a type. Mark the writable ones last, so that its members stay writable.
    mark_members(compilation, false);
    mark_members(compilation, true);
    for (size_t i = 0; i < compilation->interface.resources.count; i++) {
        const struct instruction *counter = compilation->interface.resources.items[i].counter;
        if (counter) {
            module_set_binding(module, counter->id, binding++);
            set_writable(module, counter->id, WHOLE, true);
            mark_block(module, counter, true);
        }
    }
    return STATUS_OK;
}
