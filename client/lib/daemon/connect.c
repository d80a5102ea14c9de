// Connects, reconnects and closes a client.
#include <errno.h>

#include <stdlib.h>

#include "client/lib/base/clock.h"
#include "client/lib/core/wait.h"
#include "client/lib/daemon/start.h"
#include "client/lib/resource/builtins.h"
#include "proto/protocol.h"

enum {
    ZONE_BYTES = 8192, // holds an ordinary reply, so reading one allocates nothing
    // The pause between reconnection attempts. A shorter one finds a daemon sooner, at more load.
    SHORTEST_PAUSE_MS = 10,
    LONGEST_PAUSE_MS = 320,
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
    bool polls = false;
    for (size_t i = 0; i < features.size; i++) {
        struct text feature = value_text((struct value){&features.ptr[i], "features"}, error);
        client->shared_memory |=
            text_is(feature, "shared_memory") && !client->connection.link.tunnel;
        client->has_reports |= text_is(feature, "reports");
        client->has_mips |= text_is(feature, "mips");
        client->takes_records |= text_is(feature, "records");
        polls |= text_is(feature, "rings") && !client->connection.link.tunnel;
    }
    struct text device_type = value_text_or(message_field(result, "device_type"), "cpu", error);
    spin_init(&client->spin, polls, text_is(device_type, "cpu"));
    return error->status;
}

static enum status send_hello(kiln_client *client, int64_t deadline, struct error *error)
{
    struct request *request = request_begin(&client->requests, FRAME_HELLO, error);
    if (!request) {
        return error->status;
    }
    request->parse = parse_hello;
    request->subject = client;
    writer_map(request->writer, 2);
    writer_field_string(request->writer, "program", program_invocation_short_name);
    writer_field_uint(request->writer, "version", PROTOCOL_VERSION);
    struct waiter waiter = {.pending = 1, .error = error};
    if (request_queue(request, waiter_done, &waiter, error)) {
        return error->status;
    }
    wait_for_all(client, deadline);
    if (waiter.pending) {
        error_set(&client->connection.failure, STATUS_UNREACHABLE,
                  "the daemon at %s did not answer in %u ms", client->connection.endpoint.address,
                  client->connection.endpoint.connect_timeout_ms);
        wait_abandon(client, &(struct error){0});
    }
    // Why the connection ended, such as a refusal of this user, says more than hello's status.
    if (client->connection.failure.status &&
        (error->status == STATUS_OK || error->status == STATUS_NOT_RUN ||
         error->status == STATUS_OUTCOME_UNKNOWN)) {
        *error = client->connection.failure;
    }
    return error->status;
}

// A failure is also recorded as the reason why the connection has ended.
static enum status open_connection(kiln_client *client, int64_t deadline, struct error *error)
{
    client->shared_memory = false;
    client->has_mips = false;
    client->takes_records = false;
    client->has_reports = false;
    client->spin = (struct spin){0};
    client->read_timer = (struct read_timer){0};
    if (!client->info_strings) {
        client->info_strings = msgpack_zone_new(ZONE_BYTES);
    }
    client->inbox.zone = msgpack_zone_new(ZONE_BYTES);
    if (!client->inbox.zone || !client->info_strings) {
        error_no_memory(error);
    } else if (!connection_open(&client->connection, deadline, error)) {
        send_hello(client, deadline, error);
    }
    if (error->status) {
        client->connection.failure = *error;
        link_close(&client->connection.link, false);
    }
    client->read_timer.limit_ms = client->connection.endpoint.read_timeout_ms;
    return error->status;
}

static void close_connection(kiln_client *client, const char *reason)
{
    error_set(&client->connection.failure, STATUS_UNREACHABLE, "%s", reason);
    link_close(&client->connection.link, connection_is_inherited(&client->connection));
    request_abandon_all(&client->requests);
    outbox_free(&client->connection.outbox);
    inbox_free(&client->inbox);
    builtins_forget(client);
}

static enum status connect_afresh(kiln_client *client, struct error *error)
{
    close_connection(client, "the client reconnected");
    return open_connection(client, clock_after_ms(client->connection.endpoint.connect_timeout_ms),
                           error);
}

kiln_status kiln_connect(const kiln_connect_desc *desc, kiln_client **client)
{
    kiln_client *made = *client = client_create(desc);
    if (!made) {
        return KILN_NO_MEMORY;
    }
    struct error error = {0};
    if (connect_afresh(made, &error) == STATUS_NO_DAEMON &&
        made->connection.endpoint.may_start_daemon) {
        error = (struct error){0};
        start_daemon(made, connect_afresh, &error);
    }
    return client_report(made, &error);
}

// The statuses that come from a daemon that is down, starting or stopping.
static bool is_transient(enum status status)
{
    return status == STATUS_UNREACHABLE || status == STATUS_NO_DAEMON || status == STATUS_NOT_RUN ||
           status == STATUS_OUTCOME_UNKNOWN;
}

kiln_status kiln_reconnect(kiln_client *client)
{
    struct error error = {0};
    if (client_may_end(client, &error)) {
        return client_report(client, &error);
    }
    close_connection(client, "the client reconnected");
    object_table_lose(&client->objects);
    int64_t deadline = clock_after_ms(client->connection.endpoint.connect_timeout_ms);
    struct interrupt *interrupt = &client->connection.endpoint.interrupt;
    interrupt->raised = false;
    int64_t pause_ms = SHORTEST_PAUSE_MS;
    while (is_transient(open_connection(client, deadline, &error)) &&
           clock_after_ms(2 * pause_ms) < deadline) {
        close_connection(client, error.message);
        interrupt_await(interrupt, -1, 0, clock_after_ms(pause_ms));
        error = (struct error){0};
        if (interrupt_explain(interrupt, &error)) {
            break;
        }
        pause_ms = pause_ms < LONGEST_PAUSE_MS ? 2 * pause_ms : pause_ms;
    }
    return client_report(client, &error);
}

void kiln_close(kiln_client *client)
{
    struct error error = {0};
    if (client_may_end(client, &error)) {
        client_report(client, &error);
        return;
    }
    close_connection(client, "the client was closed");
    while (!LIST_EMPTY(&client->jobs)) {
        kiln_job_destroy(LIST_FIRST(&client->jobs));
    }
    object_table_free(&client->objects);
    kiln_report_release(client->last_report);
    request_table_free(&client->requests);
    msgpack_zone_free(client->info_strings);
    explicit_bzero(&client->connection.endpoint.token, sizeof client->connection.endpoint.token);
    free(client);
}
