// Named objects, which belong to the user and outlive the connection.
#include "client/lib/buffer.h"
#include "client/lib/client.h"
#include "proto/texel.h"

// Begins a blocking request whose message has a kind, a name, and `extra` more fields.
static struct request *begin_named(kiln_client *client, enum frame_type type, const char *kind,
                                   const char *name, size_t extra, struct error *error)
{
    if (!name) {
        error_set(error, STATUS_INVALID, "the %s's name is NULL", kind);
        return NULL;
    }
    struct request *request =
        client_may_block(client, error) ? NULL : request_begin(client, type, error);
    if (request) {
        writer_map(request->writer, 2 + extra);
        writer_field_string(request->writer, "kind", kind);
        writer_field_string(request->writer, "name", name);
    }
    return request;
}

// NULL if it is missing or empty.
static const char *parse_string(kiln_client *client, struct value value, struct error *error)
{
    struct text text = value_text_or(value, "", error);
    return text.size ? zone_string(client->inbox.zone, text, error) : NULL;
}

// The strings live as long as the reply.
static kiln_buffer_desc parse_desc(kiln_client *client, const msgpack_object *map,
                                   struct error *error)
{
    msgpack_object_array shape = value_array(message_field(map, "shape"), KILN_MAX_AXES, error);
    kiln_buffer_desc desc = {
        .struct_size = sizeof desc,
        .size = value_uint(message_field(map, "size"), INT64_MAX, error),
        .stride = (uint32_t)value_uint_or(message_field(map, "stride"), 0, UINT32_MAX, error),
        .type = parse_string(client, message_field(map, "type"), error),
        .axes = shape.size,
        .format = parse_string(client, message_field(map, "format"), error),
        .texture = (kiln_texture_kind)value_texture_kind(message_field(map, "texture"), error),
        .sampler = parse_string(client, message_field(map, "sampler"), error),
    };
    const msgpack_object *extent = message_field(map, "extent").object;
    for (size_t i = 0; desc.texture && i < COUNT_OF(desc.extent); i++) {
        desc.extent[i] = (uint32_t)value_uint(message_item(extent, i, "extent"), UINT32_MAX, error);
    }
    for (size_t i = 0; i < shape.size; i++) {
        desc.shape[i] = value_uint((struct value){&shape.ptr[i], "shape"}, UINT64_MAX, error);
    }
    return desc;
}

kiln_status kiln_buffer_publish(kiln_buffer *buffer, const char *name)
{
    if (!buffer) {
        return KILN_INVALID;
    }
    struct error error = {0};
    kiln_client *client = buffer->object.client;
    // The daemon cannot tell a mirrored buffer from a plain one, so it is refused here.
    if (buffer->desc.shared || buffer_is_counter(buffer)) {
        error_set(&error, STATUS_INVALID,
                  "a %s cannot be named: copy it to a plain buffer, and name that",
                  buffer->desc.shared ? "shared buffer" : "counter");
        return client_report(client, &error);
    }
    struct request *request = begin_named(client, FRAME_PUBLISH, "buffer", name, 1, &error);
    if (request) {
        writer_field_uint(request->writer, "id", buffer->object.id);
        request_hold(request, &buffer->object);
        request_call(request, &error);
    }
    return client_report(client, &error);
}

static enum status parse_opened(void *subject, const msgpack_object *result, struct error *error)
{
    kiln_buffer *buffer = subject;
    kiln_buffer_desc desc = parse_desc(buffer->object.client, result, error);
    return error->status ? error->status : buffer_set_desc(buffer, &desc, error);
}

kiln_status kiln_buffer_open(kiln_client *client, const char *name, kiln_buffer **buffer)
{
    struct error error = {0};
    kiln_buffer *opened = client ? buffer_allocate(client, &error) : NULL;
    struct request *request = begin_named(client, FRAME_OPEN, "buffer", name, 1, &error);
    if (request && opened) {
        writer_field_uint(request->writer, "id", opened->object.id);
        request_create(request, &opened->object);
        request->parse = parse_opened;
        request->subject = opened;
    }
    if (!request || request_call(request, &error)) {
        kiln_buffer_destroy(opened);
        opened = NULL;
    }
    *buffer = opened;
    return client_report(client, &error);
}

kiln_status kiln_buffer_remove(kiln_client *client, const char *name)
{
    struct error error = {0};
    struct request *request = begin_named(client, FRAME_REMOVE, "buffer", name, 0, &error);
    if (request) {
        request_call(request, &error);
    }
    return client_report(client, &error);
}

struct listing {
    kiln_client *client;
    kiln_buffer_visit_fn *visit;
    void *user;
};

static enum status parse_listing(void *subject, const msgpack_object *result, struct error *error)
{
    const struct listing *listing = subject;
    msgpack_object_array entries = value_array((struct value){result, "result"}, SIZE_MAX, error);
    for (size_t i = 0; i < entries.size; i++) {
        struct text text = value_text(message_field(&entries.ptr[i], "name"), error);
        const char *name = zone_string(listing->client->inbox.zone, text, error);
        kiln_buffer_desc desc = parse_desc(listing->client, &entries.ptr[i], error);
        if (error->status) {
            break;
        }
        listing->visit(listing->user, name, &desc);
    }
    return error->status;
}

kiln_status kiln_buffer_list(kiln_client *client, kiln_buffer_visit_fn *visit, void *user)
{
    struct error error = {0};
    struct listing listing = {client, visit, user};
    struct request *request =
        client_may_block(client, &error) ? NULL : request_begin(client, FRAME_LIST, &error);
    if (request) {
        request->parse = visit ? parse_listing : NULL;
        request->subject = &listing;
        writer_map(request->writer, 1);
        writer_field_string(request->writer, "kind", "buffer");
        request_call(request, &error);
    }
    return client_report(client, &error);
}
