// Buffers, and the ranges of them that steps work on.
#include "server/engine/buffer.h"

#include <inttypes.h>
#include <stdlib.h>

#include "server/arithmetic.h"
#include "server/engine/sampler.h"
#include "server/engine/supply.h"
#include "server/engine/texture.h"

static void destroy(struct object *object)
{
    struct buffer *buffer = (struct buffer *)object;
    if (buffer->account) {
        buffer->account->used -= buffer->charge;
        object->engine->memory_used -= buffer->charge;
    }
    pool_give(&object->engine->pool, &buffer->slot);
    supply_dispose(object->engine, &buffer->holding);
    object_release((struct object *)buffer->counter);
    free(buffer->type);
    free(buffer);
}

static enum status read_label(struct buffer *buffer, const msgpack_object *message,
                              struct error *error)
{
    buffer->stride = value_uint_or(message_field(message, "stride"), 0, UINT32_MAX, error);
    struct value shape = message_field(message, "shape");
    buffer->axes = value_array(shape, LIMIT_SHAPE_AXES, error).size;
    for (uint32_t i = 0; i < buffer->axes; i++) {
        buffer->shape[i] = value_uint(message_item(shape.object, i, "shape"), UINT64_MAX, error);
    }
    struct text type = value_text_or(message_field(message, "type"), "", error);
    if (type.size > LIMIT_TYPE_BYTES) {
        return error_set(error, STATUS_OVER_LIMIT, "'type' has %zu bytes, over the limit of %d",
                         type.size, LIMIT_TYPE_BYTES);
    }
    buffer->type = strndup(type.data, type.size);
    return buffer->type ? error->status : error_no_memory(error);
}

static enum status give_memory(struct buffer *buffer, const struct request *request,
                               struct error *error)
{
    struct client *client = request->client;
    int memfd = request->frame->descriptor;
    uint64_t size = larger(buffer->size, 1);
    buffer->on_host = memfd >= 0;
    buffer->stale = !buffer->on_host;
    if (buffer_is_texture(buffer)) {
        return buffer->on_host ? error_set(error, STATUS_INVALID, "a texture cannot be shared")
                               : supply_image(client, &buffer->texels, &buffer->holding, error);
    }
    if (!buffer->on_host) {
        return supply_slot(&client->requester, GPU_DEVICE, size, &buffer->slot, error);
    }
    supply_import(client, memfd, size, &buffer->holding, error);
    buffer->slot.span.block = buffer->holding.block;
    return error->status;
}

static struct buffer *create(struct engine *engine, struct error *error)
{
    struct buffer *buffer = calloc(1, sizeof *buffer);
    if (buffer) {
        buffer->object = (struct object){OBJECT_BUFFER, 0, engine, destroy};
    } else {
        error_no_memory(error);
    }
    return buffer;
}

enum status buffer_request(const struct request *request, struct error *error)
{
    struct client *client = request->client;
    const msgpack_object *message = request->message;
    struct buffer *buffer = create(client->engine, error);
    if (!buffer) {
        return error->status;
    }
    uint32_t id = client_claim_id(request, error);
    buffer->texels.kind = value_texture_kind(message_field(message, "texture"), error);
    buffer->texels.format = value_texel_format(message_field(message, "format"), error);
    if (buffer_is_texture(buffer)) {
        texture_read(buffer, message, error);
    } else {
        buffer->size = value_uint(message_field(message, "size"), UINT64_MAX, error);
    }
    if (read_label(buffer, message, error) ||
        account_check(&client->account, buffer->size, error) ||
        give_memory(buffer, request, error)) {
        destroy(&buffer->object);
        return error->status;
    }
    buffer->account = &client->account;
    buffer_charge(buffer, buffer->size);
    client_adopt(client, id, &buffer->object);
    return request_succeed(request);
}

struct buffer *buffer_counter(struct buffer *buffer, struct requester *requester,
                              struct error *error)
{
    if (buffer_is_texture(buffer)) {
        error_set(error, STATUS_INVALID, "a texture has no counter");
    }
    if (buffer->counter || error->status) {
        return buffer->counter;
    }
    struct buffer *counter = create(requester->engine, error);
    if (!counter) {
        return NULL;
    }
    counter->size = sizeof(uint32_t);
    counter->stale = true;
    if (supply_slot(requester, GPU_DEVICE, counter->size, &counter->slot, error)) {
        destroy(&counter->object);
        return NULL;
    }
    object_retain(&counter->object);
    buffer->counter = counter;
    return counter;
}

void buffer_charge(struct buffer *buffer, uint64_t size)
{
    buffer->charge += size;
    buffer->account->used += size;
    buffer->object.engine->memory_used += size;
}

enum status buffer_transfer(struct buffer *buffer, struct account *account, struct error *error)
{
    if (buffer->account != account && account_check(account, buffer->charge, error)) {
        return error->status;
    }
    buffer->account->used -= buffer->charge;
    buffer->account = account;
    account->used += buffer->charge;
    return STATUS_OK;
}

void buffer_describe(const struct buffer *buffer, const char *name, struct writer *writer)
{
    writer_map(writer, 5 + (buffer->texels.format ? 1 : 0) + (buffer_is_texture(buffer) ? 3 : 0));
    writer_field_string(writer, "name", name);
    writer_field_uint(writer, "size", buffer->size);
    writer_field_uint(writer, "stride", buffer->stride);
    writer_field_string(writer, "type", buffer->type);
    writer_field_array(writer, "shape", buffer->axes);
    for (uint32_t i = 0; i < buffer->axes; i++) {
        writer_uint(writer, buffer->shape[i]);
    }
    if (buffer->texels.format) {
        writer_field_string(writer, "format", texel_info(buffer->texels.format)->name);
    }
    if (buffer_is_texture(buffer)) {
        writer_field_string(writer, "texture", texture_kind_name(buffer->texels.kind));
        writer_field_array(writer, "extent", 3);
        for (int axis = 0; axis < 3; axis++) {
            writer_uint(writer, buffer->texels.extent[axis]);
        }
        char sampler[SAMPLER_NAME_BYTES];
        writer_field_string(writer, "sampler", sampler_name(buffer->sampler, sampler));
    }
}

enum status range_make(struct buffer *buffer, uint64_t offset, uint64_t size, struct range *range,
                       struct error *error)
{
    if (offset > buffer->size) {
        return error_set(error, STATUS_OUT_OF_RANGE,
                         "offset %" PRIu64 " is outside a buffer of %" PRIu64 " bytes", offset,
                         buffer->size);
    }
    uint64_t rest = buffer->size - offset;
    if (size != RANGE_REST && size > rest) {
        return error_set(error, STATUS_OUT_OF_RANGE,
                         "%" PRIu64 " bytes from offset %" PRIu64 " end outside a buffer of "
                         "%" PRIu64 " bytes",
                         size, offset, buffer->size);
    }
    *range = (struct range){buffer, offset, smaller(size, rest)};
    return STATUS_OK;
}

bool range_overlaps(struct range a, struct range b)
{
    return a.buffer == b.buffer &&
           larger(a.offset, b.offset) < smaller(a.offset + a.size, b.offset + b.size);
}
