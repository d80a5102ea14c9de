// An account adds up the memory that a connection or an owner holds, and limits it.
#pragma once

#include <stdbool.h>

#include "proto/error.h"
#include "server/base/object.h"

// Whatever is charged to an account holds a reference to it, and so may outlive its connection.
struct account {
    struct object object;
    uint64_t used;
    uint64_t limit;
};

// The caller gets one reference, or NULL when out of memory.
struct account *account_create(uint64_t limit);

// Fails if `size` more bytes would pass the limit. NULL stands for the daemon, which has none.
enum status account_check(const struct account *account, uint64_t size, struct error *error);

bool account_has_room(const struct account *account, uint64_t size);

// Adds to what is in use, with no check. To give bytes back, negate them. Accepts NULL.
void account_charge(struct account *account, uint64_t size);
