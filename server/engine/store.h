// The state folder. Each file in it is versioned, checksummed, and replaced atomically.
#pragma once

#include <stddef.h>

#include "proto/error.h"

// Makes the folder if it is missing, and locks it for as long as the descriptor is open.
enum status store_open(const char *path, int *store, struct error *error);

// `*data` is the caller's to free. A missing file is STATUS_NOT_FOUND.
enum status store_read(int store, const char *name, void **data, size_t *size, struct error *error);

// Returns once the file is on disk. After a failure the old one is still there.
enum status store_write(int store, const char *name, const void *data, size_t size,
                        struct error *error);
