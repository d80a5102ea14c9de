// Describes a kernel's resources and parameters, and names them.
//
// Resources and parameters have separate namespaces, since a job binds the first and sets the
// second. So the only member of a uniform block can name both the block and the parameter.
#include "server/compile/reflect/reflect.h"

#include "proto/protocol.h"
#include "server/compile/reflect/declaration.h"
#include "server/compile/reflect/layout.h"
#include "server/compile/reflect/names.h"

#define UNUSED SIZE_MAX // the owner of the names that belong to nothing in the interface

struct reflection {
    struct compilation *compilation;
    claim_list resource_names, parameter_names;
    size_t field_budget;
    size_t bindings; // of resources and counters so far
};

static void claim(struct reflection *reflection, claim_list *claims, size_t owner, const char *name,
                  enum name_rank rank)
{
    if (owner == UNUSED) {
        rank = rank == RANK_VARIABLE ? RANK_UNUSED_VARIABLE : RANK_UNUSED_ALIAS;
    }
    if (name) {
        *arena_push(reflection->compilation->arena, claims) =
            (struct name_claim){name, rank, owner};
    }
}

// The first name that a resource gets is its main name, and the rest are aliases.
static void claim_resource_names(struct reflection *reflection,
                                 const struct declaration *declaration, size_t owner)
{
    claim_list *claims = &reflection->resource_names;
    bool member_is_variable = !declaration->instance_name && declaration->kind == RESOURCE_BUFFER;
    claim(reflection, claims, owner, declaration->instance_name, RANK_VARIABLE);
    if (member_is_variable) {
        claim(reflection, claims, owner, declaration->only_member_name, RANK_VARIABLE);
    }
    claim(reflection, claims, owner, declaration->block_name, RANK_ALIAS);
    claim(reflection, claims, owner, declaration->only_member_name, RANK_ALIAS);
    claim(reflection, claims, owner, declaration->location, RANK_BINDING);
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
    claim_list *claims = &reflection->parameter_names;
    const char *instance = declaration->instance_name;
    const char *block = declaration->block_name ? declaration->block_name : declaration->location;
    claim(reflection, claims, owner, path, instance ? RANK_ALIAS : RANK_VARIABLE);
    claim(reflection, claims, owner, qualify(arena, instance, path), RANK_VARIABLE);
    claim(reflection, claims, owner, qualify(arena, block, path), RANK_ALIAS);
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

static bool is_at(const struct resource *resource, const struct declaration *declaration)
{
    const char *own = resource->subscripts;
    const char *wanted = declaration->hints->subscripts;
    return resource->set == declaration->set && resource->binding == declaration->binding &&
           strcmp(own ? own : "", wanted ? wanted : "") == 0;
}

// The index of the resource at the declaration's set and binding, or the number of resources.
static size_t find_resource(const struct interface *interface,
                            const struct declaration *declaration)
{
    size_t index = 0;
    while (index < interface->resources.count &&
           !is_at(&interface->resources.items[index], declaration)) {
        index++;
    }
    return index;
}

// Whether the declaration may share the resource's binding. Blocks' types may differ; images' not.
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
        described.subscripts = declaration->hints->subscripts;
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
    if (!declaration->is_block && !declaration->image &&
        declaration->type->op != SpvOpTypeSampler) {
        return error_set(error, STATUS_UNSUPPORTED,
                         "an array of resources needs a stated length of a few thousand at most, "
                         "and cannot be passed to a function or copied whole");
    }
    if (declaration->variable->operands[0] == SpvStorageClassUniformConstant) {
        return add_handle(reflection, declaration, error);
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
        return after_prefix(user_type, "append")    ? "append"
               : after_prefix(user_type, "consume") ? "consume"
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

// Adds a resource without fields for a buffer that was optimised away while its counter is used.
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
        // An unused declaration at a used binding is an alias of that resource, unless the module
        // has other entry points, to which it may belong.
        size_t index = find_resource(&compilation->interface, declaration);
        bool is_view = index < compilation->interface.resources.count &&
                       is_view_of(&compilation->module, declaration,
                                  &compilation->interface.resources.items[index]) &&
                       !compilation->has_other_entries;
        claim_resource_names(reflection, declaration, is_view ? index : UNUSED);
    }
    if (declaration->is_block && declaration->kind == RESOURCE_UNIFORMS) {
        // Errors in an unused block are ignored, and the fields found before the error count.
        struct layout layout;
        layout_of_block(&compilation->module, declaration->type, &reflection->field_budget, &layout,
                        &(struct error){0});
        for (size_t i = 0; i < layout.fields.count; i++) {
            claim_parameter_names(reflection, declaration, layout.fields.items[i].names.items[0],
                                  UNUSED);
        }
    }
}

static void assign_names(struct reflection *reflection, claim_list *claims)
{
    struct arena *arena = reflection->compilation->arena;
    struct interface *interface = &reflection->compilation->interface;
    names_resolve(claims, arena);
    for (size_t i = 0; i < claims->count; i++) {
        const struct name_claim *name = &claims->items[i];
        if (!name->won) {
            continue;
        }
        string_list *names = &interface->unused;
        if (name->owner != UNUSED) {
            names = claims == &reflection->resource_names
                        ? &interface->resources.items[name->owner].names
                        : &interface->parameters.items[name->owner].names;
        }
        *arena_push(arena, names) = name->name;
    }
}

enum status pass_reflect(struct compilation *compilation, struct error *error)
{
    module_trace_usage(&compilation->module, compilation->entry);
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
    assign_names(&reflection, &reflection.resource_names);
    assign_names(&reflection, &reflection.parameter_names);

    // A resource is always named by its binding, but a parameter may lose every name in ties.
    for (size_t i = 0; i < compilation->interface.parameters.count; i++) {
        string_list *names = &compilation->interface.parameters.items[i].names;
        if (names->count == 0) {
            *arena_push(compilation->arena, names) =
                arena_print(compilation->arena, "parameter#%zu", i);
        }
    }
    return STATUS_OK;
}
