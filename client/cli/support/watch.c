// Waits for files to be saved. It watches their folders, because many editors save by writing
// another file and renaming it.
#include "client/cli/support/watch.h"

#include <errno.h>
#include <libgen.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

enum {
    QUIET_MS = 60 // longer delays each run; shorter may run twice for one "save all"
};

void watch_open(struct watch *watch)
{
    *watch = (struct watch){.descriptor = inotify_init1(IN_CLOEXEC)};
    if (watch->descriptor < 0) {
        error_errno(&watch->error, STATUS_SYSTEM, "cannot watch files");
    }
}

void watch_close(struct watch *watch)
{
    if (watch->descriptor >= 0) {
        close(watch->descriptor);
    }
    free(watch->files.items);
}

static void add_one(struct watch *watch, const char *path)
{
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    int folder = inotify_add_watch(watch->descriptor, dirname(copy), IN_CLOSE_WRITE | IN_MOVED_TO);
    if (folder < 0) {
        if (errno != ENOENT) { // the code that reads the file reports this
            error_errno(&watch->error, STATUS_SYSTEM, "cannot watch the folder of %s", path);
        }
        return;
    }
    const char *slash = strrchr(path, '/');
    struct watched_file file = {folder};
    snprintf(file.name, sizeof file.name, "%.*s", NAME_MAX, slash ? slash + 1 : path);
    for (size_t i = 0; i < watch->files.count; i++) {
        if (memcmp(&watch->files.items[i], &file, sizeof file) == 0) {
            return;
        }
    }
    APPEND(&watch->files, &watch->error, file);
}

void watch_add(void *watch, const char *path)
{
    add_one(watch, path);
    char target[PATH_MAX]; // of a symbolic link
    if (realpath(path, target)) {
        add_one(watch, target);
    }
}

static bool is_wanted(const struct watch *watch, const struct inotify_event *event, bool or_beside)
{
    if (!event->len) {
        return true; // events were lost, or a folder has gone
    }
    for (size_t i = 0; i < watch->files.count; i++) {
        const struct watched_file *file = &watch->files.items[i];
        if (file->folder == event->wd && strcmp(file->name, event->name) == 0) {
            return true;
        }
    }
    return or_beside && event->name[0] != '.';
}

// Blocks until there are events, and returns whether one is wanted.
static bool take_events(struct watch *watch, bool or_beside)
{
    _Alignas(struct inotify_event) char bytes[16 * (sizeof(struct inotify_event) + NAME_MAX + 1)];
    ssize_t size = TEMP_FAILURE_RETRY(read(watch->descriptor, bytes, sizeof bytes));
    if (size < 0) {
        error_errno(&watch->error, STATUS_SYSTEM, "cannot watch files");
    }
    bool found = false;
    for (ssize_t offset = 0; offset < size;) {
        const struct inotify_event *event = (const void *)(bytes + offset);
        found |= is_wanted(watch, event, or_beside);
        offset += (ssize_t)(sizeof *event + event->len);
    }
    return found;
}

bool watch_take(struct watch *watch)
{
    return take_events(watch, false);
}

enum status watch_wait(struct watch *watch, bool or_beside)
{
    if (watch->files.count == 0) {
        error_set(&watch->error, STATUS_NOT_FOUND, "there is no folder to watch");
    }
    while (!watch->error.status && !take_events(watch, or_beside)) {
    }
    // Sleeping, and not polling, means that a busy neighbour in the folder cannot delay the run.
    struct pollfd more = {.fd = watch->descriptor, .events = POLLIN};
    for (bool is_saving = true; is_saving && !watch->error.status;) {
        poll(NULL, 0, QUIET_MS);
        is_saving = false;
        while (!watch->error.status && poll(&more, 1, 0) > 0) {
            is_saving |= take_events(watch, false);
        }
    }
    return watch->error.status;
}
