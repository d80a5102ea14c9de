// Turns the daemon's description of a kernel into the public structs.
#include "client/lib/resource/interface.h"

#include "client/lib/base/parse.h"
#include "client/lib/core/reply.h"
#include "proto/texel.h"

static const void *parse_field(const struct parser *parser, const msgpack_object *map)
{
    kiln_field *field = zone_allocate(parser->zone, 1, sizeof *field, parser->error);
    if (!field) {
        return NULL;
    }
    *field = (kiln_field){
        .name = parse_string(parser, message_field(map, "name").object),
        .aliases = parse_list(parser, map, "aliases", parse_string),
        .type = (kiln_type)value_scalar(message_field(map, "type"), parser->error),
        .count = parse_number(parser, map, "count", 1),
        .rows = parse_number(parser, map, "rows", 1),
        .columns = parse_number(parser, map, "columns", 1),
        .offset = parse_number(parser, map, "offset", 0),
        .array_stride = parse_number(parser, map, "array_stride", 0),
        .row_stride = parse_number(parser, map, "row_stride", 0),
        .column_stride = parse_number(parser, map, "column_stride", 0),
    };
    return field;
}

static const char *const kind_names[] = {
    [KILN_STORAGE_BUFFER] = "buffer",           [KILN_UNIFORM_BLOCK] = "uniforms",
    [KILN_TYPED_BUFFER] = "typed_buffer",       [KILN_SAMPLED_TEXTURE] = "sampled_texture",
    [KILN_STORAGE_TEXTURE] = "storage_texture", [KILN_SAMPLER] = "sampler",
};

static const char *const counter_names[] = {
    [KILN_NO_COUNTER] = "",
    [KILN_APPEND] = "append",
    [KILN_CONSUME] = "consume",
    [KILN_COUNT] = "count",
};

static const void *parse_resource(const struct parser *parser, const msgpack_object *map)
{
    kiln_resource *resource = zone_allocate(parser->zone, 1, sizeof *resource, parser->error);
    if (!resource) {
        return NULL;
    }
    enum texel_format format = value_texel_format(message_field(map, "format"), parser->error);
    *resource = (kiln_resource){
        .name = parse_string(parser, message_field(map, "name").object),
        .aliases = parse_list(parser, map, "aliases", parse_string),
        .kind = (kiln_resource_kind)reply_choice(message_field(map, "kind"), kind_names,
                                                 COUNT_OF(kind_names), parser->error),
        .writable = value_flag(message_field(map, "writable"), parser->error),
        .header = parse_number(parser, map, "header", 0),
        .stride = parse_number(parser, map, "stride", 0),
        .fields = parse_list(parser, map, "fields", parse_field),
        .counter = (kiln_counter_use)reply_choice(message_field(map, "counter"), counter_names,
                                                  COUNT_OF(counter_names), parser->error),
        .texture =
            (kiln_texture_kind)value_texture_kind(message_field(map, "texture"), parser->error),
        .format = format ? texel_info(format)->name : NULL,
        .raw = value_flag(message_field(map, "raw"), parser->error),
        .loads_mips =
            value_flag(message_field(message_field(map, "reading").object, "mips"), parser->error),
    };
    // The daemon fills its own resources, which come last, so the list ends at the first of them.
    return resource->name && resource->name[0] == '@' ? NULL : resource;
}

const kiln_interface *interface_parse(const msgpack_object *map, msgpack_zone *zone,
                                      struct error *error)
{
    const struct parser parser = {zone, error};
    kiln_interface *interface = zone_allocate(zone, 1, sizeof *interface, error);
    if (!interface) {
        return NULL;
    }
    *interface = (kiln_interface){
        .name = parse_string(&parser, message_field(map, "name").object),
        .resources = parse_list(&parser, map, "resources", parse_resource),
        .parameters = parse_list(&parser, map, "parameters", parse_field),
        .constants = parse_list(&parser, map, "constants", parse_field),
        .unused = parse_list(&parser, map, "unused", parse_string),
        .warnings = parse_list(&parser, map, "warnings", parse_string),
    };
    const msgpack_object *group_size = message_field(map, "group_size").object;
    for (size_t i = 0; i < COUNT_OF(interface->group_size); i++) {
        interface->group_size[i] =
            (uint32_t)value_uint(message_item(group_size, i, "group_size"), UINT32_MAX, error);
    }
    return error->status ? NULL : interface;
}

static bool has_name(const kiln_resource *resource, const char *name)
{
    for (const char *const *alias = resource->aliases; *alias; alias++) {
        if (strcmp(*alias, name) == 0) {
            return true;
        }
    }
    return strcmp(resource->name, name) == 0;
}

bool interface_may_write(const kiln_interface *interface, const char *name)
{
    bool is_known = false;
    for (size_t i = 0; interface && interface->resources[i]; i++) {
        const kiln_resource *resource = interface->resources[i];
        if (has_name(resource, name) && resource->writable) {
            return true;
        }
        is_known |= has_name(resource, name);
    }
    return !is_known;
}
