// Describes a kernel's resources and parameters, and settles what each is called.
//
// Resources take ranges and parameters take numbers, so each have their own names: the only member
// of a uniform block names both the block and itself.
#include "proto/protocol.h"
#include "server/compile/layout.h"
#include "server/compile/names.h"
#include "server/compile/passes/passes.h"

#define UNUSED SIZE_MAX // the owner of the names that belong to nothing in the interface

struct reflection {
    struct compilation *compilation;
    struct name_contest resource_names, parameter_names;
    size_t field_budget;
};

// A variable that the host supplies.
struct declaration {
    struct instruction *variable;
    const struct instruction *type;
    bool is_block, is_push;
    enum resource_kind kind;
    uint32_t set, binding;
    const char *instance_name, *block_name, *only_member_name; // each may be NULL
    const char *location;                                      // SET.BINDING, or "push"
};

static bool read_declaration(const struct module *module, struct instruction *variable,
                             struct declaration *declaration)
{
    SpvStorageClass storage =
        variable->op == SpvOpVariable ? variable->operands[0] : SpvStorageClassMax;
    if (storage != SpvStorageClassStorageBuffer && storage != SpvStorageClassUniform &&
        storage != SpvStorageClassUniformConstant && storage != SpvStorageClassPushConstant) {
        return false;
    }
    const struct instruction *type = module_pointee(module, variable);
    bool is_block = type->op == SpvOpTypeStruct && storage != SpvStorageClassUniformConstant;
    bool is_buffer = storage == SpvStorageClassStorageBuffer ||
                     module_is_decorated(module, type->id, WHOLE, SpvDecorationBufferBlock);
    *declaration = (struct declaration){
        .variable = variable,
        .type = type,
        .is_block = is_block,
        .is_push = storage == SpvStorageClassPushConstant,
        .kind = is_buffer ? RESOURCE_BUFFER : RESOURCE_UNIFORMS,
        .set = module_decoration(module, variable->id, WHOLE, SpvDecorationDescriptorSet),
        .binding = module_decoration(module, variable->id, WHOLE, SpvDecorationBinding),
        .instance_name = module_name(module, variable->id, WHOLE),
        .block_name = is_block ? module_name(module, type->id, WHOLE) : NULL,
        .only_member_name = is_block && type->count == 1 ? module_name(module, type->id, 0) : NULL,
    };
    declaration->location =
        declaration->is_push
            ? "push"
            : arena_print(module->arena, "%u.%u", declaration->set, declaration->binding);
    return true;
}

static const char *label_of(const struct declaration *declaration)
{
    if (declaration->instance_name) {
        return declaration->instance_name;
    }
    return declaration->block_name ? declaration->block_name : declaration->location;
}

static void claim(struct reflection *reflection, struct name_contest *contest, size_t owner,
                  const char *name, enum name_rank rank)
{
    if (owner == UNUSED) {
        rank = rank == RANK_VARIABLE ? RANK_UNUSED_VARIABLE : RANK_UNUSED_ALIAS;
    }
    names_claim(contest, reflection->compilation->arena, (struct name_claim){name, rank, owner});
}

// The first name that an owner wins is its own, and the rest are aliases.
static void claim_resource_names(struct reflection *reflection,
                                 const struct declaration *declaration, size_t owner)
{
    struct name_contest *contest = &reflection->resource_names;
    bool member_is_variable = !declaration->instance_name && declaration->kind == RESOURCE_BUFFER;
    claim(reflection, contest, owner, declaration->instance_name, RANK_VARIABLE);
    if (member_is_variable) {
        claim(reflection, contest, owner, declaration->only_member_name, RANK_VARIABLE);
    }
    claim(reflection, contest, owner, declaration->block_name, RANK_ALIAS);
    claim(reflection, contest, owner, declaration->only_member_name, RANK_ALIAS);
    claim(reflection, contest, owner, declaration->location, RANK_BINDING);
}

static const char *qualify(struct arena *arena, const char *prefix, const char *path)
{
    return prefix ? arena_print(arena, "%.200s.%s", prefix, path) : NULL;
}

static void claim_parameter_names(struct reflection *reflection,
                                  const struct declaration *declaration, const char *path,
                                  size_t owner)
{
    struct arena *arena = reflection->compilation->arena;
    struct name_contest *contest = &reflection->parameter_names;
    const char *instance = declaration->instance_name;
    const char *block = declaration->block_name ? declaration->block_name : declaration->location;
    claim(reflection, contest, owner, path, instance ? RANK_ALIAS : RANK_VARIABLE);
    claim(reflection, contest, owner, qualify(arena, instance, path), RANK_VARIABLE);
    claim(reflection, contest, owner, qualify(arena, block, path), RANK_ALIAS);
}

static void add_parameters(struct reflection *reflection, const struct declaration *declaration,
                           const field_list *fields, int block)
{
    field_list *parameters = &reflection->compilation->interface.parameters;
    for (size_t i = 0; i < fields->count; i++) {
        struct field parameter = fields->items[i];
        claim_parameter_names(reflection, declaration, parameter.names.items[0], parameters->count);
        parameter.names = (string_list){0};
        parameter.block = block;
        *arena_push(reflection->compilation->arena, parameters) = parameter;
    }
}

// Gives the number of resources if none of them is at the declaration's set and binding.
static size_t find_resource(const struct interface *interface,
                            const struct declaration *declaration)
{
    size_t index = 0;
    while (index < interface->resources.count &&
           (interface->resources.items[index].set != declaration->set ||
            interface->resources.items[index].binding != declaration->binding)) {
        index++;
    }
    return index;
}

static enum status add_resource(struct reflection *reflection,
                                const struct declaration *declaration, const struct layout *layout,
                                struct error *error)
{
    struct arena *arena = reflection->compilation->arena;
    struct interface *interface = &reflection->compilation->interface;
    size_t index = find_resource(interface, declaration);
    if (index == LIMIT_KERNEL_RESOURCES) {
        return error_set(error, STATUS_OVER_LIMIT,
                         "it is past the limit of %d resources in a kernel",
                         LIMIT_KERNEL_RESOURCES);
    }
    if (index == interface->resources.count) {
        *arena_push(arena, &interface->resources) = (struct resource){
            .kind = declaration->kind,
            .header = layout->header,
            .stride = layout->stride,
            .fields = layout->fields,
            .set = declaration->set,
            .binding = declaration->binding,
        };
    }
    struct resource *resource = &interface->resources.items[index];
    if (resource->kind != declaration->kind) {
        return error_set(error, STATUS_BAD_SHADER,
                         "set %u, binding %u is both a buffer and a uniform block", resource->set,
                         resource->binding);
    }
    *arena_push(arena, &resource->variables) = declaration->variable;
    claim_resource_names(reflection, declaration, index);
    if (resource->kind == RESOURCE_UNIFORMS) {
        resource->stride = layout->stride > resource->stride ? layout->stride : resource->stride;
        add_parameters(reflection, declaration, &layout->fields, (int)index);
    }
    resource->writable |= declaration->variable->written;
    return STATUS_OK;
}

static enum status add_used(struct reflection *reflection, const struct declaration *declaration,
                            struct error *error)
{
    struct compilation *compilation = reflection->compilation;
    if (declaration->variable->operands[0] == SpvStorageClassUniformConstant) {
        return error_set(error, STATUS_UNSUPPORTED,
                         "images and samplers are not supported: use a buffer");
    }
    if (!declaration->is_block) {
        return error_set(error, STATUS_UNSUPPORTED,
                         "arrays of blocks are not supported: declare each block apart, or put the "
                         "array inside one block");
    }
    bool is_buffer = declaration->kind == RESOURCE_BUFFER && !declaration->is_push;
    if (!is_buffer && declaration->variable->written) {
        return error_set(error, STATUS_BAD_SHADER, "it is uniform, and may only be read");
    }
    struct layout layout;
    if ((is_buffer ? layout_of_buffer : layout_of_block)(
            &compilation->module, declaration->type, &reflection->field_budget, &layout, error)) {
        return error->status;
    }
    if (!declaration->is_push) {
        return add_resource(reflection, declaration, &layout, error);
    }
    if (compilation->push_size) {
        return error_set(error, STATUS_BAD_SHADER, "a kernel may use one block of push constants");
    }
    // Vulkan pushes whole words.
    compilation->push_size =
        layout.stride > UINT32_MAX - 3 ? UINT32_MAX : (layout.stride + 3) & ~3U;
    add_parameters(reflection, declaration, &layout.fields, BLOCK_PUSH_CONSTANTS);
    return STATUS_OK;
}

static void add_unused(struct reflection *reflection, const struct declaration *declaration)
{
    struct compilation *compilation = reflection->compilation;
    if (!declaration->is_push) {
        // At a used binding it is one more view of that resource, unless it may be another
        // kernel's.
        size_t index = find_resource(&compilation->interface, declaration);
        bool is_view = index < compilation->interface.resources.count &&
                       compilation->interface.resources.items[index].kind == declaration->kind &&
                       declaration->is_block && !compilation->has_other_entries;
        claim_resource_names(reflection, declaration, is_view ? index : UNUSED);
    }
    if (declaration->is_block && declaration->kind == RESOURCE_UNIFORMS) {
        // A block that is not used cannot fail the kernel: it gives as many names as it can.
        struct layout layout;
        layout_of_block(&compilation->module, declaration->type, &reflection->field_budget, &layout,
                        &(struct error){0});
        for (size_t i = 0; i < layout.fields.count; i++) {
            claim_parameter_names(reflection, declaration, layout.fields.items[i].names.items[0],
                                  UNUSED);
        }
    }
}

static void hand_out_names(struct reflection *reflection, struct name_contest *contest)
{
    struct arena *arena = reflection->compilation->arena;
    struct interface *interface = &reflection->compilation->interface;
    names_settle(contest, arena);
    for (size_t i = 0; i < contest->claims.count; i++) {
        const struct name_claim *name = &contest->claims.items[i];
        if (!name->won) {
            continue;
        }
        string_list *names = &interface->unused;
        if (name->owner != UNUSED) {
            names = contest == &reflection->resource_names
                        ? &interface->resources.items[name->owner].names
                        : &interface->parameters.items[name->owner].names;
        }
        *arena_push(arena, names) = name->name;
    }
}

enum status pass_reflect(struct compilation *compilation, struct error *error)
{
    struct reflection reflection = {compilation, .field_budget = LAYOUT_MOST_FIELDS};
    struct declaration declaration;
    for (struct instruction *variable = compilation->module.first; variable;
         variable = variable->next) {
        if (variable->used && read_declaration(&compilation->module, variable, &declaration) &&
            add_used(&reflection, &declaration, error)) {
            return error_within(error, "'%s'", label_of(&declaration));
        }
    }
    for (struct instruction *variable = compilation->module.first; variable;
         variable = variable->next) {
        if (!variable->used && read_declaration(&compilation->module, variable, &declaration)) {
            add_unused(&reflection, &declaration);
        }
    }
    hand_out_names(&reflection, &reflection.resource_names);
    hand_out_names(&reflection, &reflection.parameter_names);

    // A resource always wins its binding, but SPIR-V lets two members have every name in common.
    for (size_t i = 0; i < compilation->interface.parameters.count; i++) {
        string_list *names = &compilation->interface.parameters.items[i].names;
        if (names->count == 0) {
            *arena_push(compilation->arena, names) =
                arena_print(compilation->arena, "parameter#%zu", i);
        }
    }
    return STATUS_OK;
}
