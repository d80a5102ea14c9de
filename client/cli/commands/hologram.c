// kiln hologram: a depth map is drawn as a screen of cubes, each pushed out by its depth.
#include <inttypes.h>
#include <math.h>

#include "client/cli/depth/step.h"
#include "client/cli/render/view.h"
#include "client/cli/resources/transfer.h"
#include "client/cli/support/pattern.h"
#include "proto/draw.h"

// These follow the "depth" and "depth_camera" built-ins.
enum {
    USUAL_OFFSET = 10,
    SCENE_LOOP_SECONDS = 8
};

enum {
    SCENE_WIDTH = 256,
    SCENE_HEIGHT = 144,
    // Past this many cubes, those of edge 0.5 are specks, and a depth of 10 hardly shows.
    COARSE_CUBES = 96 * 96,
    USUAL_YAW = 22,
    USUAL_PITCH = 12,
    SWING_DEGREES = 20
};

#define USUAL_RELIEF 0.45

struct settings {
    const char *output;
    const char *matrices;
    const char *colors;
    uint32_t frames; // 0 for a single picture
    struct optional_numbers offset;
    struct optional_numbers relief;
    double cube; // 0 if not given
    bool keep_zeros;
    struct extent scene;
    double time;
    struct depth_options depth;
    struct read_options reading;
    struct view_options view;
};

struct hologram {
    struct invocation *call;
    const struct settings *settings;
    const char *input;    // NULL for the built-in scene
    struct depth_map map; // the scene's has no data
    uint64_t width, height;
    kiln_job *job;
    kiln_buffer *depth, *positions;
    kiln_argument *time, *yaw; // whichever moves from frame to frame
    struct ndarray picture;

    // The picture comes first. The others are written with the first frame.
    struct output outputs[3];
    kiln_buffer *sources[3];
    size_t output_count;
    char path[PATH_MAX];
};

static bool is_png(const char *path)
{
    return format_of_path(path) == &format_png;
}

static enum status check_options(struct invocation *call, bool has_input)
{
    const struct settings *settings = call->settings;
    if (has_input && (settings->scene.axes || settings->time != 0)) {
        return command_misused(call, "--scene and --time are for the built-in scene, with no IN");
    }
    if (!has_input && (settings->reading.channel || settings->depth.planes.far > 0)) {
        return command_misused(call, "--channel and --linearize need a file to read");
    }
    if (has_input && settings->frames > 1 && settings->view.eye.count) {
        return command_misused(call, "--frames swings the fitted camera, not one at --eye");
    }
    if (!is_png(settings->output) && !output_is_named(settings->output)) {
        return command_misused(call, "-o takes a .png file, not %s", settings->output);
    }
    if ((settings->matrices && is_png(settings->matrices)) ||
        (settings->colors && is_png(settings->colors))) {
        return command_misused(call, "--matrices and --colors write numbers, such as a .npy file, "
                                     "and take no picture");
    }
    return view_check(call, &settings->view) ? call->error.status
                                             : depth_check_options(call, &settings->depth);
}

// A frame's number replaces the mark or, in an animation without one, goes before the extension.
static enum status plan_picture(struct hologram *hologram, uint32_t frame)
{
    const struct settings *settings = hologram->settings;
    struct error *error = &hologram->call->error;
    struct pattern pattern = {settings->output, .digits = pattern_digits(settings->frames)};
    const char *extension = strrchr(pattern.text, '.');
    char marked[PATH_MAX + sizeof FRAME_MARK]; // if this cuts it short, it is too long anyway
    if (settings->frames && is_png(pattern.text) && extension &&
        !strstr(pattern.text, FRAME_MARK)) {
        snprintf(marked, sizeof marked, "%.*s-" FRAME_MARK "%s", (int)(extension - pattern.text),
                 pattern.text, extension);
        pattern.text = marked;
    }
    if (pattern_fill(&pattern, frame, hologram->path, error)) {
        return error->status;
    }
    output_plan(&hologram->outputs[0], hologram->path, error);
    hologram->outputs[0].is_one_of_many = settings->frames > 1;
    return error->status;
}

static enum status open_map(struct hologram *hologram)
{
    const struct settings *settings = hologram->settings;
    struct error *error = &hologram->call->error;
    struct depth_map *map = &hologram->map;
    if (hologram->input) {
        depth_map_read(hologram->input, &settings->reading, map, error);
    } else {
        const struct extent *scene = &settings->scene;
        struct shape shape = {2,
                              {scene->axes ? scene->size[1] : SCENE_HEIGHT,
                               scene->axes ? scene->size[0] : SCENE_WIDTH}};
        map->stored = SCALAR_FLOAT32;
        if (ndarray_init(&map->pixels, SCALAR_FLOAT32, shape, error) == STATUS_OK) {
            ndarray_check_size(&map->pixels, error);
        }
    }
    hologram->height = map->pixels.shape.size[0];
    hologram->width = map->pixels.shape.size[1];
    return error->status;
}

static enum status add_map(struct hologram *hologram)
{
    if (hologram->input) {
        return transfer_upload(hologram->call, &hologram->map.pixels, &hologram->depth);
    }
    if (transfer_create(hologram->call, &hologram->map.pixels, &hologram->depth)) {
        return hologram->call->error.status;
    }
    kiln_step *step = kiln_job_builtin(hologram->job, "depth_camera");
    kiln_step_bind(step, "depth", hologram->depth);
    kiln_step_set_number(step, "width", (double)hologram->width);
    kiln_step_set_number(step, "height", (double)hologram->height);
    hologram->time = kiln_step_set_number(step, "time", hologram->settings->time);
    return STATUS_OK;
}

static enum status add_positions(struct hologram *hologram)
{
    const struct settings *settings = hologram->settings;
    struct shape shape = {3, {hologram->height, hologram->width, 3}};
    if (transfer_zeros(hologram->call, SCALAR_FLOAT32, shape, &hologram->positions)) {
        return hologram->call->error.status;
    }
    double true_shape = fmax((double)hologram->width, (double)hologram->height);
    kiln_step *step = kiln_job_builtin(hologram->job, "depth");
    kiln_step_bind(step, "depth", hologram->depth);
    kiln_step_bind(step, "positions", hologram->positions);
    kiln_step_set_number(
        step, "offset", optional_or(settings->offset, hologram->input ? USUAL_OFFSET : true_shape));
    depth_set_arguments(step, &settings->depth, &hologram->map,
                        depth_grid_scale(&settings->depth, hologram->map.stored));
    return STATUS_OK;
}

// Has the "cubes" step fill its argument `name`, for the file at `path`, if there is one.
static enum status add_cubes(struct hologram *hologram, const char *name, const char *path,
                             struct shape shape)
{
    struct invocation *call = hologram->call;
    size_t index = hologram->output_count;
    if (!path || output_plan(&hologram->outputs[index], path, &call->error) ||
        transfer_zeros(call, SCALAR_FLOAT32, shape, &hologram->sources[index])) {
        return call->error.status;
    }
    hologram->output_count++;
    kiln_step *step = kiln_job_builtin(hologram->job, "cubes");
    kiln_step_bind(step, "positions", hologram->positions);
    kiln_step_bind(step, name, hologram->sources[index]);
    kiln_step_set_number(step, "width", (double)hologram->width);
    kiln_step_set_number(step, "height", (double)hologram->height);
    return STATUS_OK;
}

static bool is_blank(const struct ndarray *map)
{
    return map->data[0] == 0 && memcmp(map->data, map->data + 1, ndarray_bytes(map) - 1) == 0;
}

// A coarse map is drawn as plain cubes. A fine one gets a joined surface and stretched relief, so
// that its shape shows.
static void choose_look(const struct hologram *hologram, kiln_step *step)
{
    const struct settings *settings = hologram->settings;
    bool fine = hologram->width * hologram->height > COARSE_CUBES;
    bool measured = fine && hologram->input;
    bool stretch = measured && !settings->offset.count && !settings->view.eye.count;
    bool holes = measured && !settings->keep_zeros && !is_blank(&hologram->map.pixels);
    kiln_step_set_number(step, "size", settings->cube > 0 ? settings->cube : fine ? 1 : 0.5);
    kiln_step_set_number(step, "relief", optional_or(settings->relief, stretch ? USUAL_RELIEF : 0));
    kiln_step_set(step, "surface", KILN_BOOL, &(uint32_t){fine}, 1);
    kiln_step_set(step, "holes", KILN_BOOL, &(uint32_t){holes}, 1);
}

static enum status add_picture(struct hologram *hologram)
{
    struct invocation *call = hologram->call;
    const struct view_options *view = &hologram->settings->view;
    kiln_buffer *framing = NULL;
    if (transfer_zeros(call, SCALAR_FLOAT32,
                       (struct shape){1, {DRAW_FRAMING_BYTES / sizeof(float)}}, &framing)) {
        return call->error.status;
    }
    kiln_step *step = view_draw(call, view, hologram->job, hologram->positions, &hologram->picture);
    kiln_step_bind(step, "framing", framing);
    kiln_step_set_number(step, "width", (double)hologram->width);
    kiln_step_set_number(step, "pitch", optional_or(view->pitch, USUAL_PITCH));
    hologram->yaw = kiln_step_set_number(step, "yaw", optional_or(view->yaw, USUAL_YAW));
    choose_look(hologram, step);
    return call->error.status;
}

static enum status build_job(struct hologram *hologram)
{
    const struct settings *settings = hologram->settings;
    uint64_t cubes = hologram->width * hologram->height;
    hologram->job = kiln_job_create(hologram->call->client);
    if (add_map(hologram) || add_positions(hologram) ||
        add_cubes(hologram, "matrices", settings->matrices, (struct shape){3, {cubes, 4, 4}}) ||
        add_cubes(hologram, "colors", settings->colors, (struct shape){2, {cubes, 4}})) {
        return hologram->call->error.status;
    }
    return add_picture(hologram);
}

// The frames make one whole loop, of the scene or of the camera's swing.
static void move_to(struct hologram *hologram, double share)
{
    const struct settings *settings = hologram->settings;
    if (hologram->input) {
        double yaw = optional_or(settings->view.yaw, USUAL_YAW) +
                     SWING_DEGREES * (cos(2 * M_PI * share) - 1);
        kiln_argument_set(hologram->yaw, KILN_FLOAT64, &yaw, 1);
    } else {
        double time = settings->time + SCENE_LOOP_SECONDS * share;
        kiln_argument_set(hologram->time, KILN_FLOAT64, &time, 1);
    }
}

static enum status write_frame(struct hologram *hologram, uint32_t frame)
{
    struct invocation *call = hologram->call;
    if (plan_picture(hologram, frame) || command_check(call, kiln_job_run(hologram->job))) {
        return call->error.status;
    }
    size_t count = frame == 0 ? hologram->output_count : 1;
    for (size_t i = 1; i < count && !call->error.status; i++) {
        transfer_download(call, hologram->sources[i], false, &hologram->outputs[i].array);
    }
    hologram->outputs[0].array = hologram->picture;
    return call->error.status ? call->error.status
                              : output_write(hologram->outputs, count, &call->error);
}

static enum status run_hologram(struct invocation *call)
{
    struct hologram hologram = {
        .call = call,
        .settings = call->settings,
        .input = call->operands.list.count ? call->operands.list.items[0] : NULL,
        .output_count = 1,
    };
    if (check_options(call, hologram.input) || plan_picture(&hologram, 0) || open_map(&hologram) ||
        command_connect(call) || build_job(&hologram)) {
        goto done;
    }
    uint32_t frames = hologram.settings->frames ? hologram.settings->frames : 1;
    for (uint32_t frame = 0; frame < frames && !call->error.status; frame++) {
        move_to(&hologram, (double)frame / frames);
        write_frame(&hologram, frame);
    }
done:
    for (size_t i = 1; i < hologram.output_count; i++) {
        ndarray_free(&hologram.outputs[i].array);
    }
    ndarray_free(&hologram.picture);
    ndarray_free(&hologram.map.pixels);
    return call->error.status;
}

static const struct command_option options[] = {
    {"output", "OUT.png", parse_text, offsetof(struct settings, output), "the picture",
     .letter = 'o', .required = true},
    {"matrices", "FILE", parse_text, offsetof(struct settings, matrices),
     "also write the cubes' matrices, (N, 4, 4)"},
    {"colors", "FILE", parse_text, offsetof(struct settings, colors),
     "also write their colours, (N, 4)"},
    {"frames", "N", parse_count, offsetof(struct settings, frames),
     "write a loop of N numbered pictures"},
    {"offset", "K", parse_optional_number, offsetof(struct settings, offset),
     "z is depth times K (default: 10, for a file)"},
    {"relief", "R", parse_optional_number, offsetof(struct settings, relief),
     "draw it R times as deep as it is large; 0 is as it is"},
    {"cube", "EDGE", parse_positive, offsetof(struct settings, cube),
     "of the cubes as drawn: 0.5, or 1 in a fine map"},
    {"keep-zeros", NULL, parse_flag, offsetof(struct settings, keep_zeros),
     "draw a fine map's zeros, which are otherwise holes"},
    {"scene", "WxH", parse_size, offsetof(struct settings, scene),
     "with no IN: the cubes of the scene (default: 256x144)"},
    {"time", "T", parse_number, offsetof(struct settings, time),
     "with no IN: seconds into the scene's loop of 8"},
    VIEW_OPTIONS(struct settings),
    DEPTH_OPTIONS(struct settings),
    DEPTH_MAP_OPTIONS(struct settings),
    {0},
};

const struct command hologram_command = {
    .name = "hologram",
    .operands = "[IN]",
    .summary = "Draw a depth map as a screen of cubes",
    .details = "IN is any file that 'kiln depth' reads. Without it, a built-in camera films a\n"
               "moving scene. Cube y * W + x has the matrix translate(x, y, depth * K) *\n"
               "scale(0.5). A map of more than 96x96 pixels is fine: it is drawn as a lit\n"
               "surface and, unless --offset or --eye is given, stretched to show its depth.",
    .example = "kiln hologram kinect.png --frames 60 -o swing-{frame}.png",
    .options = options,
    .settings_size = sizeof(struct settings),
    .run = run_hologram,
};
