// Connects to a daemon, and has libkiln start one for this user if none is running or set up.
#include <stdlib.h>

#include "client/cli/core/command.h"
#include "proto/address.h"

enum {
    RECOVERY_MS = 5000 // how long an error may wait for the next engine, to learn of it
};

static void report_start(void *user, const char *log_path)
{
    (void)user;
    diagnostic_print("started kilnd for this user; its log is %s", log_path);
}

static kiln_status try_connect(struct invocation *call, uint64_t flags)
{
    kiln_connect_desc desc = call->daemon;
    desc.flags = flags;
    desc.started = report_start;
    kiln_close(call->client);
    const kiln_info *info;
    kiln_status status = kiln_connect(&desc, &call->client);
    if (status == KILN_OK && (status = kiln_get_info(call->client, &info)) == KILN_OK) {
        call->generation = info->generation;
    }
    return status;
}

// An engine that is killed says nothing, so only its successor can tell.
void command_explain_loss(struct invocation *call)
{
    enum status status = call->error.status;
    uint64_t generation = call->generation;
    if (!generation || (status != STATUS_NOT_RUN && status != STATUS_OUTCOME_UNKNOWN &&
                        status != STATUS_UNREACHABLE)) {
        return;
    }
    if (!call->daemon.connect_timeout_ms) {
        call->daemon.connect_timeout_ms = call->daemon.read_timeout_ms = RECOVERY_MS;
    }
    if (try_connect(call, 0) == KILN_OK && call->generation != generation) {
        error_within(&call->error, "the daemon's engine restarted");
    }
}

bool command_is_remote(const struct invocation *call)
{
    const char *address = call->daemon.address ? call->daemon.address : getenv("KILN_ADDR");
    return address && address_is_tcp(address);
}

enum status command_connect(struct invocation *call)
{
    kiln_status status = try_connect(call, KILN_START_DAEMON);
    command_check(call, status);
    if (call->error.status) {
        call->failure = status == KILN_INVALID ? EXIT_USAGE : EXIT_NO_DAEMON;
    }
    return call->error.status;
}
