// A job's steps with every name resolved. A prepared job is a recipe that is kept; any other job is
// one that is used once.
#pragma once

#include "server/engine/argument.h"
#include "server/engine/job.h"

// Where an entry of a step's `args` goes.
struct target {
    enum {
        TARGET_ARGUMENT,
        TARGET_PARAMETER,
        TARGET_NOWHERE
    } kind;
    uint32_t index;
};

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

struct touched {
    const struct step *step;
    struct target target;
};

struct recipe {
    struct object object;
    struct client *client;
    uint64_t charge;
    bool timed;
    ARRAY(struct step) steps;
    ARRAY(struct target) targets;
    ARRAY(struct object *) held;
    struct values values;
    struct values changed;         // a copy for the run in hand, made by the first that has changes
    ARRAY(struct touched) changes; // where the copy differs
};

// Reads the message of a `job` or a `prepare`. The caller gets one reference, or NULL.
struct recipe *recipe_create(struct client *client, const msgpack_object *message,
                             struct error *error);

// Charges the recipe's memory to its client, for as long as it lives.
enum status recipe_charge(struct recipe *recipe, struct error *error);

// A copy with `changes` made for good, already charged. The caller gets one reference, or NULL.
struct recipe *recipe_derive(struct recipe *base, msgpack_object_array changes,
                             struct error *error);

// Whether a step has such an entry in its `args`, and it is one that a number can be given to.
bool recipe_takes_number(const struct recipe *recipe, uint64_t step_index, uint64_t entry);

// Adds the steps to a job, with the `changes` of a `run`.
enum status recipe_expand(struct recipe *recipe, msgpack_object_array changes, struct job *job);
