// The requests that make buffers, textures and kernels.
#include "server/session/object_requests.h"

#include "server/resource/description.h"
#include "server/resource/kernel.h"
#include "server/session/compilation.h"
#include "server/session/named_requests.h"

enum status object_buffer_request(const struct request *request, struct error *error)
{
    struct client *client = request->client;
    uint32_t id = client_claim_id(request, error);
    struct resource *resource =
        description_create(&client->server->device, &client->waiter, request->message,
                           request->frame->descriptor, client->context.account, error);
    if (!resource) {
        return error->status;
    }
    resource_charge(resource, client->context.account, resource_footprint(resource));
    client_adopt(client, id, &resource->object);
    object_release(resource);
    return request_succeed(request);
}

// The source that a request brings, or the named one that it chooses.
static enum status read_source(struct source *source, const struct request *request,
                               struct error *error)
{
    struct value named = message_field(request->message, "named");
    if (!named.object) {
        client_check_may_load(request->client, error);
        return source_read(source, request->message, error);
    }
    struct text name = value_text(named, error);
    msgpack_object stored;
    if (!named_source(request, name, &stored, error) && !source_read(source, &stored, error)) {
        source_complete(source, request->message, name, error);
    }
    return error->status;
}

// Gives the cached answer to a request. If there is none yet, has it compiled and gives NULL.
static struct kernel *obtain(const struct request *request, const struct source *source,
                             struct error *error)
{
    struct server *server = request->client->server;
    struct task_key key = source_key(source, request->frame->header.type);
    struct kernel *kernel = kernel_cache_find(&server->device, &key);
    struct kernel_use use = context_kernel_use(
        &request->client->context, kernel ? kernel->fingerprint : source_fingerprint(source));
    if (request->frame->header.type == FRAME_KERNEL &&
        quarantine_check(quarantine_find(&server->shared->quarantine, use),
                         source_file_name(source), error)) {
        return NULL;
    }
    if (!kernel) {
        compilation_start(request, source, key, use, error);
    }
    return kernel;
}

static enum status reply_with(const struct request *request, struct value value)
{
    size_t start;
    writer_object(request_begin_reply(request, &start),
                  value.object ? value.object : &(msgpack_object){0});
    return request_end_reply(request, start);
}

enum status object_kernel_request(const struct request *request, struct error *error)
{
    uint32_t id = client_claim_id(request, error);
    struct source source;
    struct kernel *kernel = error->status || read_source(&source, request, error)
                                ? NULL
                                : obtain(request, &source, error);
    if (!kernel || account_check(request->client->context.account, kernel->size, error)) {
        return error->status;
    }
    if (!kernel->program.pipeline) {
        return error_set(error, STATUS_SYSTEM, "the compiler answered another question");
    }
    client_adopt(request->client, id, &kernel->object);
    return reply_with(request, message_field(kernel->result, "interface"));
}

enum status object_entries_request(const struct request *request, struct error *error)
{
    struct source source = {0};
    if (read_source(&source, request, error)) {
        return error->status;
    }
    if (source.is_named && source.fields[SOURCE_ENTRY]) {
        msgpack_object only = *source.fields[SOURCE_ENTRY];
        const msgpack_object entries = {MSGPACK_OBJECT_ARRAY, {.array = {1, &only}}};
        return reply_with(request, (struct value){&entries});
    }
    const struct kernel *list = obtain(request, &source, error);
    return list ? reply_with(request, message_field(list->result, "entries")) : error->status;
}
