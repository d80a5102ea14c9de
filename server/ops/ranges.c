// The ranges of a built-in that has many.
#include "server/ops/ranges.h"

#include <assert.h>

static struct range add(struct ranges *ranges, uint32_t argument, struct range range)
{
    const struct argument_rule *rule = &ranges->rules[argument];
    for (uint32_t i = 0; i < ranges->count; i++) {
        const struct argument_rule *other = &ranges->rules[ranges->taken[i].argument];
        if (rule->direction != ARGUMENT_IN || other->direction != ARGUMENT_IN) {
            builtin_check_apart(ranges->job, other->name, ranges->taken[i].range, rule->name,
                                range);
        }
    }
    assert(ranges->count < RANGES_MOST);
    ranges->taken[ranges->count].argument = argument;
    ranges->taken[ranges->count++].range = range;
    return range;
}

struct range ranges_take(struct ranges *ranges, uint32_t argument, uint64_t size)
{
    const struct argument *given = &ranges->arguments[argument];
    if (!given->given) {
        return job_scratch(ranges->job, 0);
    }
    return add(ranges, argument,
               builtin_take(ranges->job, ranges->rules[argument].name, given->range, size));
}

struct range ranges_take_unaligned(struct ranges *ranges, uint32_t argument, uint64_t size)
{
    const struct argument *given = &ranges->arguments[argument];
    if (!given->given) {
        return job_scratch(ranges->job, 0);
    }
    const char *name = ranges->rules[argument].name;
    return add(ranges, argument, builtin_take_unaligned(ranges->job, name, given->range, size));
}

void ranges_check_pair(const struct ranges *ranges, uint32_t argument, uint32_t other)
{
    if (ranges->arguments[argument].given != ranges->arguments[other].given) {
        error_set(ranges->job->error, STATUS_INVALID, "'%s' and '%s' go together",
                  ranges->rules[argument].name, ranges->rules[other].name);
    }
}
