// The built-in that turns a depth map into a grid of positions.
#include <float.h>
#include <math.h>

#include "server/arithmetic.h"
#include "server/builtins/builtin.h"
#include "server/builtins/shader.h"

// These follow shaders/depth_grid.comp and shaders/depth_sample.glsl.
enum {
    GROUP_PIXELS = 256,
    POSITION_BYTES = 12
};
enum sample_type {
    FLOAT32,
    FLOAT16,
    UINT16,
    UINT8
};
enum hardware_depth {
    LINEAR,
    FORWARD_Z,
    REVERSED_Z
};

struct push {
    uint32_t first_pixel;
    uint32_t pixel_count;
    uint32_t first_sample;
    uint32_t width;
    float scale;
    float offset;
    uint32_t hardware_depth;
    float far_over_near;
};

static const uint32_t code[] =
#include "depth_grid.inc"
    ;

static const struct shader shader = {code, sizeof code, 2, sizeof(struct push)};

// The most pixels of one dispatch: within any device's 65,535 groups and 128 MiB binding. Past the
// largest side, a float32 would not hold every coordinate.
enum {
    DISPATCH_PIXELS = 1 << 23,
    LARGEST_SIDE = 1 << 24
};

static const char *const type_names[] = {
    [FLOAT32] = "float32", [FLOAT16] = "float16", [UINT16] = "uint16", [UINT8] = "uint8", NULL};

static const struct {
    uint64_t size;
    double scale;
} types[] = {[FLOAT32] = {4, 1}, [FLOAT16] = {2, 1}, [UINT16] = {2, 65535}, [UINT8] = {1, 255}};

enum {
    DEPTH,
    POSITIONS,
    WIDTH,
    HEIGHT,
    TYPE,
    SCALE,
    OFFSET,
    FLIP,
    NEAR,
    FAR,
    REVERSED
};

static const struct argument_rule rules[] = {
    [DEPTH] = {"depth", ARGUMENT_RANGE, true},
    [POSITIONS] = {"positions", ARGUMENT_RANGE, true},
    [WIDTH] = {"width", ARGUMENT_COUNT, true},
    [HEIGHT] = {"height", ARGUMENT_COUNT, true},
    [TYPE] = {"type", ARGUMENT_CHOICE, false, type_names},
    [SCALE] = {"scale", ARGUMENT_NUMBER},
    [OFFSET] = {"offset", ARGUMENT_NUMBER},
    [FLIP] = {"flip", ARGUMENT_FLAG},
    [NEAR] = {"near", ARGUMENT_NUMBER},
    [FAR] = {"far", ARGUMENT_NUMBER},
    [REVERSED] = {"reversed_z", ARGUMENT_FLAG},
};

static void read_planes(const struct argument *arguments, struct push *push, struct error *error)
{
    double near = arguments[NEAR].number;
    double far = arguments[FAR].number;
    if (!arguments[NEAR].given && !arguments[FAR].given && !arguments[REVERSED].flag) {
        return;
    }
    if (!(near > 0 && far > near && far / near < FLT_MAX)) {
        error_set(error, STATUS_INVALID, "the planes need 0 < near < far, not %g and %g", near,
                  far);
        return;
    }
    push->hardware_depth = arguments[REVERSED].flag ? REVERSED_Z : FORWARD_Z;
    push->far_over_near = (float)(far / near);
}

static struct push read_settings(const struct argument *arguments, struct error *error)
{
    double scale =
        arguments[SCALE].given ? arguments[SCALE].number : types[arguments[TYPE].choice].scale;
    double offset = arguments[OFFSET].given ? arguments[OFFSET].number : 10;
    // Outside this range, a GPU's division has no stated accuracy.
    if (!(fabs(scale) >= FLT_MIN && fabs(scale) <= 1 / FLT_MIN)) {
        error_set(error, STATUS_INVALID, "cannot divide by a scale of %g", scale);
    }
    if (!(fabs(offset) <= FLT_MAX)) {
        error_set(error, STATUS_INVALID, "the offset must be a finite float32, not %g", offset);
    }
    struct push push = {
        .width = arguments[WIDTH].count, .scale = (float)scale, .offset = (float)offset};
    read_planes(arguments, &push, error);
    return push;
}

// Where a pixel's row starts in the map.
static uint64_t row_start(const struct argument *arguments, uint64_t pixel)
{
    uint64_t row = pixel / arguments[WIDTH].count;
    return (arguments[FLIP].flag ? arguments[HEIGHT].count - 1 - row : row) *
           arguments[WIDTH].count;
}

// Binds the samples that a run of pixels comes from, and says where in the binding the first one's
// row starts. That may be before the binding, and then wraps round, as the shader's sums do.
static struct range bind_samples(const struct argument *arguments, struct range map,
                                 struct push *push)
{
    uint64_t size = types[arguments[TYPE].choice].size;
    uint64_t first = push->first_pixel;
    uint64_t end = first + push->pixel_count;
    uint64_t first_row = row_start(arguments, first);
    if (arguments[FLIP].flag) {
        first = row_start(arguments, end - 1);
        end = first_row + push->width;
    }
    uint64_t start = first * size / POOL_ALIGNMENT * POOL_ALIGNMENT;
    push->first_sample = (uint32_t)(first_row - start / size);
    // Samples are read in words. A buffer's memory always runs on to the end of its last one.
    return range_part(map, start, round_up(end * size - start, 4));
}

static void expand(struct job *job, const struct argument *arguments)
{
    uint32_t width = arguments[WIDTH].count;
    uint32_t height = arguments[HEIGHT].count;
    uint64_t pixels = (uint64_t)width * height;
    if (width > LARGEST_SIDE || height > LARGEST_SIDE || pixels > UINT64_C(1) << 31) {
        error_set(job->error, STATUS_OVER_LIMIT,
                  "a map of %ux%u is too large: the limits are 2^24 a side and 2^31 pixels", width,
                  height);
    }
    uint32_t type = arguments[TYPE].choice;
    struct push push = read_settings(arguments, job->error);
    struct range map =
        builtin_take(job, "depth", arguments[DEPTH].range, pixels * types[type].size);
    struct range positions =
        builtin_take(job, "positions", arguments[POSITIONS].range, pixels * POSITION_BYTES);
    builtin_check_apart(job, "depth", map, "positions", positions);
    for (uint64_t first = 0; first < pixels && !job->error->status; first += DISPATCH_PIXELS) {
        uint64_t count = smaller(DISPATCH_PIXELS, pixels - first);
        push.first_pixel = (uint32_t)first;
        push.pixel_count = (uint32_t)count;
        const struct use uses[] = {
            {bind_samples(arguments, map, &push), false},
            {range_part(positions, first * POSITION_BYTES, count * POSITION_BYTES), true},
        };
        if (!job_check_binding(job, uses[0].range)) {
            shader_launch(job, (struct variant){&shader, {type, arguments[FLIP].flag}}, uses, &push,
                          divide_up(count, GROUP_PIXELS), 1);
        }
    }
}

const struct builtin builtin_depth = {"depth", rules, COUNT_OF(rules), expand};
