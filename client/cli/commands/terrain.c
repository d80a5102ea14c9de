// kiln terrain: heights from a seed or a file, with their normals, mesh and picture.
#include <math.h>

#include "client/cli/depth/step.h"
#include "client/cli/render/surface.h"
#include "client/cli/resources/transfer.h"

// From the lowest point to the highest, over the map's longer side, unless --amplitude is given.
#define USUAL_RELIEF 0.2

struct settings {
    struct surface_options surface;
    uint32_t size;
    struct optional_numbers seed;
    const char *from;
    struct depth_options depth;
    double spacing;
    struct optional_numbers amplitude;
    struct optional_numbers water;
    struct read_options reading;
};

static kiln_step *add_step(kiln_job *job, const char *name, const struct surface *surface)
{
    kiln_step *step = kiln_job_builtin(job, name);
    kiln_step_bind(step, "heights", surface->buffers[SURFACE_HEIGHTS]);
    kiln_step_set_number(step, "width", (double)surface->columns);
    kiln_step_set_number(step, "height", (double)surface->rows);
    return step;
}

static kiln_job *generate(struct invocation *call, struct surface *surface)
{
    const struct settings *settings = call->settings;
    if (surface_create(call, surface, 1, settings->size, settings->size)) {
        return NULL;
    }
    kiln_job *job = kiln_job_create(call->client);
    kiln_step *step = kiln_job_builtin(job, "terrain");
    kiln_step_bind(step, "heights", surface->buffers[SURFACE_HEIGHTS]);
    kiln_step_set_number(step, "size", settings->size);
    step_set_optional(step, "seed", settings->seed);
    return job;
}

static kiln_job *load(struct invocation *call, struct surface *surface)
{
    const struct settings *settings = call->settings;
    struct depth_map map = {0};
    kiln_buffer *samples = NULL;
    kiln_job *job = NULL;
    if (depth_map_read(settings->from, &settings->reading, &map, &call->error) ||
        surface_create(call, surface, 1, map.pixels.shape.size[0], map.pixels.shape.size[1]) ||
        transfer_upload(call, &map.pixels, &samples)) {
        goto done;
    }
    job = kiln_job_create(call->client);
    kiln_step *step = kiln_job_builtin(job, "terrain_load");
    kiln_step_bind(step, "depth", samples);
    kiln_step_bind(step, "heights", surface->buffers[SURFACE_HEIGHTS]);
    depth_set_arguments(step, &settings->depth, &map,
                        depth_grid_scale(&settings->depth, map.stored));
done:
    ndarray_free(&map.pixels);
    return job;
}

// Runs the job that makes the heights, and finds the lowest and the highest.
static enum status measure(struct invocation *call, const struct surface *surface, kiln_job *job,
                           float ends[2])
{
    static const char *const reductions[] = {"min", "max"};
    kiln_buffer *results;
    if (transfer_zeros(call, SCALAR_FLOAT32, (struct shape){1, {2}}, &results)) {
        return call->error.status;
    }
    for (size_t i = 0; i < COUNT_OF(reductions); i++) {
        kiln_step *step = kiln_job_builtin(job, reductions[i]);
        kiln_step_bind(step, "input", surface->buffers[SURFACE_HEIGHTS]);
        kiln_step_bind_range(step, "result", results, i * sizeof *ends, sizeof *ends);
    }
    kiln_job_read(job, results, 0, 2 * sizeof *ends, ends);
    if (command_check(call, kiln_job_run(job)) == STATUS_OK && !isfinite(ends[1] - ends[0])) {
        error_set(
            &call->error, STATUS_INVALID,
            "the map holds NaN or infinity, and so has no normals or picture; fill its holes");
    }
    return call->error.status;
}

static kiln_job *shade(struct invocation *call, const struct surface *surface, const float ends[2])
{
    const struct settings *settings = call->settings;
    double side = settings->spacing * (fmax((double)surface->rows, (double)surface->columns) - 1);
    double span = (double)ends[1] - ends[0];
    double amplitude = optional_or(settings->amplitude, span > 0 ? USUAL_RELIEF * side / span : 1);
    kiln_job *job = kiln_job_create(call->client);
    if (surface->buffers[SURFACE_NORMALS]) {
        if (settings->from && !settings->amplitude.count) {
            diagnostic_print("taking y as height times %g; --amplitude changes that", amplitude);
        }
        kiln_step *step = add_step(job, "terrain_normals", surface);
        surface_bind(surface, step);
        kiln_step_set_number(step, "spacing", settings->spacing);
        kiln_step_set_number(step, "amplitude", amplitude);
    }
    if (surface->buffers[SURFACE_PICTURE]) {
        kiln_step *step = add_step(job, "terrain_picture", surface);
        kiln_step_bind(step, "picture", surface->buffers[SURFACE_PICTURE]);
        kiln_step_set_number(step, "low", ends[0]);
        kiln_step_set_number(step, "high", ends[1]);
        kiln_step_set_number(step, "relief", amplitude * span / side);
        step_set_optional(step, "water", settings->water);
    }
    return job;
}

static enum status run_terrain(struct invocation *call)
{
    const struct settings *settings = call->settings;
    if (!settings->size == !settings->from) {
        return command_misused(call, "terrain needs either --size N or --from FILE");
    }
    if (settings->from ? settings->seed.count : settings->depth.scale > 0) {
        return command_misused(call, "--seed goes with --size, and --scale with --from");
    }
    struct surface surface;
    if (surface_plan(call, &surface)) {
        return call->error.status;
    }
    kiln_job *job = settings->from ? load(call, &surface) : generate(call, &surface);
    if (call->error.status) {
        return call->error.status;
    }
    if (surface.buffers[SURFACE_NORMALS] || surface.buffers[SURFACE_PICTURE]) {
        float ends[2] = {0};
        if (measure(call, &surface, job, ends)) {
            return call->error.status;
        }
        job = shade(call, &surface, ends);
    }
    return surface_finish(call, &surface, job);
}

static const struct command_option options[] = {
    {"size", "N", parse_count, offsetof(struct settings, size), "make N by N fractal heights"},
    {"seed", "S", parse_optional_whole, offsetof(struct settings, seed),
     "which land to make (default: 0)"},
    {"from", "FILE", parse_text, offsetof(struct settings, from),
     "take the heights from any depth file"},
    SURFACE_OPTIONS("1280x720"),
    {"spacing", "D", parse_positive, offsetof(struct settings, spacing),
     "the distance between columns, and rows", .fallback = "1"},
    {"amplitude", "A", parse_optional_number, offsetof(struct settings, amplitude),
     "y is height times A"},
    {"water", "SHARE", parse_optional_number, offsetof(struct settings, water),
     "the picture's sea level, 0 to 1 (default: 0.15)"},
    {"scale", "S", parse_positive, offsetof(struct settings, depth.scale),
     "height is the file's value over S"},
    DEPTH_MAP_OPTIONS(struct settings),
    {0},
};

const struct command terrain_command = {
    .name = "terrain",
    .summary = "Make or read a height map, with normals, a mesh and a picture",
    .details = "Heights are float32 (H, W), within 0..1 if made from a seed. Columns run along\n"
               "x and rows along z, with y up. By default A makes the land a fifth as tall as\n"
               "its longer side; for a map in metres, give --amplitude 1 and its --spacing.",
    .example = "kiln terrain --size 1025 --seed 7 -o land.ply --picture land.png",
    .options = options,
    .settings_size = sizeof(struct settings),
    .run = run_terrain,
};
