// The sources of a viewed job: its draws, its pictures and its resources.
#include "client/cli/view/job_sources.h"

#include <stdlib.h>

#include "client/cli/core/report.h"
#include "client/cli/jobfile/parameter.h"
#include "client/cli/jobfile/resource.h"
#include "client/cli/view/pictures.h"

// The job's own draw, but for a camera that is set, which could not be turned.
static kiln_step *draw_step(const struct source *source, kiln_job *job)
{
    struct simulation *simulation = source->owner;
    const struct step *original = source->subject;
    struct step step = *original;
    step.parameters = (struct parameter_list){0};
    for (size_t i = 0; i < original->parameters.list.count; i++) {
        const struct parameter *parameter = &original->parameters.list.items[i];
        if (strcmp(parameter->name, "eye") != 0 && strcmp(parameter->name, "target") != 0) {
            APPEND(&step.parameters.list, simulation->plan.error, *parameter);
        }
    }
    uint64_t frame = simulation->frame ? simulation->frame - 1 : 0;
    kiln_step *draw =
        batch_record_alone(&simulation->plan, &step, frame, &simulation->arrangement, job);
    free(step.parameters.list.items);
    return draw;
}

static void add_draw(struct scene *scene, struct simulation *simulation, const struct step *step)
{
    static const char *const settings[] = {"yaw", "pitch", "zoom", "pan", "up", "cull"};
    const char *name = plan_print(&simulation->plan, "draw, line %zu", step->node->line);
    struct source *source = name ? scene_add_source(scene, "Draws", name) : NULL;
    if (!source) {
        return;
    }
    *source = (struct source){source->about, .record_draw = draw_step, .owner = simulation,
                              .subject = step};
    json_t *camera = json_object();
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        const struct node *given = node_member(node_member(step->node, "set"), settings[i]);
        if (given && parameters_find(&step->parameters, settings[i])->kind <= PARAMETER_TEXT) {
            report_set(camera, settings[i], json_incref(given->json), simulation->plan.error);
        }
    }
    report_set(source->about, "camera", camera, simulation->plan.error);
}

// Shows a resource's present buffer, or `snapshot` if that is not NULL.
static void describe_resource(struct source *source, const struct reference *reference,
                              kiln_buffer *snapshot, struct shape shape, struct error *error)
{
    const struct resource *resource = reference->resource;
    source->buffer = snapshot ? snapshot : reference_within(*reference, resource->buffer);
    source->subject = snapshot ? NULL : reference;
    source->is_appended = !snapshot && resource->appended;
    if (!resource->element) {
        source_describe_texture(source, error);
        return;
    }
    source_describe_elements(source, resource->element, shape, error);
    if (source->holds_positions) {
        source->record_draw = source_draw_positions;
        report_set(source->about, "camera", json_pack("{ss}", "up", "y"), error);
    }
}

static void add_picture(struct scene *scene, const struct step *step)
{
    struct error *error = &scene->call->error;
    const struct readback *readback = step->readback;
    const struct picture_range range = readback->picture.range;
    struct source *source = scene_add_source(scene, "Pictures", readback->path);
    if (source) {
        describe_resource(source, &step->from, readback->snapshot, readback->shape, error);
        json_t *ends = range.kind == RANGE_GIVEN ? json_pack("[ff]", range.low, range.high) : NULL;
        report_set(source->about, "picture",
                   json_pack("{sb sb so*}", "flip", readback->picture.flip, "auto",
                             range.kind == RANGE_AUTO, "range", ends),
                   error);
    }
}

// The shape that the resource came with, or else one that a step reads it in.
static struct shape shape_of(const struct plan *plan, const struct resource *resource)
{
    struct shape shape = resource->shape;
    for (size_t i = 0; i < plan->all_steps.count && !shape.axes; i++) {
        const struct step *step = plan->all_steps.items[i];
        shape = step->readback && step->from.resource == resource ? step->readback->shape : shape;
    }
    return shape;
}

void job_sources_update(struct scene *scene, const struct simulation *simulation)
{
    for (size_t i = 0; i < scene->sources.count; i++) {
        struct source *source = &scene->sources.items[i];
        if (source->buffer && source->subject) {
            const struct reference *reference = source->subject;
            ptrdiff_t index = reference->resource - simulation->plan.resources;
            source->buffer = reference_within(*reference, simulation->arrangement.buffers[index]);
        }
    }
    scene->frame = simulation->frame;
}

void job_sources_add(struct scene *scene, struct simulation *simulation)
{
    struct plan *plan = &simulation->plan;
    struct reference *wholes = plan_allocate(plan, plan->resource_count, sizeof *wholes);
    for (size_t i = 0; i < plan->all_steps.count; i++) {
        if (step_is_draw(plan->all_steps.items[i])) {
            add_draw(scene, simulation, plan->all_steps.items[i]);
        }
    }
    for (size_t i = 0; i < plan->all_steps.count; i++) {
        if (step_writes_picture(plan->all_steps.items[i])) {
            add_picture(scene, plan->all_steps.items[i]);
        }
    }
    for (size_t i = 0; wholes && i < plan->resource_count; i++) {
        struct resource *resource = wholes[i].resource = &plan->resources[i];
        struct source *source =
            resource->buffer ? scene_add_source(scene, "Resources", resource->node->key) : NULL;
        if (source) {
            describe_resource(source, &wholes[i], NULL, shape_of(plan, resource), plan->error);
        }
    }
    job_sources_update(scene, simulation);
}
