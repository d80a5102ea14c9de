// Listening sockets.
#include "server/net/listener.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    SOCKET_TYPE = SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC
};

struct lock_path {
    char text[ADDRESS_BYTES];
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

static struct lock_path lock_path_of(const struct listener *listener)
{
    struct lock_path path;
    snprintf(path.text, sizeof path.text, "%s.lock", listener->address.sun_path);
    return path;
}

// Without it, two daemons that start together could both find a socket abandoned, and the second
// would remove the one that the first had just made.
static enum status take_lock(struct listener *listener, struct error *error)
{
    struct lock_path path = lock_path_of(listener);
    while (!error->status) {
        listener->lock = open(path.text, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
        if (listener->lock < 0) {
            return error_errno(error, STATUS_SYSTEM, "cannot make %s", path.text);
        }
        struct stat file;
        if (flock(listener->lock, LOCK_EX | LOCK_NB) != 0) {
            error_set(error, STATUS_BUSY, "another program is listening there");
        } else if (fstat(listener->lock, &file) != 0) {
            error_errno(error, STATUS_SYSTEM, "cannot examine %s", path.text);
        } else if (file.st_nlink > 0) { // or else its last holder has just removed it
            return STATUS_OK;
        }
        close(listener->lock);
    }
    return error->status;
}

static void drop_lock(const struct listener *listener)
{
    struct lock_path path = lock_path_of(listener);
    unlink(path.text);
    close(listener->lock);
}

// Returns the socket, or -1 with errno.
static int listen_at(const struct sockaddr *address, socklen_t size)
{
    int made = socket(address->sa_family, SOCKET_TYPE, 0);
    if (made < 0) {
        return -1;
    }
    if (address->sa_family != AF_UNIX) {
        setsockopt(made, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    }
    // Whatever the system's default, [::] does not open IPv4 as well.
    if (address->sa_family == AF_INET6) {
        setsockopt(made, IPPROTO_IPV6, IPV6_V6ONLY, &(int){1}, sizeof(int));
    }
    if (bind(made, address, size) != 0 || listen(made, SOMAXCONN) != 0) {
        int cause = errno;
        close(made);
        errno = cause;
        return -1;
    }
    return made;
}

static enum status open_unix(struct listener *listener, const char *address, struct error *error)
{
    if (address_parse(address, &listener->address, error)) {
        return error->status;
    }
    if (take_lock(listener, error)) {
        return error_within(error, "cannot listen on %s", address);
    }
    if (clear_the_way(&listener->address, error)) {
        drop_lock(listener);
        return error_within(error, "cannot listen on %s", address);
    }
    // The file's mode is the access control: the owner, and for the system's service its group.
    mode_t mask = umask(strcmp(address, ADDRESS_SYSTEM) == 0 ? 0117 : 0177);
    listener->socket = listen_at((struct sockaddr *)&listener->address, sizeof listener->address);
    umask(mask);
    if (listener->socket < 0) {
        error_errno(error, STATUS_SYSTEM, "cannot listen on %s", address);
        drop_lock(listener);
    }
    return error->status;
}

// A name stands for the first of its addresses that this machine has.
static enum status open_tcp(struct listener *listener, const char *address, struct error *error)
{
    struct addrinfo *found;
    if (address_resolve(address, &found, error)) {
        return error_within(error, "cannot listen on %s", address);
    }
    for (const struct addrinfo *each = found; each; each = each->ai_next) {
        listener->socket = listen_at(each->ai_addr, each->ai_addrlen);
        if (listener->socket >= 0 || (errno != EADDRNOTAVAIL && errno != EAFNOSUPPORT)) {
            break;
        }
    }
    if (listener->socket < 0) {
        error_errno(error, STATUS_SYSTEM, "cannot listen on %s", address);
    }
    freeaddrinfo(found);
    return error->status;
}

enum status listener_open(struct listener *listener, const char *address, struct error *error)
{
    *listener = (struct listener){.socket = -1, .lock = -1};
    return address_is_tcp(address) ? open_tcp(listener, address, error)
                                   : open_unix(listener, address, error);
}

void listener_close(struct listener *listener)
{
    close(listener->socket);
    if (listener->address.sun_family == AF_UNIX) {
        unlink(listener->address.sun_path);
        drop_lock(listener);
    }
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
