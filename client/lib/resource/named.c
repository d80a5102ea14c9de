// Named objects, which have an owner and outlive the connection.
#include "client/lib/resource/named.h"

#include <fcntl.h>

#include "client/lib/core/reply.h"
#include "proto/texel.h"

static const char *const kinds[] = {[KILN_NAMED_BUFFER] = "buffer", [KILN_NAMED_KERNEL] = "kernel"};

static const char *const accesses[] = {
    [KILN_NO_ACCESS] = "none",
    [KILN_READ_ACCESS] = "read",
    [KILN_WRITE_ACCESS] = "write",
};

// Begins a blocking request whose message has a kind, and `extra` more fields.
static struct request *begin_kind(kiln_client *client, enum frame_type type, kiln_named_kind kind,
                                  size_t extra, struct error *error)
{
    if ((unsigned)kind >= COUNT_OF(kinds)) {
        error_set(error, STATUS_INVALID, "%d is not a kiln_named_kind", (int)kind);
        return NULL;
    }
    struct request *request = call_begin(client, type, error);
    if (request) {
        writer_map(request->writer, 1 + extra);
        writer_field_string(request->writer, "kind", kinds[kind]);
    }
    return request;
}

// The same, with a name too.
static struct request *begin_named(kiln_client *client, enum frame_type type, kiln_named_kind kind,
                                   const char *name, size_t extra, struct error *error)
{
    if (!name) {
        error_set(error, STATUS_INVALID, "the name is NULL");
        return NULL;
    }
    struct request *request = begin_kind(client, type, kind, 1 + extra, error);
    if (request) {
        writer_field_string(request->writer, "name", name);
    }
    return request;
}

kiln_buffer_desc named_parse_desc(kiln_client *client, const msgpack_object *map,
                                  struct error *error)
{
    msgpack_object_array shape = value_array(message_field(map, "shape"), KILN_MAX_AXES, error);
    kiln_buffer_desc desc = {
        .struct_size = sizeof desc,
        .size = value_uint(message_field(map, "size"), INT64_MAX, error),
        .stride = (uint32_t)reply_number(map, "stride", UINT32_MAX, error),
        .type = reply_string(client, message_field(map, "type"), error),
        .axes = shape.size,
        .format = reply_string(client, message_field(map, "format"), error),
        .texture = (kiln_texture_kind)texture_kind_read(map, error),
        .mips = value_uint_or(message_field(map, "mips"), 0, UINT32_MAX, error),
        .sampler = reply_string(client, message_field(map, "sampler"), error),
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

static enum status check_publish(const kiln_buffer *buffer, kiln_lifetime lifetime,
                                 struct error *error)
{
    if (lifetime != KILN_RESIDENT && lifetime != KILN_DURABLE) {
        return error_set(error, STATUS_INVALID, "%d is not a kiln_lifetime", (int)lifetime);
    }
    if (object_check(&buffer->object, error)) {
        return error_within(error, "the request");
    }
    if (buffer_is_mip(buffer)) {
        return error_set(error, STATUS_INVALID, "a mip level cannot be named: name its texture");
    }
    if (buffer_is_counter(buffer)) {
        return error_set(error, STATUS_INVALID,
                         "a counter cannot be named: copy it to a plain buffer, and name that");
    }
    // The daemon cannot tell a mirrored buffer from a plain one, so it is refused here.
    if (buffer->desc.shared && !buffer->has_memfd && !buffer->is_named) {
        return error_set(error, STATUS_INVALID, "this shared buffer cannot be named: %s",
                         buffer->object.client->shared_memory
                             ? "make it nameable, or name a copy in a plain buffer"
                             : "the daemon cannot share memory, so name a copy in a plain buffer");
    }
    return STATUS_OK;
}

kiln_status kiln_buffer_publish(kiln_buffer *buffer, const char *name, kiln_lifetime lifetime)
{
    if (!buffer) {
        return KILN_INVALID;
    }
    struct error error = {0};
    kiln_client *client = buffer->object.client;
    if (check_publish(buffer, lifetime, &error)) {
        return client_report(client, &error);
    }
    struct request *request =
        begin_named(client, FRAME_PUBLISH, KILN_NAMED_BUFFER, name, 2, &error);
    if (request) {
        writer_field_uint(request->writer, "id", buffer->object.id);
        writer_field_bool(request->writer, "durable", lifetime == KILN_DURABLE);
        request_hold(request, &buffer->object);
        if (buffer->has_memfd &&
            (request->descriptor = fcntl(buffer->memfd, F_DUPFD_CLOEXEC, 0)) < 0) {
            error_errno(&error, STATUS_SYSTEM, "cannot pass on the shared memory");
        }
        buffer->is_named = true;        // even if the outcome is unknown
        object_retain(&buffer->object); // a callback may destroy it meanwhile
        if (!call_finish(client, request, &error)) {
            buffer_close_memfd(buffer);
        }
        object_release(&buffer->object);
    }
    return client_report(client, &error);
}

static enum status parse_opened(void *subject, const msgpack_object *result, struct error *error)
{
    kiln_buffer *buffer = subject;
    kiln_buffer_desc desc = named_parse_desc(buffer->object.client, result, error);
    return error->status ? error->status : buffer_desc_copy(&buffer->desc, &desc, error);
}

kiln_status kiln_buffer_open(kiln_client *client, const char *name, kiln_buffer **buffer)
{
    struct error error = {0};
    kiln_buffer *opened = client ? buffer_allocate(client, &error) : NULL;
    struct request *request = begin_named(client, FRAME_OPEN, KILN_NAMED_BUFFER, name, 1, &error);
    if (request && opened) {
        writer_field_uint(request->writer, "id", opened->object.id);
        request_create(request, &opened->object);
        request->parse = parse_opened;
        request->subject = opened;
        opened->is_named = true;
    }
    if (!request || call_finish(client, request, &error)) {
        kiln_buffer_destroy(opened);
        opened = NULL;
    }
    *buffer = opened;
    return client_report(client, &error);
}

kiln_status kiln_named_remove(kiln_client *client, kiln_named_kind kind, const char *name)
{
    struct error error = {0};
    struct request *request = begin_named(client, FRAME_REMOVE, kind, name, 0, &error);
    if (request) {
        call_finish(client, request, &error);
    }
    return client_report(client, &error);
}

kiln_status kiln_named_share(kiln_client *client, kiln_named_kind kind, const char *name,
                             const char *with, kiln_access access)
{
    struct error error = {0};
    if (!with || (unsigned)access >= COUNT_OF(accesses)) {
        error_set(&error, STATUS_INVALID,
                  "sharing takes somebody to share with, and a kiln_access");
        return client_report(client, &error);
    }
    struct request *request = begin_named(client, FRAME_SHARE, kind, name, 2, &error);
    if (request) {
        writer_field_string(request->writer, "with", with);
        writer_field_string(request->writer, "access", accesses[access]);
        call_finish(client, request, &error);
    }
    return client_report(client, &error);
}

static const kiln_grant *const *parse_grants(kiln_client *client, struct value value,
                                             struct error *error)
{
    msgpack_object_map map = value_map(value, error);
    msgpack_zone *zone = client->inbox.zone;
    const kiln_grant **list =
        zone_allocate(zone, (size_t)map.size + 1, sizeof(kiln_grant *), error);
    kiln_grant *grants = zone_allocate(zone, (size_t)map.size + 1, sizeof *grants, error);
    for (size_t i = 0; list && grants && i < map.size; i++) {
        struct value access = {&map.ptr[i].val, "access"};
        grants[i].with = reply_text(client, (struct value){&map.ptr[i].key, "owner"}, error);
        grants[i].access = (kiln_access)reply_choice(access, accesses, COUNT_OF(accesses), error);
        list[i] = &grants[i];
    }
    return list;
}

static void take_named(const struct listing *listing, const msgpack_object *entry,
                       struct error *error)
{
    kiln_client *client = listing->client;
    const msgpack_object *buffer = message_field(entry, "buffer").object;
    // One description that makes no sense must not hide the other entries.
    struct error fault = {0};
    kiln_buffer_desc desc =
        buffer ? named_parse_desc(client, buffer, &fault) : (kiln_buffer_desc){0};
    kiln_named named = {
        .name = reply_text(client, message_field(entry, "name"), error),
        .owner = reply_text(client, message_field(entry, "owner"), error),
        .lifetime =
            value_flag(message_field(entry, "durable"), error) ? KILN_DURABLE : KILN_RESIDENT,
        .grants = parse_grants(client, message_field(entry, "grants"), error),
        .damage = reply_string(client, message_field(entry, "damage"), error),
        .buffer = buffer && !fault.status ? &desc : NULL,
        .file = reply_string(client, message_field(entry, "file"), error),
        .version = reply_number(entry, "version", UINT64_MAX, error),
        .changed_ns = reply_number(entry, "changed", UINT64_MAX, error),
        .replaced = value_flag(message_field(entry, "replaced"), error),
        .mappable = value_flag(message_field(entry, "mappable"), error),
    };
    if (error_within(&fault, "its description cannot be read") && !named.damage) {
        named.damage = fault.message;
    }
    if (!error->status) {
        listing->visit.named(listing->user, &named);
    }
}

kiln_status kiln_named_list(kiln_client *client, kiln_named_kind kind, kiln_named_fn *visit,
                            void *user)
{
    struct error error = {0};
    struct request *request = begin_kind(client, FRAME_LIST, kind, 0, &error);
    if (request) {
        struct listing listing = {
            .take = visit ? take_named : NULL, .visit.named = visit, .user = user};
        reply_list(client, request, listing, &error);
    }
    return client_report(client, &error);
}

static enum status parse_stat(void *listing, const msgpack_object *result, struct error *error)
{
    take_named(listing, result, error);
    return error->status;
}

kiln_status kiln_buffer_stat(kiln_buffer *buffer, kiln_named_fn *visit, void *user)
{
    if (!buffer) {
        return KILN_INVALID;
    }
    struct error error = {0};
    kiln_client *client = buffer->object.client;
    struct request *request =
        object_check(&buffer->object, &error) ? NULL : call_begin(client, FRAME_STAT, &error);
    if (request) {
        struct listing listing = {.client = client, .visit.named = visit, .user = user};
        writer_map(request->writer, 1);
        writer_field_uint(request->writer, "id", buffer->object.id);
        request_hold(request, &buffer->object);
        request->parse = visit ? parse_stat : NULL;
        request->subject = &listing;
        call_finish(client, request, &error);
    }
    return client_report(client, &error);
}
