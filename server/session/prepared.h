// A job's steps with every name resolved. A client may keep one and run it often; any other job is
// prepared too, and used once.
#pragma once

#include "server/base/id_table.h"
#include "server/ops/dispatch.h"
#include "server/resource/kernel.h"

// A step has an argument for each that its built-in or kernel could take, in that one's order.
struct step {
    const struct builtin *builtin; // or else
    struct kernel *kernel;
    uint32_t set_blocks; // a bit for each uniform block that has a parameter set
    size_t first_target;
    size_t target_count;
    size_t first_argument;
    size_t first_constant;
    size_t first_command; // in the job of the latest expansion
    size_t end_command;
};

// What a run may change.
struct values {
    ARRAY(struct argument) arguments;
    ARRAY(uint8_t) constants;
};

struct changed_target {
    const struct step *step;
    struct target target;
};

// What a prepared job needs of its client.
struct prepared_scope {
    struct id_table *ids;
    struct waiter *waiter;
    struct account *account;
};

struct prepared {
    struct object object;
    struct prepared_scope scope;
    uint64_t charge;
    bool timed;
    bool profiled;
    size_t instrumented_steps; // up to the last whose kernel prints or is sanitized
    ARRAY(struct step) steps;
    ARRAY(struct target) targets;
    ARRAY(struct object *) held;
    struct values values;
    struct values changed; // a copy for the run in hand, made by the first that has changes
    ARRAY(struct changed_target) changes; // where the copy differs
};

// Reads the message of a `job` or a `prepare`. The caller gets one reference, or NULL.
struct prepared *prepared_create(struct prepared_scope scope, const msgpack_object *message,
                                 struct error *error);

// Charges the prepared job's memory to its client, for as long as it lives.
enum status prepared_charge(struct prepared *prepared, struct error *error);

// A copy with `changes` made for good, already charged. The caller gets one reference, or NULL.
struct prepared *prepared_derive(struct prepared *base, msgpack_object_array changes,
                                 struct error *error);

// Whether a step has such an entry in its `args`, and it is one that a number can be given to.
bool prepared_takes_number(const struct prepared *prepared, uint64_t step_index, uint64_t entry);

// The kernel's parameter that an entry of a step's `args` sets. NULL if there is no such entry, or
// it is of another kind.
static inline const struct parameter *prepared_parameter(const struct prepared *prepared,
                                                         size_t step_index, size_t entry)
{
    const struct step *step =
        step_index < prepared->steps.count ? &prepared->steps.items[step_index] : NULL;
    if (!step || !step->kernel || entry >= step->target_count) {
        return NULL;
    }
    struct target target = prepared->targets.items[step->first_target + entry];
    return target.kind == TARGET_PARAMETER ? &step->kernel->interface.parameters.items[target.index]
                                           : NULL;
}

// Adds the steps to a job, with the `changes` of a `run`.
enum status prepared_expand(struct prepared *prepared, msgpack_object_array changes,
                            struct job *job);
