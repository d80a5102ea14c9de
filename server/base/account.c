// Accounts.
#include "server/base/account.h"

#include <inttypes.h>
#include <stdlib.h>

#include "server/base/arithmetic.h"

enum {
    // What jobs may hold beyond the limit: enough for a full account to keep transfers flowing.
    JOB_ALLOWANCE_BYTES = 16 << 20,
    // How many times as many allocations as remain unused may be held.
    CONNECTION_RATIO = 4,
    OWNER_RATIO = 16,
};

static void destroy(struct object *object)
{
    object_release(((struct account *)object)->parent);
    free(object);
}

struct account *account_create(struct account *parent, const uint64_t *limit)
{
    struct account *account = malloc(sizeof *account);
    if (account) {
        *account = (struct account){{OBJECT_INTERNAL, 1, destroy}, object_retain(parent), limit};
    }
    return account;
}

// What counts against the limit, if jobs hold so much.
static uint64_t counted(const struct account *account, uint64_t in_jobs)
{
    return account->used + in_jobs - smaller(in_jobs, JOB_ALLOWANCE_BYTES);
}

static bool fits(const struct account *account, uint64_t used, uint64_t size)
{
    return size <= *account->limit && used <= *account->limit - size;
}

static enum status refuse(const struct account *account, uint64_t size, struct error *error)
{
    return error_set(error, STATUS_NO_MEMORY,
                     "%" PRIu64 " bytes beside the %" PRIu64 " in use would pass the memory "
                     "limit of %" PRIu64 " (kilnd --%s-memory)",
                     size, account_total(account), *account->limit,
                     account->parent ? "client" : "owner");
}

// The first account that has no room, or NULL.
static const struct account *find_full(const struct account *account, uint64_t size)
{
    while (account && fits(account, counted(account, account->in_jobs), size)) {
        account = account->parent;
    }
    return account;
}

bool account_has_room(const struct account *account, uint64_t size)
{
    return !find_full(account, size);
}

enum status account_check(const struct account *account, uint64_t size, struct error *error)
{
    const struct account *full = find_full(account, size);
    return full ? refuse(full, size, error) : STATUS_OK;
}

enum status account_check_move(const struct account *account, uint64_t size, uint64_t freed,
                               struct error *error)
{
    return fits(account, account->used - freed, size) ? STATUS_OK : refuse(account, size, error);
}

enum status account_check_job(const struct account *account, uint64_t size, struct error *error)
{
    for (; account; account = account->parent) {
        uint64_t in_jobs = account->in_jobs + size;
        if (in_jobs > JOB_ALLOWANCE_BYTES && account->in_jobs &&
            !fits(account, counted(account, in_jobs), 0)) {
            return refuse(account, size, error);
        }
    }
    return STATUS_OK;
}

enum status account_check_allocation(const struct account *account, uint64_t unused,
                                     struct error *error)
{
    for (; account; account = account->parent) {
        if (account->allocations >= unused * (account->parent ? CONNECTION_RATIO : OWNER_RATIO)) {
            return error_set(
                error, STATUS_NO_MEMORY,
                "this %s has %" PRIu64 " textures and shared buffers, and the %" PRIu64
                " more that the daemon can hold are kept for others: use fewer and larger ones",
                account->parent ? "connection" : "user or token", account->allocations, unused);
        }
    }
    return STATUS_OK;
}

void account_charge(struct account *account, uint64_t size)
{
    for (; account; account = account->parent) {
        account->used += size;
    }
}

void account_charge_allocations(struct account *account, uint64_t count)
{
    for (; account; account = account->parent) {
        account->allocations += count;
    }
}
