// Turns a depth map into a depth, a ray and a colour for each pixel.
//
// The first pass reads the map once, which matters when it is in host memory. The others run only
// for a lens that distorts, for distances along the ray, or for a second camera's colours.
#include "server/ops/depth/depth_frame.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

#include "server/base/arithmetic.h"

// These follow shaders/depth/frame.glsl.
enum {
    THREADS = 256,
    HOLE_KINDS = 5,
    RAY_BYTES = 8,
};

enum {
    MILLIMETRES = 1000,
    MOST_PICTURE_SIDE = 1 << 16,
};

struct filter_push {
    struct depth_run run;
    float nearest;
    float farthest;
};

struct rays_push {
    struct lens lens;
    float nearest;
    float farthest;
    uint32_t radial;
};

struct colors_push {
    struct transform transform;
    struct lens lens;
    uint32_t pixel_count;
    float depth_focal_length;
    uint32_t cell_pixels;
};

static const uint32_t filter_code[] =
#include "frame_filter.inc"
    ;

static const uint32_t rays_code[] =
#include "frame_rays.inc"
    ;

static const uint32_t colors_code[] =
#include "frame_colors.inc"
    ;

static const struct shader filter_shader = {filter_code, sizeof filter_code, 4,
                                            sizeof(struct filter_push)};
static const struct shader rays_shader = {rays_code, sizeof rays_code, 4, sizeof(struct rays_push)};
static const struct shader colors_shader = {colors_code, sizeof colors_code, 7,
                                            sizeof(struct colors_push)};

const struct element_rule color_elements = {
    (const char *const[]){"uint8", "uint32", "int32", NULL}};

static void read_limits(const struct argument *arguments, struct depth_frame *frame,
                        struct error *error)
{
    frame->nearest = arguments[FRAME_MIN_DEPTH].number;
    frame->farthest =
        arguments[FRAME_MAX_DEPTH].given ? arguments[FRAME_MAX_DEPTH].number : INFINITY;
    if (!(frame->farthest > 0)) {
        error_set(error, STATUS_INVALID, "'max_depth' must be above 0, not %g", frame->farthest);
    }
    if (!(frame->nearest >= 0 && frame->nearest <= frame->farthest)) {
        error_set(error, STATUS_INVALID,
                  "'min_depth' must lie between 0 and 'max_depth', not at %g", frame->nearest);
    }
}

// Returns how many pixels the colour picture has.
static uint64_t read_color_camera(const struct ranges *ranges, struct depth_frame *frame)
{
    const struct argument *arguments = ranges->arguments;
    struct error *error = ranges->job->error;
    frame->has_color_camera = arguments[FRAME_COLOR_INTRINSICS].given;
    for (int i = FRAME_COLOR_INTRINSICS; i <= FRAME_COLOR_HEIGHT; i++) {
        if (arguments[i].given && !(frame->has_color_camera && arguments[FRAME_COLORS].given)) {
            error_set(error, STATUS_INVALID, "'%s' needs '%s'", ranges->rules[i].name,
                      frame->has_color_camera ? "colors" : "color_intrinsics");
        }
    }
    if (!frame->has_color_camera) {
        return frame->source.pixels;
    }
    uint32_t width = arguments[FRAME_COLOR_WIDTH].count;
    uint32_t height = arguments[FRAME_COLOR_HEIGHT].count;
    if (!width || !height || width > MOST_PICTURE_SIDE || height > MOST_PICTURE_SIDE) {
        error_set(error, STATUS_INVALID,
                  "'color_width' and 'color_height' must be 1 to %d, not %u and %u",
                  MOST_PICTURE_SIDE, width, height);
        return 0;
    }
    frame->color_lens = lens_read(&arguments[FRAME_COLOR_INTRINSICS],
                                  &arguments[FRAME_COLOR_DISTORTION], width, height, error);
    frame->color_transform =
        transform_read(&arguments[FRAME_COLOR_TRANSFORM], "color_transform", error);
    return (uint64_t)width * height;
}

struct depth_frame depth_frame_read(struct ranges *ranges)
{
    const struct argument *arguments = ranges->arguments;
    struct error *error = ranges->job->error;
    struct depth_frame frame = {
        .source = depth_source_read(ranges->job, arguments, MILLIMETRES),
        .radial = arguments[FRAME_RADIAL].flag,
    };
    const struct depth_source *source = &frame.source;
    if (source->scale < 0) {
        error_set(error, STATUS_INVALID, "'scale' must be above 0, not %g", source->scale);
    }
    if (source->pixels == 0) {
        error_set(error, STATUS_INVALID, "a map of %ux%u has no pixels", source->run.width,
                  source->height);
    }
    read_limits(arguments, &frame, error);
    frame.pose = transform_read(&arguments[FRAME_POSE], "pose", error);
    frame.lens = lens_read(&arguments[FRAME_INTRINSICS], &arguments[FRAME_DISTORTION],
                           source->run.width, source->height, error);
    ranges_take(ranges, SOURCE_MAP, source->map.size);
    frame.picture =
        ranges_take(ranges, FRAME_COLORS, read_color_camera(ranges, &frame) * WORD_BYTES);
    frame.dropped = ranges_take_unaligned(ranges, FRAME_DROPPED, (uint64_t)HOLE_KINDS * WORD_BYTES);
    return frame;
}

void depth_frame_check_size(struct job *job, const struct depth_frame *frame, uint64_t pixel_bytes)
{
    uint64_t most =
        chunk_plan(job, 0, THREADS, pixel_bytes).max_count / FRAME_TILE_PIXELS * FRAME_TILE_PIXELS;
    if (frame->source.pixels > most) {
        error_set(job->error, STATUS_OVER_LIMIT,
                  "a map of %ux%u is too large for these options: on this device the limit is "
                  "%" PRIu64 " pixels",
                  frame->source.run.width, frame->source.height, most);
    }
}

static float as_limit(double value)
{
    return value < FLT_MAX ? (float)value : FLT_MAX;
}

static void filter(struct job *job, const struct depth_frame *frame, struct range holes)
{
    const struct depth_source *source = &frame->source;
    struct filter_push push = {.farthest = FLT_MAX};
    if (!frame->radial) {
        // A linear map is judged by its stored values, since a GPU's 3000 / 1000 may be over 3.
        double unit = source->run.hardware_depth == DEPTH_LINEAR ? source->scale : 1;
        push.nearest = as_limit(frame->nearest * unit);
        push.farthest = as_limit(frame->farthest * unit);
    }
    const struct variant variant = {&filter_shader, {source->type, source->flip, holes.size > 0}};
    for (struct chunk chunk = chunk_plan(job, source->pixels, FRAME_TILE_PIXELS, POSITION_BYTES);
         chunk_next(job, &chunk);) {
        const struct use uses[] = {
            {depth_source_bind(job, source, chunk.first, chunk.count, &push.run)},
            {chunk_range(&chunk, frame->depths, WORD_BYTES), true},
            {frame->counts, true},
            {holes, true},
        };
        shader_launch(job, variant, uses, &push, chunk.tiles, 1);
    }
}

static void find_rays(struct job *job, struct depth_frame *frame, struct range holes)
{
    depth_frame_check_size(job, frame, POSITION_BYTES);
    frame->rays = job_scratch(job, frame->source.pixels * RAY_BYTES);
    const struct rays_push push = {frame->lens, as_limit(frame->nearest), as_limit(frame->farthest),
                                   frame->radial};
    const struct use uses[] = {
        {frame->rays, true}, {frame->depths, true}, {frame->counts, true}, {holes, true}};
    shader_launch(job, (struct variant){&rays_shader}, uses, &push,
                  divide_up(frame->source.pixels, THREADS), 1);
}

static float least_focal_length(const struct lens *lens)
{
    return fminf(fabsf(lens->focal_length[0]), fabsf(lens->focal_length[1]));
}

static void find_colors(struct job *job, struct depth_frame *frame, struct range holes)
{
    const struct lens *lens = &frame->color_lens;
    struct colors_push push = {frame->color_transform, *lens, (uint32_t)frame->source.pixels,
                               least_focal_length(&frame->lens)};
    // A depth pixel covers two to four cells of the Z buffer each way, however fine the picture is.
    float cell = least_focal_length(lens) / push.depth_focal_length / 2;
    push.cell_pixels = (uint32_t)fminf(fmaxf(cell, 1), MOST_PICTURE_SIDE);
    struct range z_buffer =
        job_scratch(job, divide_up(lens->size[0], push.cell_pixels) *
                             divide_up(lens->size[1], push.cell_pixels) * WORD_BYTES);
    job_check_binding(job, frame->picture);
    job_fill(job, z_buffer, UINT32_MAX);
    frame->colors = job_scratch(job, frame->source.pixels * WORD_BYTES);
    const struct use uses[] = {
        {frame->rays},    {frame->depths, true}, {frame->counts, true}, {holes, true},
        {z_buffer, true}, {frame->picture},      {frame->colors, true},
    };
    for (uint32_t looks_up = false; looks_up <= true; looks_up++) {
        shader_launch(job, (struct variant){&colors_shader, {looks_up}}, uses, &push,
                      divide_up(frame->source.pixels, THREADS), 1);
    }
}

void depth_frame_prepare(struct job *job, struct depth_frame *frame)
{
    uint64_t pixels = frame->source.pixels;
    frame->depths = job_scratch(job, pixels * WORD_BYTES);
    frame->counts = job_scratch(job, divide_up(pixels, FRAME_TILE_PIXELS) * WORD_BYTES);
    frame->rays = job_scratch(job, 0);
    frame->colors = frame->picture;
    struct range holes = job_scratch(job, frame->dropped.size);
    job_fill(job, holes, 0);
    filter(job, frame, holes);
    if (frame->lens.distorts || frame->radial || frame->has_color_camera) {
        find_rays(job, frame, holes);
    }
    if (frame->has_color_camera) {
        find_colors(job, frame, holes);
    }
    job_copy(job, frame->dropped, holes);
}
