// A point cloud as a built-in's input, and the cells that its points fall in.
#pragma once

#include "server/ops/fusion/sparse.h"

struct points {
    uint32_t room; // how many the range has, of which `count` may use fewer
    struct range positions;
    struct range count; // one uint32, in scratch memory
};

// Takes the two arguments with these numbers. The count is optional.
struct points points_take(struct ranges *ranges, uint32_t positions, uint32_t count);

// Gives each point a cell of the grid, and returns their boxes, each of which is that one cell.
struct range points_insert(struct job *job, const struct points *points,
                           const struct sparse_grid *grid, struct volume_header settings);
