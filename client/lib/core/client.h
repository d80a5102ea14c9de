// A client's state, and the checks that every public call begins and ends with.
//
// A request is written to the outbox and noted in the request table. The inbox matches replies to
// requests by tag, and wait.c drives both directions. A blocking call is a request and a wait.
#pragma once

#include "client/lib/base/spin.h"
#include "client/lib/core/inbox.h"

// Times how long the daemon sends nothing while a reply is awaited.
struct read_timer {
    uint32_t limit_ms; // 0 is no limit
    int64_t deadline;  // 0 while nothing is awaited
    uint64_t progress; // the connection's count of bytes when the deadline was set
};

struct kiln_client {
    struct connection connection;
    struct inbox inbox;
    struct request_table requests;
    struct object_table objects;
    struct spin spin;
    struct read_timer read_timer;
    bool shared_memory;
    bool has_mips;
    bool takes_records; // the daemon does: see proto/record.h
    bool has_reports;

    LIST_HEAD(, kiln_job) jobs;
    LIST_HEAD(, mirrored_run) mirrored_runs;
    uint64_t jobs_made;

    kiln_info info;
    msgpack_zone *info_strings;
    const kiln_builtin *const *builtins; // NULL until the daemon has described them
    msgpack_zone *builtins_zone;         // NULL until the daemon has been asked to
    struct error last;                   // for kiln_message
    const kiln_report *last_report;
};

// Makes a client that is not connected yet. `desc` may be NULL. NULL when out of memory.
kiln_client *client_create(const kiln_connect_desc *desc);

// A public call begins with one of these, or with wait_may_block. Both accept NULL. The first
// fails if too much is pending. The second, for closing and reconnecting, fails in a callback.
enum status client_may_queue(kiln_client *client, struct error *error);
enum status client_may_end(kiln_client *client, struct error *error);

// Keeps a failure for kiln_message, and returns its status. Accepts NULL.
kiln_status client_report(kiln_client *client, const struct error *error);
