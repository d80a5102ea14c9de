// Drives the socket: sends, receives, spins briefly, then sleeps.
#include "client/lib/wait.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <sys/socket.h>

#include "client/lib/client.h"
#include "client/lib/clock.h"

// Waking from poll takes about as long as a small job does. These trade CPU time for that delay.
enum {
    SHORTEST_SPIN_NS = 100000,
    LONGEST_SPIN_NS = 1000000,
    FEWEST_CORES_TO_SPIN = 4,
    // A program that waits less often than this would not earn back what mailboxes cost to set up.
    SPINS_BEFORE_MAILBOXES = 16,
};

typedef bool condition_fn(const kiln_client *client, const void *context);

static int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

void spin_init(struct spin *spin, bool daemon_polls, bool device_is_cpu)
{
    cpu_set_t cores;
    bool has_cores = sched_getaffinity(0, sizeof cores, &cores) == 0 &&
                     CPU_COUNT(&cores) >= FEWEST_CORES_TO_SPIN;
    *spin = (struct spin){.allowed = daemon_polls && (has_cores || device_is_cpu)};
}

// Long enough to outlast a typical wait, or nothing if that would be too long.
static int64_t spin_budget(const struct spin *spin)
{
    if (!spin->allowed || spin->typical_wait_ns > LONGEST_SPIN_NS * 3 / 4) {
        return 0;
    }
    return least(SHORTEST_SPIN_NS + spin->typical_wait_ns * 3 / 2, LONGEST_SPIN_NS);
}

// A moving average. The cap lets it forget one long wait, such as a compilation, at once.
static void spin_learn(struct spin *spin, int64_t wait_ns)
{
    wait_ns = least(wait_ns, (int64_t)LONGEST_SPIN_NS * 2);
    spin->typical_wait_ns += (wait_ns - spin->typical_wait_ns) / 4;
}

static void flush(kiln_client *client)
{
    if (!client->ending.status) {
        outbox_send(&client->outbox, &client->link, &client->ending);
    }
}

// Changes when the daemon is heard, or takes some of the oldest request, which it cannot answer
// yet. Later requests do not count: the socket would take them from us even if the daemon were
// dead.
static uint64_t progress(const kiln_client *client)
{
    const struct outbox *outbox = &client->outbox;
    if (outbox_has_sent(outbox, TAILQ_FIRST(&client->requests.pending)->frame_end)) {
        return client->link.heard;
    }
    return client->link.heard + client->link.taken;
}

// Ends the connection if the daemon has been silent for too long. Returns when to look again.
static int64_t watch_silence(kiln_client *client)
{
    struct silence *silence = &client->silence;
    if (!silence->limit_ms || !client->requests.pending_count) {
        silence->deadline = 0;
        return NEVER;
    }
    if (!silence->deadline || silence->progress != progress(client)) {
        silence->progress = progress(client);
        silence->deadline = clock_after_ms(silence->limit_ms);
    } else if (!clock_left(silence->deadline) && clock_poll(client->link.socket, POLLIN, 0) == 0) {
        // The poll is for a program that was busy elsewhere, and has not listened.
        error_set(&client->ending, STATUS_UNREACHABLE, "the daemon at %s has been silent for %u ms",
                  client->route.address, silence->limit_ms);
    }
    return silence->deadline;
}

// True if a signal cut it short.
static bool sleep_on_socket(kiln_client *client, int64_t deadline)
{
    deadline = least(deadline, watch_silence(client));
    bool failed = clock_poll(client->link.socket, kiln_events(client), deadline) < 0;
    if (failed && errno != EINTR) {
        error_errno(&client->ending, STATUS_SYSTEM, "cannot wait for the daemon");
        return false;
    }
    return failed;
}

// If this fails or is refused, the socket still serves.
static void offer_mailboxes(kiln_client *client)
{
    struct error error = {0};
    struct request *request = request_begin(client, FRAME_MAILBOXES, &error);
    if (request) {
        request->internal = true;
        request->descriptor = link_add_mailboxes(&client->link, &error);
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
    int64_t budget = kiln_events(client) & POLLOUT ? 0 : spin_budget(&client->spin);
    if (budget && ++client->spin.count == SPINS_BEFORE_MAILBOXES) {
        offer_mailboxes(client);
    }
    bool has_news = budget && link_spin(&client->link, least(start + budget, deadline));
    bool signalled = !has_news && sleep_on_socket(client, deadline);
    spin_learn(&client->spin, clock_now() - start);
    inbox_receive(client);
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
    struct interrupt *interrupt = &client->route.interrupt;
    bool signalled = false;
    flush(client);
    while (!client->ending.status && !is_met(client, context)) {
        if (interrupt_check(interrupt, signalled)) {
            interrupt_explain(interrupt, &client->ending);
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
    if (client_owns_socket(client)) {
        // What has arrived can still be read, and the daemon can add nothing to it.
        shutdown(client->link.socket, SHUT_RDWR);
        while (inbox_receive(client)) {
        }
    }
    client->inbox.closed = true;
    request_abandon_all(client);
    error->status = STATUS_OK;
    return client_check(client, error);
}

static kiln_status conclude(kiln_client *client, struct error *error)
{
    if (client->ending.status) {
        wait_abandon(client, error);
    }
    return client_report(client, error);
}

void waiter_done(void *waiter, const kiln_result *result)
{
    struct waiter *self = waiter;
    self->pending--;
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
    return goal->waiter->pending <= goal->most && (goal->most || !client->outbox.loans.count);
}

enum status waiter_wait(kiln_client *client, struct waiter *waiter, size_t most)
{
    wait_until(client, is_reached, &(struct goal){waiter, most}, NEVER);
    if (client->ending.status) {
        wait_abandon(client, &(struct error){0}); // the requests' own statuses say more
    }
    return waiter->error->status;
}

int kiln_fd(const kiln_client *client)
{
    return client ? client->link.socket : -1;
}

short kiln_events(const kiln_client *client)
{
    bool has_unsent = client && client_owns_socket(client) &&
                      (!outbox_is_empty(&client->outbox) || link_has_unsent(&client->link));
    return has_unsent ? POLLIN | POLLOUT : POLLIN;
}

kiln_status kiln_flush(kiln_client *client)
{
    struct error error = {0};
    if (!client) {
        return KILN_INVALID;
    }
    if (!client_check(client, &error)) {
        flush(client);
        client_check(client, &error);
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
    uint64_t earlier = client->deliveries;
    flush(client);
    while (!client->ending.status && client->deliveries == earlier && !is_idle(client, NULL)) {
        if (wait_once(client, deadline) || has_passed(deadline)) {
            break;
        }
    }
}

kiln_status kiln_dispatch(kiln_client *client, int timeout_ms)
{
    struct error error = {0};
    if (client_may_block(client, &error)) {
        return client_report(client, &error);
    }
    if (timeout_ms == 0 || is_idle(client, NULL)) {
        flush(client);
        inbox_receive(client);
        flush(client);
        watch_silence(client);
    } else {
        wait_for_delivery(client, timeout_ms < 0 ? NEVER : clock_after_ms(timeout_ms));
    }
    return conclude(client, &error);
}

kiln_status kiln_finish(kiln_client *client)
{
    struct error error = {0};
    if (client_may_block(client, &error)) {
        return client_report(client, &error);
    }
    wait_for_all(client, NEVER);
    return conclude(client, &error);
}
