// The built-in that copies a volume into a larger buffer, which is how a volume grows.
#include "server/ops/fusion/sparse.h"

enum {
    FROM,
    TO,
    HOLDS
};

static const char *const kind_names[] = {"distances", "points", NULL};

static const struct argument_rule rules[] = {
    [FROM] = {"from", ARGUMENT_RANGE, true, ARGUMENT_IN},
    [TO] = {"to", ARGUMENT_RANGE, true, ARGUMENT_OUT},
    [HOLDS] = {"holds", ARGUMENT_CHOICE, .choices = kind_names},
};

static void expand(struct job *job, const struct argument *arguments)
{
    struct ranges ranges = {job, rules, arguments};
    enum volume_kind kind = arguments[HOLDS].choice ? VOLUME_POINTS : VOLUME_DISTANCES;
    const struct sparse_grid from = sparse_take(&ranges, FROM, kind);
    const struct sparse_grid to = sparse_take(&ranges, TO, kind);
    if (to.capacity < from.capacity) {
        error_set(job->error, STATUS_OUT_OF_RANGE, "'to' must be at least as large as 'from'");
    }
    if (!job->error->status) {
        sparse_copy(job, &to, &from);
    }
}

const struct builtin builtin_volume_copy = {"volume_copy", rules, COUNT_OF(rules), expand};
