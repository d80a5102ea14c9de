// A client's session, from the opening of its connection to its close.
#include "server/session/session.h"

#include <stdlib.h>
#include <unistd.h>

#include "server/base/descriptors.h"
#include "server/session/requests.h"
#include "server/session/stream.h"

static struct client *client_of(struct connection *connection)
{
    return container_of(connection, struct client, connection);
}

static void charge_upload(struct client *client, uint64_t size)
{
    account_charge_job(client->context.account, size - client->upload_charge);
    client->upload_charge = size;
}

static void forget_frame(struct client *client)
{
    waiter_reset(&client->waiter);
    pool_give(&client->server->device.pool, &client->upload);
}

// Bulk bytes go from the socket straight into memory that the GPU can read.
static bool place_bulk(struct connection *connection, const struct frame *frame, void **place)
{
    struct client *client = client_of(connection);
    if (client->waiter.failure.status || !client->greeted || !requests_is_job(frame->header.type)) {
        return true;
    }
    if (waiter_is_waiting(&client->waiter) || !client_has_credit(client)) {
        return false;
    }
    struct error error = {0};
    if (!account_check_job(client->context.account, frame->header.bulk_size, &error)) {
        allocator_take(&client->server->device, &client->waiter, GPU_HOST, frame->header.bulk_size,
                       &client->upload, &error);
    }
    if (client_await_memory(client, &error) == STATUS_BUSY) {
        return false;
    }
    if (error.status) {
        client->waiter.failure = error;
    } else {
        *place = gpu_span_data(client->upload.span);
        charge_upload(client, frame->header.bulk_size);
    }
    return true;
}

static bool take_frame(struct connection *connection, const struct frame *frame)
{
    struct client *client = client_of(connection);
    if (waiter_is_waiting(&client->waiter)) {
        return false;
    }
    struct error *error = &client->waiter.failure;
    msgpack_object message = {0};
    bool has_records = frame->header.type == FRAME_RUN_RECORD;
    const struct request request = {client, frame, &message};
    charge_upload(client, 0);
    if (client->waiter.fulfilled) {
        request_succeed(&request);
    } else if (!error->status &&
               (has_records || !message_unpack(frame->message, frame->header.message_size,
                                               &client->zone, &message, error))) {
        requests_handle(&request, error);
    }
    msgpack_zone_clear(&client->zone);
    if (error->status == STATUS_BUSY) {
        error->status = STATUS_OK;
        charge_upload(client, client->upload.span.size);
        return false;
    }
    if (error->status) {
        client->server->shared->counters.jobs[error->status] += requests_is_job(frame->header.type);
        connection_refuse(connection, frame->header.tag, error);
    }
    forget_frame(client);
    return true;
}

static void resume(struct waiter *waiter)
{
    connection_resume(&container_of(waiter, struct client, waiter)->connection);
}

static void on_drained(struct connection *connection)
{
    stream_wake_all(client_of(connection));
}

static void on_closed(struct connection *connection)
{
    struct client *client = client_of(connection);
    stream_end_all(client);
    ready_queue_drop(&client->server->scheduler.ready, &client->context);
    charge_upload(client, 0);
    forget_frame(client);
    plans_forget(&client->plans);
    id_table_free(&client->ids);
    msgpack_zone_destroy(&client->zone);
    list_remove(&client->link);
    client->context.owner->clients--;
    client->server->scheduler.is_contended = --client->server->client_count > 1;
    client_release(client);
}

// An owner with many connections leaves more descriptors, so that others can still connect.
static enum status check_admission(const struct client *client, struct error *error)
{
    const struct owner *owner = client->context.owner;
    if (owner->clients >= client->server->limits.owner_clients) {
        error_set(error, STATUS_DENIED, "%s has %u connections already (kilnd --owner-clients)",
                  owner->name, owner->clients);
    } else if (descriptors_left_after(client->connection.socket) < owner->clients / 8) {
        error_set(error, STATUS_DENIED,
                  "the daemon is near its limit of open files (LimitNOFILE), and %s has %u "
                  "connections already",
                  owner->name, owner->clients);
    }
    return error->status;
}

struct client *session_open(struct server *server, int socket, const struct peer *peer)
{
    static const struct connection_handler handler = {place_bulk, take_frame, on_closed,
                                                      on_drained};
    struct owner *owner = catalog_owner(&server->catalog, peer->owner);
    struct account *account =
        owner ? account_create(owner->total, &server->limits.client_memory) : NULL;
    struct client *client = calloc(1, sizeof *client);
    if (!account || !client || !msgpack_zone_init(&client->zone, MSGPACK_ZONE_CHUNK_SIZE)) {
        goto fail;
    }
    if (connection_open(&client->connection, &server->net, socket, &handler,
                        &client->waiter.failure)) {
        msgpack_zone_destroy(&client->zone);
        goto fail;
    }
    client->server = server;
    client->peer = *peer;
    client->number = ++server->clients_ever;
    client->references = 1;
    context_init(&client->context, &server->device, account, owner);
    waiter_init(&client->waiter, &server->device.tasks, resume);
    list_init(&client->streams);
    list_init(&client->link);
    list_append(&server->clients, &client->link);
    server->scheduler.is_contended = ++server->client_count > 1;
    struct error refusal = {0};
    if (check_admission(client, &refusal)) {
        connection_refuse(&client->connection, 0, &refusal);
        list_append(&server->dismissed, &client->link);
    }
    owner->clients++;
    return client;
fail:
    object_release(account);
    free(client);
    close(socket);
    return NULL;
}
