// The supervisor's listening sockets.
#include "server/daemon/supervisor_sockets.h"

#include <fcntl.h>
#include <grp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "server/base/log.h"

// NULL for an address of another kind.
static const char *unix_path(const char *address)
{
    static const char scheme[] = "unix:";
    return strncmp(address, scheme, strlen(scheme)) == 0 ? address + strlen(scheme) : NULL;
}

static enum status add_for_clients(struct engine_start *start, int socket, struct error *error)
{
    if (start->socket_count == SETTINGS_MAX_ADDRESSES) {
        return error_set(error, STATUS_OVER_LIMIT, "there are more than %d sockets to listen on",
                         SETTINGS_MAX_ADDRESSES);
    }
    start->sockets[start->socket_count++] = socket;
    return STATUS_OK;
}

static enum status inherit(struct engine_start *start, int socket, const char *name,
                           struct error *error)
{
    if (sd_is_socket_unix(socket, SOCK_STREAM, true, NULL, 0) <= 0 &&
        sd_is_socket_inet(socket, AF_UNSPEC, SOCK_STREAM, true, 0) <= 0) {
        return error_set(error, STATUS_INVALID,
                         "the inherited socket '%s' is not a listening Unix or TCP socket: "
                         "use ListenStream= with Accept=no",
                         name);
    }
    if (fcntl(socket, F_SETFL, O_NONBLOCK) != 0) {
        return error_errno(error, STATUS_SYSTEM, "cannot use the inherited socket '%s'", name);
    }
    log_line("listening on the inherited socket '%s'", name);
    if (strcmp(name, "metrics") != 0) {
        return add_for_clients(start, socket, error);
    }
    if (start->metrics >= 0 || start->settings->metrics[0]) {
        return error_set(error, STATUS_INVALID,
                         "there are two metrics sockets: keep the inherited one or the setting");
    }
    start->metrics = socket;
    return STATUS_OK;
}

static enum status inherit_all(struct engine_start *start, struct error *error)
{
    char **names = NULL;
    int count = sd_listen_fds_with_names(true, &names);
    if (count < 0) {
        return error_set(error, STATUS_INVALID, "cannot take the sockets of LISTEN_FDS: %s",
                         strerror(-count));
    }
    for (int i = 0; i < count; i++) {
        if (!error->status) {
            inherit(start, SD_LISTEN_FDS_START + i, names[i], error);
        }
        free(names[i]);
    }
    free(names);
    return error->status;
}

// The settings may well name the socket that a socket unit has made.
static bool is_among(const char *address, const int *sockets, size_t count)
{
    const char *path = unix_path(address);
    for (size_t i = 0; path && i < count; i++) {
        if (sd_is_socket_unix(sockets[i], SOCK_STREAM, true, path, 0) > 0) {
            return true;
        }
    }
    return false;
}

static enum status give_to_group(const char *path, const char *name, struct error *error)
{
    const struct group *group = getgrnam(name);
    if (!group) {
        return error_set(error, STATUS_NOT_FOUND, "there is no group '%s' for the socket", name);
    }
    if (lchown(path, (uid_t)-1, group->gr_gid) != 0) {
        return error_errno(error, STATUS_SYSTEM, "cannot give %s to the group '%s'", path, name);
    }
    return STATUS_OK;
}

// The group changes first, so that the wider mode never applies to the wrong one.
static enum status let_others_in(const struct settings *settings, const char *path,
                                 struct error *error)
{
    mode_t mode = settings->socket_mode;
    if (settings->socket_group[0]) {
        mode = mode ? mode : 0660;
        give_to_group(path, settings->socket_group, error);
    }
    if (!error->status && mode && chmod(path, mode) != 0) {
        error_errno(error, STATUS_SYSTEM, "cannot set the mode of %s", path);
    }
    return error->status;
}

// Gives the socket, or -1.
static int open_own(struct own_sockets *own, const char *address, struct error *error)
{
    struct listener *listener = &own->listeners[own->count];
    if (listener_open(listener, address, error)) {
        return -1;
    }
    own->count++;
    return listener->socket;
}

static enum status open_for_clients(struct own_sockets *own, struct engine_start *start,
                                    const char *address, struct error *error)
{
    int socket = open_own(own, address, error);
    const char *path = unix_path(address);
    if (socket >= 0 && !add_for_clients(start, socket, error) &&
        !(path && let_others_in(start->settings, path, error))) {
        log_line("listening on %s", address);
    }
    return error->status;
}

enum status supervisor_open_sockets(struct own_sockets *own, struct engine_start *start,
                                    struct error *error)
{
    const struct settings *settings = start->settings;
    start->metrics = -1;
    if (inherit_all(start, error)) {
        return error->status;
    }
    size_t inherited = start->socket_count;
    struct addresses addresses = settings->listen;
    if (addresses.count == 0 && inherited == 0) {
        address_of_user(addresses.items[addresses.count++]);
        listener_prepare_folder(addresses.items[0], error);
    }
    for (size_t i = 0; i < addresses.count && !error->status; i++) {
        if (!is_among(addresses.items[i], start->sockets, inherited)) {
            open_for_clients(own, start, addresses.items[i], error);
        }
    }
    if (settings->metrics[0] && !error->status) {
        start->metrics = open_own(own, settings->metrics, error);
        if (error_within(error, "metrics")) {
            return error->status;
        }
        log_line("serving /metrics and /healthz on %s", settings->metrics);
    }
    return error->status;
}

void supervisor_close_sockets(struct own_sockets *own)
{
    for (size_t i = 0; i < own->count; i++) {
        listener_close(&own->listeners[i]);
    }
}
