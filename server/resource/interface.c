// What a kernel takes. The compiler has read a client's file, so its reply is not trusted.
#include "server/resource/interface.h"

#include <stdio.h>
#include <stdlib.h>

#include "server/base/append.h"
#include "server/base/arithmetic.h"
#include "server/resource/sampler.h"
#include "server/spirv/comparison.h"

static uint32_t number(const msgpack_object *map, const char *key, struct error *error)
{
    return value_uint(message_field(map, key), UINT32_MAX, error);
}

static msgpack_object_array list(const msgpack_object *map, const char *key, struct error *error)
{
    return value_array(message_field(map, key), LIMIT_MESSAGE_VALUES, error);
}

static void add_symbols(struct interface *interface, msgpack_object_array names,
                        struct symbol symbol, struct error *error)
{
    for (size_t i = 0; i < names.size; i++) {
        symbol.name = value_text((struct value){&names.ptr[i], "name"}, error);
        array_add(&interface->symbols, symbol, error);
    }
}

// Adds the name and the aliases of a resource or a field, and returns the name.
static struct text add_names(struct interface *interface, const msgpack_object *map,
                             struct symbol symbol, struct error *error)
{
    symbol.name = value_text(message_field(map, "name"), error);
    array_add(&interface->symbols, symbol, error);
    add_symbols(interface, list(map, "aliases", error), symbol, error);
    return symbol.name;
}

static enum gpu_binding read_kind(const msgpack_object *map, struct error *error)
{
    static const struct {
        const char *name;
        enum gpu_binding binding;
        const char *flag; // makes it the other binding instead
        enum gpu_binding other;
    } kinds[] = {
        {"buffer", GPU_STORAGE_BUFFER},
        {"uniforms", GPU_UNIFORM_BUFFER},
        {"typed_buffer", GPU_UNIFORM_TEXELS, "storage", GPU_STORAGE_TEXELS},
        {"sampled_texture", GPU_SAMPLED_IMAGE, "combined", GPU_COMBINED_IMAGE},
        {"storage_texture", GPU_STORAGE_IMAGE},
        {"sampler", GPU_SAMPLER},
    };
    struct text name = value_text(message_field(map, "kind"), error);
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (text_is(name, kinds[i].name)) {
            bool flagged = kinds[i].flag && value_flag(message_field(map, kinds[i].flag), error);
            return flagged ? kinds[i].other : kinds[i].binding;
        }
    }
    error_set(error, STATUS_INVALID, "'%.*s' is no kind of resource", TEXT_ARGUMENTS(name));
    return GPU_STORAGE_BUFFER;
}

static void read_texels(struct kernel_resource *resource, const msgpack_object *map,
                        struct error *error)
{
    const msgpack_object *element =
        message_item(message_field(map, "fields").object, 0, "element").object;
    resource->texture = value_texture_kind(message_field(map, "texture"), error);
    resource->format = value_texel_format(message_field(map, "format"), error);
    resource->type = value_scalar(message_field(element, "type"), error);
    resource->components = number(element, "columns", error);
}

static void read_reading(struct kernel_resource *resource, const msgpack_object *map,
                         struct error *error)
{
    resource->loads_formatless = value_flag(message_field(map, "formatless"), error);
    resource->filters = number(map, "filters", error);
    resource->takes_gradients = value_flag(message_field(map, "gradients"), error);
    resource->compares = value_flag(message_field(map, "compares"), error);
}

// Unity ties a sampler to a texture by naming it "sampler" and the texture's name.
static void describe_sampler(const struct interface *interface, struct kernel_resource *sampler)
{
    static const char prefix[] = "sampler";
    struct text name = sampler->name;
    sampler->self_described = sampler_from_variable(name, &sampler->sampler);
    sampler->sampler_of = -1;
    if (name.size < strlen(prefix) || memcmp(name.data, prefix, strlen(prefix)) != 0) {
        return;
    }
    name = (struct text){name.data + strlen(prefix), name.size - strlen(prefix)};
    for (uint32_t i = 0; i < interface->resource_count; i++) {
        if (interface->resources[i].texture && text_equals(interface->resources[i].name, name)) {
            sampler->sampler_of = (int)i;
        }
    }
}

static void read_resource(struct interface *interface, const msgpack_object *map,
                          const struct gpu_info *device, struct error *error)
{
    uint32_t index = interface->resource_count++;
    struct kernel_resource *resource = &interface->resources[index];
    resource->name =
        add_names(interface, map, (struct symbol){.kind = SYMBOL_RESOURCE, .index = index}, error);
    resource->writable = value_flag(message_field(map, "writable"), error);
    resource->header = number(map, "header", error);
    resource->kind = read_kind(map, error);
    resource->counted =
        resource->kind == GPU_STORAGE_BUFFER && message_field(map, "counter").object;
    interface->binding_count += 1 + resource->counted;
    bool uniform = resource->kind == GPU_UNIFORM_BUFFER;
    resource->stride = value_uint(message_field(map, "stride"),
                                  uniform ? device->uniform_size : UINT32_MAX, error);
    if (uniform) {
        resource->constants_offset = interface->constants_size;
        interface->constants_size += resource->stride;
        interface->block_count++;
        resource->holds_comparisons = text_is(resource->name, COMPARISON_BLOCK);
    } else if (resource->kind != GPU_STORAGE_BUFFER && resource->kind != GPU_SAMPLER) {
        read_texels(resource, map, error);
    }
    const msgpack_object *reading = message_field(map, "reading").object;
    if (reading) {
        read_reading(resource, reading, error);
    }
}

static bool fits(const struct parameter *parameter, uint32_t block_size)
{
    return parameter->count && parameter->rows && parameter->columns &&
           (double)parameter->offset + (parameter->count - 1.0) * parameter->array_stride +
                   (parameter->rows - 1.0) * parameter->row_stride +
                   (parameter->columns - 1.0) * parameter->column_stride +
                   (double)scalar_size(parameter->type) <=
               block_size;
}

static void read_parameter(struct interface *interface, const msgpack_object *map,
                           struct error *error)
{
    struct symbol symbol = {.kind = SYMBOL_PARAMETER, .index = interface->parameters.count};
    struct value block = message_field(map, "block");
    struct parameter parameter = {
        .name = add_names(interface, map, symbol, error),
        .block = block.object ? (int)value_uint(block, LIMIT_KERNEL_RESOURCES - 1, error) : -1,
        .type = value_scalar(message_field(map, "type"), error),
        .count = value_uint(message_field(map, "count"), LIMIT_MESSAGE_VALUES, error),
        .rows = value_uint(message_field(map, "rows"), 4, error),
        .columns = value_uint(message_field(map, "columns"), 4, error),
        .offset = number(map, "offset", error),
        .array_stride = number(map, "array_stride", error),
        .row_stride = number(map, "row_stride", error),
        .column_stride = number(map, "column_stride", error),
    };
    const struct kernel_resource *owner =
        block.object ? &interface->resources[parameter.block] : NULL;
    if ((owner && owner->kind != GPU_UNIFORM_BUFFER) ||
        !fits(&parameter, owner ? owner->stride : interface->push_size)) {
        error_set(error, STATUS_INVALID, "'%.*s' lies outside its block",
                  TEXT_ARGUMENTS(parameter.name));
    }
    parameter.offset += owner ? owner->constants_offset : 0;
    array_add(&interface->parameters, parameter, error);
}

static int compare_names(const void *a, const void *b)
{
    struct text left = ((const struct symbol *)a)->name;
    struct text right = ((const struct symbol *)b)->name;
    if (left.size != right.size) {
        return left.size < right.size ? -1 : 1;
    }
    return memcmp(left.data, right.data, left.size);
}

static int compare_symbols(const void *a, const void *b)
{
    int order = compare_names(a, b);
    return order ? order
                 : (int)((const struct symbol *)a)->kind - (int)((const struct symbol *)b)->kind;
}

enum status interface_read(struct interface *interface, const msgpack_object *result,
                           const struct gpu_info *device, struct error *error)
{
    const msgpack_object *map = message_field(result, "interface").object;
    *interface = (struct interface){
        .name = value_text(message_field(map, "name"), error),
        .push_size =
            round_up(value_uint(message_field(result, "push_size"), device->push_size, error), 4),
    };
    interface->constants_size = interface->push_size;
    for (size_t axis = 0; axis < 3; axis++) {
        struct value size = message_item(message_field(map, "group_size").object, axis, "size");
        interface->group_size[axis] = larger(1, value_uint(size, device->group_size[axis], error));
    }
    msgpack_object_array items =
        value_array(message_field(map, "resources"), LIMIT_KERNEL_RESOURCES, error);
    for (size_t i = 0; i < items.size; i++) {
        read_resource(interface, &items.ptr[i], device, error);
    }
    for (size_t i = 0; i < items.size; i++) {
        if (interface->resources[i].kind == GPU_SAMPLER) {
            describe_sampler(interface, &interface->resources[i]);
        }
    }
    interface->loop_places = list(result, "loops", error);
    interface->checks_loops = interface->loop_places.size > 0;
    interface->binding_count += interface->checks_loops;
    if (interface->binding_count > LIMIT_KERNEL_RESOURCES) {
        error_set(error, STATUS_OVER_LIMIT, "it has %u bindings", interface->binding_count);
    }
    items = list(map, "parameters", error);
    for (size_t i = 0; i < items.size; i++) {
        read_parameter(interface, &items.ptr[i], error);
    }
    items = list(map, "constants", error);
    for (size_t i = 0; i < items.size; i++) {
        add_names(interface, &items.ptr[i], (struct symbol){.kind = SYMBOL_CONSTANT}, error);
    }
    add_symbols(interface, list(map, "unused", error), (struct symbol){.kind = SYMBOL_UNUSED},
                error);
    if (interface->symbols.count) {
        qsort(interface->symbols.items, interface->symbols.count, sizeof(struct symbol),
              compare_symbols);
    }
    return error_within(error, "the compiler described the kernel wrongly");
}

void interface_free(struct interface *interface)
{
    free(interface->parameters.items);
    free(interface->symbols.items);
}

struct text interface_loop_place(const struct interface *interface, uint32_t number)
{
    bool is_listed = number >= 1 && number <= interface->loop_places.size;
    struct value place = {is_listed ? &interface->loop_places.ptr[number - 1] : NULL, "place"};
    return value_text_or(place, "an unknown line", &(struct error){0});
}

static void refuse_name(const struct interface *interface, struct text name, struct error *error)
{
    char known[400] = "none";
    size_t length = 0;
    size_t count = interface->resource_count + interface->parameters.count;
    for (size_t i = 0; i < count && length < sizeof known; i++) {
        struct text other = i < interface->resource_count
                                ? interface->resources[i].name
                                : interface->parameters.items[i - interface->resource_count].name;
        length += (size_t)snprintf(known + length, sizeof known - length, "%s%.*s", i ? ", " : "",
                                   TEXT_ARGUMENTS(other));
    }
    error_set(error, STATUS_NOT_FOUND, "the kernel has nothing named '%.*s'; its names are: %s",
              TEXT_ARGUMENTS(name), known);
}

const struct symbol *interface_find(const struct interface *interface, struct text name,
                                    bool as_resource, struct error *error)
{
    const struct symbol *symbols = interface->symbols.items;
    const struct symbol *found =
        symbols ? bsearch(&(struct symbol){name}, symbols, interface->symbols.count,
                          sizeof *symbols, compare_names)
                : NULL;
    if (!found) {
        refuse_name(interface, name, error);
        return NULL;
    }
    // A name that is both in use and unused means the one in use, which sorts first.
    while (found > symbols && compare_names(found - 1, found) == 0) {
        found--;
    }
    const struct symbol *next = found + 1;
    bool is_shadowed = next < symbols + interface->symbols.count &&
                       next->kind == SYMBOL_PARAMETER && compare_names(found, next) == 0;
    return is_shadowed && !as_resource ? next : found;
}
