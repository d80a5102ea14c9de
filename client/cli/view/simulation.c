// A scene of a job file. Each load makes a whole new plan beside the running one, and only one that
// works takes its place, so a mistake in a shader costs nothing.
#include "client/cli/view/simulation.h"

#include <inttypes.h>
#include <stdlib.h>

#include "client/cli/core/report.h"
#include "client/cli/jobfile/load.h"
#include "client/cli/jobfile/resource.h"
#include "client/cli/jobfile/shader.h"
#include "client/cli/view/job_sources.h"
#include "client/cli/view/pictures.h"

enum {
    LONGEST_PRINT = 1 << 14, // of a frame's printf text, on the page
};

static void drop_batches(struct simulation *simulation)
{
    while (simulation->batch_count) {
        batch_destroy(simulation->batches[--simulation->batch_count]);
    }
}

static void destroy(struct simulation *simulation)
{
    drop_batches(simulation);
    controls_free(&simulation->controls);
    plan_release(&simulation->plan);
    plan_free(&simulation->plan);
    free(simulation);
}

// ---- Running ------------------------------------------------------------------------------------

static void show_report(struct scene *scene, uint64_t frame, const kiln_report *report)
{
    for (const kiln_finding *const *each = report->findings; *each; each++) {
        const kiln_finding *finding = *each;
        char key[PATH_MAX];
        char text[2 * PATH_MAX];
        snprintf(key, sizeof key, "%s:%" PRIu32 ": %s", finding->file, finding->line,
                 finding->kind);
        snprintf(text, sizeof text,
                 "%s: %s (%s, thread %" PRIu32 ",%" PRIu32 ",%" PRIu32 ", frame %" PRIu64 ")", key,
                 finding->message, finding->kernel, finding->thread[0], finding->thread[1],
                 finding->thread[2], frame);
        if (!json_object_get(scene->messages.shown, key)) {
            messages_put(&scene->messages, key, "finding", text);
        }
    }
    for (const char *const *note = report->notes; *note; note++) {
        messages_put(&scene->messages, *note, "note", *note);
    }
    char *printed = report->printed[0] ? strndup(report->printed, LONGEST_PRINT) : NULL;
    if (printed) {
        json_decref(scene->printed);
        scene->printed = report_string(printed);
    }
    free(printed);
}

// Takes NULL for a batch that could not be made, whose error is recorded.
static enum status run_batch(struct scene *scene, struct simulation *simulation,
                             struct batch *batch)
{
    struct invocation *call = scene->call;
    if (batch && batch->origins.count) {
        batch_set_frame(batch, simulation->frame);
        kiln_status status = kiln_job_run(batch->job);
        command_check(call, status == KILN_FINDING ? KILN_OK : status);
        if (kiln_last_report(call->client)) {
            show_report(scene, simulation->frame, kiln_last_report(call->client));
        }
    }
    if (batch && !call->error.status) {
        simulation->arrangement = batch->after;
    }
    return call->error.status;
}

static enum status run_once(struct scene *scene, struct simulation *simulation,
                            const struct steps *steps)
{
    struct batch *batch =
        batch_create(&simulation->plan, steps, simulation->frame, &simulation->arrangement);
    run_batch(scene, simulation, batch);
    batch_destroy(batch);
    return scene->call->error.status;
}

// The batch for the next frame, or NULL with an error.
static struct batch *find_batch(struct simulation *simulation)
{
    for (size_t i = 0; i < simulation->batch_count; i++) {
        if (batch_serves(simulation->batches[i], simulation->frame, &simulation->arrangement)) {
            return simulation->batches[i];
        }
    }
    if (simulation->batch_count == COUNT_OF(simulation->batches)) {
        drop_batches(simulation);
    }
    struct batch *batch = batch_create(&simulation->plan, &simulation->plan.frame,
                                       simulation->frame, &simulation->arrangement);
    if (batch) {
        simulation->batches[simulation->batch_count++] = batch;
    }
    return batch;
}

static enum status run_frame(struct scene *scene, struct simulation *simulation)
{
    if (!run_batch(scene, simulation, find_batch(simulation)) && simulation->runs_finish) {
        run_once(scene, simulation, &simulation->plan.finish);
    }
    simulation->frame += !scene->call->error.status;
    return scene->call->error.status;
}

static void note_version(void *user, const kiln_named *named)
{
    *(uint64_t *)user = named->version;
}

// ---- Loading ------------------------------------------------------------------------------------

static bool is_alike(const struct resource *old, const struct resource *new)
{
    if (strcmp(old->node->key, new->node->key) != 0 ||
        !json_equal(old->node->json, new->node->json) || !old->buffer || !new->buffer) {
        return !old->buffer && !new->buffer;
    }
    const kiln_buffer_desc *before = kiln_buffer_describe(old->buffer);
    const kiln_buffer_desc *after = kiln_buffer_describe(new->buffer);
    return before->size == after->size && before->texture == after->texture &&
           before->mips == after->mips &&
           memcmp(before->extent, after->extent, sizeof before->extent) == 0 &&
           kiln_format_find(before->format) == kiln_format_find(after->format);
}

static bool can_continue(const struct plan *old, const struct plan *new)
{
    bool is_same = old->resource_count == new->resource_count;
    for (size_t i = 0; is_same && i < new->resource_count; i++) {
        is_same = is_alike(&old->resources[i], &new->resources[i]);
    }
    return is_same;
}

// Gives the new plan the old one's buffers, and leaves the old one the unused ones to free.
static void take_over(struct simulation *new, struct simulation *old)
{
    struct plan *plan = &new->plan;
    drop_batches(new);
    for (size_t i = 0; i < plan->resource_count; i++) {
        old->plan.resources[i].buffer = plan->resources[i].buffer;
        plan->resources[i].buffer = new->arrangement.buffers[i] = old->arrangement.buffers[i];
    }
    new->frame = old->frame;
    kiln_job *job = kiln_job_create(plan->call->client);
    for (size_t i = 0; i < plan->all_steps.count; i++) {
        const struct step *step = plan->all_steps.items[i];
        if (step->readback && step->readback->snapshot) {
            kiln_job_copy(job, step->readback->snapshot, 0,
                          reference_within(step->from, step->from.resource->buffer), 0, KILN_REST);
        }
    }
    kiln_job_run(job); // if this fails, the pictures are only blank until the next frame
    kiln_job_destroy(job);
}

static enum status prepare(struct scene *scene, struct simulation *simulation)
{
    struct plan *plan = &simulation->plan;
    scene_watch(scene, scene->subject);
    plan_load(plan, scene->call, scene->subject);
    shaders_list_files(plan, scene_watch, scene);
    if (plan->error->status || pictures_prepare(plan) ||
        controls_gather(&simulation->controls, plan, scene->edits)) {
        return plan->error->status;
    }
    for (size_t i = 0; i < plan->resource_count; i++) {
        simulation->arrangement.buffers[i] = plan->resources[i].buffer;
    }
    simulation->runs_finish = plan->frames == 1 || pictures_come_from_finish(plan);
    find_batch(simulation); // so that the daemon checks a frame
    return plan->error->status;
}

static enum status start(struct scene *scene, struct simulation *simulation)
{
    struct plan *plan = &simulation->plan;
    json_decref(scene->printed);
    scene->printed = NULL;
    if (!run_once(scene, simulation, &plan->setup) && !resources_publish(plan) &&
        plan->frames == 1) {
        run_frame(scene, simulation);
    }
    return plan->error->status;
}

static enum status load(struct scene *scene, bool keep)
{
    struct error *error = &scene->call->error;
    struct simulation *old = scene->contents;
    struct simulation *new = calloc(1, sizeof *new);
    if (!new) {
        return error_no_memory(error);
    }
    const struct plan *plan = &new->plan;
    if (prepare(scene, new) == STATUS_OK) {
        keep = keep && old && plan->frames != 1;
        if (keep && can_continue(&old->plan, plan)) {
            take_over(new, old);
        } else if (start(scene, new) == STATUS_OK && keep) {
            messages_put(&scene->messages, "restart", "note",
                         "the resources have changed, so the job has started again");
        }
    }
    if (error->status) {
        destroy(new);
        return error->status;
    }
    scene_clear_sources(scene);
    if (old) {
        destroy(old);
    }
    scene->contents = new;
    scene->controls = new->controls.all;
    scene->has_frames = plan->frames != 1;
    for (size_t i = 0; i < plan->warnings.list.count; i++) {
        const char *warning = plan->warnings.list.items[i];
        messages_put(&scene->messages, warning, "warning", warning);
    }
    job_sources_add(scene, new);
    return error->status;
}

// A job that runs `on` a name has a frame only for a version that it has not seen.
static enum status advance(struct scene *scene)
{
    struct invocation *call = scene->call;
    struct simulation *simulation = scene->contents;
    const struct plan *plan = &simulation->plan;
    uint64_t version = 0;
    if (plan->on &&
        (command_check(call, kiln_buffer_stat(plan->on->buffer, note_version, &version)) ||
         (simulation->frame > 0 && version == simulation->version))) {
        return call->error.status;
    }
    if (run_frame(scene, simulation) == STATUS_OK && plan->on) {
        command_check(call, kiln_buffer_stat(plan->on->buffer, note_version, &simulation->version));
    }
    job_sources_update(scene, simulation);
    scene->is_paused |= plan->options->frames && simulation->frame == plan->frames;
    scene->revision++;
    return call->error.status;
}

static enum status set(struct scene *scene, const char *control, json_t *value)
{
    struct error *error = &scene->call->error;
    struct simulation *simulation = scene->contents;
    if (controls_set(&simulation->controls, control, value, error) == STATUS_OK) {
        report_set(scene->edits, control, json_incref(value), error);
        drop_batches(simulation);
    }
    return error->status;
}

static void unload(struct scene *scene)
{
    destroy(scene->contents);
}

const struct scene_type simulation_scene = {load, advance, set, unload};
