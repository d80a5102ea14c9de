// Buffers, and the ranges of them that steps work on.
#include "server/engine/buffer.h"

#include <inttypes.h>
#include <stdlib.h>

#include "server/arithmetic.h"
#include "server/engine/sampler.h"
#include "server/engine/supply.h"
#include "server/engine/texture.h"
#include "server/named/catalog.h"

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
    object_release((struct object *)buffer->named);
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

static enum status give_memory(struct buffer *buffer, struct requester *requester, int memfd,
                               struct error *error)
{
    uint64_t size = larger(buffer->size, 1);
    buffer->on_host = memfd >= 0;
    buffer->stale = !buffer->on_host;
    if (buffer_is_texture(buffer)) {
        return buffer->on_host ? error_set(error, STATUS_INVALID, "a texture cannot be shared")
                               : supply_image(requester, &buffer->texels, &buffer->holding, error);
    }
    if (!buffer->on_host) {
        return supply_slot(requester, GPU_DEVICE, size, &buffer->slot, error);
    }
    supply_import(requester, memfd, size, &buffer->holding, error);
    buffer->slot.span.block = buffer->holding.block;
    return error->status;
}

static struct buffer *create(struct engine *engine, struct error *error)
{
    struct buffer *buffer = calloc(1, sizeof *buffer);
    if (buffer) {
        buffer->object = (struct object){OBJECT_BUFFER, 1, engine, destroy};
    } else {
        error_no_memory(error);
    }
    return buffer;
}

static enum status read_description(struct buffer *buffer, const msgpack_object *message,
                                    struct error *error)
{
    buffer->texels.kind = value_texture_kind(message_field(message, "texture"), error);
    buffer->texels.format = value_texel_format(message_field(message, "format"), error);
    if (buffer_is_texture(buffer)) {
        texture_read(buffer, message, error);
    } else {
        buffer->size = value_uint(message_field(message, "size"), UINT64_MAX, error);
    }
    return read_label(buffer, message, error);
}

enum status buffer_request(const struct request *request, struct error *error)
{
    struct client *client = request->client;
    uint32_t id = client_claim_id(request, error);
    struct buffer *buffer = create(client->engine, error);
    if (buffer && !read_description(buffer, request->message, error) &&
        !account_check(&client->account, buffer->size, error) &&
        !give_memory(buffer, &client->requester, request->frame->descriptor, error)) {
        buffer->account = &client->account;
        buffer_charge(buffer, buffer->size);
        client_adopt(client, id, &buffer->object);
        request_succeed(request);
    }
    object_release((struct object *)buffer);
    return error->status;
}

struct buffer *buffer_restore(struct requester *requester, const msgpack_object *description,
                              struct account *account, struct error *error)
{
    struct buffer *buffer = create(requester->engine, error);
    if (!buffer || read_description(buffer, description, error) ||
        give_memory(buffer, requester, -1, error)) {
        object_release((struct object *)buffer);
        return NULL;
    }
    buffer->account = account;
    buffer_charge(buffer, buffer->size);
    return buffer;
}

struct buffer *buffer_create_constant(struct engine *engine, const void *data, size_t size)
{
    struct buffer *buffer = create(engine, &(struct error){0});
    if (!buffer || !pool_take(&engine->pool, GPU_HOST, size, &buffer->slot)) {
        object_release((struct object *)buffer);
        return NULL;
    }
    buffer->size = size;
    buffer->on_host = true;
    buffer->conflict_free = true;
    memcpy(gpu_span_data(buffer->slot.span), data, size);
    return buffer;
}

static void share_name(struct buffer *buffer, struct named *named)
{
    if (buffer && named) {
        buffer->named = named;
        object_retain(&named->object);
    }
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
    share_name(counter, buffer->named);
    counter->lost = buffer->lost;
    buffer->counter = counter;
    return counter;
}

void buffer_charge(struct buffer *buffer, uint64_t size)
{
    buffer->charge += size;
    buffer->account->used += size;
    buffer->object.engine->memory_used += size;
}

void buffer_name(struct buffer *buffer, struct named *named)
{
    share_name(buffer, named);
    share_name(buffer->counter, named);
    buffer->account->used -= buffer->charge;
    buffer->account = &named->place.owner->account;
    buffer->account->used += buffer->charge;
}

void buffer_lose(struct buffer *buffer)
{
    buffer->lost = true;
    if (buffer->counter) {
        buffer->counter->lost = true;
    }
}

void buffer_describe(const struct buffer *buffer, struct writer *writer)
{
    writer_map(writer, 4 + (buffer->texels.format ? 1 : 0) + (buffer_is_texture(buffer) ? 3 : 0));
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
