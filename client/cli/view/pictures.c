// Prepares a job for viewing: its PNG files become pictures on the GPU, made in every frame.
#include "client/cli/view/pictures.h"

#include "client/cli/array/interface.h"
#include "client/cli/formats/format.h"
#include "client/cli/jobfile/resource.h"

// What some of a plan's steps write, and what its frames' other steps use, by resource.
struct usage {
    const struct plan *plan;
    bool written[PLAN_MOST_NAMES];
    bool used[PLAN_MOST_NAMES];
};

bool step_writes_picture(const struct step *step)
{
    return step->readback && !step->from.counter &&
           format_of_path(step->readback->path) == &format_png;
}

bool step_is_draw(const struct step *step)
{
    return step->builtin && strcmp(step->builtin, "draw") == 0;
}

// Of a built-in other than `draw`, every binding is taken to be written.
static bool is_written(const struct step *step, const char *binding)
{
    if (step->kernel) {
        const kiln_resource *variable =
            interface_resource(kiln_kernel_interface(step->kernel), binding);
        return !variable || variable->writable;
    }
    return !step_is_draw(step) || strcmp(binding, "to") == 0;
}

static void mark(const struct usage *usage, bool *marks, struct reference reference)
{
    if (reference.resource) {
        marks[reference.resource - usage->plan->resources] = true;
    }
}

// Notes what a step writes if it is among the chosen ones, and otherwise what it uses.
static void note(struct usage *usage, const struct step *step, bool is_chosen)
{
    bool *marks = is_chosen ? usage->written : usage->used;
    if (step->kind == STEP_READ) {
        return;
    }
    mark(usage, marks, step->to);
    if (!is_chosen || step->kind == STEP_SWAP) {
        mark(usage, marks, step->from);
    }
    for (size_t i = 0; i < step->bindings.count; i++) {
        if (!is_chosen || is_written(step, step->bindings.items[i].name)) {
            mark(usage, marks, step->bindings.items[i].to);
        }
    }
    for (size_t i = 0; i < step->body.count; i++) {
        note(usage, &step->body.items[i], is_chosen);
    }
}

// Whether the chosen steps write something, and only textures that nothing else can see.
static bool makes_only_pictures(const struct usage *usage)
{
    bool writes = false;
    for (size_t i = 0; i < usage->plan->resource_count; i++) {
        const struct resource *resource = &usage->plan->resources[i];
        if (usage->written[i] &&
            (usage->used[i] || resource->element || node_member(resource->node, "named") ||
             node_member(resource->node, "publish"))) {
            return false;
        }
        writes |= usage->written[i];
    }
    return writes;
}

static void hasten(struct plan *plan, uint64_t every)
{
    struct usage usage = {plan};
    for (size_t i = 0; i < plan->frame.count; i++) {
        note(&usage, &plan->frame.items[i], plan->frame.items[i].every == every);
    }
    // A simulation that paints in every frame, and is only saved in some, is hastened too.
    bool is_safe = makes_only_pictures(&usage) || !memchr(usage.written, true, PLAN_MOST_NAMES);
    for (size_t i = 0; is_safe && i < plan->frame.count; i++) {
        if (plan->frame.items[i].every == every) {
            plan->frame.items[i].every = 1;
        }
    }
}

enum status pictures_prepare(struct plan *plan)
{
    for (size_t i = 0; i < plan->all_steps.count && !plan->error->status; i++) {
        struct step *step = plan->all_steps.items[i];
        if (!step->in_frame || !step_writes_picture(step)) {
            continue;
        }
        const kiln_buffer_desc *from = reference_describe(step->from);
        kiln_buffer_desc desc = KILN_DESC(kiln_buffer_desc, .size = from->size,
                                          .texture = from->texture, .format = from->format);
        memcpy(desc.extent, from->extent, sizeof desc.extent);
        plan_check(plan, step->node,
                   kiln_buffer_create(plan->call->client, &desc, &step->readback->snapshot));
        if (step->every > 1) {
            hasten(plan, step->every);
        }
    }
    return plan->error->status;
}

bool pictures_come_from_finish(const struct plan *plan)
{
    struct usage usage = {plan};
    for (size_t i = 0; i < plan->frame.count; i++) {
        note(&usage, &plan->frame.items[i], false);
    }
    for (size_t i = 0; i < plan->finish.count; i++) {
        note(&usage, &plan->finish.items[i], true);
    }
    return makes_only_pictures(&usage);
}
