// A job's steps with every name resolved. A client may keep one and run it often; any other job is
// prepared too, and used once.
#pragma once

#include "server/ops/dispatch.h"
#include "server/session/client.h"

// A step has an argument for each that its built-in or kernel could take, in that one's order.
struct step {
    const struct builtin *builtin; // or else
    struct kernel *kernel;
    uint32_t set_blocks; // a bit for each uniform block that has a parameter set
    size_t first_target;
    size_t target_count;
    size_t first_argument;
    size_t first_constant;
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

struct prepared {
    struct object object;
    struct client *client;
    uint64_t charge;
    bool timed;
    ARRAY(struct step) steps;
    ARRAY(struct target) targets;
    ARRAY(struct object *) held;
    struct values values;
    struct values changed; // a copy for the run in hand, made by the first that has changes
    ARRAY(struct changed_target) changes; // where the copy differs
};

// Reads the message of a `job` or a `prepare`. The caller gets one reference, or NULL.
struct prepared *prepared_create(struct client *client, const msgpack_object *message,
                                 struct error *error);

// Charges the prepared job's memory to its client, for as long as it lives.
enum status prepared_charge(struct prepared *prepared, struct error *error);

// A copy with `changes` made for good, already charged. The caller gets one reference, or NULL.
struct prepared *prepared_derive(struct prepared *base, msgpack_object_array changes,
                                 struct error *error);

// Whether a step has such an entry in its `args`, and it is one that a number can be given to.
bool prepared_takes_number(const struct prepared *prepared, uint64_t step_index, uint64_t entry);

// Adds the steps to a job, with the `changes` of a `run`.
enum status prepared_expand(struct prepared *prepared, msgpack_object_array changes,
                            struct job *job);
