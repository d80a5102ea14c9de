// Drives the socket: sends, receives, spins briefly, then sleeps.
#include "client/lib/core/wait.h"

#include <errno.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "client/lib/base/clock.h"

enum {
    // A program that waits less often than this would not earn back what rings cost to set up.
    WAITS_BEFORE_RINGS = 16,
};

typedef bool condition_fn(const kiln_client *client, const void *context);

static bool owns_socket(const kiln_client *client)
{
    return client->connection.link.socket >= 0 && !connection_is_inherited(&client->connection);
}

static bool has_unsent(const kiln_client *client)
{
    return !outbox_is_empty(&client->connection.outbox) ||
           link_has_unsent(&client->connection.link);
}

static void flush(kiln_client *client)
{
    if (!client->connection.failure.status) {
        outbox_send(&client->connection.outbox, &client->connection.link,
                    &client->connection.failure);
    }
}

// Changes when the daemon sends bytes, or reads more of the oldest request, which it cannot answer
// yet. Later requests do not count: the socket would take them from us even if the daemon were
// dead.
static uint64_t progress(const kiln_client *client)
{
    const struct outbox *outbox = &client->connection.outbox;
    if (outbox_has_sent(outbox, TAILQ_FIRST(&client->requests.pending)->frame_end)) {
        return client->connection.link.received;
    }
    return client->connection.link.received + client->connection.link.sent;
}

// Ends the connection if the daemon has been silent for too long. Returns when to look again.
static int64_t check_read_timeout(kiln_client *client)
{
    struct read_timer *timer = &client->read_timer;
    if (!timer->limit_ms || !client->requests.pending_count) {
        timer->deadline = 0;
        return NEVER;
    }
    if (!timer->deadline || timer->progress != progress(client)) {
        timer->progress = progress(client);
        timer->deadline = clock_after_ms(timer->limit_ms);
    } else if (!clock_left(timer->deadline) && !link_close_ring(&client->connection.link) &&
               clock_poll(client->connection.link.socket, POLLIN, 0) == 0) {
        // The poll finds bytes that arrived while the program was busy elsewhere.
        error_set(&client->connection.failure, STATUS_UNREACHABLE,
                  "the daemon at %s has been silent for %u ms", client->connection.endpoint.address,
                  timer->limit_ms);
    }
    return timer->deadline;
}

// True if a signal cut it short.
static bool sleep_on_socket(kiln_client *client, int64_t deadline)
{
    int64_t timeout = check_read_timeout(client);
    bool failed =
        clock_poll(client->connection.link.socket, kiln_events(client), MIN(deadline, timeout)) < 0;
    if (failed && errno != EINTR) {
        error_errno(&client->connection.failure, STATUS_SYSTEM, "cannot wait for the daemon");
        return false;
    }
    return failed;
}

static enum status use_rings(void *link, const msgpack_object *result, struct error *error)
{
    (void)result, (void)error;
    link_use_rings(link);
    return STATUS_OK;
}

// If the offer fails or is refused, the client goes on using the socket alone.
static void offer_rings(kiln_client *client)
{
    struct error error = {0};
    struct request *request = request_begin(&client->requests, FRAME_RINGS, &error);
    if (request) {
        request->internal = true;
        request->parse = use_rings;
        request->subject = &client->connection.link;
        request->descriptor = link_add_rings(&client->connection.link, &error);
        writer_map(request->writer, 0);
        request_queue(request, NULL, NULL, &error);
        flush(client);
    }
}

// Waits until something is received or can be sent, or until the deadline. True if a signal came
// first.
static bool wait_once(kiln_client *client, int64_t deadline)
{
    int64_t start = clock_now();
    bool is_sending = has_unsent(client);
    int64_t budget = is_sending ? 0 : spin_budget(&client->spin);
    // A client that sleeps still spares the daemon a system call for each request.
    if (client->spin.allowed && !is_sending && ++client->spin.count == WAITS_BEFORE_RINGS) {
        offer_rings(client);
    }
    bool has_input =
        budget && link_spin(&client->connection.link, start, MIN(start + budget, deadline));
    bool signalled = !has_input && !link_close_ring(&client->connection.link) &&
                     sleep_on_socket(client, deadline);
    spin_learn(&client->spin, clock_now() - start);
    inbox_receive(&client->inbox);
    flush(client);
    return signalled;
}

static bool has_passed(int64_t deadline)
{
    return deadline != NEVER && !clock_left(deadline);
}

static void wait_until(kiln_client *client, condition_fn *is_met, const void *context,
                       int64_t deadline)
{
    struct interrupt *interrupt = &client->connection.endpoint.interrupt;
    bool signalled = false;
    flush(client);
    while (!client->connection.failure.status && !is_met(client, context)) {
        if (interrupt_check(interrupt, signalled)) {
            interrupt_explain(interrupt, &client->connection.failure);
            break;
        }
        signalled = wait_once(client, interrupt_bound(interrupt, deadline));
        if (has_passed(deadline)) {
            break;
        }
    }
}

enum status wait_abandon(kiln_client *client, struct error *error)
{
    if (owns_socket(client)) {
        // What has arrived can still be read, and the daemon can add nothing to it.
        shutdown(client->connection.link.socket, SHUT_RDWR);
        while (inbox_receive(&client->inbox)) {
        }
    }
    client->inbox.closed = true;
    request_abandon_all(&client->requests);
    error->status = STATUS_OK;
    return connection_check(&client->connection, error);
}

static kiln_status report_failure(kiln_client *client, struct error *error)
{
    if (client->connection.failure.status) {
        wait_abandon(client, error);
    }
    return client_report(client, error);
}

void waiter_done(void *waiter, const kiln_result *result)
{
    struct waiter *self = waiter;
    self->pending--;
    if (result->report) {
        kiln_report_release(self->report);
        self->report = kiln_report_retain(result->report);
    }
    if (result->status) {
        error_set(self->error, (enum status)result->status, "%s", result->message);
    }
}

struct goal {
    const struct waiter *waiter;
    size_t most;
};

static bool is_reached(const kiln_client *client, const void *context)
{
    // The daemon may refuse a request before it has all of its bytes.
    const struct goal *goal = context;
    return goal->waiter->pending <= goal->most &&
           (goal->most || !client->connection.outbox.borrowed.count);
}

enum status waiter_wait(kiln_client *client, struct waiter *waiter, size_t most)
{
    wait_until(client, is_reached, &(struct goal){waiter, most}, NEVER);
    if (client->connection.failure.status) {
        wait_abandon(client, &(struct error){0}); // the requests' own statuses say more
    }
    return waiter->error->status;
}

enum status wait_may_block(kiln_client *client, struct error *error)
{
    if (client_may_end(client, error)) {
        return error->status;
    }
    // Pending requests must get their callbacks even if the connection has ended.
    return connection_check(&client->connection, error) ? wait_abandon(client, error) : STATUS_OK;
}

struct request *call_begin(kiln_client *client, enum frame_type type, struct error *error)
{
    return wait_may_block(client, error) ? NULL : request_begin(&client->requests, type, error);
}

enum status call_finish(kiln_client *client, struct request *request, struct error *error)
{
    struct waiter waiter = {.pending = 1, .error = error};
    if (request_queue(request, waiter_done, &waiter, error)) {
        return error->status;
    }
    return waiter_wait(client, &waiter, 0);
}

// A program that asks for the socket may sleep on it, and a reply in the ring would not wake it.
int kiln_fd(const kiln_client *client)
{
    if (!client) {
        return -1;
    }
    struct link *link = (struct link *)&client->connection.link;
    if (!link->is_watched && owns_socket(client)) {
        link->is_watched = true;
        link_close_ring(link);
    }
    return link->socket;
}

// Replies that were left in the ring also ask for POLLOUT, which wakes the program at once.
short kiln_events(const kiln_client *client)
{
    bool is_due = client && owns_socket(client) &&
                  (has_unsent(client) || ring_has_unread(&client->connection.link.in));
    return is_due ? POLLIN | POLLOUT : POLLIN;
}

kiln_status kiln_flush(kiln_client *client)
{
    struct error error = {0};
    if (!client) {
        return KILN_INVALID;
    }
    if (!connection_check(&client->connection, &error)) {
        flush(client);
        connection_check(&client->connection, &error);
    }
    return client_report(client, &error);
}

static bool is_idle(const kiln_client *client, const void *context)
{
    (void)context;
    return client->requests.pending_count == 0;
}

void wait_for_all(kiln_client *client, int64_t deadline)
{
    wait_until(client, is_idle, NULL, deadline);
}

// Unlike the other waits, this one can be given up at no cost, so a signal simply ends it.
static void wait_for_delivery(kiln_client *client, int64_t deadline)
{
    uint64_t earlier = client->connection.deliveries;
    flush(client);
    while (!client->connection.failure.status && client->connection.deliveries == earlier &&
           !is_idle(client, NULL)) {
        if (wait_once(client, deadline) || has_passed(deadline)) {
            break;
        }
    }
}

kiln_status kiln_dispatch(kiln_client *client, int timeout_ms)
{
    struct error error = {0};
    if (wait_may_block(client, &error)) {
        return client_report(client, &error);
    }
    if (timeout_ms == 0 || is_idle(client, NULL)) {
        flush(client);
        inbox_receive(&client->inbox);
        flush(client);
        check_read_timeout(client);
    } else {
        wait_for_delivery(client, timeout_ms < 0 ? NEVER : clock_after_ms(timeout_ms));
    }
    return report_failure(client, &error);
}

kiln_status kiln_finish(kiln_client *client)
{
    struct error error = {0};
    if (wait_may_block(client, &error)) {
        return client_report(client, &error);
    }
    wait_for_all(client, NEVER);
    return report_failure(client, &error);
}
