// A connected client: its objects, its credit, and the requests that it sends.
#pragma once

#include <sys/socket.h>

#include "proto/message.h"
#include "server/engine/chore.h"
#include "server/engine/engine.h"
#include "server/engine/object.h"
#include "server/net/peer.h"

// The uniform block that the client's last step brought: see uniforms.h.
struct recent_uniforms {
    size_t size;
    struct buffer *copy; // once it has come twice
    uint8_t bytes[POOL_ALIGNMENT];
};

struct client {
    struct connection connection;
    struct link link;
    struct engine *engine;
    struct peer peer;
    struct owner *owner;
    uint64_t number;
    bool greeted;
    size_t references; // the connection, and each job and stream
    struct account account;
    ARRAY(struct object *) objects; // by id
    uint32_t object_count;
    struct link streams;
    msgpack_zone zone;
    struct recent_uniforms uniforms;

    // What has been got together for the current frame, over several tries.
    struct requester requester;
    struct slot upload;
    uint64_t first_try; // when, if there has been one

    // Jobs that are not a stream's count here, from their admission until their results have left.
    size_t job_count;
    uint64_t job_bytes;

    uint64_t jobs_finished;
    uint64_t gpu_ns;

    // The scheduler's.
    struct link waiting_jobs;
    struct link ready_link;
    size_t slow_jobs;
    bool is_saving;
};

struct request {
    struct client *client;
    const struct frame *frame;
    const msgpack_object *message;
};

// A handler replies if it succeeds, and leaves the reply to its caller if it does not.
typedef enum status request_fn(const struct request *request, struct error *error);

// A client with no connection, whose replies go nowhere. The caller gets one reference, or NULL.
struct client *client_create(struct engine *engine);

// Takes the socket, even if it fails and gives NULL. Nothing is read before the loop's next turn.
struct client *client_open(struct engine *engine, int socket, const struct peer *peer);

// Has the current request tried again, after the next chore or job of this client has ended.
enum status client_wait(struct error *error);

void client_release(struct client *client);

enum status client_check_may_load(const struct client *client, struct error *error);

bool client_has_credit(const struct client *client);
void client_return_credit(struct client *client, uint64_t job_bytes);

// Checks that the request's id is free and makes room for it, so that client_adopt cannot fail.
uint32_t client_claim_id(const struct request *request, struct error *error);

// Takes a reference.
void client_adopt(struct client *client, uint32_t id, struct object *object);

// The object of this kind with the given id, or NULL.
void *client_find(struct client *client, struct value id, enum object_kind kind,
                  struct error *error);

request_fn client_release_request;

// Replies with a success: either with no result, or with what is written between the two calls.
enum status request_succeed(const struct request *request);
struct writer *request_begin_reply(const struct request *request, size_t *start);
enum status request_end_reply(const struct request *request, size_t start);
