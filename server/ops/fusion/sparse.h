// Sparse grids on the GPU, which volumes and the search for neighbours are built on.
//
// A grid is an index, which finds a cell's number from its coordinates, and planes that hold the
// cells' contents by that number. It lives in one buffer, and a buffer of zeros is an empty grid.
// Only the GPU knows what a grid holds, so it also finds the faults that fail the job.
#pragma once

#include "proto/volume.h"
#include "server/ops/ranges.h"
#include "server/ops/words.h"

// These follow shaders/fusion/sparse.glsl.
enum {
    SPARSE_THREADS = 256,
    SPARSE_BOX_BYTES = 16,
};
enum sparse_fault {
    SPARSE_FULL = 1,
    SPARSE_NO_ROOM,
    SPARSE_CROWDED,
    SPARSE_TOO_FAR,
    SPARSE_OTHER_SETTINGS,
    SPARSE_OTHER_CONTENTS,
    SPARSE_FAULTS
};

enum {
    SPARSE_MOST_PLANES = 3
};

// The planes of each kind of volume.
enum {
    PLANE_DISTANCES,
    PLANE_VOXEL_COLORS
};
enum {
    PLANE_POSITIONS,
    PLANE_COLORS,
    PLANE_NORMALS
};

struct sparse_grid {
    enum volume_kind kind;
    uint32_t capacity;
    bool is_largest; // the device could not bind a larger one
    bool is_scratch;
    struct range index;
    struct range planes[SPARSE_MOST_PLANES];
    struct range state; // scratch memory, for the passes of the step in hand
};

// The grid in an argument's range, with as many cells as fit there.
struct sparse_grid sparse_take(struct ranges *ranges, uint32_t argument, enum volume_kind kind);

// An empty grid of points in scratch memory, with room for `cells` or as many as the device allows.
// It has the planes whose bits are set.
struct sparse_grid sparse_scratch(struct job *job, uint64_t cells, uint32_t planes);

// Returns a cell's size, which fails the job unless it is a float32 well above 0.
float sparse_read_size(const struct argument *size, const char *name, struct error *error);

// Cells for many items, each of which wants those in one box.
struct sparse_insertion {
    struct volume_header settings; // the voxel size, the truncation and the attributes
    uint32_t item_count;           // at least 1
    uint32_t most_cells;           // in one box
    struct range boxes;            // set by sparse_begin
};

// An insertion takes these two calls. Between them, add a pass that fills the boxes.
void sparse_begin(struct job *job, const struct sparse_grid *grid,
                  struct sparse_insertion *insertion);
void sparse_insert(struct job *job, const struct sparse_grid *grid,
                   const struct sparse_insertion *insertion);

// For a step that only reads the grid. Fails the job if the buffer holds something else, or if
// either of the two uint32 in `totals` is more than its `room`.
void sparse_check_read(struct job *job, const struct sparse_grid *grid, struct range totals,
                       const uint32_t room[2]);

// Fails the job if the passes so far have found this fault.
void sparse_fail_on(struct job *job, const struct sparse_grid *grid, enum sparse_fault fault);

// Makes `to` hold what `from` does. It is of the same kind, and at least as large.
void sparse_copy(struct job *job, const struct sparse_grid *to, const struct sparse_grid *from);

// How many groups to launch for a shader's for_each_item, and for one that takes a block at a time.
uint32_t sparse_item_groups(const struct job *job, uint64_t items);
uint32_t sparse_block_groups(const struct job *job, const struct sparse_grid *grid);

// How many elements fit in an argument's range and in one binding. UINT32_MAX if it was not given.
uint32_t sparse_room(const struct ranges *ranges, uint32_t argument, uint64_t element_bytes);
