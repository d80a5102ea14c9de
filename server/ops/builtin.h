// A built-in is one of the daemon's own operations, which turns a step's arguments into ordinary
// commands of a job. This module runs one, and has the checks that built-ins share.
#pragma once

#include "server/job/argument.h"
#include "server/job/job.h"

struct builtin {
    const char *name;
    const struct argument_rule *rules;
    uint32_t rule_count;
    // Gets an argument for each rule, and reports a failure in job->error.
    void (*expand)(struct job *job, const struct argument *arguments);
};

// The element types of coordinates and colours, and of counts and flags.
extern const struct element_rule float_elements, count_elements;

// The index of the argument with this name.
uint32_t builtin_resolve(const struct builtin *builtin, struct text name, struct error *error);

// Adds the step's commands to the job, or reports a failure in job->error.
void builtin_expand(const struct builtin *builtin, struct job *job,
                    const struct argument *arguments);

// Returns the first `size` bytes of an argument's range. Fails the job if the range is shorter, or
// if its offset is not aligned for a binding.
struct range builtin_take(struct job *job, const char *name, struct range range, uint64_t size);

// Like builtin_take, for a range that is copied and never bound, and so needs only 4-byte
// alignment.
struct range builtin_take_unaligned(struct job *job, const char *name, struct range range,
                                    uint64_t size);

void builtin_check_apart(struct job *job, const char *name, struct range range,
                         const char *other_name, struct range other);
