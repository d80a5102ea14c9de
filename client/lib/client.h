// A connection to the daemon, and the checks that every public call begins and ends with.
//
// Requests are framed into the outbox and noted in the request table. The inbox matches replies to
// them by tag, and wait.c drives both. Blocking calls are a request and a wait.
#pragma once

#include <kiln/kiln.h>

#include "client/lib/inbox.h"
#include "client/lib/object.h"
#include "client/lib/outbox.h"
#include "client/lib/request.h"
#include "client/lib/route.h"
#include "client/lib/wait.h"

struct kiln_client {
    struct route route;
    struct link link;
    unsigned forks; // client_forks() in the process that connected
    bool shared_memory;
    bool in_callback;

    struct outbox outbox;
    struct inbox inbox;
    struct request_table requests;
    struct object_table objects;
    struct spin spin;
    struct silence silence;
    LIST_HEAD(, kiln_job) jobs;
    LIST_HEAD(, mirrored_run) mirrored_runs;
    uint64_t jobs_made;
    uint64_t deliveries; // of completions and data that the caller waits for

    kiln_info info;
    msgpack_zone *info_strings;

    struct error ending; // why the connection has ended, once it has
    struct error last;   // for kiln_message
};

// Changes in the child whenever the process forks.
unsigned client_forks(void);

// Whether the socket may be touched at all: in a forked child it is still the parent's.
bool client_owns_socket(const kiln_client *client);

// Fails if the connection has ended.
enum status client_check(kiln_client *client, struct error *error);

// The gates of public calls. A call that blocks adds a bounded amount and then waits for it, so it
// is never too busy. One that ends the connection works on one that has ended. All accept NULL.
enum status client_may_queue(kiln_client *client, struct error *error);
enum status client_may_block(kiln_client *client, struct error *error);
enum status client_may_end(kiln_client *client, struct error *error);

// Keeps a failure for kiln_message, and returns its status. Accepts NULL.
kiln_status client_report(kiln_client *client, const struct error *error);

// Copies a caller's descriptor, which may be from an older or a newer header than ours.
enum status descriptor_copy(void *target, size_t size, const void *given, struct error *error);

// Zeroed memory and strings that live as long as `zone`. NULL when out of memory.
void *zone_allocate(msgpack_zone *zone, size_t count, size_t size, struct error *error);
const char *zone_string(msgpack_zone *zone, struct text text, struct error *error);
