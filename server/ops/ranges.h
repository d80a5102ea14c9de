// The ranges of a built-in that has many. Each is checked against those taken before it, so that
// no output overlaps another range.
#pragma once

#include "server/ops/builtin.h"

enum {
    RANGES_MOST = 12
};

// Set the first three members, and zero the rest.
struct ranges {
    struct job *job;
    const struct argument_rule *rules;
    const struct argument *arguments;
    uint32_t count;
    struct {
        uint32_t argument;
        struct range range;
    } taken[RANGES_MOST];
};

// As builtin_take. An argument that was not given becomes an empty range, which may be bound.
struct range ranges_take(struct ranges *ranges, uint32_t argument, uint64_t size);

// As builtin_take_unaligned, likewise.
struct range ranges_take_unaligned(struct ranges *ranges, uint32_t argument, uint64_t size);

// Fails the job if only one of the two arguments was given.
void ranges_check_pair(const struct ranges *ranges, uint32_t argument, uint32_t other);
