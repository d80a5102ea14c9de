// The built-in that turns a depth map into a point cloud without its holes.
//
// Preparing the frame counts the pixels that each tile keeps. A scan of the counts says where each
// tile's points go, and the last pass scatters them there. So only kept points are written, which
// matters when they go to host memory.
#include "server/ops/array/scan.h"
#include "server/ops/depth/depth_frame.h"

// These follow shaders/depth/cloud_scatter.comp.
enum {
    THREADS = 256,
    HAS_RAYS_CONSTANT = 8,
    NORMALS_CONSTANT = 9,
};

struct push {
    struct transform pose;
    float focal_length[2];
    float centre[2];
    uint32_t first_pixel;
    uint32_t pixel_count;
    uint32_t width;
    uint32_t window_first;
    uint32_t window_count;
    uint32_t has_colors;
    uint32_t last_tile;
};

static const uint32_t code[] =
#include "cloud_scatter.inc"
    ;

static const struct shader shader = {code, sizeof code, 7, sizeof(struct push),
                                     .uses_subgroups = true};

enum {
    POINTS = FRAME_ARGUMENTS,
    POINT_COLORS,
    NORMALS,
    COUNT,
};

static const struct argument_rule rules[] = {
    FRAME_RULES,
    [POINTS] = {"points", ARGUMENT_RANGE, true, ARGUMENT_OUT, &float_elements},
    [POINT_COLORS] = {"point_colors", ARGUMENT_RANGE, false, ARGUMENT_OUT, &color_elements},
    [NORMALS] = {"normals", ARGUMENT_RANGE, false, ARGUMENT_OUT, &float_elements},
    [COUNT] = {"count", ARGUMENT_RANGE, true, ARGUMENT_OUT, &count_elements},
};

struct scatter {
    struct range ends;    // how many points there are, up to the end of each tile
    struct range vectors; // the points or the normals
    struct range colors;  // this and the next may be empty
    struct range count;
    bool normals;
};

static void scatter(struct job *job, const struct depth_frame *frame, struct scatter to)
{
    const struct variant variant = {
        &shader,
        {THREADS, job->device->info->subgroup_size, 1, false,
         true, [HAS_RAYS_CONSTANT] = frame->rays.size > 0, [NORMALS_CONSTANT] = to.normals}};
    struct push push = {frame->pose, .width = frame->source.run.width,
                        .has_colors = to.colors.size > 0,
                        .last_tile = to.ends.size / WORD_BYTES - 1};
    memcpy(push.focal_length, frame->lens.focal_length, sizeof push.focal_length);
    memcpy(push.centre, frame->lens.centre, sizeof push.centre);
    const struct chunk plan =
        chunk_plan(job, frame->source.pixels, FRAME_TILE_PIXELS, POSITION_BYTES);
    // Only the GPU knows where a chunk's points go, so each chunk is dispatched once for every
    // window of the output up to its own position.
    for (struct chunk chunk = plan; chunk_next(job, &chunk);) {
        for (struct chunk window = plan; chunk_next(job, &window) && window.first <= chunk.first;) {
            struct use uses[] = {
                {chunk_range(&chunk, frame->depths, WORD_BYTES)},
                {to.ends},
                {chunk_range(&window, to.vectors, POSITION_BYTES), true},
                {to.colors},
                {to.colors},
                {frame->rays},
                {chunk.first ? job_scratch(job, 0) : to.count, true},
            };
            if (push.has_colors) {
                uses[3] = (struct use){chunk_range(&chunk, frame->colors, WORD_BYTES)};
                uses[4] = (struct use){chunk_range(&window, to.colors, WORD_BYTES), true};
            }
            push.first_pixel = chunk.first;
            push.pixel_count = chunk.count;
            push.window_first = window.first;
            push.window_count = window.count;
            shader_launch(job, variant, uses, &push, chunk.tiles, 1);
        }
    }
}

static void expand(struct job *job, const struct argument *arguments)
{
    struct ranges ranges = {job, rules, arguments};
    ranges_check_pair(&ranges, FRAME_COLORS, POINT_COLORS);
    struct depth_frame frame = depth_frame_read(&ranges);
    uint64_t pixels = frame.source.pixels;
    struct range points = ranges_take(&ranges, POINTS, pixels * POSITION_BYTES);
    struct range colors = ranges_take(&ranges, POINT_COLORS, pixels * WORD_BYTES);
    struct range normals = ranges_take(&ranges, NORMALS, pixels * POSITION_BYTES);
    struct range count = ranges_take_unaligned(&ranges, COUNT, WORD_BYTES);
    if (normals.size) {
        depth_frame_check_size(job, &frame, POSITION_BYTES);
    }
    if (job->error->status) {
        return;
    }
    depth_frame_prepare(job, &frame);
    struct range ends = job_scratch(job, frame.counts.size);
    scan_words(job, (struct scan){0}, frame.counts, ends);
    // A copy after the last pass would cost a tenth of a camera's frame, so that pass writes the
    // count if it can bind it.
    const struct range none = job_scratch(job, 0);
    bool binds_count = count.offset % job->device->info->binding_alignment == 0;
    scatter(job, &frame, (struct scatter){ends, points, colors, binds_count ? count : none});
    if (normals.size) {
        scatter(job, &frame, (struct scatter){ends, normals, none, none, .normals = true});
    }
    if (!binds_count) {
        job_copy(job, count, range_part(ends, ends.size - WORD_BYTES, WORD_BYTES));
    }
}

const struct builtin builtin_cloud = {"cloud", rules, COUNT_OF(rules), expand};
