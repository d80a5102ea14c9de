// Renumbers the resources for one set of push descriptors, and makes NonWritable tell the truth:
// the engine places barriers by `writable`, and drivers and validation layers go by the decoration.
#include "server/compile/passes/passes.h"

static void set_writable(struct module *module, uint32_t id, uint32_t member, bool writable)
{
    (writable ? module_undecorate : module_decorate)(module, id, member, SpvDecorationNonWritable);
}

static void bind_variable(struct module *module, const struct resource *resource, uint32_t id,
                          uint32_t binding)
{
    module_decorate_number(module, id, SpvDecorationDescriptorSet, 0);
    module_decorate_number(module, id, SpvDecorationBinding, binding);
    if (resource->kind == RESOURCE_BUFFER) {
        set_writable(module, id, WHOLE, resource->writable);
    }
    // Without this a driver may take two views of one buffer for two buffers.
    if (resource->writable && resource->variables.count > 1) {
        module_undecorate(module, id, WHOLE, SpvDecorationRestrict);
        module_decorate(module, id, WHOLE, SpvDecorationAliased);
    }
}

static void mark_members(struct compilation *compilation, bool writable)
{
    struct module *module = &compilation->module;
    for (size_t i = 0; i < compilation->interface.resources.count; i++) {
        const struct resource *resource = &compilation->interface.resources.items[i];
        if (resource->kind != RESOURCE_BUFFER || resource->writable != writable) {
            continue;
        }
        for (size_t j = 0; j < resource->variables.count; j++) {
            const struct instruction *block = module_pointee(module, resource->variables.items[j]);
            for (uint32_t member = 0; member < block->count; member++) {
                set_writable(module, block->id, member, writable);
            }
        }
    }
}

enum status pass_bind(struct compilation *compilation, struct error *error)
{
    (void)error;
    for (uint32_t i = 0; i < compilation->interface.resources.count; i++) {
        const struct resource *resource = &compilation->interface.resources.items[i];
        for (size_t j = 0; j < resource->variables.count; j++) {
            bind_variable(&compilation->module, resource, resource->variables.items[j]->id, i);
        }
    }
    // Buffers may share a type, so the writable ones have the last word on its members.
    mark_members(compilation, false);
    mark_members(compilation, true);
    return STATUS_OK;
}
