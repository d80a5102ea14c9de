// An account adds up what a connection or an owner holds, and limits it.
//
// An owner's account is the parent of one for each of its connections, and of one for its named
// objects. Whatever is charged to an account is charged to its parent too. NULL stands for the
// daemon, which has no limit.
#pragma once

#include <stdbool.h>

#include "proto/error.h"
#include "server/base/object.h"

// Whatever is charged to an account holds a reference to it, and so may outlive its connection.
struct account {
    struct object object;
    struct account *parent;
    const uint64_t *limit; // a setting, which may change
    uint64_t used;         // by objects
    uint64_t in_jobs;      // by unfinished jobs: their uploads, readbacks, snapshots and scratch
    uint64_t allocations;  // of the driver's, which are scarce apart from their bytes
};

// The caller gets one reference, or NULL when out of memory.
struct account *account_create(struct account *parent, const uint64_t *limit);

// Whether an object of `size` more bytes fits.
bool account_has_room(const struct account *account, uint64_t size);
enum status account_check(const struct account *account, uint64_t size, struct error *error);

// The same, for moving `size` bytes between two accounts of one owner. `freed` bytes go first.
enum status account_check_move(const struct account *account, uint64_t size, uint64_t freed,
                               struct error *error);

// Jobs may pass the limit a little, and a job alone may pass it by any amount, so that a client can
// always read what it holds.
enum status account_check_job(const struct account *account, uint64_t size, struct error *error);

// An account may take four fifths of the allocations that others leave, and an owner's a little
// more.
enum status account_check_allocation(const struct account *account, uint64_t unused,
                                     struct error *error);

// These add with no check. To give back, negate.
void account_charge(struct account *account, uint64_t size);
void account_charge_allocations(struct account *account, uint64_t count);

static inline void account_charge_job(struct account *account, uint64_t size)
{
    for (; account; account = account->parent) {
        account->in_jobs += size;
    }
}

static inline uint64_t account_total(const struct account *account)
{
    return account->used + account->in_jobs;
}
