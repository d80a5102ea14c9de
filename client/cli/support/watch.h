// Waits for files to be saved.
#pragma once

#include <limits.h>

#include "client/cli/support/append.h"

struct watched_file {
    int folder; // inotify's number for it
    char name[NAME_MAX + 1];
};

struct watch {
    int descriptor;
    ARRAY(struct watched_file) files;
    struct error error; // the first failure of any call, which watch_wait returns
};

void watch_open(struct watch *watch);
void watch_close(struct watch *watch);

// The file need not exist yet. It suits kiln_kernel_files, so `watch` is a struct watch.
void watch_add(void *watch, const char *path);

// For an event loop, when `descriptor` is readable: whether one of the files has been saved.
bool watch_take(struct watch *watch);

// Blocks until a file has been saved since it was added, and the saving has settled. With
// `or_beside`, so does any other file in their folders that is not hidden.
enum status watch_wait(struct watch *watch, bool or_beside);
