// Listening sockets.
#include "server/net/listener.h"

#include <errno.h>
#include <libgen.h>
#include <stdbool.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    SOCKET_TYPE = SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC
};

static enum status clear_the_way(const struct sockaddr_un *address, struct error *error)
{
    struct stat file;
    if (lstat(address->sun_path, &file) != 0) {
        return STATUS_OK;
    }
    if (!S_ISSOCK(file.st_mode)) {
        return error_set(error, STATUS_INVALID, "a file that is not a socket is in the way");
    }
    int probe = socket(AF_UNIX, SOCKET_TYPE, 0);
    if (probe < 0) {
        return error_errno(error, STATUS_SYSTEM, "cannot make a socket");
    }
    bool abandoned = connect(probe, (const struct sockaddr *)address, sizeof *address) != 0 &&
                     errno == ECONNREFUSED;
    close(probe);
    if (!abandoned) {
        return error_set(error, STATUS_BUSY, "another program is listening there");
    }
    unlink(address->sun_path);
    return STATUS_OK;
}

enum status listener_open(struct listener *listener, const char *address, struct error *error)
{
    if (address_parse(address, &listener->address, error)) {
        return error->status;
    }
    if (clear_the_way(&listener->address, error)) {
        return error_within(error, "cannot listen on %s", address);
    }
    listener->socket = socket(AF_UNIX, SOCKET_TYPE, 0);
    if (listener->socket < 0) {
        return error_errno(error, STATUS_SYSTEM, "cannot make a socket");
    }
    // The file's mode is the access control: the owner, and for the system's service its group.
    mode_t mask = umask(strcmp(address, ADDRESS_SYSTEM) == 0 ? 0117 : 0177);
    if (bind(listener->socket, (struct sockaddr *)&listener->address, sizeof listener->address) ||
        listen(listener->socket, SOMAXCONN)) {
        error_errno(error, STATUS_SYSTEM, "cannot listen on %s", address);
        close(listener->socket);
    }
    umask(mask);
    return error->status;
}

void listener_close(struct listener *listener)
{
    unlink(listener->address.sun_path);
    close(listener->socket);
}

enum status listener_prepare_folder(const char *address, struct error *error)
{
    struct sockaddr_un parsed;
    if (address_parse(address, &parsed, error)) {
        return error->status;
    }
    const char *path = dirname(parsed.sun_path);
    struct stat folder;
    if ((mkdir(path, 0700) != 0 && errno != EEXIST) || lstat(path, &folder) != 0) {
        return error_errno(error, STATUS_SYSTEM, "cannot make the folder %s", path);
    }
    if (folder.st_uid != geteuid()) {
        return error_set(error, STATUS_DENIED,
                         "%s is another user's: set XDG_RUNTIME_DIR, or give --listen", path);
    }
    return STATUS_OK;
}
