// Checks the arguments that describe a depth map, and binds runs of its pixels.
#include "server/ops/depth/depth_source.h"

#include <float.h>
#include <math.h>

#include "server/base/arithmetic.h"

// A float32 holds every coordinate exactly up to this size.
enum {
    MAX_SIDE = 1 << 24
};

const char *const depth_type_names[] = {[DEPTH_FLOAT32] = "float32",
                                        [DEPTH_FLOAT16] = "float16",
                                        [DEPTH_UINT16] = "uint16",
                                        [DEPTH_UINT8] = "uint8",
                                        NULL};

// After the first, these are in the order of enum depth_type.
const char *const depth_packing_names[] = {"none", "rgb", "bgr", "rgba", "bgra", NULL};

const struct element_rule depth_elements = {depth_type_names, .chosen_by = "type"};

static const struct {
    uint64_t size;
    double scale;
} types[] = {[DEPTH_FLOAT32] = {4, 1},     [DEPTH_FLOAT16] = {2, 1},    [DEPTH_UINT16] = {2, 65535},
             [DEPTH_UINT8] = {1, 255},     [DEPTH_RGB] = {3, 0xffffff}, [DEPTH_BGR] = {3, 0xffffff},
             [DEPTH_RGBA] = {4, 0xffffff}, [DEPTH_BGRA] = {4, 0xffffff}};

static enum depth_type read_type(const struct argument *arguments, struct error *error)
{
    enum depth_type type = arguments[SOURCE_TYPE].choice;
    uint32_t packing = arguments[SOURCE_PACKED].choice;
    if (packing && type != DEPTH_UINT8) {
        error_set(error, STATUS_INVALID, "'packed' needs the type uint8, not %s",
                  depth_type_names[type]);
    }
    return packing ? DEPTH_UINT8 + packing : type;
}

static void read_planes(const struct argument *arguments, struct depth_run *run,
                        struct error *error)
{
    double near = arguments[SOURCE_NEAR].number;
    double far = arguments[SOURCE_FAR].number;
    bool reversed = arguments[SOURCE_REVERSED].flag;
    if (!arguments[SOURCE_NEAR].given && !arguments[SOURCE_FAR].given && !reversed) {
        return;
    }
    if (!(near > 0 && far > near && far / near < FLT_MAX)) {
        error_set(error, STATUS_INVALID, "the planes need 0 < near < far, not %g and %g", near,
                  far);
        return;
    }
    run->hardware_depth = reversed ? DEPTH_REVERSED_Z : DEPTH_FORWARD_Z;
    run->far_over_near = (float)(far / near);
}

struct depth_source depth_source_read(struct job *job, const struct argument *arguments,
                                      double integer_scale)
{
    uint32_t width = arguments[SOURCE_WIDTH].count;
    uint32_t height = arguments[SOURCE_HEIGHT].count;
    enum depth_type type = read_type(arguments, job->error);
    struct depth_source source = {
        .type = type,
        .flip = arguments[SOURCE_FLIP].flag,
        .height = height,
        .pixels = (uint64_t)width * height,
        .scale = types[type].scale,
        .run.width = width,
    };
    if (width > MAX_SIDE || height > MAX_SIDE || source.pixels > UINT64_C(1) << 31) {
        error_set(job->error, STATUS_OVER_LIMIT,
                  "a map of %ux%u is too large: the limits are 2^24 a side and 2^31 pixels", width,
                  height);
    }
    read_planes(arguments, &source.run, job->error);
    bool integers = type >= DEPTH_UINT16;
    if (arguments[SOURCE_SCALE].given) {
        source.scale = arguments[SOURCE_SCALE].number;
    } else if (integers && integer_scale > 0 && source.run.hardware_depth == DEPTH_LINEAR) {
        source.scale = integer_scale;
    }
    // Outside this range, a GPU's division has no stated accuracy.
    if (!(fabs(source.scale) >= FLT_MIN && fabs(source.scale) <= 1 / FLT_MIN)) {
        error_set(job->error, STATUS_INVALID, "cannot divide by a scale of %g", source.scale);
    }
    source.run.scale = (float)source.scale;
    source.map =
        builtin_take(job, "depth", arguments[SOURCE_MAP].range, source.pixels * types[type].size);
    return source;
}

// Where a pixel's row starts in the map.
static uint64_t row_start(const struct depth_source *source, uint64_t pixel)
{
    uint64_t row = pixel / source->run.width;
    return (source->flip ? source->height - 1 - row : row) * source->run.width;
}

struct range depth_source_bind(struct job *job, const struct depth_source *source, uint64_t first,
                               uint32_t count, struct depth_run *run)
{
    *run = source->run;
    run->first_pixel = (uint32_t)first;
    run->pixel_count = count;

    uint64_t size = types[source->type].size;
    uint64_t end = first + count;
    uint64_t first_row = row_start(source, first);
    if (source->flip) {
        first = row_start(source, end - 1);
        end = first_row + run->width;
    }
    uint64_t start = first / POOL_ALIGNMENT * POOL_ALIGNMENT * size;
    // The row may start before the binding. The difference then wraps round, and the shader's
    // unsigned addition wraps it back.
    run->first_sample = (uint32_t)(first_row - start / size);
    // The shader reads whole words. That is safe, because a buffer's memory is padded to a whole
    // word.
    struct range samples = range_part(source->map, start, round_up(end * size - start, 4));
    job_check_binding(job, samples);
    return samples;
}
