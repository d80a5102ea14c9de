// Describes a kernel's resources and parameters, and settles what each is called.
//
// Resources take ranges and parameters take numbers, so each have their own names: the only member
// of a uniform block names both the block and itself.
//
// What a front end must provide:
// - A set and binding of its own for each resource and counter. Those that share one are one
//   resource, so registers such as t0 and u0 must be set apart.
// - On each variable, the name that the user gave it.
// - For a counter, the CounterBuffer decoration on its buffer X, or the name "X@count".
// - For an image's number of columns, its format or a UserTypeGOOGLE such as "buffer:<float3>".
//   That decoration also tells append and consume buffers, which are otherwise known by their use.
// - `formats_are_guesses`, if the source declares no formats.
// - Images that go from their variables to their uses only by loads and calls.
#include "proto/protocol.h"
#include "server/compile/declaration.h"
#include "server/compile/layout.h"
#include "server/compile/names.h"
#include "server/compile/passes/passes.h"

#define UNUSED SIZE_MAX // the owner of the names that belong to nothing in the interface

struct reflection {
    struct compilation *compilation;
    struct name_contest resource_names, parameter_names;
    size_t field_budget;
    size_t bindings; // of resources and counters so far
};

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

// Blocks may see one buffer in different ways, but images must agree.
static bool is_view_of(const struct module *module, const struct declaration *declaration,
                       const struct resource *resource)
{
    return resource->kind == declaration->kind &&
           (declaration->is_block || resource->variables.count == 0 ||
            module_pointee(module, resource->variables.items[0]) == declaration->type);
}

static enum status take_binding(struct reflection *reflection, struct error *error)
{
    if (++reflection->bindings > LIMIT_KERNEL_RESOURCES) {
        return error_set(error, STATUS_OVER_LIMIT,
                         "it is past the limit of %d resources in a kernel",
                         LIMIT_KERNEL_RESOURCES);
    }
    return STATUS_OK;
}

static enum status add_resource(struct reflection *reflection,
                                const struct declaration *declaration, struct resource described,
                                struct error *error)
{
    struct arena *arena = reflection->compilation->arena;
    struct interface *interface = &reflection->compilation->interface;
    size_t index = find_resource(interface, declaration);
    if (index == interface->resources.count) {
        if (take_binding(reflection, error)) {
            return error->status;
        }
        described.set = declaration->set;
        described.binding = declaration->binding;
        *arena_push(arena, &interface->resources) = described;
    }
    struct resource *resource = &interface->resources.items[index];
    if (!is_view_of(&reflection->compilation->module, declaration, resource)) {
        return error_set(error, STATUS_BAD_SHADER, "set %u, binding %u is both %s", resource->set,
                         resource->binding,
                         declaration->is_block && resource->kind <= RESOURCE_UNIFORMS
                             ? "a buffer and a uniform block"
                             : "this and a resource of another type");
    }
    *arena_push(arena, &resource->variables) = declaration->variable;
    claim_resource_names(reflection, declaration, index);
    if (resource->kind == RESOURCE_UNIFORMS) {
        resource->stride =
            described.stride > resource->stride ? described.stride : resource->stride;
        add_parameters(reflection, declaration, &described.fields, (int)index);
    }
    resource->access |= declaration->variable->access;
    return STATUS_OK;
}

static enum status add_handle(struct reflection *reflection, const struct declaration *declaration,
                              struct error *error)
{
    struct resource resource = {.kind = declaration->kind};
    if (!declaration->image && declaration->type->op != SpvOpTypeSampler) {
        return error_set(error, STATUS_UNSUPPORTED,
                         "arrays of textures or samplers are not supported: declare each apart, or "
                         "use one 2D array texture");
    }
    if (declaration->image && declaration_describe_image(&reflection->compilation->module,
                                                         declaration, &resource, error)) {
        return error->status;
    }
    return add_resource(reflection, declaration, resource, error);
}

static enum status add_used(struct reflection *reflection, const struct declaration *declaration,
                            struct error *error)
{
    struct compilation *compilation = reflection->compilation;
    if (declaration->variable->operands[0] == SpvStorageClassUniformConstant) {
        return add_handle(reflection, declaration, error);
    }
    if (!declaration->is_block) {
        return error_set(error, STATUS_UNSUPPORTED,
                         "arrays of blocks are not supported: declare each block apart, or put the "
                         "array inside one block");
    }
    bool is_buffer = declaration->kind == RESOURCE_BUFFER && !declaration->is_push;
    if (!is_buffer && declaration->variable->access & ACCESS_WRITE) {
        return error_set(error, STATUS_BAD_SHADER, "it is uniform, and may only be read");
    }
    struct layout layout;
    if ((is_buffer ? layout_of_buffer : layout_of_block)(
            &compilation->module, declaration->type, &reflection->field_budget, &layout, error)) {
        return error->status;
    }
    if (!declaration->is_push) {
        const char *user_type = declaration->hints->user_type;
        struct resource resource = {
            .kind = declaration->kind,
            .is_raw = is_buffer && user_type && strstr(user_type, "byteaddressbuffer"),
            .header = layout.header,
            .stride = layout.stride,
            .fields = layout.fields,
        };
        return add_resource(reflection, declaration, resource, error);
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

static const char *counter_use(const struct resource *buffer, const char *user_type)
{
    if (user_type) {
        return strstr(user_type, "append") == user_type    ? "append"
               : strstr(user_type, "consume") == user_type ? "consume"
                                                           : "count";
    }
    unsigned counting =
        buffer->counter->access & (ACCESS_COUNT_UP | ACCESS_COUNT_DOWN | ACCESS_CHANGE);
    unsigned data = buffer->access & (ACCESS_READ | ACCESS_WRITE);
    if (counting == ACCESS_COUNT_UP && data == ACCESS_WRITE) {
        return "append";
    }
    return counting == ACCESS_COUNT_DOWN && data == ACCESS_READ ? "consume" : "count";
}

// Stands in for a buffer that an optimiser dropped, as only its counter is used. It has no fields.
static enum status add_dropped_buffer(struct reflection *reflection,
                                      const struct declaration *counter, struct error *error)
{
    struct interface *interface = &reflection->compilation->interface;
    claim(reflection, &reflection->resource_names, interface->resources.count,
          counter->hints->counted_name, RANK_VARIABLE);
    claim(reflection, &reflection->resource_names, interface->resources.count, counter->location,
          RANK_BINDING);
    *arena_push(reflection->compilation->arena, &interface->resources) = (struct resource){
        .kind = RESOURCE_BUFFER, .set = counter->set, .binding = counter->binding};
    return take_binding(reflection, error);
}

static enum status add_counter(struct reflection *reflection, const struct declaration *counter,
                               struct error *error)
{
    struct compilation *compilation = reflection->compilation;
    struct declaration buffer = *counter;
    size_t index = find_resource(&compilation->interface, counter);
    if (counter->hints->counted) {
        bool is_buffer = declaration_read(&compilation->module, counter->hints->counted, &buffer) &&
                         buffer.kind == RESOURCE_BUFFER && !buffer.is_counter;
        index = is_buffer ? find_resource(&compilation->interface, &buffer) : SIZE_MAX;
    } else if (index < compilation->interface.resources.count) {
        index = SIZE_MAX;
    } else if (add_dropped_buffer(reflection, counter, error)) {
        return error->status;
    }
    if (index == SIZE_MAX || compilation->interface.resources.items[index].counter) {
        return error_set(error, STATUS_BAD_SHADER, "it is not the one counter of a storage buffer");
    }
    struct resource *resource = &compilation->interface.resources.items[index];
    resource->counter = counter->variable;
    resource->counter_use = counter_use(resource, buffer.hints->user_type);
    return take_binding(reflection, error);
}

static void add_unused(struct reflection *reflection, const struct declaration *declaration)
{
    struct compilation *compilation = reflection->compilation;
    if (!declaration->is_push) {
        // At a used binding it is one more view of that resource, unless it may be another
        // kernel's.
        size_t index = find_resource(&compilation->interface, declaration);
        bool is_view = index < compilation->interface.resources.count &&
                       is_view_of(&compilation->module, declaration,
                                  &compilation->interface.resources.items[index]) &&
                       !compilation->has_other_entries;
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
    ARRAY(struct declaration) counters = {0};
    ARRAY(struct declaration) unused = {0};
    for (struct instruction *item = compilation->module.first; item; item = item->next) {
        struct declaration declaration;
        if (!declaration_read(&compilation->module, item, &declaration)) {
            continue;
        }
        if (declaration.is_counter) {
            *arena_push(compilation->arena, &counters) = declaration;
        } else if (!item->used) {
            *arena_push(compilation->arena, &unused) = declaration;
        } else if (add_used(&reflection, &declaration, error)) {
            return error_within(error, "'%s'", declaration_label(&declaration));
        }
    }
    for (size_t i = 0; i < counters.count; i++) {
        if (counters.items[i].variable->used &&
            add_counter(&reflection, &counters.items[i], error)) {
            return error_within(error, "'%s'", declaration_label(&counters.items[i]));
        }
    }
    for (size_t i = 0; i < unused.count; i++) {
        add_unused(&reflection, &unused.items[i]);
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
