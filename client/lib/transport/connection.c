// Opens a connection, and tells whether it can still be used.
#include "client/lib/transport/connection.h"

#include <pthread.h>

#include "client/lib/transport/tcp.h"
#include "client/lib/transport/unix.h"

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

enum status connection_open(struct connection *connection, int64_t deadline, struct error *error)
{
    struct endpoint *endpoint = &connection->endpoint;
    connection->forks = forks;
    connection->failure = (struct error){0};
    if (endpoint->error.status) {
        *error = endpoint->error;
    } else if (address_is_tcp(endpoint->address)) {
        tcp_open(endpoint, &connection->link, deadline, error);
    } else {
        connection->link.socket = unix_open(endpoint, deadline, error);
    }
    return interrupt_explain(&endpoint->interrupt, error);
}

bool connection_is_inherited(const struct connection *connection)
{
    return connection->forks != forks;
}

enum status connection_check(struct connection *connection, struct error *error)
{
    if (connection_is_inherited(connection)) {
        error_set(&connection->failure, STATUS_UNREACHABLE,
                  "this connection belongs to the parent process: connect again after fork");
    }
    if (connection->failure.status) {
        return error_set(error, STATUS_UNREACHABLE, "%s", connection->failure.message);
    }
    return STATUS_OK;
}
