// Compiled kernels, kept in the state folder across restarts. Any of them may be missing at any
// time. Both functions block, and may be called from several threads at once.
#pragma once

#include <stdint.h>

#include "server/store/store.h"

struct cache_key {
    uint8_t hash[32];
};

// The key for what this very program makes of a request: another build has other keys.
struct cache_key cache_key_for(uint8_t request_type, const void *request, size_t size);

// As store_read. The entry then counts as just used.
enum status cache_read(int store, const struct cache_key *key, void **data, size_t *size,
                       struct error *error);

// Adds an entry, and removes those used longest ago until all take at most `bound` bytes.
enum status cache_write(int store, const struct cache_key *key, const void *data, size_t size,
                        uint64_t bound, struct error *error);
