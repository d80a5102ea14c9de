// Lays sparse grids out, adds cells to them, and turns the faults that the GPU finds into failures.
#include "server/ops/fusion/sparse.h"

#include <inttypes.h>

#include "server/base/arithmetic.h"
#include "server/job/failure_flag.h"
#include "server/ops/array/scan.h"

// These follow shaders/fusion/sparse.glsl and shaders/fusion/sparse_insert.comp.
enum {
    INDEX_CELL_BYTES = 48,
    STATE_BYTES = (SPARSE_FAULTS + 5) * WORD_BYTES,
};
enum pass {
    BEGIN,
    CLAIM,
    COUNT,
    NUMBER,
    END
};

enum {
    // The CPU does not know how many blocks there are, so groups take turns at them. More groups
    // would mostly start for nothing, and fewer would not fill a large GPU.
    BLOCK_GROUPS = 2048,
    // More turns than this could pass lavapipe's limit on a thread's loops.
    MOST_BLOCK_TURNS = 16,
    // Only a refusal gives the last pass of an insertion work for more than one thread.
    END_ITEMS_PER_THREAD = 256,
};

#define LEAST_CELL_SIZE 1e-18
#define MOST_CELL_SIZE 1e18

struct insert_push {
    struct volume_header wanted;
    uint32_t item_count;
    uint32_t most_cells;
};

static const uint32_t insert_code[] =
#include "sparse_insert.inc"
    ;

static const uint32_t rehash_code[] =
#include "sparse_rehash.inc"
    ;

static const uint32_t outcome_code[] =
#include "sparse_outcome.inc"
    ;

static const struct shader insert_shader = {insert_code, sizeof insert_code, 5,
                                            sizeof(struct insert_push)};
static const struct shader rehash_shader = {rehash_code, sizeof rehash_code, 3,
                                            3 * sizeof(uint32_t)};
static const struct shader outcome_shader = {outcome_code, sizeof outcome_code, 3,
                                             4 * sizeof(uint32_t)};

struct layout {
    uint32_t planes;
    uint64_t cell_bytes; // over the index and all the planes
};

static struct layout layout_of(enum volume_kind kind)
{
    return kind == VOLUME_DISTANCES ? (struct layout){2, VOLUME_BLOCK_BYTES}
                                    : (struct layout){3, VOLUME_POINT_BYTES};
}

static uint64_t plane_cell_bytes(enum volume_kind kind)
{
    const struct layout layout = layout_of(kind);
    return (layout.cell_bytes - INDEX_CELL_BYTES) / layout.planes;
}

// Capacities are whole units, so that every plane starts where a binding may.
static struct sparse_grid plan(struct job *job, enum volume_kind kind, uint64_t cells)
{
    uint64_t binding = job->device->info->largest_binding;
    uint64_t most = smaller((binding - VOLUME_HEADER_BYTES) / INDEX_CELL_BYTES,
                            binding / plane_cell_bytes(kind));
    uint64_t units = smaller(cells, most) / VOLUME_CAPACITY_UNIT;
    return (struct sparse_grid){
        .kind = kind,
        .capacity = (uint32_t)(units * VOLUME_CAPACITY_UNIT),
        .is_largest = units == most / VOLUME_CAPACITY_UNIT,
        .state = job_scratch(job, STATE_BYTES),
    };
}

static uint64_t index_bytes(const struct sparse_grid *grid)
{
    return VOLUME_HEADER_BYTES + (uint64_t)grid->capacity * INDEX_CELL_BYTES;
}

struct sparse_grid sparse_take(struct ranges *ranges, uint32_t argument, enum volume_kind kind)
{
    const struct layout layout = layout_of(kind);
    uint64_t size = larger(ranges->arguments[argument].range.size,
                           VOLUME_HEADER_BYTES + VOLUME_CAPACITY_UNIT * layout.cell_bytes);
    struct sparse_grid grid =
        plan(ranges->job, kind, (size - VOLUME_HEADER_BYTES) / layout.cell_bytes);
    struct range whole =
        ranges_take(ranges, argument, VOLUME_HEADER_BYTES + grid.capacity * layout.cell_bytes);
    if (ranges->job->error->status) {
        return grid;
    }
    grid.index = range_part(whole, 0, index_bytes(&grid));
    uint64_t plane_bytes = grid.capacity * plane_cell_bytes(kind);
    for (uint32_t i = 0; i < layout.planes; i++) {
        grid.planes[i] = range_part(whole, grid.index.size + i * plane_bytes, plane_bytes);
    }
    return grid;
}

struct sparse_grid sparse_scratch(struct job *job, uint64_t cells, uint32_t planes)
{
    struct sparse_grid grid =
        plan(job, VOLUME_POINTS, round_up(larger(cells, 1), VOLUME_CAPACITY_UNIT));
    grid.is_scratch = true;
    grid.index = job_scratch(job, index_bytes(&grid));
    job_fill(job, grid.index, 0);
    for (uint32_t i = 0; i < SPARSE_MOST_PLANES; i++) {
        grid.planes[i] =
            job_scratch(job, planes & 1U << i ? grid.capacity * plane_cell_bytes(grid.kind) : 0);
        job_fill(job, grid.planes[i], 0);
    }
    return grid;
}

float sparse_read_size(const struct argument *size, const char *name, struct error *error)
{
    if (!(size->number >= LEAST_CELL_SIZE && size->number <= MOST_CELL_SIZE)) {
        error_set(error, STATUS_INVALID, "'%s' must lie between %g and %g, not at %g", name,
                  LEAST_CELL_SIZE, MOST_CELL_SIZE, size->number);
        return 1;
    }
    return (float)size->number;
}

uint32_t sparse_item_groups(const struct job *job, uint64_t items)
{
    return (uint32_t)smaller(divide_up(items, SPARSE_THREADS), job->device->info->groups[0]);
}

uint32_t sparse_block_groups(const struct job *job, const struct sparse_grid *grid)
{
    uint64_t groups = smaller(grid->capacity, BLOCK_GROUPS);
    if (job->device->loop_limit) {
        groups = larger(groups, grid->capacity / MOST_BLOCK_TURNS);
    }
    return (uint32_t)smaller(groups, job->device->info->groups[0]);
}

uint32_t sparse_room(const struct ranges *ranges, uint32_t argument, uint64_t element_bytes)
{
    const struct argument *given = &ranges->arguments[argument];
    uint64_t bytes = smaller(given->range.size, ranges->job->device->info->largest_binding);
    return given->given ? (uint32_t)(bytes / element_bytes) : UINT32_MAX;
}

static const struct error *failure_of(const struct sparse_grid *grid, enum sparse_fault fault)
{
    static const struct error failures[] = {
        [SPARSE_FULL] = {STATUS_NO_MEMORY, "the volume is full, so nothing was added to it; raise "
                                           "its size in bytes, or the voxel size"},
        [SPARSE_NO_ROOM] = {STATUS_OUT_OF_RANGE,
                            "the volume's result does not fit its buffers; run the step with only "
                            "its counts bound, to learn how large it is"},
        [SPARSE_CROWDED] = {STATUS_OVER_LIMIT,
                            "a point has too many others just outside its radius for this device "
                            "to search; downsample the cloud first, or lower the radius"},
        [SPARSE_TOO_FAR] = {STATUS_OUT_OF_RANGE,
                            "a point lies over 2^23 voxels from the origin, where float32 is too "
                            "coarse; limit the depth, move the origin or raise the voxel size"},
        [SPARSE_OTHER_SETTINGS] = {STATUS_INVALID, "the volume was begun with another voxel size "
                                                   "or truncation; give the same ones"},
        [SPARSE_OTHER_CONTENTS] = {STATUS_INVALID,
                                   "the buffer holds neither zeros nor a volume of this kind and "
                                   "size; a volume is for either a mesh or points"},
    };
    static const struct error largest_scratch = {
        STATUS_OVER_LIMIT,
        "the points take more cells than this device can bind; raise the voxel size or the radius"};
    static const struct error largest_volume = {
        STATUS_OVER_LIMIT,
        "the volume is full, and as large as this device can bind; raise the voxel size"};
    if (fault == SPARSE_FULL && grid->is_largest) {
        return grid->is_scratch ? &largest_scratch : &largest_volume;
    }
    return &failures[fault];
}

void sparse_fail_on(struct job *job, const struct sparse_grid *grid, enum sparse_fault fault)
{
    job_copy(job, failure_flag_add(job, failure_of(grid, fault)),
             range_part(grid->state, (uint64_t)fault * WORD_BYTES, WORD_BYTES));
}

static void launch_pass(struct job *job, const struct sparse_grid *grid,
                        const struct sparse_insertion *insertion, enum pass pass,
                        const struct range counts_and_ends[2])
{
    struct insert_push push = {insertion->settings, insertion->item_count, insertion->most_cells};
    push.wanted.kind = grid->kind;
    push.wanted.capacity = grid->capacity;
    uint64_t items = pass == BEGIN ? 1
                     : pass == END ? divide_up(2 * (uint64_t)grid->capacity, END_ITEMS_PER_THREAD)
                                   : insertion->item_count;
    const struct use uses[] = {
        {grid->index, pass != BEGIN && pass != COUNT}, {grid->state, true},  {insertion->boxes},
        {counts_and_ends[0], pass == COUNT},           {counts_and_ends[1]},
    };
    shader_launch(job, (struct variant){&insert_shader, {pass}}, uses, &push,
                  sparse_item_groups(job, items), 1);
}

void sparse_begin(struct job *job, const struct sparse_grid *grid,
                  struct sparse_insertion *insertion)
{
    uint64_t most = smaller(job->device->info->largest_binding / SPARSE_BOX_BYTES,
                            INT32_MAX / insertion->most_cells);
    if (insertion->item_count > most) {
        error_set(job->error, STATUS_OVER_LIMIT,
                  "%u points are more than one step takes on this device, which is %" PRIu64,
                  insertion->item_count, most);
    }
    insertion->boxes = job_scratch(job, (uint64_t)insertion->item_count * SPARSE_BOX_BYTES);
    const struct range none = job_scratch(job, 0);
    launch_pass(job, grid, insertion, BEGIN, (struct range[]){none, none});
}

void sparse_insert(struct job *job, const struct sparse_grid *grid,
                   const struct sparse_insertion *insertion)
{
    struct range counts_and_ends[2];
    for (size_t i = 0; i < COUNT_OF(counts_and_ends); i++) {
        counts_and_ends[i] = job_scratch(job, (uint64_t)insertion->item_count * WORD_BYTES);
    }
    launch_pass(job, grid, insertion, CLAIM, counts_and_ends);
    launch_pass(job, grid, insertion, COUNT, counts_and_ends);
    scan_words(job, (struct scan){0}, counts_and_ends[0], counts_and_ends[1]);
    launch_pass(job, grid, insertion, NUMBER, counts_and_ends);
    launch_pass(job, grid, insertion, END, counts_and_ends);
    sparse_fail_on(job, grid, SPARSE_FULL);
    sparse_fail_on(job, grid, SPARSE_TOO_FAR);
    if (!grid->is_scratch) {
        sparse_fail_on(job, grid, SPARSE_OTHER_SETTINGS);
        sparse_fail_on(job, grid, SPARSE_OTHER_CONTENTS);
    }
}

void sparse_check_read(struct job *job, const struct sparse_grid *grid, struct range totals,
                       const uint32_t room[2])
{
    const struct use uses[] = {{grid->index}, {grid->state, true}, {totals}};
    const uint32_t push[] = {room[0], room[1], grid->kind, grid->capacity};
    shader_launch(job, (struct variant){&outcome_shader}, uses, push, 1, 1);
    sparse_fail_on(job, grid, SPARSE_OTHER_CONTENTS);
    sparse_fail_on(job, grid, SPARSE_NO_ROOM);
}

void sparse_copy(struct job *job, const struct sparse_grid *to, const struct sparse_grid *from)
{
    for (uint32_t i = 0; i < layout_of(to->kind).planes; i++) {
        uint64_t size = from->planes[i].size;
        job_copy(job, range_part(to->planes[i], 0, size), from->planes[i]);
        job_fill(job, range_part(to->planes[i], size, to->planes[i].size - size), 0);
    }
    job_fill(job, to->index, 0);
    job_fill(job, to->state, 0);
    const struct use uses[] = {{to->index, true}, {to->state, true}, {from->index}};
    const uint32_t push[] = {to->kind, from->capacity, to->capacity};
    shader_launch(job, (struct variant){&rehash_shader}, uses, push,
                  sparse_item_groups(job, from->capacity), 1);
    sparse_fail_on(job, to, SPARSE_OTHER_CONTENTS);
}
