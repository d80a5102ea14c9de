// Streams: jobs that the daemon runs again and again by itself, and whose reads it sends as frames.
//
// A plain stream runs prepared jobs by a clock. A stage runs them for each version of a name, and a
// watch reads each version. Those two have a context of their own, since a producer may wait for
// their next frame to start, and must not wait for the rest of their client's work.
#pragma once

#include "server/named/subscription.h"
#include "server/session/stream_run.h"

enum stream_kind {
    STREAM_PLAIN,
    STREAM_STAGE,
    STREAM_WATCH,
};

struct stream {
    struct waiter waiter;
    struct link link;
    struct link woken_link;
    struct client *client;
    uv_timer_t pace;

    // What the request asks for.
    enum stream_kind kind;
    uint32_t tag;
    struct stream_run runs[LIMIT_STREAM_JOBS];
    size_t run_count;
    uint64_t frames;
    double rate;
    double timestep;
    bool newest;
    bool reads; // its frames have data
    int64_t credit;

    // For a stage or a watch.
    struct context context;
    struct subscription subscription;
    struct link versions; // of the frames that are running or kept

    double due; // when the next frame may start, in seconds
    uint64_t next_frame;
    size_t running;
    size_t alive;
    uint64_t bytes;
    struct job *kept;  // the newest frame, while it waits for credit
    bool lacks_memory; // no frame can start before an earlier one has been sent
    bool stopped;
    bool answered;
};

// NULL when out of memory. Fill in what the request asks for, and then start or destroy it.
struct stream *stream_create(struct client *client, enum stream_kind kind, struct error *error);
void stream_start(struct stream *stream);
void stream_destroy(struct stream *stream);

// Gives the stream a turn before the loop next sleeps.
void stream_wake(struct stream *stream);

// Gives each stream that has been woken its turn: to start frames, to deliver one, or to end.
void stream_advance_all(struct server *server);

// Of those that have not ended.
size_t stream_count(const struct client *client);

// The same without watches, which write nothing.
size_t stream_count_writers(const struct client *client);

void stream_wake_all(struct client *client);

// For a client that has gone, or a daemon that is stopping.
void stream_end_all(struct client *client);
