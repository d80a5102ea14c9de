// A point cloud as a built-in's input, and the cells that its points fall in.
#include "server/ops/fusion/points.h"

#include <inttypes.h>

#include "server/base/arithmetic.h"

struct push {
    uint32_t item_count;
    float cell_size;
};

static const uint32_t code[] =
#include "points_boxes.inc"
    ;

static const struct shader shader = {code, sizeof code, 5, sizeof(struct push)};

struct points points_take(struct ranges *ranges, uint32_t positions, uint32_t count)
{
    struct job *job = ranges->job;
    uint64_t size = ranges->arguments[positions].range.size;
    if (size % POSITION_BYTES) {
        error_set(job->error, STATUS_INVALID,
                  "'%s' has %" PRIu64 " bytes, which is no whole number of 12-byte points",
                  ranges->rules[positions].name, size);
    }
    struct points points = {.room = (uint32_t)smaller(size / POSITION_BYTES, UINT32_MAX)};
    points.positions = ranges_take(ranges, positions, size);
    points.count = job_scratch(job, WORD_BYTES);
    if (ranges->arguments[count].given) {
        job_copy(job, points.count, ranges_take_unaligned(ranges, count, WORD_BYTES));
    } else {
        job_fill(job, points.count, points.room);
    }
    return points;
}

struct range points_insert(struct job *job, const struct points *points,
                           const struct sparse_grid *grid, struct volume_header settings)
{
    // A cloud with no room is taken as one point at the origin, which a count of 0 leaves out.
    if (points->room == 0) {
        job_fill(job, points->count, 0);
    }
    struct sparse_insertion insertion = {settings, larger(points->room, 1), .most_cells = 1};
    sparse_begin(job, grid, &insertion);
    const struct use uses[] = {
        {grid->index},       {grid->state, true}, {insertion.boxes, true},
        {points->positions}, {points->count},
    };
    const struct push push = {insertion.item_count, settings.voxel_size};
    shader_launch(job, (struct variant){&shader}, uses, &push,
                  sparse_item_groups(job, insertion.item_count), 1);
    sparse_insert(job, grid, &insertion);
    return insertion.boxes;
}
