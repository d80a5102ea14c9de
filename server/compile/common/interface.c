// Writes a kernel's interface as msgpack.
#include "server/compile/common/interface.h"

#include "server/spirv/module.h"

size_t interface_find_variable(const struct interface *interface,
                               const struct instruction *variable)
{
    for (size_t i = 0; i < interface->resources.count; i++) {
        const struct resource *resource = &interface->resources.items[i];
        for (size_t j = 0; j < resource->variables.count; j++) {
            if (resource->variables.items[j] == variable) {
                return i;
            }
        }
    }
    return interface->resources.count;
}

static void write_strings(struct writer *writer, const char *key, const string_list *strings,
                          size_t first)
{
    writer_field_array(writer, key, strings->count - first);
    for (size_t i = first; i < strings->count; i++) {
        writer_string(writer, strings->items[i]);
    }
}

static void write_names(struct writer *writer, const string_list *names)
{
    writer_field_string(writer, "name", names->items[0]);
    write_strings(writer, "aliases", names, 1);
}

static void write_field(struct writer *writer, const struct field *field, bool with_block)
{
    writer_map(writer, 10U + with_block);
    write_names(writer, &field->names);
    writer_field_string(writer, "type", scalar_name(field->type));
    writer_field_uint(writer, "count", field->count);
    writer_field_uint(writer, "rows", field->rows);
    writer_field_uint(writer, "columns", field->columns);
    writer_field_uint(writer, "offset", field->offset);
    writer_field_uint(writer, "array_stride", field->array_stride);
    writer_field_uint(writer, "row_stride", field->row_stride);
    writer_field_uint(writer, "column_stride", field->column_stride);
    if (with_block) {
        writer_string(writer, "block");
        if (field->block == BLOCK_PUSH_CONSTANTS) {
            writer_nil(writer);
        } else {
            writer_int(writer, field->block);
        }
    }
}

static void write_fields(struct writer *writer, const char *key, const field_list *fields,
                         bool with_block)
{
    writer_field_array(writer, key, fields->count);
    for (size_t i = 0; i < fields->count; i++) {
        write_field(writer, &fields->items[i], with_block);
    }
}

static void write_reading(struct writer *writer, const struct resource *resource)
{
    writer_field_map(writer, "reading", 5);
    writer_field_bool(writer, "formatless", resource->loads_formatless);
    writer_field_bool(writer, "mips", resource->loads_mips);
    writer_field_uint(writer, "filters", resource->filters);
    writer_field_bool(writer, "gradients", resource->takes_gradients);
    writer_field_bool(writer, "compares", resource->compares);
}

static void write_resource(struct writer *writer, const struct resource *resource)
{
    static const char *const kinds[] = {
        [RESOURCE_BUFFER] = "buffer",
        [RESOURCE_UNIFORMS] = "uniforms",
        [RESOURCE_TYPED_BUFFER] = "typed_buffer",
        [RESOURCE_SAMPLED_TEXTURE] = "sampled_texture",
        [RESOURCE_STORAGE_TEXTURE] = "storage_texture",
        [RESOURCE_SAMPLER] = "sampler",
    };
    bool is_typed = resource->kind == RESOURCE_TYPED_BUFFER;
    bool is_sampled = resource->kind == RESOURCE_SAMPLED_TEXTURE;
    bool is_block = resource->kind == RESOURCE_BUFFER || resource->kind == RESOURCE_UNIFORMS;
    writer_map(writer, 7U + !is_block + (resource->counter != NULL) +
                           (resource->texture != TEXTURE_NONE) + (resource->format != TEXEL_NONE) +
                           is_typed + is_sampled + resource->is_raw);
    write_names(writer, &resource->names);
    writer_field_string(writer, "kind", kinds[resource->kind]);
    writer_field_bool(writer, "writable", resource->access & ACCESS_WRITE);
    writer_field_uint(writer, "header", resource->header);
    writer_field_uint(writer, "stride", resource->stride);
    write_fields(writer, "fields", &resource->fields, false);
    if (resource->counter) {
        writer_field_string(writer, "counter", resource->counter_use);
    }
    if (resource->is_raw) {
        writer_field_bool(writer, "raw", true);
    }
    if (resource->texture) {
        writer_field_string(writer, "texture", texture_kind_name(resource->texture));
    }
    if (resource->format) {
        writer_field_string(writer, "format", texel_info(resource->format)->name);
    }
    if (!is_block) {
        write_reading(writer, resource);
    }
    if (is_typed) {
        writer_field_bool(writer, "storage", resource->is_storage);
    }
    if (is_sampled) {
        writer_field_bool(writer, "combined", resource->is_combined);
    }
}

void interface_write(const struct interface *interface, struct writer *writer)
{
    writer_map(writer, 7);
    writer_field_string(writer, "name", interface->name);
    writer_field_array(writer, "group_size", 3);
    for (size_t axis = 0; axis < 3; axis++) {
        writer_uint(writer, interface->group_size[axis]);
    }
    writer_field_array(writer, "resources", interface->resources.count);
    for (size_t i = 0; i < interface->resources.count; i++) {
        write_resource(writer, &interface->resources.items[i]);
    }
    write_fields(writer, "parameters", &interface->parameters, true);
    write_fields(writer, "constants", &interface->constants, false);
    write_strings(writer, "unused", &interface->unused, 0);
    write_strings(writer, "warnings", &interface->warnings, 0);
}
