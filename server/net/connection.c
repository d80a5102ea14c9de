// A socket that speaks frames, on the loop.
#include "server/net/connection.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "proto/memfd.h"
#include "server/base/log.h"

enum {
    // With this much of its replies unread, a peer's further requests wait.
    BACKLOG_BYTES = 1 << 20,
    // After so many, other connections wait for the next turn. More would fill larger batches, but
    // with many clients their jobs would have left the CPU's cache before they were recorded.
    FRAMES_PER_TURN = 128,
    // Each turn looks at every open ring, so a ring that has been quiet this long is closed.
    RING_IDLE_MS = 50,
    // A socket that has been used is likely to be used again within this time.
    SOCKET_BUSY_MS = 2,
    // How often the arrival of requests at a paused socket is noted, for their deadlines.
    PAUSED_LOOK_MS = 5,
};

static void on_event(uv_poll_t *poll, int status, int events);

bool connection_is_backlogged(const struct connection *connection)
{
    return outbox_backlog(&connection->outbox) >= BACKLOG_BYTES;
}

// uv_poll_start costs system calls even when nothing changes. A reader learns of a hang-up from the
// end of its input, after the frames before it; a paused connection has to ask.
static void watch(struct connection *connection, bool for_writing)
{
    int events =
        (connection->paused ? UV_DISCONNECT : UV_READABLE) | (for_writing ? UV_WRITABLE : 0);
    if (events != connection->events && !connection->closing) {
        connection->events = events;
        uv_poll_start(&connection->poll, events, on_event);
    }
}

static void flush(struct connection *connection)
{
    bool was_backlogged = connection_is_backlogged(connection);
    list_remove(&connection->unflushed_link);
    if (!outbox_send(&connection->outbox, connection->socket)) {
        connection_close(connection);
    } else if (was_backlogged && !connection_is_backlogged(connection)) {
        connection_resume(connection);
        if (connection->handler->drained) {
            connection->handler->drained(connection);
        }
    }
    watch(connection, !outbox_is_empty(&connection->outbox));
}

void connection_abort(struct connection *connection, const struct error *error)
{
    if (!connection->closing) {
        connection_refuse(connection, 0, error);
        flush(connection);
        connection_close(connection);
    }
}

// Hands over the current frame, or its request for a place. False if the handler must wait.
static bool deliver(struct connection *connection, enum inbox_state state)
{
    struct inbox *inbox = &connection->inbox;
    if (state == INBOX_UNPLACED) {
        void *place = NULL;
        if (!connection->handler->place_bulk(connection, &inbox->frame, &place)) {
            return false;
        }
        inbox_place_bulk(inbox, place);
        return true;
    }
    if (connection_is_backlogged(connection) ||
        !connection->handler->take_frame(connection, &inbox->frame)) {
        return false;
    }
    inbox_pop(inbox);
    connection->net->frames++;
    return true;
}

// Whether bytes came.
static bool receive(struct connection *connection)
{
    ssize_t received = inbox_receive(&connection->inbox, connection->socket);
    if (received < 0 && errno == EPROTO) {
        connection_abort(connection,
                         &(struct error){STATUS_MALFORMED, "too many descriptors were sent"});
    } else if (received < 0 && errno == EBADMSG) {
        connection_abort(
            connection,
            &(struct error){STATUS_MALFORMED, "a record was changed on its way to the daemon"});
    } else if (received == 0 || (received < 0 && errno != EAGAIN)) {
        connection_close(connection);
    }
    return received > 0;
}

// One that is in the queue already keeps its place. Its ring is not polled while it waits there, so
// a turn's cost does not grow with a crowd.
static void enqueue(struct connection *connection)
{
    if (!connection->closing && list_is_empty(&connection->ready_link)) {
        list_append(&connection->net->ready, &connection->ready_link);
        list_remove(&connection->polled_link);
    }
}

static bool has_open_ring(const struct inbox *inbox)
{
    return inbox->ring.is_open || inbox->mailbox.is_open;
}

static void open_ring(struct connection *connection)
{
    connection->heard_ms = uv_now(connection->net->loop);
    if (connection->shared && !connection->inbox.ring.is_open) {
        inbox_open_ring(&connection->inbox);
    }
}

static void enqueue_if_unread(struct connection *connection)
{
    if (inbox_has_unread(&connection->inbox) && !connection->paused) {
        enqueue(connection);
    }
}

static void close_ring(struct connection *connection)
{
    list_remove(&connection->polled_link);
    ring_close(&connection->inbox.ring);
    mailbox_close(&connection->inbox.mailbox);
    enqueue_if_unread(connection);
}

static void poll_ring(struct connection *connection, uint64_t now_ms)
{
    struct inbox *inbox = &connection->inbox;
    ring_poll(&inbox->ring);
    mailbox_poll(&inbox->mailbox);
    if (!has_open_ring(inbox)) {
        connection->net->socket_used_ms = now_ms;
        close_ring(connection);
    } else if (now_ms > connection->heard_ms + RING_IDLE_MS) {
        close_ring(connection);
    } else {
        enqueue_if_unread(connection);
    }
}

static void look_at_paused(uv_timer_t *timer)
{
    struct net *net = container_of(timer, struct net, pause_timer);
    list_for_each (struct connection, connection, &net->paused, paused_link) {
        close_ring(connection);
        inbox_note_arrivals(&connection->inbox, connection->socket);
    }
    if (list_is_empty(&net->paused)) {
        uv_timer_stop(timer);
    }
}

static void track_pause(struct connection *connection)
{
    struct net *net = connection->net;
    list_remove(&connection->paused_link);
    if (connection->paused && !connection->closing) {
        list_append(&net->paused, &connection->paused_link);
        if (!uv_is_active((uv_handle_t *)&net->pause_timer)) {
            uv_timer_start(&net->pause_timer, look_at_paused, PAUSED_LOOK_MS, PAUSED_LOOK_MS);
        }
    }
}

static void process(struct connection *connection)
{
    struct error error;
    error_init(&error);
    connection->paused = false;
    while (!connection->closing && !connection->paused) {
        enum inbox_state state = inbox_examine(&connection->inbox, &error);
        if (state == INBOX_MALFORMED) {
            connection_abort(connection, &error);
        } else if (state != INBOX_PARTIAL) {
            connection->paused = !deliver(connection, state);
        } else if (inbox_has_unread(&connection->inbox)) {
            receive(connection);
        } else {
            open_ring(connection);
            break;
        }
    }
    if (has_open_ring(&connection->inbox) && !connection->closing) {
        list_append(&connection->net->polled, &connection->polled_link);
    }
    track_pause(connection);
    watch(connection, connection->events & UV_WRITABLE);
}

static void on_event(uv_poll_t *poll, int status, int events)
{
    struct connection *connection = container_of(poll, struct connection, poll);
    connection->net->socket_used_ms = uv_now(connection->net->loop);
    if (status < 0 || events & UV_DISCONNECT) {
        connection_close(connection);
        return;
    }
    if (events & UV_WRITABLE) {
        list_append(&connection->net->unflushed, &connection->unflushed_link);
    }
    if (events & UV_READABLE && !connection->paused && list_is_empty(&connection->ready_link) &&
        receive(connection)) {
        enqueue(connection);
    }
}

void net_init(struct net *net, uv_loop_t *loop)
{
    net->loop = loop;
    list_init(&net->ready);
    list_init(&net->polled);
    list_init(&net->unflushed);
    list_init(&net->paused);
    uv_timer_init(loop, &net->pause_timer);
}

bool net_is_all_shared(const struct net *net)
{
    return !list_is_empty(&net->polled) && uv_now(net->loop) > net->socket_used_ms + SOCKET_BUSY_MS;
}

void net_close_rings(struct net *net)
{
    list_for_each (struct connection, connection, &net->polled, polled_link) {
        close_ring(connection);
    }
}

void net_process(struct net *net)
{
    uint64_t now_ms = uv_now(net->loop);
    list_for_each (struct connection, open, &net->polled, polled_link) {
        poll_ring(open, now_ms);
    }
    struct connection *connection;
    net->frames = 0;
    while (net->frames < FRAMES_PER_TURN &&
           (connection = list_first(&net->ready, struct connection, ready_link))) {
        list_remove(&connection->ready_link);
        process(connection);
    }
}

void net_flush(struct net *net)
{
    struct connection *connection;
    while ((connection = list_first(&net->unflushed, struct connection, unflushed_link))) {
        flush(connection);
    }
}

bool net_is_idle(const struct net *net)
{
    return list_is_empty(&net->ready) && list_is_empty(&net->unflushed);
}

enum status connection_open(struct connection *connection, struct net *net, int socket,
                            const struct connection_handler *handler, struct error *error)
{
    *connection = (struct connection){.net = net, .handler = handler, .socket = socket};
    list_init(&connection->ready_link);
    list_init(&connection->unflushed_link);
    list_init(&connection->polled_link);
    list_init(&connection->paused_link);
    int failure = uv_poll_init(net->loop, &connection->poll, socket);
    if (failure) {
        return error_set(error, STATUS_SYSTEM, "cannot watch a socket: %s", uv_strerror(failure));
    }
    watch(connection, false);
    return STATUS_OK;
}

static void on_beat(struct heartbeat *heartbeat, enum heartbeat_state state)
{
    struct connection *connection = container_of(heartbeat, struct connection, heartbeat);
    if (state == HEARTBEAT_SILENT) {
        log_warning("dropped %s, which gave no sign of life for %u ms", connection->origin,
                    heartbeat->timeout_ms);
    }
    if (state == HEARTBEAT_ALIVE) {
        watch(connection, !outbox_is_empty(&connection->outbox));
    } else {
        connection_close(connection);
    }
}

void connection_secure(struct connection *connection, struct channel *channel, uint32_t timeout_ms,
                       const char *origin)
{
    connection->origin = origin;
    connection->channel = channel;
    connection->inbox.channel = channel;
    connection->outbox.channel = channel;
    heartbeat_start(&connection->heartbeat, connection->net->loop, channel, connection->socket,
                    timeout_ms, on_beat);
    // The channel may hold requests already. They are not taken if a refusal is on its way out.
    if (outbox_is_empty(&connection->outbox)) {
        enqueue(connection);
    }
}

// NULL after a failure.
static void *map_shared(struct connection *connection, int memfd, size_t size, struct error *error)
{
    if (connection->shared) {
        error_set(error, STATUS_INVALID, "this connection has its rings or mailboxes already");
    }
    if (error->status || memfd_check(memfd, size, error)) {
        return NULL;
    }
    void *shared = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, memfd, 0);
    if (shared == MAP_FAILED) {
        error_errno(error, STATUS_INVALID, "cannot map the shared memory for writing");
        return NULL;
    }
    connection->shared = shared;
    connection->shared_size = size;
    return shared;
}

enum status connection_add_rings(struct connection *connection, int memfd, struct error *error)
{
    struct rings *rings = map_shared(connection, memfd, sizeof *rings, error);
    if (rings) {
        connection->inbox.ring.ring = &rings->requests;
        connection->outbox.ring.ring = &rings->replies;
    }
    return error->status;
}

enum status connection_add_mailboxes(struct connection *connection, int memfd, struct error *error)
{
    struct mailboxes *mailboxes = map_shared(connection, memfd, sizeof *mailboxes, error);
    if (mailboxes) {
        connection->inbox.mailbox.mailbox = &mailboxes->requests;
        connection->outbox.mailbox = &mailboxes->replies;
    }
    return error->status;
}

static void finish(struct connection *connection)
{
    if (connection->shared) {
        munmap(connection->shared, connection->shared_size);
    }
    close(connection->socket);
    inbox_free(&connection->inbox);
    outbox_free(&connection->outbox);
    channel_free(connection->channel);
    connection->channel = NULL;
    connection->handler->closed(connection);
}

static void on_heartbeat_closed(uv_handle_t *handle)
{
    finish(container_of(handle, struct connection, heartbeat.timer));
}

static void on_closed(uv_handle_t *handle)
{
    struct connection *connection = container_of(handle, struct connection, poll);
    if (connection->channel) {
        uv_close((uv_handle_t *)&connection->heartbeat.timer, on_heartbeat_closed);
    } else {
        finish(connection);
    }
}

void connection_close(struct connection *connection)
{
    if (!connection->closing) {
        connection->closing = true;
        list_remove(&connection->polled_link);
        list_remove(&connection->paused_link);
        list_remove(&connection->ready_link);
        list_remove(&connection->unflushed_link);
        if (connection->channel) {
            uv_timer_stop(&connection->heartbeat.timer);
        }
        uv_close((uv_handle_t *)&connection->poll, on_closed);
    }
}

void connection_resume(struct connection *connection)
{
    if (connection->paused) {
        enqueue(connection);
    }
}
