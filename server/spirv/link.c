// Links functions that are written in GLSL into a kernel.
#include "server/spirv/link.h"

#include <string.h>

#include "server/spirv/binary.h"

enum status library_open(struct library *library, struct text spirv, struct error *error)
{
    struct module *module = library->emitter->module;
    if (binary_read(spirv, module->arena, &library->source, error)) {
        return error->status;
    }
    library->linked = arena_allocate(module->arena, library->source.ids.count, sizeof(uint32_t));
    if (module->version < library->source.version) {
        module->version = library->source.version;
    }
    const struct instruction *model = module->first;
    while (model->op != SpvOpMemoryModel) {
        model = model->next;
    }
    if (model->operands[1] == SpvMemoryModelVulkan) {
        emit_capability(library->emitter, SpvCapabilityVulkanMemoryModelDeviceScope);
    }
    return STATUS_OK;
}

static uint32_t link_id(struct library *library, uint32_t id);

static void link_operands(struct library *library, struct instruction *copy)
{
    copy->type = copy->type ? link_id(library, copy->type) : 0;
    for (uint32_t i = 0; i < copy->count; i++) {
        if (copy->is_id[i]) {
            copy->operands[i] = link_id(library, copy->operands[i]);
        }
    }
}

static void link_decorations(struct library *library, uint32_t id, uint32_t linked)
{
    struct module *module = library->emitter->module;
    for (const struct instruction *annotation = library->source.ids.items[id].annotations;
         annotation; annotation = annotation->next_annotation) {
        if (annotation->op == SpvOpDecorate || annotation->op == SpvOpMemberDecorate) {
            struct instruction *copy = emit_copy(library->emitter, annotation);
            copy->operands[0] = linked;
            emit_decoration(library->emitter, copy);
        }
    }
    if (module_is_decorated(module, linked, WHOLE, SpvDecorationBinding)) {
        module_set_binding(module, linked, library->binding);
    }
}

// All of its results get their ids first, since a branch or a phi may refer to a later one.
static uint32_t link_function(struct library *library, const struct instruction *function)
{
    struct module *module = library->emitter->module;
    ARRAY(struct instruction *) copies = {0};
    for (const struct instruction *item = function; item; item = item->next) {
        struct instruction *copy = emit_copy(library->emitter, item);
        *arena_push(module->arena, &copies) = copy;
        library->linked[item->id] = copy->id;
        if (item->op == SpvOpFunctionEnd) {
            break;
        }
    }
    for (size_t i = 0; i < copies.count; i++) {
        link_operands(library, copies.items[i]);
    }
    struct instruction *last = library->emitter->entry;
    while (last->next) {
        last = last->next;
    }
    for (size_t i = 0; i < copies.count; i++) {
        module_insert_after(module, last, copies.items[i]);
        last = copies.items[i];
    }
    return library->linked[function->id];
}

// SPIR-V forbids a second declaration of most types, and Vulkan one of a built-in variable.
static bool is_same(const struct library *library, const struct instruction *original,
                    const struct instruction *copy, const struct instruction *other)
{
    if (other->op != copy->op || other->type != copy->type || other->count != copy->count ||
        memcmp(other->operands, copy->operands, copy->count * sizeof *copy->operands) != 0) {
        return false;
    }
    if (copy->op == SpvOpVariable) {
        return copy->operands[0] == SpvStorageClassInput &&
               module_decoration(library->emitter->module, other->id, WHOLE,
                                 SpvDecorationBuiltIn) ==
                   module_decoration(&library->source, original->id, WHOLE, SpvDecorationBuiltIn);
    }
    return copy->op != SpvOpTypeStruct && copy->op != SpvOpTypeArray &&
           copy->op != SpvOpTypeRuntimeArray;
}

static uint32_t link_global(struct library *library, const struct instruction *original)
{
    struct module *module = library->emitter->module;
    if (original->op == SpvOpExtInstImport) {
        return module_glsl_import(module);
    }
    uint32_t constant =
        module_decoration(&library->source, original->id, WHOLE, SpvDecorationSpecId);
    if (constant) {
        return module_constant(module, link_id(library, original->type),
                               library->constants[constant]);
    }
    struct instruction *copy = emit_copy(library->emitter, original);
    link_operands(library, copy);
    for (const struct instruction *other = module->first; other->op != SpvOpFunction;
         other = other->next) {
        if (is_same(library, original, copy, other)) {
            return other->id;
        }
    }
    emit_global(library->emitter, copy);
    link_decorations(library, original->id, copy->id);
    return copy->id;
}

static uint32_t link_id(struct library *library, uint32_t id)
{
    if (!library->linked[id]) {
        const struct instruction *original = module_definition(&library->source, id);
        library->linked[id] = original->op == SpvOpFunction ? link_function(library, original)
                                                            : link_global(library, original);
    }
    return library->linked[id];
}

// glslang names a function with its parameters' types, as in "offer(u1;u1;".
struct instruction *library_function(struct library *library, const char *name)
{
    size_t length = strlen(name);
    const struct instruction *label = library->source.first;
    while (label->op != SpvOpName || strncmp(instruction_string(label, 1), name, length) != 0 ||
           instruction_string(label, 1)[length] != '(') {
        label = label->next;
    }
    return module_definition(library->emitter->module, link_id(library, label->operands[0]));
}

uint32_t library_call(struct library *library, const char *name, const uint32_t *arguments,
                      size_t count)
{
    const struct instruction *function = library_function(library, name);
    uint32_t *ids = arena_allocate(library->emitter->module->arena, count + 1, sizeof *ids);
    ids[0] = function->id;
    for (size_t i = 0; i < count; i++) {
        ids[i + 1] = emit_condition(library->emitter, arguments[i]);
    }
    return emit(library->emitter, SpvOpFunctionCall, function->type, ids, count + 1);
}
