// A connected client: its objects, its credit, and the requests that it sends.
#pragma once

#include <sys/socket.h>

#include "proto/message.h"
#include "server/engine/chore.h"
#include "server/engine/engine.h"
#include "server/engine/object.h"

// Memory that is one object's alone, and not from the pool.
struct holding {
    struct gpu_block *block; // a client's own pages
    struct gpu_image *image;
    struct gpu_canvas *canvas; // for drawing into the image
};

struct client {
    struct connection connection;
    struct link link;
    struct engine *engine;
    uid_t user;
    bool greeted;
    size_t references; // the connection, and each job and stream
    struct account account;
    ARRAY(struct object *) objects; // by id
    struct link streams;
    msgpack_zone zone;

    // What has been got together for the current frame, over several tries.
    struct requester requester;
    struct slot upload;
    struct holding acquired;

    // Jobs that are not a stream's count here, from their admission until their results have left.
    size_t job_count;
    uint64_t job_bytes;

    // The scheduler's.
    struct link waiting_jobs;
    struct link ready_link;
    size_t slow_jobs;
};

struct request {
    struct client *client;
    const struct frame *frame;
    const msgpack_object *message;
};

// A handler replies if it succeeds, and leaves the reply to its caller if it does not.
typedef enum status request_fn(const struct request *request, struct error *error);

// An acceptor_fn, whose context is the engine.
void client_accept(void *context, int socket, const struct ucred *peer);

// Has the current request tried again, after the next chore or job of this client has ended.
enum status client_wait(struct error *error);

void client_release(struct client *client);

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
