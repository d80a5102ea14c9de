// Connects to a Unix socket: the given one, else this user's own daemon's, else the system's.
#include "client/lib/transport/unix.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

#include "client/lib/base/clock.h"

// A larger send buffer lets a write go on while the daemon is busy. The system may grant less.
enum {
    SEND_BUFFER_BYTES = 4 << 20
};

// The send timeout bounds connect's wait for room in the listener's backlog. Zero would be for
// ever.
static int connect_until(int peer, const struct sockaddr_un *target, int64_t deadline)
{
    struct timespec left = clock_timespec(clock_left(deadline) + NANOSECONDS_PER_MILLISECOND);
    struct timeval timeout;
    TIMESPEC_TO_TIMEVAL(&timeout, &left);
    setsockopt(peer, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
    return connect(peer, (const struct sockaddr *)target, sizeof *target);
}

static bool connect_socket(int peer, const struct sockaddr_un *target, struct interrupt *interrupt,
                           int64_t deadline)
{
    while (connect_until(peer, target, interrupt_bound(interrupt, deadline)) < 0) {
        bool may_retry = (errno == EINTR || errno == EAGAIN) && clock_left(deadline);
        if (!may_retry || interrupt_check(interrupt, errno == EINTR)) {
            return false;
        }
    }
    return true;
}

static int dial(const char *address, struct interrupt *interrupt, int64_t deadline,
                struct error *error)
{
    struct sockaddr_un target;
    if (address_parse(address, &target, error)) {
        return -1;
    }
    int peer = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (peer < 0) {
        error_errno(error, STATUS_SYSTEM, "cannot make a socket");
        return -1;
    }
    setsockopt(peer, SOL_SOCKET, SO_SNDBUF, &(int){SEND_BUFFER_BYTES}, sizeof(int));
    if (!connect_socket(peer, &target, interrupt, deadline) ||
        fcntl(peer, F_SETFL, O_NONBLOCK) < 0) {
        error_errno(error, errno == EACCES || errno == EPERM ? STATUS_DENIED : STATUS_UNREACHABLE,
                    "cannot connect to a daemon at %s", address);
        close(peer);
        return -1;
    }
    return peer;
}

// Anybody can make the socket in /tmp first, and would then be sent this user's data.
static enum status check_owner(int peer, const char *address, struct error *error)
{
    struct ucred owner;
    if (getsockopt(peer, SOL_SOCKET, SO_PEERCRED, &owner, &(socklen_t){sizeof owner}) < 0) {
        return error_errno(error, STATUS_SYSTEM, "cannot tell who listens at %s", address);
    }
    if (owner.uid != geteuid()) {
        return error_set(error, STATUS_DENIED,
                         "user %u listens at %s, which is meant for user %u: remove that socket, "
                         "or set KILN_ADDR",
                         owner.uid, address, geteuid());
    }
    return STATUS_OK;
}

static bool service_is_set_up(void)
{
    glob_t found;
    bool exists = glob("{/run/kiln,/etc/systemd/system/*.wants/kilnd.{socket,service}}",
                       GLOB_BRACE | GLOB_NOSORT, NULL, &found) == 0;
    globfree(&found);
    return exists;
}

static int dial_system(const char *user_address, struct interrupt *interrupt, int64_t deadline,
                       struct error *error)
{
    struct error attempt = {0};
    int peer = dial(ADDRESS_SYSTEM, interrupt, deadline, &attempt);
    if (attempt.status == STATUS_DENIED) {
        error_set(error, STATUS_DENIED,
                  "%s; join the group kiln (sudo usermod -aG kiln $USER), then log in again",
                  attempt.message);
    } else if (attempt.status == STATUS_UNREACHABLE && service_is_set_up()) {
        error_set(error, STATUS_UNREACHABLE,
                  "the system's Kiln service is set up but down (see systemctl status kilnd): %s",
                  attempt.message);
    } else if (attempt.status == STATUS_UNREACHABLE) {
        error_set(error, STATUS_NO_DAEMON,
                  "no daemon is running at %s or %s: start kilnd, or set KILN_ADDR", user_address,
                  ADDRESS_SYSTEM);
    } else if (attempt.status) {
        *error = attempt;
    }
    return peer;
}

static int discover(struct endpoint *endpoint, int64_t deadline, struct error *error)
{
    char user_address[ADDRESS_BYTES];
    address_of_user(user_address);
    int peer = dial(user_address, &endpoint->interrupt, deadline, &(struct error){0});
    endpoint->is_users_own = peer >= 0;
    if (peer < 0 && !endpoint->interrupt.raised) {
        peer = dial_system(user_address, &endpoint->interrupt, deadline, error);
    }
    if (peer >= 0) {
        snprintf(endpoint->address, ADDRESS_BYTES, "%s",
                 endpoint->is_users_own ? user_address : ADDRESS_SYSTEM);
    }
    return peer;
}

int unix_open(struct endpoint *endpoint, int64_t deadline, struct error *error)
{
    int peer = endpoint->address[0] ? dial(endpoint->address, &endpoint->interrupt, deadline, error)
                                    : discover(endpoint, deadline, error);
    if (peer >= 0 && endpoint->is_users_own) {
        check_owner(peer, endpoint->address, error);
    }
    return peer;
}
