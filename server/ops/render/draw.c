// The built-in that draws a cube at each position. A kernel fits the camera and writes the draw's
// counts, so that the CPU never needs to see a position.
#include <inttypes.h>
#include <math.h>

#include "proto/draw.h"
#include "server/ops/builtin.h"
#include "server/ops/render/camera.h"
#include "server/ops/shader.h"
#include "server/resource/render_target.h"

// These follow shaders/render/draw_view.glsl.
enum {
    VIEW_BYTES = 80,
    COLOR_BYTES = 16
};
enum coloring {
    BY_POSITION,
    BY_GRID,
    BY_BUFFER
};
enum {
    HAS_COUNT = 1,
    HAS_EYE = 2,
    HAS_HOLES = 4,
    IS_SURFACE = 8
};

struct push {
    float background[4];
    struct vector right;
    float lens_x; // from x over distance, to the picture's -1..1
    struct vector up;
    float lens_y;
    struct vector forward;
    float size;
    struct vector depth_axis; // forward, before the camera was turned
    float zoom;
    float eye[3];
    uint32_t flags;
    uint32_t capacity;
    uint32_t stride; // in words
    uint32_t coloring;
    uint32_t width;
    float relief;
};

static const uint32_t fit_code[] =
#include "draw_fit.inc"
    ;

static const uint32_t vertex_code[] =
#include "draw_cube.inc"
    ;

static const uint32_t fragment_code[] =
#include "draw_face.inc"
    ;

static const struct shader fit = {fit_code, sizeof fit_code, 3, sizeof(struct push)};

static const struct gpu_render_target_desc cubes = {
    .vertex = {vertex_code, sizeof vertex_code, .binding_count = 3,
               .push_size = sizeof(struct push)},
    .fragment_code = fragment_code,
    .fragment_code_size = sizeof fragment_code,
};

enum {
    POSITIONS,
    STRIDE,
    COUNT,
    TO,
    SIZE,
    COLORS,
    WIDTH,
    SURFACE,
    HOLES,
    RELIEF,
    BACKGROUND,
    UP,
    YAW,
    PITCH,
    FOV,
    ZOOM,
    EYE,
    TARGET,
    FRAMING
};

static const char *const up_names[] = {[UP_MINUS_Y] = "-y", [UP_Y] = "y", [UP_Z] = "z", NULL};

static const struct argument_rule rules[] = {
    [POSITIONS] = {"positions", ARGUMENT_RANGE, true, ARGUMENT_IN, &float_elements},
    [STRIDE] = {"stride", ARGUMENT_COUNT},
    [COUNT] = {"count", ARGUMENT_RANGE, false, ARGUMENT_IN, &count_elements},
    [TO] = {"to", ARGUMENT_TEXTURE, true, ARGUMENT_OUT},
    [SIZE] = {"size", ARGUMENT_NUMBER},
    [COLORS] = {"colors", ARGUMENT_RANGE, false, ARGUMENT_IN, &float_elements},
    [WIDTH] = {"width", ARGUMENT_COUNT},
    [SURFACE] = {"surface", ARGUMENT_FLAG},
    [HOLES] = {"holes", ARGUMENT_FLAG},
    [RELIEF] = {"relief", ARGUMENT_NUMBER},
    [BACKGROUND] = {"background", ARGUMENT_VECTOR, .length = 3},
    [UP] = {"up", ARGUMENT_CHOICE, .choices = up_names},
    [YAW] = {"yaw", ARGUMENT_NUMBER},
    [PITCH] = {"pitch", ARGUMENT_NUMBER},
    [FOV] = {"fov", ARGUMENT_NUMBER},
    [ZOOM] = {"zoom", ARGUMENT_NUMBER},
    [EYE] = {"eye", ARGUMENT_VECTOR, .length = 3},
    [TARGET] = {"target", ARGUMENT_VECTOR, .length = 3},
    [FRAMING] = {"framing", ARGUMENT_RANGE, false, ARGUMENT_IN_OUT},
};

// A number that lies strictly between two others.
static double number_between(const struct argument *arguments, int which, double fallback,
                             double low, double high, struct error *error)
{
    double number = arguments[which].given ? arguments[which].number : fallback;
    if (!(number > low && number < high)) {
        error_set(error, STATUS_INVALID, "'%s' must lie between %g and %g, not at %g",
                  rules[which].name, low, high, number);
        return fallback;
    }
    return number;
}

static void read_camera(const struct argument *arguments, struct push *push, struct error *error)
{
    enum up_axis up = arguments[UP].choice;
    struct orientation camera =
        camera_turned(up, number_between(arguments, YAW, 25, -1e12, 1e12, error),
                      number_between(arguments, PITCH, 15, -1e12, 1e12, error));
    if (arguments[EYE].given != arguments[TARGET].given ||
        (arguments[EYE].given &&
         !camera_aimed(up, arguments[EYE].vector, arguments[TARGET].vector, &camera))) {
        error_set(error, STATUS_INVALID, "'eye' and 'target' go together, and must differ");
    }
    push->right = camera.right;
    push->up = camera.up;
    push->forward = camera.forward;
    push->depth_axis = camera_turned(up, 0, 0).forward;
    memcpy(push->eye, arguments[EYE].vector, sizeof push->eye);

    const uint32_t *extent = arguments[TO].texture->desc.extent;
    push->lens_y =
        (float)(1 / tan(number_between(arguments, FOV, 35, 0.01, 179, error) * M_PI / 360));
    push->lens_x = push->lens_y * (float)extent[1] / (float)extent[0];
    push->zoom = (float)number_between(arguments, ZOOM, 1, 1e-6, 1e6, error);
}

static void read_appearance(const struct argument *arguments, struct push *push,
                            struct error *error)
{
    if (arguments[BACKGROUND].given) {
        memcpy(push->background, arguments[BACKGROUND].vector, 3 * sizeof(float));
    }
    if (arguments[SURFACE].flag && !push->width) {
        error_set(error, STATUS_INVALID, "'surface' needs the grid's 'width'");
    }
    if (arguments[RELIEF].number != 0) {
        push->relief = (float)number_between(arguments, RELIEF, 0, 0, 1e6, error);
    }
    push->flags |=
        (arguments[SURFACE].flag ? IS_SURFACE : 0) | (arguments[HOLES].flag ? HAS_HOLES : 0);
}

static struct push read_settings(const struct argument *arguments, struct error *error)
{
    uint32_t stride = arguments[STRIDE].given ? arguments[STRIDE].count : 12;
    uint64_t bytes = arguments[POSITIONS].range.size;
    if (stride < 12 || stride % 4 || bytes % stride) {
        error_set(error, STATUS_INVALID,
                  "'stride' must be a multiple of 4, at least 12, and divide the %" PRIu64
                  " bytes of 'positions'; not %u",
                  bytes, stride);
        stride = 12;
    }
    struct push push = {
        .background = {0.02F, 0.025F, 0.05F, 1},
        .size = (float)number_between(arguments, SIZE, 0.5, 0, 1e30, error),
        .flags = (arguments[COUNT].given ? HAS_COUNT : 0) | (arguments[EYE].given ? HAS_EYE : 0),
        .capacity = (uint32_t)(bytes / stride),
        .stride = stride / 4,
        .coloring = arguments[COLORS].given  ? BY_BUFFER
                    : arguments[WIDTH].count ? BY_GRID
                                             : BY_POSITION,
        .width = arguments[WIDTH].count,
    };
    read_appearance(arguments, &push, error);
    read_camera(arguments, &push, error);
    return push;
}

static void check_target(const struct job *job, const struct argument *to)
{
    const struct gpu_info *device = job->device->info;
    const struct gpu_image_desc *texels = &to->texture->desc;
    if (!device->samples) {
        error_set(job->error, STATUS_UNSUPPORTED, "%s has no graphics, so it cannot draw",
                  device->name);
    }
    if (texels->kind != TEXTURE_2D || !argument_is_whole(to)) {
        error_set(job->error, STATUS_INVALID, "'to' must be the whole of a 2d texture");
    }
    if (texel_info(texels->format)->shader_type != SCALAR_FLOAT32 ||
        !(device->abilities[texels->format] & GPU_DRAW_IMAGE)) {
        error_set(job->error, STATUS_UNSUPPORTED, "cannot draw in %s; try rgba8",
                  texel_info(texels->format)->name);
    }
}

static void expand(struct job *job, const struct argument *arguments)
{
    check_target(job, &arguments[TO]);
    struct push push = read_settings(arguments, job->error);
    struct range positions =
        builtin_take(job, "positions", arguments[POSITIONS].range, arguments[POSITIONS].range.size);
    struct range colors = arguments[COLORS].given
                              ? builtin_take(job, "colors", arguments[COLORS].range,
                                             (uint64_t)push.capacity * COLOR_BYTES)
                              : job_scratch(job, 0);
    if (job->error->status || job_check_binding(job, positions) || job_check_binding(job, colors)) {
        return;
    }

    struct range view = job_scratch(job, VIEW_BYTES);
    if (arguments[COUNT].given) {
        job_copy(job, range_part(view, 4, 4),
                 builtin_take_unaligned(job, "count", arguments[COUNT].range, 4));
    }
    // An empty binding reads as zero and drops writes, so without `framing` each draw fits the
    // camera anew.
    struct range framing =
        arguments[FRAMING].given
            ? builtin_take(job, "framing", arguments[FRAMING].range, DRAW_FRAMING_BYTES)
            : job_scratch(job, 0);
    shader_launch(job, (struct variant){&fit},
                  (struct use[]){{view, true}, {positions}, {framing, true}}, &push, 1, 1);
    render_target_require(arguments[TO].texture, &cubes, job->waiter, job->error);
    const struct use uses[] = {argument_use(&arguments[TO], true), {view}, {positions}, {colors}};
    job_draw(job, uses, COUNT_OF(uses), &push, sizeof push);
}

const struct builtin builtin_draw = {"draw", rules, COUNT_OF(rules), expand};
