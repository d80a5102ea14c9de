// kiln wave: the wave grid, as numbers or as a picture.
#include "client/cli/render/view.h"
#include "client/cli/resources/named_array.h"
#include "client/cli/resources/transfer.h"

struct settings {
    const char *output;
    const char *picture;
    uint32_t resolution;
    double spacing;
    double amplitude;
    double time;
    struct optional_numbers ripple;
    struct view_options view;
};

enum {
    USUAL_PITCH = 32
};

static enum status parse_ripple(const char *text, void *target, struct error *error)
{
    return parse_optional(text, target, 2, error);
}

static void add_wave(kiln_job *job, const struct settings *settings, kiln_buffer *positions)
{
    kiln_step *step = kiln_job_builtin(job, "wave");
    kiln_step_bind(step, "positions", positions);
    kiln_step_set_number(step, "resolution", settings->resolution);
    kiln_step_set_number(step, "spacing", settings->spacing);
    kiln_step_set_number(step, "amplitude", settings->amplitude);
    kiln_step_set_number(step, "time", settings->time);
    step_set_optional(step, "ripple", settings->ripple);
}

static enum status add_picture(struct invocation *call, kiln_job *job, kiln_buffer *positions,
                               struct ndarray *picture)
{
    const struct settings *settings = call->settings;
    kiln_step *step = view_draw(call, &settings->view, job, positions, picture);
    kiln_step_set_text(step, "up", "y");
    kiln_step_set_number(step, "width", settings->resolution);
    kiln_step_set_number(step, "size", settings->spacing);
    kiln_step_set_number(step, "pitch", optional_or(settings->view.pitch, USUAL_PITCH));
    kiln_step_set(step, "surface", KILN_BOOL, &(uint32_t){true}, 1);
    return call->error.status;
}

// `numbers` and `picture` may each be NULL.
static enum status compute(struct invocation *call, struct output *numbers, struct ndarray *picture)
{
    const struct settings *settings = call->settings;
    struct shape shape = {3, {settings->resolution, settings->resolution, 3}};
    kiln_buffer *positions;
    if (command_connect(call) || transfer_zeros(call, SCALAR_FLOAT32, shape, &positions)) {
        return call->error.status;
    }
    kiln_job *job = kiln_job_create(call->client);
    add_wave(job, settings, positions);
    if ((picture && add_picture(call, job, positions, picture)) ||
        command_check(call, kiln_job_run(job))) {
        return call->error.status;
    }
    return numbers ? named_array_deliver(call, positions, numbers) : STATUS_OK;
}

static enum status run_wave(struct invocation *call)
{
    const struct settings *settings = call->settings;
    struct output outputs[2] = {0};
    if (view_check(call, &settings->view) ||
        output_plan(&outputs[0], settings->output, &call->error) ||
        (settings->picture && output_plan(&outputs[1], settings->picture, &call->error))) {
        return call->error.status;
    }
    struct output *numbers = &outputs[0];
    struct ndarray *picture = settings->picture ? &outputs[1].array : NULL;
    if (outputs[0].format == &format_png) {
        if (picture) {
            return command_misused(call, "-o %s is the picture already", settings->output);
        }
        picture = &numbers->array;
        numbers = NULL;
    } else if (picture && outputs[1].format != &format_png && outputs[1].kind != OUTPUT_NAMED) {
        return command_misused(call, "--picture takes a .png file, not %s", settings->picture);
    }
    compute(call, numbers, picture);
    return output_finish(outputs, settings->picture ? 2 : 1, &call->error);
}

static const struct command_option options[] = {
    {"output", "OUT", parse_text, offsetof(struct settings, output),
     ".npy, .ply, .csv, .txt or .bin; .png is the picture", .letter = 'o', .required = true},
    {"resolution", "N", parse_count, offsetof(struct settings, resolution), "points along a side",
     .fallback = "256"},
    {"spacing", "S", parse_positive, offsetof(struct settings, spacing), "between points",
     .fallback = "0.25"},
    {"amplitude", "A", parse_number, offsetof(struct settings, amplitude),
     "the height of the waves in the middle", .fallback = "3"},
    {"time", "T", parse_number, offsetof(struct settings, time), "in seconds", .fallback = "0"},
    {"ripple", "X,Z", parse_ripple, offsetof(struct settings, ripple),
     "add a ripple that spreads from here"},
    {"picture", "FILE", parse_text, offsetof(struct settings, picture), "also draw it, as a PNG"},
    VIEW_OPTIONS(struct settings),
    {0},
};

const struct command wave_command = {
    .name = "wave",
    .summary = "Make a grid of waves, as positions or as a picture",
    .details = "The result is float32 of shape (N, N, 3). With (x, z) = ((column, row) - N/2) * S\n"
               "and r their length, y = sin(0.6 r - 3 T) * A / (1 + 0.05 r).",
    .example = "kiln wave --time 2 --ripple 12,-10 -o wave.npy --picture wave.png",
    .options = options,
    .settings_size = sizeof(struct settings),
    .run = run_wave,
};
