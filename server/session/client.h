// A connected client: its objects and its credit, and the replies to its requests.
#pragma once

#include "server/base/id_table.h"
#include "server/net/peer.h"
#include "server/session/plans.h"
#include "server/session/prepared.h"
#include "server/session/server.h"

struct client {
    struct connection connection;
    struct link link;
    struct server *server;
    struct peer peer;
    struct context context;
    uint64_t number;
    char program[32]; // as its hello gave it
    bool greeted;
    size_t references; // the connection, and each job and stream
    struct id_table ids;
    struct plans plans;
    struct link streams;
    msgpack_zone zone;

    // What has been gathered for the current frame, over several tries.
    struct waiter waiter;
    struct slot upload;
    uint64_t upload_charge; // until its job takes that over

    // Jobs that are not a stream's count here, from their admission until their results have left.
    size_t job_count;
    uint64_t job_bytes;

    uint64_t jobs_finished;
};

struct request {
    struct client *client;
    const struct frame *frame;
    const msgpack_object *message; // nil if the frame has fixed records
};

// A handler replies if it succeeds, and leaves the reply to its caller if it does not.
typedef enum status request_fn(const struct request *request, struct error *error);

void client_release(struct client *client);

enum status client_check_may_load(const struct client *client, struct error *error);

// Whether another job may be admitted.
bool client_has_credit(const struct client *client);

// Turns a lack of memory into STATUS_BUSY if the client has a job that will free some, and resume
// it.
enum status client_await_memory(const struct client *client, struct error *error);

void client_return_credit(struct client *client, uint64_t job_bytes);

// Checks that the request's id is free and makes room for it, so that client_adopt cannot fail.
uint32_t client_claim_id(const struct request *request, struct error *error);

// Gives the object the id, with a reference of its own.
void client_adopt(struct client *client, uint32_t id, struct object *object);

request_fn client_release_request;

// Replies with a success: either with no result, or with what is written between the two calls.
enum status request_succeed(const struct request *request);
struct writer *request_begin_reply(const struct request *request, size_t *start);
enum status request_end_reply(const struct request *request, size_t start);

static inline struct prepared_scope client_scope(struct client *client)
{
    return (struct prepared_scope){&client->ids, &client->waiter, client->context.account};
}
