// kiln depth: a depth map becomes a grid of positions.
#include "client/cli/command.h"
#include "client/cli/depth_map.h"
#include "client/cli/output.h"

struct planes {
    double near;
    double far; // 0 if the map is linear already
};

struct settings {
    const char *output;
    double offset;
    double scale; // 0 if not given
    bool flip;
    struct planes planes;
    bool reversed_z;
    struct read_options reading;
};

static enum status parse_planes(const char *text, void *target, struct error *error)
{
    double numbers[2];
    if (parse_numbers(text, numbers, COUNT_OF(numbers), error)) {
        return error->status;
    }
    if (numbers[0] <= 0 || numbers[1] <= numbers[0]) {
        return error_set(error, STATUS_INVALID, "'%s' does not have 0 < NEAR < FAR", text);
    }
    *(struct planes *)target = (struct planes){numbers[0], numbers[1]};
    return STATUS_OK;
}

static double default_scale(enum scalar stored)
{
    if (number_kind(stored) == 'f') {
        return 1;
    }
    size_t size = scalar_size(stored);
    double scale = size > 2 ? 1 : (1 << 8 * size) - 1;
    if (stored != SCALAR_UINT8 && stored != SCALAR_UINT16) {
        command_note("dividing these %s values by %g; --scale changes that", scalar_name(stored),
                     scale);
    }
    return scale;
}

static void set_arguments(kiln_step *step, const struct settings *settings,
                          const struct depth_map *map)
{
    kiln_step_set_number(step, "height", (double)map->pixels.shape.size[0]);
    kiln_step_set_number(step, "width", (double)map->pixels.shape.size[1]);
    kiln_step_set_text(step, "type", scalar_name(ndarray_type(&map->pixels)));
    kiln_step_set_number(step, "scale",
                         settings->scale > 0 ? settings->scale : default_scale(map->stored));
    kiln_step_set_number(step, "offset", settings->offset);
    kiln_step_set(step, "flip", KILN_BOOL, &(uint32_t){settings->flip}, 1);
    if (settings->planes.far > 0) {
        kiln_step_set_number(step, "near", settings->planes.near);
        kiln_step_set_number(step, "far", settings->planes.far);
        kiln_step_set(step, "reversed_z", KILN_BOOL, &(uint32_t){settings->reversed_z}, 1);
    }
}

static enum status share(struct invocation *call, const struct ndarray *array, kiln_buffer **buffer)
{
    kiln_buffer_desc desc =
        KILN_DESC(kiln_buffer_desc, .size = ndarray_bytes(array), .shared = true);
    return command_check(call, kiln_buffer_create(call->client, &desc, buffer));
}

// The positions are left where the GPU wrote them, in memory that lives as long as the client.
static enum status compute(struct invocation *call, const struct depth_map *map,
                           struct ndarray *positions)
{
    const uint64_t *size = map->pixels.shape.size;
    kiln_buffer *input;
    kiln_buffer *result;
    if (ndarray_init(positions, SCALAR_FLOAT32, (struct shape){3, {size[0], size[1], 3}},
                     &call->error) ||
        share(call, &map->pixels, &input) || share(call, positions, &result)) {
        return call->error.status;
    }
    memcpy(kiln_buffer_data(input), map->pixels.data, ndarray_bytes(&map->pixels));
    positions->data = kiln_buffer_data(result);

    kiln_job *job = kiln_job_create(call->client);
    kiln_step *step = kiln_job_builtin(job, "depth");
    kiln_step_bind(step, "depth", input);
    kiln_step_bind(step, "positions", result);
    set_arguments(step, call->settings, map);
    return command_check(call, kiln_job_run(job));
}

static enum status run_depth(struct invocation *call)
{
    const struct settings *settings = call->settings;
    if (settings->reversed_z && settings->planes.far == 0) {
        return command_misused(call, "--reversed-z needs --linearize NEAR,FAR");
    }
    struct output output;
    struct depth_map map = {0};
    if (output_plan(&output, settings->output, &call->error) ||
        depth_map_read(call->operands.list.items[0], &settings->reading, &map, &call->error) ||
        command_connect(call) || compute(call, &map, &output.array)) {
        goto done;
    }
    output_write(&output, 1, &call->error);
done:
    ndarray_free(&output.array);
    ndarray_free(&map.pixels);
    return call->error.status;
}

static const struct command_option options[] = {
    {"output", "OUT", parse_text, offsetof(struct settings, output),
     ".npy, .ply, .csv, .txt or .bin; - prints text", .letter = 'o', .required = true},
    {"offset", "K", parse_number, offsetof(struct settings, offset), "z is depth times K",
     .fallback = "10"},
    {"scale", "S", parse_positive, offsetof(struct settings, scale),
     "depth is the stored value over S"},
    {"flip", NULL, parse_flag, offsetof(struct settings, flip),
     "the map's first row is the bottom one"},
    {"linearize", "NEAR,FAR", parse_planes, offsetof(struct settings, planes),
     "the map is a Z buffer with these planes"},
    {"reversed-z", NULL, parse_flag, offsetof(struct settings, reversed_z),
     "that Z buffer is 1 at the near plane"},
    DEPTH_MAP_OPTIONS(struct settings),
    {0},
};

const struct command depth_command = {
    .name = "depth",
    .operands = "IN",
    .fewest_operands = 1,
    .most_operands = 1,
    .summary = "Turn a depth map into a grid of positions",
    .details = "IN is a PNG, NPY or text file. The pixel in column x and row y, from top left,\n"
               "becomes (x, y, depth * K) in a float32 array of shape (H, W, 3). By default S is\n"
               "255 for 8-bit integers, 65535 for 16-bit ones, and otherwise 1.",
    .example = "kiln depth kinect.png --scale 5000 --offset 100 -o points.ply",
    .options = options,
    .settings_size = sizeof(struct settings),
    .run = run_depth,
};
