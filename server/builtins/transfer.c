// The steps that only move bytes: write, read, fill and copy.
#include <inttypes.h>

#include "server/builtins/builtin.h"

static void expand_write(struct job *job, const struct argument *to)
{
    job_copy(job, to->range, job_upload(job, to->range.size));
}

static void expand_read(struct job *job, const struct argument *from)
{
    job_read(job, from->range);
}

static void expand_fill(struct job *job, const struct argument *arguments)
{
    struct range to = arguments[0].range;
    if (to.offset % 4 || to.size % 4) {
        error_set(job->error, STATUS_INVALID,
                  "the offset (%" PRIu64 ") and the size (%" PRIu64 ") must be multiples of 4",
                  to.offset, to.size);
    }
    job_fill(job, to, arguments[1].count);
}

static void expand_copy(struct job *job, const struct argument *arguments)
{
    struct range to = arguments[0].range;
    struct range from = arguments[1].range;
    if (to.size < from.size) {
        error_set(job->error, STATUS_OUT_OF_RANGE,
                  "'from' has %" PRIu64 " bytes, and 'to' only %" PRIu64, from.size, to.size);
    } else if (range_overlaps(range_part(to, 0, from.size), from)) {
        error_set(job->error, STATUS_INVALID, "'from' and 'to' overlap");
    }
    job_copy(job, to, from);
}

static const struct argument_rule fill_rules[] = {{"to", ARGUMENT_RANGE, true},
                                                  {"value", ARGUMENT_COUNT}};
static const struct argument_rule copy_rules[] = {{"to", ARGUMENT_RANGE, true},
                                                  {"from", ARGUMENT_RANGE, true}};

const struct builtin builtin_write = {"write", &copy_rules[0], 1, expand_write};
const struct builtin builtin_read = {"read", &copy_rules[1], 1, expand_read};
const struct builtin builtin_fill = {"fill", fill_rules, COUNT_OF(fill_rules), expand_fill};
const struct builtin builtin_copy = {"copy", copy_rules, COUNT_OF(copy_rules), expand_copy};
