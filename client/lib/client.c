// The checks that public calls share, and the calls that need no daemon.
#include "client/lib/client.h"

#include <pthread.h>

#include "proto/protocol.h"
#include "proto/scalar.h"

#define X(name, text) _Static_assert((int)KILN_##name == (int)STATUS_##name, text);
STATUS_LIST(X)
#undef X

#define X(name, text, size) _Static_assert((int)KILN_##name == (int)SCALAR_##name, text);
SCALAR_LIST(X)
#undef X

_Static_assert(KILN_MAX_AXES == LIMIT_SHAPE_AXES, "a shape must fit a descriptor");

// A caller's padding holds anything. If a descriptor ended in some, a later release would read a
// new field from it, and an earlier one would take it for a field that it does not know. So fields
// that are added leave no padding, before or after them.
#define ENDS_WITH(type, field)                                                                     \
    _Static_assert(offsetof(type, field) + sizeof((type){0}.field) == sizeof(type), #type)
ENDS_WITH(kiln_buffer_desc, sampler);
ENDS_WITH(kiln_connect_desc, user);
ENDS_WITH(kiln_kernel_desc, name);
ENDS_WITH(kiln_sampler_desc, wrap);
ENDS_WITH(kiln_stream_desc, user);
ENDS_WITH(kiln_token_desc, expires);

// These bound a client's memory. The first two are well above what keeps the daemon busy.
enum {
    MOST_PENDING_REQUESTS = 4096,
    MOST_UNSENT_BYTES = 64 << 20,
    MOST_UNSENT_DESCRIPTORS = 64,
};

enum {
    LARGEST_DESCRIPTOR = 4096 // a larger struct_size is garbage, and not a later release
};

// Counting forks spares the hot path a call to getpid.
static unsigned forks;

static void count_fork(void)
{
    forks++;
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, count_fork);
}

unsigned client_forks(void)
{
    return forks;
}

bool client_owns_socket(const kiln_client *client)
{
    return client->link.socket >= 0 && client->forks == forks;
}

enum status client_check(kiln_client *client, struct error *error)
{
    if (client->forks != forks) {
        error_set(&client->ending, STATUS_UNREACHABLE,
                  "this connection belongs to the parent process: connect again after fork");
    }
    if (client->ending.status) {
        return error_set(error, STATUS_UNREACHABLE, "%s", client->ending.message);
    }
    return STATUS_OK;
}

enum status client_may_queue(kiln_client *client, struct error *error)
{
    if (!client) {
        return error_set(error, STATUS_INVALID, "the client is NULL");
    }
    if (client_check(client, error)) {
        return error->status;
    }
    size_t unsent = outbox_unsent(&client->outbox);
    if (client->requests.pending_count >= MOST_PENDING_REQUESTS || unsent >= MOST_UNSENT_BYTES ||
        client->outbox.descriptors.count >= MOST_UNSENT_DESCRIPTORS) {
        return error_set(error, STATUS_BUSY,
                         "%zu requests are pending and %zu bytes are unsent: call kiln_dispatch, "
                         "then try again",
                         client->requests.pending_count, unsent);
    }
    return STATUS_OK;
}

enum status client_may_end(kiln_client *client, struct error *error)
{
    if (!client) {
        return error_set(error, STATUS_INVALID, "the client is NULL");
    }
    if (client->in_callback) {
        return error_set(error, STATUS_INVALID,
                         "a callback may queue requests, but may not block, dispatch or close");
    }
    return STATUS_OK;
}

enum status client_may_block(kiln_client *client, struct error *error)
{
    if (client_may_end(client, error)) {
        return error->status;
    }
    // Even if the connection has ended, what is pending is owed its callbacks.
    return client_check(client, error) ? wait_abandon(client, error) : STATUS_OK;
}

kiln_status client_report(kiln_client *client, const struct error *error)
{
    if (client && error->status) {
        client->last = *error;
    }
    return (kiln_status)error->status;
}

enum status descriptor_copy(void *target, size_t size, const void *given, struct error *error)
{
    if (!given) {
        return error_set(error, STATUS_INVALID, "the descriptor is NULL");
    }
    size_t given_size = *(const size_t *)given;
    if (given_size < sizeof given_size || given_size > LARGEST_DESCRIPTOR) {
        return error_set(error, STATUS_INVALID,
                         "the descriptor's struct_size is %zu: make it with KILN_DESC", given_size);
    }
    for (size_t i = size; i < given_size; i++) {
        if (((const uint8_t *)given)[i]) {
            return error_set(error, STATUS_UNSUPPORTED,
                             "the descriptor sets a field at byte %zu, which libkiln %s does not "
                             "know: install a later release",
                             i, KILN_RELEASE);
        }
    }
    memset(target, 0, size);
    memcpy(target, given, given_size < size ? given_size : size);
    memcpy(target, &size, sizeof size);
    return STATUS_OK;
}

void *zone_allocate(msgpack_zone *zone, size_t count, size_t size, struct error *error)
{
    void *memory = msgpack_zone_malloc(zone, count * size);
    if (!memory) {
        error_no_memory(error);
        return NULL;
    }
    return memset(memory, 0, count * size);
}

const char *zone_string(msgpack_zone *zone, struct text text, struct error *error)
{
    char *string = zone_allocate(zone, text.size + 1, 1, error);
    return string && text.size ? memcpy(string, text.data, text.size) : string;
}

const char *kiln_version(void)
{
    return KILN_RELEASE;
}

const char *kiln_status_name(kiln_status status)
{
    return status_name((enum status)status);
}

const char *kiln_message(const kiln_client *client)
{
    return client ? client->last.message : "out of memory";
}

const char *kiln_type_name(kiln_type type)
{
    return (unsigned)type <= KILN_FLOAT64 ? scalar_name((enum scalar)type) : "unknown";
}

size_t kiln_type_size(kiln_type type)
{
    return (unsigned)type <= KILN_FLOAT64 ? scalar_size((enum scalar)type) : 0;
}
