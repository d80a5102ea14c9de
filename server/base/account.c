// Memory accounts.
#include "server/base/account.h"

#include <inttypes.h>
#include <stdlib.h>

static void destroy(struct object *object)
{
    free(object);
}

struct account *account_create(uint64_t limit)
{
    struct account *account = malloc(sizeof *account);
    if (account) {
        *account = (struct account){{OBJECT_INTERNAL, 1, destroy}, .limit = limit};
    }
    return account;
}

bool account_has_room(const struct account *account, uint64_t size)
{
    return !account || (size <= account->limit && account->used <= account->limit - size);
}

void account_charge(struct account *account, uint64_t size)
{
    if (account) {
        account->used += size;
    }
}

enum status account_check(const struct account *account, uint64_t size, struct error *error)
{
    if (!account_has_room(account, size)) {
        return error_set(error, STATUS_NO_MEMORY,
                         "%" PRIu64 " bytes beside the %" PRIu64 " in use would pass the memory "
                         "limit of %" PRIu64 " (kilnd --client-memory)",
                         size, account->used, account->limit);
    }
    return STATUS_OK;
}
