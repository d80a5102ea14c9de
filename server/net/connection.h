// A socket that speaks frames, on the loop. Each turn it reads at most once and writes at most
// once.
#pragma once

#include <uv.h>

#include "server/base/list.h"
#include "server/net/heartbeat.h"
#include "server/net/inbox.h"
#include "server/net/outbox.h"

struct connection;

// Either of the first two may return false, which pauses the connection until connection_resume,
// and is then called again for the same frame.
struct connection_handler {
    bool (*place_bulk)(struct connection *connection, const struct frame *frame, void **place);
    bool (*take_frame)(struct connection *connection, const struct frame *frame);
    // The last call, from a turn of its own. The connection's memory may be freed here.
    void (*closed)(struct connection *connection);
    // It is no longer backlogged. May be NULL.
    void (*drained)(struct connection *connection);
};

// The connections that have something to do before the loop next sleeps.
struct net {
    uv_loop_t *loop;
    size_t frames;      // taken in this turn
    struct link ready;  // those with frames to take, in order of arrival
    struct link polled; // those with an open ring or mailbox, unless they are ready
    struct link unflushed;
    struct link paused;
    uv_timer_t pause_timer;
    uint64_t socket_used_ms; // when a socket last had something to say
};

struct connection {
    struct net *net;
    const struct connection_handler *handler;
    uv_poll_t poll;
    int socket;
    int events;
    bool paused;
    bool closing;
    struct link ready_link;
    struct link unflushed_link;
    struct link paused_link;
    struct inbox inbox;
    struct outbox outbox;

    void *shared; // rings or mailboxes, if the peer has shared some
    size_t shared_size;
    struct link polled_link;
    uint64_t heard_ms;

    // On TCP only.
    struct channel *channel;
    const char *origin; // for the log
    struct heartbeat heartbeat;
};

void net_init(struct net *net, uv_loop_t *loop);

// Hands a turn's share of frames to the handlers.
void net_process(struct net *net);

// Whether all recent frames came through shared memory, so that the sockets can wait a little.
bool net_is_all_shared(const struct net *net);

// Closes the rings, for a loop that is about to sleep. The net may then have frames to process.
void net_close_rings(struct net *net);

void net_flush(struct net *net);
bool net_is_idle(const struct net *net);

// Takes the socket if it succeeds.
enum status connection_open(struct connection *connection, struct net *net, int socket,
                            const struct connection_handler *handler, struct error *error);

// Takes a channel, for a connection that has just been opened. From now on it sends heartbeats, and
// closes if the peer gives no sign of life for `timeout_ms`.
void connection_secure(struct connection *connection, struct channel *channel, uint32_t timeout_ms,
                       const char *origin);

// Each maps what a local peer shares. The descriptor stays the caller's.
enum status connection_add_rings(struct connection *connection, int memfd, struct error *error);
enum status connection_add_mailboxes(struct connection *connection, int memfd, struct error *error);

void connection_close(struct connection *connection);

// Closes it after telling the peer why, if the socket takes that at once.
void connection_abort(struct connection *connection, const struct error *error);

void connection_resume(struct connection *connection);

// Whether so much is unread that the peer should be sent no more for now.
bool connection_is_backlogged(const struct connection *connection);

// To send a frame, write its message to the writer that the first of these returns.
struct writer *connection_begin_frame(struct connection *connection, size_t *start);
void connection_end_frame(struct connection *connection, size_t start, struct frame_header header);

// Begins a `done` frame for a success, up to where its result goes.
struct writer *connection_begin_done(struct connection *connection, size_t *start);
void connection_end_done(struct connection *connection, size_t start, uint32_t tag);

// Sends a frame whose message is a fixed record.
void connection_send_record(struct connection *connection, struct frame_header header,
                            const void *record);

void connection_refuse(struct connection *connection, uint32_t tag, const struct error *error);
