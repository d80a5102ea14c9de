// The values that a step is given.
#include "server/engine/argument.h"

#include <math.h>
#include <stdio.h>

#include "server/engine/sampler.h"
#include "server/engine/texture.h"

static struct buffer *find_buffer(enum argument_kind kind, const msgpack_object *value,
                                  struct client *client, struct error *error)
{
    const char *wanted = kind == ARGUMENT_TEXTURE ? "texture" : "buffer";
    if (value->type != MSGPACK_OBJECT_MAP) {
        error_set(error, STATUS_INVALID, "must be bound to a %s, not set to a value", wanted);
    }
    struct buffer *buffer = client_find(client, message_field(value, "id"), OBJECT_BUFFER, error);
    if (buffer && value_flag(message_field(value, "counter"), error)) {
        buffer = buffer_counter(buffer, &client->requester, error);
    }
    if (buffer && kind != ARGUMENT_DATA &&
        buffer_is_texture(buffer) != (kind == ARGUMENT_TEXTURE)) {
        error_set(error, STATUS_INVALID, "takes a %s, not a %s", wanted,
                  buffer_is_texture(buffer) ? "texture" : "buffer");
    }
    return error->status ? NULL : buffer;
}

static enum status read_range(struct argument *argument, enum argument_kind kind,
                              const msgpack_object *value, struct client *client,
                              struct error *error)
{
    struct range *range = &argument->range;
    if (argument->given && value->type == MSGPACK_OBJECT_POSITIVE_INTEGER &&
        !buffer_is_texture(range->buffer)) {
        return range_make(range->buffer, value->via.u64,
                          argument->to_end ? RANGE_REST : range->size, range, error);
    }
    struct buffer *buffer = find_buffer(kind, value, client, error);
    if (!buffer) {
        return error->status;
    }
    if (buffer_is_texture(buffer)) {
        *range = (struct range){buffer, 0, buffer->size};
        return texture_read_box(buffer, value, &argument->box, error);
    }
    uint64_t offset = value_uint_or(message_field(value, "offset"), 0, UINT64_MAX, error);
    uint64_t size = value_uint_or(message_field(value, "size"), RANGE_REST, UINT64_MAX, error);
    argument->to_end = size == RANGE_REST;
    return error->status ? error->status : range_make(buffer, offset, size, range, error);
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

static enum status read_vector(float *vector, uint32_t length, const msgpack_object *value,
                               struct error *error)
{
    if (value->type != MSGPACK_OBJECT_ARRAY || value->via.array.size != length) {
        return error_set(error, STATUS_INVALID, "takes %u numbers", length);
    }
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
                          const msgpack_object *value, struct client *client, struct error *error)
{
    if (value->type == MSGPACK_OBJECT_ARRAY && value->via.array.size == 1) {
        value = value->via.array.ptr;
    }
    uint32_t flag = 0;
    switch (rule->kind) {
    case ARGUMENT_RANGE:
    case ARGUMENT_TEXTURE:
    case ARGUMENT_DATA:
        read_range(argument, rule->kind, value, client, error);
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
        read_vector(argument->vector, rule->length, value, error);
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
    const struct buffer *buffer = argument->range.buffer;
    return buffer_is_texture(buffer) ? texture_box_bytes(buffer, &argument->box)
                                     : argument->range.size;
}
