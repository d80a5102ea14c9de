// The built-in that flags the points which have enough neighbours, for `compact` to keep.
#include "server/ops/array/scan.h"
#include "server/ops/fusion/points.h"

// These follow shaders/fusion/inliers.comp.
enum pass {
    COUNT_PASS,
    SORT_PASS,
    SEARCH_PASS
};
enum {
    SORTED_POINT_BYTES = 16
};

// Cells are a little wider than the radius, so that rounding cannot put a neighbour two cells away.
#define CELL_RADII 1.01F

struct push {
    uint32_t item_count;
    float radius;
    uint32_t neighbors;
    uint32_t most_turns;
};

static const uint32_t code[] =
#include "inliers.inc"
    ;

static const struct shader shader = {code, sizeof code, 8, sizeof(struct push)};

enum {
    POINTS,
    COUNT,
    FLAGS,
    RADIUS,
    NEIGHBORS
};

static const struct argument_rule rules[] = {
    [POINTS] = {"points", ARGUMENT_RANGE, true, ARGUMENT_IN, &float_elements},
    [COUNT] = {"count", ARGUMENT_RANGE, false, ARGUMENT_IN, &count_elements},
    [FLAGS] = {"flags", ARGUMENT_RANGE, true, ARGUMENT_OUT, &count_elements},
    [RADIUS] = {"radius", ARGUMENT_NUMBER, true},
    [NEIGHBORS] = {"neighbors", ARGUMENT_COUNT, true},
};

static void expand(struct job *job, const struct argument *arguments)
{
    struct ranges ranges = {job, rules, arguments};
    const struct points points = points_take(&ranges, POINTS, COUNT);
    struct range flags = ranges_take(&ranges, FLAGS, (uint64_t)points.room * WORD_BYTES);
    // A quarter of the driver's limit is left for the shader's other loops.
    uint32_t loop_limit = job->device->loop_limit;
    const struct push push = {
        points.room, sparse_read_size(&arguments[RADIUS], "radius", job->error),
        arguments[NEIGHBORS].count, loop_limit ? loop_limit / 4 * 3 : UINT32_MAX};
    const struct sparse_grid grid = sparse_scratch(job, points.room, 0);
    struct range boxes = points_insert(
        job, &points, &grid, (struct volume_header){.voxel_size = CELL_RADII * push.radius});

    struct range counts = job_scratch(job, ((uint64_t)grid.capacity + 1) * WORD_BYTES);
    struct range starts = job_scratch(job, counts.size);
    struct range sorted = job_scratch(job, (uint64_t)points.room * SORTED_POINT_BYTES);
    const struct use uses[] = {
        {grid.index},   {grid.state, true}, {boxes},        {points.positions},
        {counts, true}, {starts},           {sorted, true}, {flags, true},
    };
    job_fill(job, counts, 0);
    for (enum pass pass = COUNT_PASS; pass <= SEARCH_PASS; pass++) {
        shader_launch(job, (struct variant){&shader, {pass}}, uses, &push,
                      sparse_item_groups(job, points.room), 1);
        if (pass == COUNT_PASS) {
            scan_words(job, (struct scan){.exclusive = true}, counts, starts);
        }
    }
    sparse_fail_on(job, &grid, SPARSE_CROWDED);
}

const struct builtin builtin_inliers = {"inliers", rules, COUNT_OF(rules), expand};
