// A connection's beginning and end.
#include <stdlib.h>
#include <unistd.h>

#include "client/lib/client.h"
#include "client/lib/discover.h"
#include "proto/protocol.h"

enum {
    ZONE_BYTES = 8192 // holds an ordinary reply, so reading one allocates nothing
};

static enum status parse_hello(void *subject, const msgpack_object *result, struct error *error)
{
    kiln_client *client = subject;
    uint64_t version = value_uint(message_field(result, "version"), UINT32_MAX, error);
    if (version != PROTOCOL_VERSION) {
        return error_set(error, STATUS_UNSUPPORTED, "it speaks protocol %u, and this library %d",
                         (unsigned)version, PROTOCOL_VERSION);
    }
    msgpack_object_array features = value_array(message_field(result, "features"), SIZE_MAX, error);
    for (size_t i = 0; i < features.size; i++) {
        struct text feature = value_text((struct value){&features.ptr[i], "features"}, error);
        client->shared_memory |= text_is(feature, "shared_memory");
    }
    struct text device_type = value_text_or(message_field(result, "device_type"), "cpu", error);
    spin_init(&client->spin, text_is(device_type, "cpu"));
    return error->status;
}

static enum status greet(kiln_client *client, struct error *error)
{
    struct request *request = request_begin(client, FRAME_HELLO, error);
    if (!request) {
        return error->status;
    }
    request->parse = parse_hello;
    request->subject = client;
    writer_map(request->writer, 1);
    writer_field_uint(request->writer, "version", PROTOCOL_VERSION);
    struct waiter waiter = {.pending = 1, .error = error};
    if (request_queue(request, waiter_done, &waiter, error)) {
        return error->status;
    }
    kiln_dispatch(client, CONNECT_SECONDS * 1000);
    if (waiter.pending) {
        error_set(&client->ending, STATUS_UNREACHABLE, "the daemon at %s did not answer in %d s",
                  client->address, CONNECT_SECONDS);
        wait_abandon(client, &(struct error){0});
    }
    // Why the connection ended, such as a refusal of this user, matters more than hello's fate.
    if (client->ending.status && (error->status == STATUS_OK || error->status == STATUS_NOT_RUN ||
                                  error->status == STATUS_OUTCOME_UNKNOWN)) {
        *error = client->ending;
    }
    return error->status;
}

static enum status open_connection(kiln_client *client, const kiln_connect_desc *given,
                                   struct error *error)
{
    kiln_connect_desc desc = {0};
    if (given && descriptor_copy(&desc, sizeof desc, given, error)) {
        return error->status;
    }
    client->inbox.zone = msgpack_zone_new(ZONE_BYTES);
    client->info_strings = msgpack_zone_new(ZONE_BYTES);
    if (!client->inbox.zone || !client->info_strings) {
        return error_no_memory(error);
    }
    client->socket = discover_daemon(desc.address, client->address, error);
    return client->socket < 0 ? error->status : greet(client, error);
}

kiln_status kiln_connect(const kiln_connect_desc *desc, kiln_client **client)
{
    kiln_client *made = calloc(1, sizeof *made);
    *client = made;
    if (!made) {
        return KILN_NO_MEMORY;
    }
    made->socket = -1;
    made->forks = client_forks();
    request_table_init(&made->requests);
    struct error error = {0};
    if (open_connection(made, desc, &error)) {
        made->ending = error;
    }
    return client_report(made, &error);
}

void kiln_close(kiln_client *client)
{
    if (!client) {
        return;
    }
    if (client->in_callback) {
        struct error error = {0};
        client_may_block(client, &error);
        client_report(client, &error);
        return;
    }
    error_set(&client->ending, STATUS_UNREACHABLE, "the client was closed");
    request_abandon_all(client);
    if (client->socket >= 0) {
        close(client->socket);
    }
    while (!LIST_EMPTY(&client->jobs)) {
        kiln_job_destroy(LIST_FIRST(&client->jobs));
    }
    object_table_free(&client->objects);
    request_table_free(&client->requests);
    outbox_free(&client->outbox);
    inbox_free(&client->inbox);
    msgpack_zone_free(client->info_strings);
    free(client);
}
