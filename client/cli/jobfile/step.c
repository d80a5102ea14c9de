// Parses the steps of a job file, as far as that needs no daemon.
#include "client/cli/jobfile/step.h"

#include <inttypes.h>

#include "client/cli/jobfile/readback.h"
#include "client/cli/jobfile/resource.h"

#define VERBS "run builtin draw repeat swap copy fill mips read"

enum {
    MOST_DEPTH = 16,
};

static const struct {
    const char *verb;
    const char *keys;
} kinds[] = {
    [STEP_RUN] = {"run", "run threads groups indirect offset bind set every"},
    [STEP_BUILTIN] = {"builtin", "builtin bind set every"},
    [STEP_DRAW] = {"draw", "draw to bind set every"},
    [STEP_REPEAT] = {"repeat", "repeat steps every"},
    [STEP_SWAP] = {"swap", "swap every"},
    [STEP_COPY] = {"copy", "copy to offset to_offset bytes every"},
    [STEP_FILL] = {"fill", "fill value every"},
    [STEP_MIPS] = {"mips", "mips every"},
    [STEP_READ] = {"read", "read to overwrite shape crop size format range flip alpha every"},
};

static enum status find_kind(struct step *step, struct error *error)
{
    step->verb = node_one_of(step->node, VERBS, error);
    if (!step->verb) {
        // A misspelt verb is the likely cause.
        node_check_keys(step->node, VERBS " threads groups indirect bind set steps to every",
                        error);
        return node_fail(
            step->node, error,
            "a step needs one of run, builtin, draw, repeat, swap, copy, fill, mips and read");
    }
    while (strcmp(kinds[step->kind].verb, step->verb->key) != 0) {
        step->kind++;
    }
    return node_check_keys(step->node, kinds[step->kind].keys, error);
}

static enum status parse_run(struct plan *plan, struct step *step)
{
    struct error *error = plan->error;
    const struct node *size = node_one_of(step->node, "threads groups indirect", error);
    const struct node *offset = node_member(step->node, "offset");
    if (!size) {
        return node_fail(step->node, error, "'run' needs 'threads', 'groups' or 'indirect'");
    }
    step->indirect = strcmp(size->key, "indirect") == 0;
    step->unit = strcmp(size->key, "groups") == 0 ? KILN_GROUPS : KILN_THREADS;
    step->size[1] = step->size[2] = 1;
    if (step->indirect || (step->unit == KILN_THREADS && node_is(size, JSON_STRING))) {
        step->from = resources_refer(plan, size);
    } else {
        node_sizes(size, 1, 3, 0, step->size, error);
    }
    if (step->from.counter) {
        node_fail(size, error, "copy the counter into a buffer of three uint, and use 'indirect'");
    } else if (step->from.resource && step->indirect) {
        step->from.resource->counts = true;
    }
    if (offset && !step->indirect) {
        node_fail(offset, error, "'offset' goes with 'indirect'");
    }
    step->from_offset = node_whole(offset, 0, INT64_MAX, 0, error);
    return error->status;
}

static enum status parse_draw(struct plan *plan, struct step *step)
{
    struct reference positions = resources_refer(plan, step->verb);
    struct reference to = resources_refer(plan, node_required(step->node, "to", plan->error));
    APPEND(&step->bindings, plan->error, (struct step_binding){"positions", positions});
    APPEND(&step->bindings, plan->error, (struct step_binding){"to", to});
    step->kind = STEP_BUILTIN;
    step->builtin = "draw";
    return plan->error->status;
}

static enum status parse_swap(struct plan *plan, struct step *step)
{
    const struct node *pair = step->verb;
    if (!node_is(pair, JSON_ARRAY) || pair->count != 2) {
        return node_expected(pair, "a list of two resources", plan->error);
    }
    struct reference *sides[] = {&step->from, &step->to};
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        const struct node *node = &pair->children[i];
        *sides[i] = resources_refer(plan, node);
        if (sides[i]->counter) {
            node_fail(node, plan->error, "a counter is swapped with its buffer, not alone");
        } else if (sides[i]->names_mip) {
            node_fail(node, plan->error, "a mip level is swapped with its texture, not alone");
        } else if (sides[i]->resource && node_member(sides[i]->resource->node, "named")) {
            node_fail(node, plan->error,
                      "a named resource keeps its own data; copy it to one that is swapped");
        }
    }
    if (step->from.resource == step->to.resource) {
        node_fail(pair, plan->error, "these are the same resource");
    }
    return plan->error->status;
}

static enum status parse_copy(struct plan *plan, struct step *step)
{
    struct error *error = plan->error;
    step->from = resources_refer(plan, step->verb);
    step->to = resources_refer(plan, node_required(step->node, "to", error));
    step->from_offset = node_whole(node_member(step->node, "offset"), 0, INT64_MAX, 0, error);
    step->to_offset = node_whole(node_member(step->node, "to_offset"), 0, INT64_MAX, 0, error);
    step->bytes = node_whole(node_member(step->node, "bytes"), 0, INT64_MAX, KILN_REST, error);
    if (step->to.resource && step->from.counter && !step->to.counter) {
        step->to.resource->counts = true;
    }
    return error->status;
}

static enum status parse_steps(struct plan *plan, const struct node *node,
                               const struct step *parent, bool in_frame, struct steps *steps);

static enum status parse_repeat(struct plan *plan, struct step *step)
{
    size_t depth = 0;
    for (const struct step *outer = step; outer; outer = outer->parent) {
        depth++;
    }
    if (depth > MOST_DEPTH) {
        return node_fail(step->node, plan->error, "repeats go at most %d deep", MOST_DEPTH);
    }
    step->iterations = node_whole(step->verb, 0, UINT32_MAX, 0, plan->error);
    const struct node *body = node_required(step->node, "steps", plan->error);
    return parse_steps(plan, body, step, step->in_frame, &step->body);
}

static enum status parse_step(struct plan *plan, struct step *step)
{
    struct error *error = plan->error;
    if (find_kind(step, error)) {
        return error->status;
    }
    const struct node *every = node_member(step->node, "every");
    step->every = node_whole(every, 1, UINT32_MAX, 1, error);
    if (every && !step->in_frame) {
        return node_fail(every, error, "'setup' and 'finish' run only once");
    }
    switch (step->kind) {
    case STEP_RUN:
        return parse_run(plan, step);
    case STEP_BUILTIN:
        step->builtin = node_text(step->verb, error);
        break;
    case STEP_DRAW:
        return parse_draw(plan, step);
    case STEP_REPEAT:
        return parse_repeat(plan, step);
    case STEP_SWAP:
        return parse_swap(plan, step);
    case STEP_COPY:
        return parse_copy(plan, step);
    case STEP_FILL:
    case STEP_MIPS:
        step->to = resources_refer(plan, step->verb);
        break;
    case STEP_READ:
        step->from = resources_refer(plan, step->verb);
        return readback_parse(plan, step);
    }
    return error->status;
}

// How many steps the daemon gets, counting an empty iteration as one. Each level is held to the
// limit as it is parsed, so this cannot overflow.
static uint64_t count_unrolled(const struct steps *steps)
{
    uint64_t count = 0;
    for (size_t i = 0; i < steps->count; i++) {
        const struct step *step = &steps->items[i];
        uint64_t body = count_unrolled(&step->body);
        count += step->kind == STEP_REPEAT ? step->iterations * (body ? body : 1)
                                           : step->kind != STEP_SWAP;
    }
    return count;
}

static enum status parse_steps(struct plan *plan, const struct node *node,
                               const struct step *parent, bool in_frame, struct steps *steps)
{
    struct error *error = plan->error;
    size_t count = node_count(node, JSON_ARRAY, error);
    if (plan->all_steps.count + count > LIMIT_JOB_STEPS) {
        return node_fail(node, error, "a file has at most %d steps", LIMIT_JOB_STEPS);
    }
    steps->items = plan_allocate(plan, count, sizeof *steps->items);
    for (size_t i = 0; i < count && !error->status; i++) {
        struct step *step = &steps->items[steps->count++];
        *step = (struct step){.node = &node->children[i], .parent = parent, .in_frame = in_frame};
        if (APPEND(&plan->all_steps, error, step) == STATUS_OK) {
            parse_step(plan, step);
        }
    }
    if (!error->status && count_unrolled(steps) > LIMIT_JOB_STEPS) {
        node_fail(node, error,
                  "with their repeats these are %" PRIu64 " steps, past the limit of %d; spread "
                  "them over more frames",
                  count_unrolled(steps), LIMIT_JOB_STEPS);
    }
    return error->status;
}

enum status steps_parse(struct plan *plan)
{
    const struct node *root = &plan->root;
    parse_steps(plan, node_member(root, "setup"), NULL, false, &plan->setup);
    parse_steps(plan, node_member(root, "steps"), NULL, true, &plan->frame);
    parse_steps(plan, node_member(root, "finish"), NULL, false, &plan->finish);
    if (plan->all_steps.count == 0) {
        node_fail(root, plan->error, "there is nothing to do: add 'steps'");
    }
    return plan->error->status;
}
