// What buffers, kernels and prepared jobs have in common.
#include "server/engine/object.h"

#include <inttypes.h>

const char *object_kind_name(enum object_kind kind)
{
    static const char *const names[] = {
        [OBJECT_BUFFER] = "buffer",
        [OBJECT_KERNEL] = "kernel",
        [OBJECT_RECIPE] = "prepared job",
        [OBJECT_NAME] = "name",
    };
    return names[kind];
}

enum status account_check(const struct account *account, uint64_t size, struct error *error)
{
    if (size > account->limit || account->used > account->limit - size) {
        return error_set(error, STATUS_NO_MEMORY,
                         "%" PRIu64 " bytes beside the %" PRIu64 " in use would pass the memory "
                         "limit of %" PRIu64 " (kilnd --client-memory)",
                         size, account->used, account->limit);
    }
    return STATUS_OK;
}
