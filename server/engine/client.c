// A connected client.
#include "server/engine/client.h"

#include <stdlib.h>
#include <unistd.h>

#include "server/engine/kernel.h"
#include "server/engine/requests.h"
#include "server/engine/stream.h"
#include "server/engine/supply.h"
#include "server/engine/uniforms.h"
#include "server/engine/waiting.h"

// A client's credit. More lets it keep the GPU busy over longer gaps, and costs the daemon memory.
enum {
    CREDIT_BYTES = 64 << 20
};

static struct client *client_of(struct connection *connection)
{
    return container_of(connection, struct client, connection);
}

static void forget_frame(struct client *client)
{
    client->requester.refusal.status = STATUS_OK;
    client->requester.fulfilled = false;
    client->first_try = 0;
    pool_give(&client->engine->pool, &client->upload);
    supply_dispose(client->engine, &client->requester.acquired);
}

// Bulk bytes go from the socket straight into memory that the GPU can read.
static bool place_bulk(struct connection *connection, const struct frame *frame, void **place)
{
    struct client *client = client_of(connection);
    if (client->requester.refusal.status || !client->greeted ||
        !requests_is_job(frame->header.type)) {
        return true;
    }
    if (requester_is_waiting(&client->requester) || !client_has_credit(client)) {
        return false;
    }
    struct error error = {0};
    if (supply_slot(&client->requester, GPU_HOST, frame->header.bulk_size, &client->upload,
                    &error) == STATUS_BUSY) {
        return false;
    }
    if (error.status) {
        client->requester.refusal = error;
    } else {
        *place = gpu_span_data(client->upload.span);
    }
    return true;
}

static bool take_frame(struct connection *connection, const struct frame *frame)
{
    struct client *client = client_of(connection);
    if (requester_is_waiting(&client->requester)) {
        return false;
    }
    struct error *error = &client->requester.refusal;
    msgpack_object message;
    const struct request request = {client, frame, &message};
    if (client->requester.fulfilled) {
        request_succeed(&request);
    } else if (!error->status && !message_unpack(frame->message, frame->header.message_size,
                                                 &client->zone, &message, error)) {
        requests_handle(&request, error);
    }
    msgpack_zone_clear(&client->zone);
    if (error->status == STATUS_BUSY) {
        error->status = STATUS_OK;
        client->first_try = client->first_try ? client->first_try : uv_hrtime();
        return false;
    }
    if (error->status) {
        client->engine->start->ledger->counters.jobs[error->status] +=
            requests_is_job(frame->header.type);
        connection_refuse(connection, frame->header.tag, error);
    }
    forget_frame(client);
    return true;
}

static void resume(struct requester *requester)
{
    connection_resume(&container_of(requester, struct client, requester)->connection);
}

static void on_drained(struct connection *connection)
{
    stream_wake_all(client_of(connection));
}

void client_release(struct client *client)
{
    if (--client->references == 0) {
        free(client);
    }
}

static void on_closed(struct connection *connection)
{
    struct client *client = client_of(connection);
    stream_end_all(client);
    waiting_drop(client);
    forget_frame(client);
    for (size_t id = 0; id < client->objects.count; id++) {
        object_release(client->objects.items[id]);
    }
    free(client->objects.items);
    uniforms_forget(client);
    msgpack_zone_destroy(&client->zone);
    list_remove(&client->requester.link);
    list_remove(&client->link);
    client->owner->clients--;
    client->engine->client_count--;
    client_release(client);
}

struct client *client_create(struct engine *engine)
{
    struct client *client = calloc(1, sizeof *client);
    if (client) {
        client->connection.closing = true;
        client->engine = engine;
        client->references = 1;
        client->account.limit = engine->memory_limit;
        requester_init(&client->requester, engine, resume);
        list_init(&client->streams);
        list_init(&client->waiting_jobs);
        list_init(&client->ready_link);
        list_init(&client->link);
    }
    return client;
}

static void dismiss(struct client *client)
{
    struct error error = {0};
    error_set(&error, STATUS_DENIED, "%s has %u connections already (kilnd --owner-clients)",
              client->owner->name, client->owner->clients - 1);
    connection_refuse(&client->connection, 0, &error);
    list_append(&client->engine->dismissed, &client->link);
}

struct client *client_open(struct engine *engine, int socket, const struct peer *peer)
{
    static const struct connection_handler handler = {place_bulk, take_frame, on_closed,
                                                      on_drained};
    struct owner *owner = catalog_owner(engine, peer->owner);
    struct client *client = owner ? client_create(engine) : NULL;
    if (!client || !msgpack_zone_init(&client->zone, MSGPACK_ZONE_CHUNK_SIZE)) {
        goto fail;
    }
    if (connection_open(&client->connection, &engine->net, socket, &handler,
                        &client->requester.refusal)) {
        msgpack_zone_destroy(&client->zone);
        goto fail;
    }
    client->peer = *peer;
    client->owner = owner;
    client->number = ++engine->clients_ever;
    list_append(&engine->clients, &client->link);
    engine->client_count++;
    if (++owner->clients > engine->start->settings->owner_clients) {
        dismiss(client);
    }
    return client;
fail:
    free(client);
    close(socket);
    return NULL;
}

enum status client_wait(struct error *error)
{
    return error_set(error, STATUS_BUSY, "waiting");
}

enum status client_check_may_load(const struct client *client, struct error *error)
{
    if (!client->peer.may_load) {
        error_set(error, STATUS_FORBIDDEN,
                  "this token's scope is 'run': it may run named and built-in kernels, but not "
                  "load or change any");
    }
    return error->status;
}

bool client_has_credit(const struct client *client)
{
    // However large its jobs, one may wait behind another, so that the GPU has no gap between them.
    return client->job_count < client->engine->start->settings->client_jobs &&
           (client->job_count < 2 || client->job_bytes < CREDIT_BYTES);
}

void client_return_credit(struct client *client, uint64_t job_bytes)
{
    client->job_count--;
    client->job_bytes -= job_bytes;
    connection_resume(&client->connection);
}

static struct object *object_at(const struct client *client, uint64_t id)
{
    return id < client->objects.count ? client->objects.items[id] : NULL;
}

uint32_t client_claim_id(const struct request *request, struct error *error)
{
    struct client *client = request->client;
    uint32_t id = value_uint(message_field(request->message, "id"), LIMIT_OBJECT_ID, error);
    if (id == 0) {
        error_set(error, STATUS_INVALID, "ids start at 1");
    } else if (object_at(client, id)) {
        error_set(error, STATUS_INVALID, "id %u is in use; release it first", id);
    } else if (client->object_count >= client->engine->start->settings->client_objects) {
        error_set(error, STATUS_OVER_LIMIT, "a client may have %u objects (kilnd --client-objects)",
                  client->object_count);
    }
    while (!error->status && client->objects.count <= id) {
        struct object **entry = array_push(&client->objects);
        if (entry) {
            *entry = NULL;
        } else {
            error_no_memory(error);
        }
    }
    return id;
}

// Clients share kernels, so each pays for one while it has an id for it. Other objects pay their
// own way.
static uint64_t rent_of(const struct object *object)
{
    return object->kind == OBJECT_KERNEL ? ((const struct kernel *)object)->size : 0;
}

void client_adopt(struct client *client, uint32_t id, struct object *object)
{
    client->account.used += rent_of(object);
    client->object_count++;
    object_retain(object);
    client->objects.items[id] = object;
}

void *client_find(struct client *client, struct value id, enum object_kind kind,
                  struct error *error)
{
    uint32_t number = value_uint(id, UINT32_MAX, error);
    struct object *object = object_at(client, number);
    if (!object) {
        error_set(error, STATUS_NOT_FOUND, "no %s has id %u", object_kind_name(kind), number);
    } else if (object->kind != kind) {
        error_set(error, STATUS_NOT_FOUND, "id %u is a %s, not a %s", number,
                  object_kind_name(object->kind), object_kind_name(kind));
    }
    return error->status ? NULL : object;
}

enum status client_release_request(const struct request *request, struct error *error)
{
    uint32_t id = value_uint(message_field(request->message, "id"), UINT32_MAX, error);
    struct object *object = object_at(request->client, id);
    if (!object) {
        return error_set(error, STATUS_NOT_FOUND, "nothing has id %u", id);
    }
    request->client->objects.items[id] = NULL;
    request->client->account.used -= rent_of(object);
    request->client->object_count--;
    object_release(object);
    return request_succeed(request);
}

enum status request_succeed(const struct request *request)
{
    size_t start;
    writer_nil(request_begin_reply(request, &start));
    return request_end_reply(request, start);
}

struct writer *request_begin_reply(const struct request *request, size_t *start)
{
    return connection_begin_done(&request->client->connection, start);
}

enum status request_end_reply(const struct request *request, size_t start)
{
    connection_end_done(&request->client->connection, start, request->frame->header.tag);
    return STATUS_OK;
}
