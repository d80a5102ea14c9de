// The state folder. Each file in it is versioned, checksummed, and replaced atomically.
#pragma once

#include <limits.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#include "proto/error.h"

// Makes the folder if it is missing, and locks it for as long as the descriptor is open.
enum status store_open(const char *path, int *store, struct error *error);

// `*data` is the caller's to free. A missing file is STATUS_NOT_FOUND.
enum status store_read(int store, const char *name, void **data, size_t *size, struct error *error);

// The same for a file that must be there, and hold exactly `size` bytes.
enum status store_read_into(int store, const char *name, void *data, size_t size,
                            struct error *error);

// Finds whether store_read_into would fail, by the file's header alone. Also gives the time of the
// file's last change, in nanoseconds since 1970.
enum status store_check_header(int store, const char *name, size_t size, uint64_t *changed_ns,
                               struct error *error);

// The same by the file's checksum, without keeping its data. Succeeds early once `*stop` is set.
enum status store_check_data(int store, const char *name, size_t size, const atomic_bool *stop,
                             struct error *error);

// Returns once the file is on disk. After a failure the old one is still there.
enum status store_write(int store, const char *name, const void *data, size_t size,
                        struct error *error);

struct store_file {
    char name[NAME_MAX + 1];
    const void *data; // NULL removes the file
    size_t size;
};

// Opens a folder of the store for store_commit, and finishes or undoes a commit that was cut short.
enum status store_open_part(int store, const char *name, int *part, struct error *error);

// Changes all of the files or none, whenever the power fails, and returns once they are on disk.
// Only one may be under way in a folder. After STATUS_OUTCOME_UNKNOWN the folder must be opened
// again.
enum status store_commit(int part, const struct store_file *files, size_t count,
                         struct error *error);
