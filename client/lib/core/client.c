// Makes a client, and has the checks that public calls share.
#include "client/lib/core/client.h"

#include <stdlib.h>

// These bound a client's memory. The first two are well above what keeps the daemon busy.
enum {
    MOST_PENDING_REQUESTS = 4096,
    MOST_UNSENT_BYTES = 64 << 20,
    MOST_UNSENT_DESCRIPTORS = 64,
};

static enum status queue_release(kiln_client *client, uint32_t id)
{
    struct error error = {0};
    struct request *request = request_begin(&client->requests, FRAME_RELEASE, &error);
    if (!request) {
        return error.status;
    }
    request->internal = true;
    writer_map(request->writer, 1);
    writer_field_uint(request->writer, "id", id);
    return request_queue(request, NULL, NULL, &error);
}

kiln_client *client_create(const kiln_connect_desc *desc)
{
    kiln_client *client = calloc(1, sizeof *client);
    if (client) {
        client->connection.link.socket = -1;
        endpoint_init(&client->connection.endpoint, desc);
        request_table_init(&client->requests, &client->connection);
        client->inbox.requests = &client->requests;
        client->objects = (struct object_table){.client = client, .queue_release = queue_release};
    }
    return client;
}

enum status client_may_queue(kiln_client *client, struct error *error)
{
    if (!client) {
        return error_set(error, STATUS_INVALID, "the client is NULL");
    }
    if (connection_check(&client->connection, error)) {
        return error->status;
    }
    size_t unsent = outbox_unsent(&client->connection.outbox);
    if (client->requests.pending_count >= MOST_PENDING_REQUESTS || unsent >= MOST_UNSENT_BYTES ||
        client->connection.outbox.descriptors.count >= MOST_UNSENT_DESCRIPTORS) {
        return error_set(error, STATUS_BUSY,
                         "%zu requests are pending and %zu bytes are unsent: call kiln_dispatch, "
                         "then try again",
                         client->requests.pending_count, unsent);
    }
    return STATUS_OK;
}

enum status client_may_end(kiln_client *client, struct error *error)
{
    if (!client) {
        return error_set(error, STATUS_INVALID, "the client is NULL");
    }
    if (client->connection.in_callback) {
        return error_set(error, STATUS_INVALID,
                         "a callback may queue requests, but may not block, dispatch or close");
    }
    return STATUS_OK;
}

kiln_status client_report(kiln_client *client, const struct error *error)
{
    if (client && error->status) {
        client->last = *error;
    }
    return (kiln_status)error->status;
}

const char *kiln_message(const kiln_client *client)
{
    return client ? client->last.message : "out of memory";
}
