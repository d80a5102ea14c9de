// Finds the daemon: at the given address, else this user's own, else the system's.
#include "client/lib/discover.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

// More lets a large write go on while the daemon is busy. The system may grant less.
enum {
    SEND_BUFFER_BYTES = 4 << 20
};

static int dial(const char *address, struct error *error)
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
    // The send timeout also bounds connect's wait for room in the listener's backlog.
    const struct timeval patience = {.tv_sec = CONNECT_SECONDS};
    setsockopt(peer, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    setsockopt(peer, SOL_SOCKET, SO_SNDBUF, &(int){SEND_BUFFER_BYTES}, sizeof(int));
    if (TEMP_FAILURE_RETRY(connect(peer, (struct sockaddr *)&target, sizeof target)) < 0 ||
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

static int dial_system(const char *user_address, struct error *error)
{
    struct error attempt = {0};
    int peer = dial(ADDRESS_SYSTEM, &attempt);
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

int discover_daemon(const char *wanted, char address[ADDRESS_BYTES], struct error *error)
{
    const char *from_environment = secure_getenv("KILN_ADDR");
    if (!wanted && from_environment && from_environment[0]) {
        wanted = from_environment;
    }
    if (wanted) {
        snprintf(address, ADDRESS_BYTES, "%s", wanted);
        return dial(wanted, error);
    }
    address_of_user(address);
    int peer = dial(address, &(struct error){0});
    if (peer < 0) {
        peer = dial_system(address, error);
        snprintf(address, ADDRESS_BYTES, "%s", ADDRESS_SYSTEM);
    } else if (check_owner(peer, address, error)) {
        close(peer);
        return -1;
    }
    return peer;
}
