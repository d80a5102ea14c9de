// The built-in that turns a depth map into a point cloud without its holes.
//
// The first pass copies the depths to scratch memory, with 0 for holes, and counts what each tile
// keeps. A scan of the counts says where each tile's points go, and the second pass scatters them
// there. So the map is read once and only kept points are written, which matters when both are in
// host memory.
#include <float.h>
#include <math.h>

#include "server/base/arithmetic.h"
#include "server/ops/array/scan.h"
#include "server/ops/depth/depth_source.h"

// These follow shaders/depth/cloud_filter.comp and shaders/depth/cloud_scatter.comp.
enum {
    THREADS = 256,
    TILE_PIXELS = 4 * THREADS,
    HOLE_KINDS = 5,
};

enum {
    MILLIMETRES = 1000
};

struct filter_push {
    struct depth_run run;
    float farthest;
};

struct scatter_push {
    float pose[12];
    float intrinsics[4];
    uint32_t first_pixel;
    uint32_t pixel_count;
    uint32_t width;
    uint32_t window_first;
    uint32_t window_count;
    uint32_t has_colors;
};

static const uint32_t filter_code[] =
#include "cloud_filter.inc"
    ;

static const uint32_t scatter_code[] =
#include "cloud_scatter.inc"
    ;

static const struct shader filter_shader = {filter_code, sizeof filter_code, 4,
                                            sizeof(struct filter_push)};
static const struct shader scatter_shader = {scatter_code, sizeof scatter_code, 5,
                                             sizeof(struct scatter_push), .uses_subgroups = true};

// The ranges come first, in this order, so that they can be checked against each other.
enum {
    COLORS = SOURCE_ARGUMENTS,
    POINTS,
    POINT_COLORS,
    COUNT,
    DROPPED,
    INTRINSICS,
    MAX_DEPTH,
    POSE
};

// A colour is four bytes, which are copied as they are.
static const struct element_rule packed_colors = {
    (const char *const[]){"uint8", "uint32", "int32", NULL}};

static const struct argument_rule rules[] = {
    SOURCE_RULES,
    [COLORS] = {"colors", ARGUMENT_RANGE, false, ARGUMENT_IN, &packed_colors},
    [POINTS] = {"points", ARGUMENT_RANGE, true, ARGUMENT_OUT, &float_elements},
    [POINT_COLORS] = {"point_colors", ARGUMENT_RANGE, false, ARGUMENT_OUT, &packed_colors},
    [COUNT] = {"count", ARGUMENT_RANGE, true, ARGUMENT_OUT, &count_elements},
    [DROPPED] = {"dropped", ARGUMENT_RANGE, false, ARGUMENT_OUT, &count_elements},
    [INTRINSICS] = {"intrinsics", ARGUMENT_VECTOR, true, .length = 4},
    [MAX_DEPTH] = {"max_depth", ARGUMENT_NUMBER},
    [POSE] = {"pose", ARGUMENT_VECTOR, .length = 16},
};

struct cloud {
    struct depth_source source;
    struct range ranges[DROPPED + 1]; // by argument; empty if it was not given
    float farthest;
    struct scatter_push camera;
    struct range depths; // in scratch memory: a float32 for each pixel, and 0 for a hole
};

static void read_camera(const struct argument *arguments, struct scatter_push *camera,
                        struct error *error)
{
    static const float identity[16] = {[0] = 1, [5] = 1, [10] = 1, [15] = 1};
    const float *pose = arguments[POSE].given ? arguments[POSE].vector : identity;
    const float *intrinsics = arguments[INTRINSICS].vector;
    if (pose[12] != 0 || pose[13] != 0 || pose[14] != 0 || pose[15] != 1) {
        error_set(error, STATUS_INVALID,
                  "the pose's last row is %g %g %g %g, not 0 0 0 1; give the matrix row by row",
                  pose[12], pose[13], pose[14], pose[15]);
    }
    for (int axis = 0; axis < 2; axis++) {
        if (fabsf(intrinsics[axis]) < FLT_MIN || fabsf(intrinsics[axis]) > 1 / FLT_MIN) {
            error_set(error, STATUS_INVALID, "cannot divide by a focal length of %g",
                      intrinsics[axis]);
        }
    }
    memcpy(camera->pose, pose, sizeof camera->pose);
    memcpy(camera->intrinsics, intrinsics, sizeof camera->intrinsics);
}

// A linear map is judged by its stored values, since a GPU's 3000 / 1000 may be a little over 3.
static float read_farthest(const struct argument *max_depth, const struct depth_source *source,
                           struct error *error)
{
    if (!max_depth->given) {
        return FLT_MAX;
    }
    if (!(max_depth->number > 0)) {
        error_set(error, STATUS_INVALID, "'max_depth' must be above 0, not %g", max_depth->number);
    }
    double farthest =
        max_depth->number * (source->run.hardware_depth == DEPTH_LINEAR ? source->scale : 1);
    return farthest < FLT_MAX ? (float)farthest : FLT_MAX;
}

static void take_ranges(struct job *job, const struct argument *arguments, struct cloud *cloud)
{
    uint64_t pixels = cloud->source.pixels;
    const uint64_t sizes[] = {
        [COLORS] = pixels * WORD_BYTES,
        [POINTS] = pixels * POSITION_BYTES,
        [POINT_COLORS] = pixels * WORD_BYTES,
        [COUNT] = WORD_BYTES,
        [DROPPED] = (uint64_t)HOLE_KINDS * WORD_BYTES,
    };
    if (arguments[COLORS].given != arguments[POINT_COLORS].given) {
        error_set(job->error, STATUS_INVALID, "'colors' and 'point_colors' go together");
    }
    for (int i = COLORS; i <= DROPPED; i++) {
        if (!arguments[i].given) {
            continue;
        }
        const char *name = rules[i].name;
        cloud->ranges[i] = i < COUNT
                               ? builtin_take(job, name, arguments[i].range, sizes[i])
                               : builtin_take_unaligned(job, name, arguments[i].range, sizes[i]);
        if (i != COLORS) {
            builtin_check_apart(job, "depth", cloud->source.map, name, cloud->ranges[i]);
        }
        for (int other = COLORS; other < i; other++) {
            if (arguments[other].given) {
                builtin_check_apart(job, rules[other].name, cloud->ranges[other], name,
                                    cloud->ranges[i]);
            }
        }
    }
}

// Fills the depths, and gives the number of points up to the end of each tile.
static struct range filter(struct job *job, const struct cloud *cloud, struct chunk chunk)
{
    const struct depth_source *source = &cloud->source;
    struct range dropped = cloud->ranges[DROPPED];
    bool counts_holes = dropped.size > 0;
    struct range counts = job_scratch(job, divide_up(source->pixels, TILE_PIXELS) * WORD_BYTES);
    struct range ends = job_scratch(job, counts.size);
    struct range holes = job_scratch(job, dropped.size);
    if (counts_holes) {
        job_fill(job, holes, 0);
    }
    const struct variant variant = {&filter_shader, {source->type, source->flip, counts_holes}};
    while (chunk_next(job, &chunk)) {
        struct filter_push push = {.farthest = cloud->farthest};
        const struct use uses[] = {
            {depth_source_bind(job, source, chunk.first, chunk.count, &push.run)},
            {chunk_range(&chunk, cloud->depths, WORD_BYTES), true},
            {counts, true},
            {counts_holes ? holes : counts, true},
        };
        shader_launch(job, variant, uses, &push, chunk.tiles, 1);
    }
    scan_words(job, (struct scan){0}, counts, ends);
    if (counts_holes) {
        job_copy(job, dropped, holes);
    }
    return ends;
}

static void scatter(struct job *job, const struct cloud *cloud, struct chunk plan,
                    struct range ends)
{
    const struct variant variant = {&scatter_shader,
                                    {THREADS, job->device->info->subgroup_size, 1, false, true}};
    struct scatter_push push = cloud->camera;
    push.width = cloud->source.run.width;
    push.has_colors = cloud->ranges[COLORS].size > 0;
    const struct use unused = {job_scratch(job, WORD_BYTES), true}; // stands in for colours
    // Only the GPU knows where a chunk's points go, so each chunk is dispatched once for every
    // window of the output up to its own position.
    for (struct chunk chunk = plan; chunk_next(job, &chunk);) {
        for (struct chunk window = plan; chunk_next(job, &window) && window.first <= chunk.first;) {
            struct use uses[] = {
                {chunk_range(&chunk, cloud->depths, WORD_BYTES)},
                {ends},
                {chunk_range(&window, cloud->ranges[POINTS], POSITION_BYTES), true},
                unused,
                unused,
            };
            if (push.has_colors) {
                uses[3] = (struct use){chunk_range(&chunk, cloud->ranges[COLORS], WORD_BYTES)};
                uses[4] = (struct use){
                    chunk_range(&window, cloud->ranges[POINT_COLORS], WORD_BYTES), true};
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
    struct cloud cloud = {.source = depth_source_read(job, arguments, MILLIMETRES)};
    uint64_t pixels = cloud.source.pixels;
    if (cloud.source.scale < 0) {
        error_set(job->error, STATUS_INVALID, "'scale' must be above 0, not %g",
                  cloud.source.scale);
    }
    if (pixels == 0) {
        error_set(job->error, STATUS_INVALID, "a map of %ux%u has no pixels",
                  cloud.source.run.width, cloud.source.height);
    }
    cloud.farthest = read_farthest(&arguments[MAX_DEPTH], &cloud.source, job->error);
    read_camera(arguments, &cloud.camera, job->error);
    take_ranges(job, arguments, &cloud);
    if (job->error->status) {
        return;
    }
    cloud.depths = job_scratch(job, pixels * WORD_BYTES);
    const struct chunk plan = chunk_plan(job, pixels, TILE_PIXELS, POSITION_BYTES);
    struct range ends = filter(job, &cloud, plan);
    scatter(job, &cloud, plan, ends);
    job_copy(job, cloud.ranges[COUNT], range_part(ends, ends.size - WORD_BYTES, WORD_BYTES));
}

const struct builtin builtin_cloud = {"cloud", rules, COUNT_OF(rules), expand};
