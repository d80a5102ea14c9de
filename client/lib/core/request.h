// Requests, from the writing of their frame to their one completion.
#pragma once

#include <sys/queue.h>

#include "client/lib/core/object.h"
#include "client/lib/transport/connection.h"
#include "proto/message.h"
#include "proto/writer.h"

// Takes what it needs from a successful reply. `result` is NULL if the reply has none.
typedef enum status request_parse_fn(void *subject, const msgpack_object *result,
                                     struct error *error);

// Where one of a job's reads goes: into `data`, or else to `receive`.
struct readback {
    void *data;
    kiln_data_fn *receive;
    void *user;
    size_t size;
    bool arrived;
};

// Takes the replies that a stream's request gets before its completion.
struct stream_handlers {
    // Where the `size` bytes of the next frame's `index`-th read go. NULL if they are unexpected.
    uint8_t *(*place_data)(void *subject, uint64_t index, size_t size, struct error *error);
    // Delivers the frame that a `tick` message ends.
    enum status (*take_tick)(void *subject, const msgpack_object *tick, struct error *error);
};

struct request {
    // Whoever began the request writes its message to `writer`, and may set the others.
    struct writer *writer;
    request_parse_fn *parse;
    const struct stream_handlers *stream;
    void *subject;       // the first argument of `parse` and of the stream's handlers
    int descriptor;      // sent with the frame, and closed by the request whatever happens; or -1
    bool internal;       // kiln_dispatch does not return early for its completion
    uint64_t job_number; // of the job whose cancellation ends it, or 0

    struct request_table *table;
    TAILQ_ENTRY(request) link;
    uint32_t tag;
    enum frame_type type;
    bool pending;
    kiln_done_fn *done;
    void *user;
    struct object *created;
    size_t frame_start;        // in the writer
    size_t message_end;        // in the writer, or 0 until the bulk begins
    size_t first_borrowed;     // in the outbox
    size_t borrowed;           // of the bulk bytes
    uint64_t frame_end;        // as a position of the outbox
    size_t readbacks_owed;     // that have bytes, and have not arrived
    const kiln_report *report; // for its completion, or for its stream's next frame

    // These keep their memory from one use of the tag to the next.
    ARRAY(struct readback) readbacks;
    ARRAY(struct object *) held;
};

struct request_table {
    struct connection *connection;
    ARRAY(struct request *) by_tag; // at tag - 1
    TAILQ_HEAD(, request) idle;
    TAILQ_HEAD(, request) pending; // oldest first
    size_t pending_count;
};

void request_table_init(struct request_table *table, struct connection *connection);
void request_table_free(struct request_table *table);

// Opens a frame, which request_queue or call_finish must close before the next is opened.
struct request *request_begin(struct request_table *table, enum frame_type type,
                              struct error *error);

// Running out of memory in these is reported when the frame is closed.
void request_hold(struct request *request, struct object *object);
void request_create(struct request *request, struct object *object);
void request_expect(struct request *request, struct readback readback);
void request_bulk(struct request *request, const void *data, size_t size);

// As request_bulk, but a large `data` is not copied. Only for a call that blocks in waiter_wait,
// and that began when request_may_borrow.
void request_borrow(struct request *request, const void *data, size_t size);

// Whether no pending read or callback can change the caller's memory while it is being sent.
bool request_may_borrow(const struct request_table *table);

// Closes the frame. If that fails, or `error` holds a failure already, the request is withdrawn.
enum status request_queue(struct request *request, kiln_done_fn *done, void *user,
                          struct error *error);

// The pending request that has the tag, or NULL.
struct request *request_find(const struct request_table *table, uint32_t tag);

// Runs the callback, and frees the tag.
void request_complete(struct request *request, kiln_result outcome, const msgpack_object *result);

// Completes every pending request, for a connection that has ended.
void request_abandon_all(struct request_table *table);
