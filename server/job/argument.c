// The values that a step is given.
#include "server/job/argument.h"

#include <math.h>
#include <stdio.h>

#include "server/resource/sampler.h"

static struct resource *find_resource(enum argument_kind kind, const msgpack_object *value,
                                      const struct id_table *ids, struct waiter *waiter,
                                      struct error *error)
{
    const char *wanted = kind == ARGUMENT_TEXTURE ? "texture" : "buffer";
    if (value->type != MSGPACK_OBJECT_MAP) {
        error_set(error, STATUS_INVALID, "must be bound to a %s, not set to a value", wanted);
    }
    struct resource *resource =
        id_table_find(ids, message_field(value, "id"), OBJECT_RESOURCE, error);
    if (resource && value_flag(message_field(value, "counter"), error)) {
        if (resource->is_texture) {
            error_set(error, STATUS_INVALID, "a texture has no counter");
            return NULL;
        }
        resource = (struct resource *)buffer_counter(buffer_of(resource), waiter, error);
    }
    if (resource && kind != ARGUMENT_DATA && resource->is_texture != (kind == ARGUMENT_TEXTURE)) {
        error_set(error, STATUS_INVALID, "takes a %s, not a %s", wanted,
                  resource->is_texture ? "texture" : "buffer");
    }
    return error->status ? NULL : resource;
}

static enum status read_range(struct argument *argument, enum argument_kind kind,
                              const msgpack_object *value, const struct id_table *ids,
                              struct waiter *waiter, struct error *error)
{
    struct range *range = &argument->range;
    if (range->buffer && value->type == MSGPACK_OBJECT_POSITIVE_INTEGER) {
        return range_make(range->buffer, value->via.u64,
                          argument->to_end ? RANGE_REST : range->size, range, error);
    }
    struct resource *resource = find_resource(kind, value, ids, waiter, error);
    if (!resource) {
        return error->status;
    }
    argument->texture = texture_of(resource);
    if (argument->texture) {
        *range = (struct range){0};
        return texture_read_part(argument->texture, value, &argument->part, error);
    }
    uint64_t offset = value_uint_or(message_field(value, "offset"), 0, UINT64_MAX, error);
    uint64_t size = value_uint_or(message_field(value, "size"), RANGE_REST, UINT64_MAX, error);
    argument->to_end = size == RANGE_REST;
    return error->status ? error->status
                         : range_make(buffer_of(resource), offset, size, range, error);
}

static enum status read_size(uint32_t size[3], const msgpack_object *value, struct error *error)
{
    bool many = value->type == MSGPACK_OBJECT_ARRAY;
    uint32_t axes = many ? value->via.array.size : 1;
    if (axes < 1 || axes > 3) {
        return error_set(error, STATUS_INVALID, "takes one to three numbers, not %u", axes);
    }
    size[1] = 1;
    size[2] = 1;
    for (uint32_t axis = 0; axis < axes; axis++) {
        scalar_store(SCALAR_UINT32, many ? &value->via.array.ptr[axis] : value, &size[axis], error);
    }
    return error->status;
}

static enum status read_vector(float *vector, const struct argument_rule *rule,
                               const msgpack_object *value, struct error *error)
{
    uint32_t length = value->type == MSGPACK_OBJECT_ARRAY ? value->via.array.size : 0;
    if (rule->shortest && (length < rule->shortest || length > rule->length)) {
        return error_set(error, STATUS_INVALID, "takes %u to %u numbers", rule->shortest,
                         rule->length);
    }
    if (!rule->shortest && length != rule->length) {
        return error_set(error, STATUS_INVALID, "takes %u numbers", rule->length);
    }
    memset(vector, 0, rule->length * sizeof *vector);
    for (uint32_t i = 0; i < length; i++) {
        if (!scalar_store(SCALAR_FLOAT32, &value->via.array.ptr[i], &vector[i], error) &&
            !isfinite(vector[i])) {
            error_set(error, STATUS_INVALID, "takes finite numbers");
        }
    }
    return error->status;
}

static enum status read_choice(uint32_t *choice, const char *const *choices,
                               const msgpack_object *value, struct error *error)
{
    struct text text = value_text((struct value){value, "the value"}, error);
    char all[256] = "";
    for (uint32_t i = 0; choices[i]; i++) {
        if (text_is(text, choices[i])) {
            *choice = i;
            return STATUS_OK;
        }
        snprintf(all + strlen(all), sizeof all - strlen(all), "%s%s", i ? ", " : "", choices[i]);
    }
    return error_set(error, STATUS_INVALID, "'%.*s' is none of %s", TEXT_ARGUMENTS(text), all);
}

enum status argument_read(struct argument *argument, const struct argument_rule *rule,
                          const msgpack_object *value, const struct id_table *ids,
                          struct waiter *waiter, struct error *error)
{
    if (value->type == MSGPACK_OBJECT_ARRAY && value->via.array.size == 1) {
        value = value->via.array.ptr;
    }
    uint32_t flag = 0;
    switch (rule->kind) {
    case ARGUMENT_RANGE:
    case ARGUMENT_TEXTURE:
    case ARGUMENT_DATA:
        read_range(argument, rule->kind, value, ids, waiter, error);
        break;
    case ARGUMENT_SAMPLER:
        argument->sampler = value_sampler((struct value){value, "a sampler"}, error);
        break;
    case ARGUMENT_COUNT:
        scalar_store(SCALAR_UINT32, value, &argument->count, error);
        break;
    case ARGUMENT_NUMBER:
        scalar_store(SCALAR_FLOAT64, value, &argument->number, error);
        break;
    case ARGUMENT_VECTOR:
        read_vector(argument->vector, rule, value, error);
        break;
    case ARGUMENT_FLAG:
        scalar_store(SCALAR_BOOL, value, &flag, error);
        argument->flag = flag;
        break;
    case ARGUMENT_CHOICE:
        read_choice(&argument->choice, rule->choices, value, error);
        break;
    case ARGUMENT_SIZE:
        read_size(argument->size, value, error);
        break;
    }
    argument->given = true;
    return error->status;
}

uint64_t argument_bytes(const struct argument *argument)
{
    return argument->texture ? texture_box_bytes(&argument->texture->desc, argument->part.box)
                             : argument->range.size;
}

struct argument argument_whole(struct resource *resource)
{
    struct texture *texture = texture_of(resource);
    return texture ? (struct argument){.texture = texture,
                                       .part.box = texture_mip_box(&texture->desc, 0)}
                   : (struct argument){.range = range_whole(buffer_of(resource))};
}

struct argument argument_mip(struct texture *texture, uint32_t mip)
{
    return (struct argument){.texture = texture,
                             .part = {texture_mip_box(&texture->desc, mip), (uint8_t)mip, true}};
}

struct use argument_use_mip(const struct argument *argument, bool writes)
{
    const struct gpu_image_desc *desc = &argument->texture->desc;
    uint8_t mip = argument->part.mip;
    const struct range level = {NULL, texture_mip_offset(desc, mip),
                                texture_box_bytes(desc, texture_mip_box(desc, mip))};
    return (struct use){level, writes, {.mip = mip}, argument->texture};
}

struct use argument_use_mips(const struct argument *argument, bool writes)
{
    if (argument->part.names_mip) {
        return argument_use_mip(argument, writes);
    }
    const struct range levels = {NULL, 0, argument->texture->resource.size};
    return (struct use){levels, writes, {.all_mips = true}, argument->texture};
}

bool argument_fills_mip(const struct argument *argument)
{
    const struct gpu_box whole = texture_mip_box(&argument->texture->desc, argument->part.mip);
    return memcmp(&argument->part.box, &whole, sizeof whole) == 0;
}
