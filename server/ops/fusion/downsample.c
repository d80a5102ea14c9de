// The built-ins that leave one point for each voxel: the mean of those in it.
//
// `points_add` sums a cloud into a volume, and `points_mean` reads the means out. `downsample` does
// both, with a volume in scratch memory.
#include <stddef.h>

#include "server/base/arithmetic.h"
#include "server/ops/depth/depth_frame.h"
#include "server/ops/fusion/points.h"

static const uint32_t add_code[] =
#include "points_add.inc"
    ;

static const uint32_t mean_code[] =
#include "points_mean.inc"
    ;

static const struct shader add_shader = {add_code, sizeof add_code, 5, sizeof(uint32_t)};
static const struct shader mean_shader = {mean_code, sizeof mean_code, 3, 2 * sizeof(uint32_t)};

static const uint64_t element_bytes[SPARSE_MOST_PLANES] = {[PLANE_POSITIONS] = POSITION_BYTES,
                                                           [PLANE_COLORS] = WORD_BYTES,
                                                           [PLANE_NORMALS] = POSITION_BYTES};

// A cloud is four arguments in a row: one for each plane, and then its count.
enum {
    CLOUD_COUNT = SPARSE_MOST_PLANES,
    CLOUD_ARGUMENTS
};

// clang-format off
#define INPUT_RULES                                                                                \
    {"points", ARGUMENT_RANGE, true, ARGUMENT_IN, &float_elements},                                \
    {"point_colors", ARGUMENT_RANGE, false, ARGUMENT_IN, &color_elements},                         \
    {"normals", ARGUMENT_RANGE, false, ARGUMENT_IN, &float_elements},                              \
    {"count", ARGUMENT_RANGE, false, ARGUMENT_IN, &count_elements},                                \
    {"voxel", ARGUMENT_NUMBER, true}

#define OUTPUT_RULES                                                                               \
    {"output", ARGUMENT_RANGE, false, ARGUMENT_OUT, &float_elements},                              \
    {"output_colors", ARGUMENT_RANGE, false, ARGUMENT_OUT, &color_elements},                       \
    {"output_normals", ARGUMENT_RANGE, false, ARGUMENT_OUT, &float_elements},                      \
    {"output_count", ARGUMENT_RANGE, true, ARGUMENT_OUT, &count_elements}
// clang-format on

// The input comes first, wherever there is one.
enum {
    VOXEL = CLOUD_ARGUMENTS,
    AFTER_INPUT
};

static void add(struct ranges *ranges, const struct sparse_grid *grid)
{
    struct job *job = ranges->job;
    const struct argument *arguments = ranges->arguments;
    const struct points points = points_take(ranges, PLANE_POSITIONS, CLOUD_COUNT);
    const struct volume_header settings = {
        .voxel_size = sparse_read_size(&arguments[VOXEL], "voxel", job->error),
        .attributes = (arguments[PLANE_COLORS].given ? VOLUME_HAS_COLORS : 0) |
                      (arguments[PLANE_NORMALS].given ? VOLUME_HAS_NORMALS : 0),
    };
    struct range boxes = points_insert(job, &points, grid, settings);
    for (uint32_t plane = 0; plane < SPARSE_MOST_PLANES; plane++) {
        struct range values = plane == PLANE_POSITIONS
                                  ? points.positions
                                  : ranges_take(ranges, plane, points.room * element_bytes[plane]);
        if (values.size) {
            const struct use uses[] = {
                {grid->index}, {grid->state}, {boxes}, {values}, {grid->planes[plane], true}};
            shader_launch(job, (struct variant){&add_shader, {plane}}, uses, &points.room,
                          sparse_item_groups(job, points.room), 1);
        }
    }
}

// The output's arguments start at `first`.
static void write_means(struct ranges *ranges, const struct sparse_grid *grid, uint32_t first)
{
    struct job *job = ranges->job;
    uint32_t least_room[2] = {UINT32_MAX, UINT32_MAX};
    for (uint32_t plane = 0; plane < SPARSE_MOST_PLANES; plane++) {
        uint32_t room = sparse_room(ranges, first + plane, element_bytes[plane]);
        least_room[0] = smaller(least_room[0], room);
        struct range means = ranges_take(ranges, first + plane, room * element_bytes[plane]);
        if (means.size) {
            const struct use uses[] = {{grid->index}, {grid->planes[plane]}, {means, true}};
            const uint32_t push[] = {grid->kind, grid->capacity};
            shader_launch(job, (struct variant){&mean_shader, {plane}}, uses, push,
                          sparse_item_groups(job, smaller(room, grid->capacity)), 1);
        }
    }
    // The header's next word comes along as the second total, which has no limit.
    struct range totals = job_scratch(job, sizeof least_room);
    job_copy(job, totals,
             range_part(grid->index, offsetof(struct volume_header, count), totals.size));
    job_copy(job, ranges_take_unaligned(ranges, first + CLOUD_COUNT, WORD_BYTES),
             range_part(totals, 0, WORD_BYTES));
    sparse_check_read(job, grid, totals, least_room);
}

static const struct argument_rule downsample_rules[] = {INPUT_RULES, OUTPUT_RULES};

static void expand_downsample(struct job *job, const struct argument *arguments)
{
    struct ranges ranges = {job, downsample_rules, arguments};
    uint32_t planes = 0;
    for (uint32_t plane = 0; plane < SPARSE_MOST_PLANES; plane++) {
        ranges_check_pair(&ranges, plane, AFTER_INPUT + plane);
        planes |= (uint32_t)arguments[plane].given << plane;
    }
    const struct sparse_grid grid =
        sparse_scratch(job, arguments[PLANE_POSITIONS].range.size / POSITION_BYTES, planes);
    add(&ranges, &grid);
    write_means(&ranges, &grid, AFTER_INPUT);
}

static const struct argument_rule add_rules[] = {
    INPUT_RULES,
    {"volume", ARGUMENT_RANGE, true, ARGUMENT_IN_OUT},
};

static void expand_add(struct job *job, const struct argument *arguments)
{
    struct ranges ranges = {job, add_rules, arguments};
    const struct sparse_grid grid = sparse_take(&ranges, AFTER_INPUT, VOLUME_POINTS);
    add(&ranges, &grid);
}

static const struct argument_rule mean_rules[] = {
    OUTPUT_RULES,
    {"volume", ARGUMENT_RANGE, true, ARGUMENT_IN},
};

static void expand_mean(struct job *job, const struct argument *arguments)
{
    struct ranges ranges = {job, mean_rules, arguments};
    const struct sparse_grid grid = sparse_take(&ranges, CLOUD_ARGUMENTS, VOLUME_POINTS);
    write_means(&ranges, &grid, 0);
}

const struct builtin builtin_downsample = {"downsample", downsample_rules,
                                           COUNT_OF(downsample_rules), expand_downsample};
const struct builtin builtin_points_add = {"points_add", add_rules, COUNT_OF(add_rules),
                                           expand_add};
const struct builtin builtin_points_mean = {"points_mean", mean_rules, COUNT_OF(mean_rules),
                                            expand_mean};
