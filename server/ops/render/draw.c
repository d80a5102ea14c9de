// The built-in that draws a cube at each position, or a mesh. A kernel fits the camera and writes
// the draw's counts, so that the CPU never needs to see a position.
#include <inttypes.h>
#include <math.h>

#include "proto/draw.h"
#include "server/ops/builtin.h"
#include "server/ops/render/raster.h"
#include "server/ops/shader.h"
#include "server/resource/render_target.h"

enum {
    VECTOR_BYTES = 12, // a position, a normal or a triangle
    FLOAT_COLOR_BYTES = 16,
    BYTE_COLOR_BYTES = 4,
    // The graphics pipeline pays for each primitive and the compute rasteriser for each sample. The
    // second is chosen when the picture has no more than this many pixels for each primitive.
    SMALL_PRIMITIVE_PIXELS = 16,
};

static const uint32_t fit_code[] =
#include "draw_fit.inc"
    ;

static const uint32_t vertex_code[] =
#include "draw_vertex.inc"
    ;

static const uint32_t fragment_code[] =
#include "draw_fragment.inc"
    ;

static const struct shader fit = {fit_code, sizeof fit_code, 3, sizeof(struct scene_settings)};

static const struct gpu_render_target_desc pipeline = {
    .vertex = {vertex_code, sizeof vertex_code, .binding_count = SCENE_BINDINGS,
               .push_size = sizeof(float[4])},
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
    FRAMING,
    PAN,
    POINT_COLORS,
    NORMALS,
    TRIANGLES,
    TRIANGLE_COUNT,
    CULL,
    METHOD
};

enum method {
    AUTO,
    COMPUTE,
    GRAPHICS
};

static const char *const method_names[] = {"auto", "compute", "graphics", NULL};

static const struct element_rule byte_colors = {
    (const char *const[]){"uint8", "uint32", "int32", NULL}};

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
    [PAN] = {"pan", ARGUMENT_VECTOR, .length = 2},
    [POINT_COLORS] = {"point_colors", ARGUMENT_RANGE, false, ARGUMENT_IN, &byte_colors},
    [NORMALS] = {"normals", ARGUMENT_RANGE, false, ARGUMENT_IN, &float_elements},
    [TRIANGLES] = {"triangles", ARGUMENT_RANGE, false, ARGUMENT_IN, &count_elements},
    [TRIANGLE_COUNT] = {"triangle_count", ARGUMENT_RANGE, false, ARGUMENT_IN, &count_elements},
    [CULL] = {"cull", ARGUMENT_FLAG},
    [METHOD] = {"method", ARGUMENT_CHOICE, .choices = method_names},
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

static void read_camera(const struct argument *arguments, struct scene_settings *settings,
                        struct error *error)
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
    settings->right = camera.right;
    settings->up = camera.up;
    settings->forward = camera.forward;
    settings->depth_axis = camera_turned(up, 0, 0).forward;
    memcpy(settings->eye, arguments[EYE].vector, sizeof settings->eye);

    const uint32_t *extent = arguments[TO].texture->desc.extent;
    settings->lens_y =
        (float)(1 / tan(number_between(arguments, FOV, 35, 0.01, 179, error) * M_PI / 360));
    settings->lens_x = settings->lens_y * (float)extent[1] / (float)extent[0];
    settings->zoom = (float)number_between(arguments, ZOOM, 1, 1e-6, 1e6, error);
    settings->pan[0] = arguments[PAN].vector[0] * (float)extent[1] / (float)extent[0];
    settings->pan[1] = -arguments[PAN].vector[1];
}

static void check_combination(const struct argument *arguments, struct error *error)
{
    bool is_mesh = arguments[TRIANGLES].given;
    if (arguments[SURFACE].flag && !arguments[WIDTH].count) {
        error_set(error, STATUS_INVALID, "'surface' needs the grid's 'width'");
    }
    if (arguments[SURFACE].flag && (is_mesh || arguments[NORMALS].given)) {
        error_set(error, STATUS_INVALID,
                  "'surface' finds the normals of a grid of cubes, so it takes no 'normals' or "
                  "'triangles'");
    }
    if (arguments[COLORS].given && arguments[POINT_COLORS].given) {
        error_set(error, STATUS_INVALID, "give 'colors' or 'point_colors', not both");
    }
    if (!is_mesh && (arguments[TRIANGLE_COUNT].given || arguments[CULL].flag)) {
        error_set(error, STATUS_INVALID, "'triangle_count' and 'cull' need 'triangles'");
    }
}

static uint32_t read_flags(const struct argument *arguments)
{
    bool is_model =
        arguments[TRIANGLES].given || arguments[NORMALS].given || arguments[POINT_COLORS].given;
    return (arguments[COUNT].given ? HAS_COUNT : 0) | (arguments[EYE].given ? HAS_EYE : 0) |
           (arguments[HOLES].flag ? HAS_HOLES : 0) | (arguments[SURFACE].flag ? IS_SURFACE : 0) |
           (arguments[NORMALS].given ? HAS_NORMALS : 0) |
           (arguments[TRIANGLES].given ? IS_MESH : 0) |
           (arguments[TRIANGLE_COUNT].given ? HAS_TRIANGLE_COUNT : 0) |
           (arguments[CULL].flag ? CULLS : 0) |
           (arguments[SIZE].given || is_model ? 0 : PREFERS_USUAL_SIZE);
}

static enum coloring read_coloring(const struct argument *arguments)
{
    if (arguments[COLORS].given || arguments[POINT_COLORS].given) {
        return arguments[COLORS].given ? BY_FLOATS : BY_BYTES;
    }
    if (arguments[WIDTH].count) {
        return BY_GRID;
    }
    return arguments[TRIANGLES].given ? PLAIN : BY_POSITION;
}

static struct scene_settings read_settings(const struct argument *arguments, struct error *error)
{
    uint32_t stride = arguments[STRIDE].given ? arguments[STRIDE].count : VECTOR_BYTES;
    uint64_t bytes = arguments[POSITIONS].range.size;
    if (stride < VECTOR_BYTES || stride % 4 || bytes % stride) {
        error_set(error, STATUS_INVALID,
                  "'stride' must be a multiple of 4, at least 12, and divide the %" PRIu64
                  " bytes of 'positions'; not %u",
                  bytes, stride);
        stride = VECTOR_BYTES;
    }
    uint64_t triangle_bytes = arguments[TRIANGLES].range.size;
    if (triangle_bytes % VECTOR_BYTES) {
        error_set(error, STATUS_INVALID,
                  "'triangles' has %" PRIu64 " bytes, which are not rows of three uint32",
                  triangle_bytes);
    }
    struct scene_settings settings = {
        .flags = read_flags(arguments),
        .capacity = (uint32_t)(bytes / stride),
        .stride = stride / 4,
        .triangle_capacity = (uint32_t)(triangle_bytes / VECTOR_BYTES),
        .coloring = read_coloring(arguments),
        .width = arguments[WIDTH].count,
    };
    if (arguments[SIZE].number != 0) {
        settings.size = (float)number_between(arguments, SIZE, 0, 0, 1e30, error);
    }
    if (arguments[RELIEF].number != 0) {
        settings.relief = (float)number_between(arguments, RELIEF, 0, 0, 1e6, error);
    }
    read_camera(arguments, &settings, error);
    return settings;
}

// The first `size` bytes of an argument, or an empty range if it was not given. An empty binding
// reads as zero and drops writes.
static struct range take_binding(struct job *job, const struct argument *arguments, int which,
                                 uint64_t size)
{
    if (!arguments[which].given) {
        return job_scratch(job, 0);
    }
    struct range range = builtin_take(job, rules[which].name, arguments[which].range, size);
    job_check_binding(job, range);
    return range;
}

static struct scene read_scene(struct job *job, const struct argument *arguments)
{
    struct scene scene = {read_settings(arguments, job->error), {0.02F, 0.025F, 0.05F, 1}};
    if (arguments[BACKGROUND].given) {
        memcpy(scene.background, arguments[BACKGROUND].vector, 3 * sizeof(float));
    }
    uint64_t points = scene.settings.capacity;
    struct use *uses = scene.uses;
    uses[SCENE_VIEW].range = job_scratch(job, VIEW_BYTES);
    uses[SCENE_POSITIONS].range =
        take_binding(job, arguments, POSITIONS, arguments[POSITIONS].range.size);
    uses[SCENE_TRIANGLES].range =
        take_binding(job, arguments, TRIANGLES, arguments[TRIANGLES].range.size);
    uses[SCENE_COLORS].range =
        arguments[COLORS].given
            ? take_binding(job, arguments, COLORS, points * FLOAT_COLOR_BYTES)
            : take_binding(job, arguments, POINT_COLORS, points * BYTE_COLOR_BYTES);
    uses[SCENE_NORMALS].range = take_binding(job, arguments, NORMALS, points * VECTOR_BYTES);
    return scene;
}

static void copy_count(struct job *job, const struct argument *arguments, int which,
                       struct range to)
{
    if (arguments[which].given) {
        job_copy(job, to,
                 builtin_take_unaligned(job, rules[which].name, arguments[which].range, to.size));
    }
}

static void write_view(struct job *job, const struct argument *arguments, const struct scene *scene)
{
    struct range view = scene->uses[SCENE_VIEW].range;
    copy_count(job, arguments, COUNT, range_part(view, VIEW_COUNT_AT, 4));
    copy_count(job, arguments, TRIANGLE_COUNT, range_part(view, VIEW_TRIANGLE_COUNT_AT, 4));
    const struct use uses[] = {{view, true},
                               scene->uses[SCENE_POSITIONS],
                               {take_binding(job, arguments, FRAMING, DRAW_FRAMING_BYTES), true}};
    shader_launch(job, (struct variant){&fit}, uses, &scene->settings, 1, 1);
}

// The primitives' size on the picture is known only on the GPU, so this goes by their number.
static bool has_small_primitives(const struct scene *scene, const struct gpu_image_desc *picture)
{
    double zoom = scene->settings.zoom;
    double pixels = zoom * zoom * picture->extent[0] * picture->extent[1];
    return pixels <= (double)scene_capacity(scene) * SMALL_PRIMITIVE_PIXELS;
}

static enum method choose_method(const struct job *job, const struct argument *arguments,
                                 const struct scene *scene)
{
    const struct gpu_info *device = job->device->info;
    const struct gpu_image_desc *picture = &arguments[TO].texture->desc;
    const struct texel_info *format = texel_info(picture->format);
    bool can_compute = raster_supports(device, picture->format);
    bool can_graphics = device->samples && device->abilities[picture->format] & GPU_DRAW_IMAGE;
    enum method method = arguments[METHOD].choice;
    if (method == AUTO) {
        method = can_graphics && !(can_compute && has_small_primitives(scene, picture)) ? GRAPHICS
                                                                                        : COMPUTE;
    }
    if (method == GRAPHICS && !device->samples) {
        error_set(job->error, STATUS_UNSUPPORTED,
                  "the daemon has no graphics queue on %s: leave 'method' out, or start it without "
                  "--no-graphics",
                  device->name);
    } else if (method == COMPUTE && !device->has_wide_atomics) {
        error_set(job->error, STATUS_UNSUPPORTED,
                  "%s has no 64-bit atomics, so it draws only on a graphics queue", device->name);
    } else if (format->shader_type != SCALAR_FLOAT32 ||
               !(method == COMPUTE ? can_compute : can_graphics)) {
        error_set(job->error, STATUS_UNSUPPORTED, "cannot draw in %s; try rgba8", format->name);
    }
    return method;
}

static void draw_with_graphics(struct job *job, const struct scene *scene,
                               const struct argument *to)
{
    render_target_require(to->texture, &pipeline, job->waiter, job->error);
    struct use uses[1 + SCENE_BINDINGS] = {argument_use(to, true)};
    memcpy(uses + 1, scene->uses, sizeof scene->uses);
    job_draw(job, uses, COUNT_OF(uses), scene->background, sizeof scene->background);
}

static void expand(struct job *job, const struct argument *arguments)
{
    const struct argument *to = &arguments[TO];
    if (to->texture->desc.kind != TEXTURE_2D || !argument_is_whole(to)) {
        error_set(job->error, STATUS_INVALID, "'to' must be the whole of a 2d texture");
    }
    check_combination(arguments, job->error);
    const struct scene scene = read_scene(job, arguments);
    enum method method = choose_method(job, arguments, &scene);
    if (job->error->status) {
        return;
    }
    write_view(job, arguments, &scene);
    if (method == COMPUTE) {
        raster_draw(job, &scene, to);
    } else {
        draw_with_graphics(job, &scene, to);
    }
}

const struct builtin builtin_draw = {"draw", rules, COUNT_OF(rules), expand};
