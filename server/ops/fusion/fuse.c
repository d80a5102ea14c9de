// The built-in that adds a depth frame to a sparse volume of signed distances.
//
// The frame makes the blocks around its points, and changes only those. So its cost does not grow
// with the volume, and the volume's contents do not depend on the order of frames.
#include <math.h>

#include "server/base/arithmetic.h"
#include "server/ops/depth/depth_frame.h"
#include "server/ops/fusion/sparse.h"

// These follow shaders/fusion/volume.glsl and shaders/fusion/fuse_boxes.comp.
enum {
    BLOCK_SIDE = 8,
    TILE_SIDE = 16,
    MARK_BITS = 32
};

// In voxels. A thinner band would leave gaps in a mesh, and a point's work grows with its cube.
enum {
    LEAST_TRUNCATION = 2,
    USUAL_TRUNCATION = 4,
    MOST_TRUNCATION = 16
};

struct push {
    struct transform transform;
    struct lens lens;
    float voxel_size;
    float truncation;
    union {
        uint32_t most_blocks; // for the boxes
        uint32_t has_colors;  // for the integration
    };
};

static const uint32_t boxes_code[] =
#include "fuse_boxes.inc"
    ;

static const uint32_t list_code[] =
#include "fuse_list.inc"
    ;

static const uint32_t integrate_code[] =
#include "fuse_integrate.inc"
    ;

static const struct shader boxes_shader = {boxes_code, sizeof boxes_code, 5, sizeof(struct push)};
static const struct shader list_shader = {list_code, sizeof list_code, 5, sizeof(uint32_t)};
static const struct shader integrate_shader = {integrate_code, sizeof integrate_code, 7,
                                               sizeof(struct push)};

enum {
    VOLUME = FRAME_ARGUMENTS,
    VOXEL,
    TRUNCATION
};

static const struct argument_rule rules[] = {
    FRAME_RULES,
    [VOLUME] = {"volume", ARGUMENT_RANGE, true, ARGUMENT_IN_OUT},
    [VOXEL] = {"voxel", ARGUMENT_NUMBER, true},
    [TRUNCATION] = {"truncation", ARGUMENT_NUMBER},
};

static struct volume_header read_settings(const struct argument *arguments, struct error *error)
{
    float voxel = sparse_read_size(&arguments[VOXEL], "voxel", error);
    struct volume_header settings = {
        .voxel_size = voxel,
        .truncation = arguments[TRUNCATION].given
                          ? sparse_read_size(&arguments[TRUNCATION], "truncation", error)
                          : USUAL_TRUNCATION * voxel,
        .attributes = arguments[FRAME_COLORS].given ? VOLUME_HAS_COLORS : 0,
    };
    if (settings.truncation < LEAST_TRUNCATION * voxel ||
        settings.truncation > MOST_TRUNCATION * voxel) {
        error_set(error, STATUS_INVALID, "'truncation' must be %d to %d voxels, %g to %g, not %g",
                  LEAST_TRUNCATION, MOST_TRUNCATION, LEAST_TRUNCATION * voxel,
                  MOST_TRUNCATION * voxel, settings.truncation);
    }
    return settings;
}

// Makes the frame's blocks, and returns their boxes.
static struct range make_blocks(struct job *job, const struct depth_frame *frame,
                                const struct sparse_grid *volume, struct volume_header settings)
{
    uint32_t side = (uint32_t)ceilf(2 * settings.truncation / settings.voxel_size / BLOCK_SIDE) + 1;
    struct sparse_insertion insertion = {settings, (uint32_t)frame->source.pixels,
                                         side * side * side};
    sparse_begin(job, volume, &insertion);
    const struct push push = {frame->pose, frame->lens, settings.voxel_size, settings.truncation,
                              .most_blocks = side};
    const struct use uses[] = {
        {volume->index}, {volume->state, true}, {insertion.boxes, true},
        {frame->depths}, {frame->rays},
    };
    shader_launch(job, (struct variant){&boxes_shader}, uses, &push,
                  divide_up(frame->lens.size[0], TILE_SIDE),
                  divide_up(frame->lens.size[1], TILE_SIDE));
    sparse_insert(job, volume, &insertion);
    return insertion.boxes;
}

static struct range list_blocks(struct job *job, const struct sparse_grid *volume,
                                struct range boxes)
{
    struct range marks = job_scratch(job, divide_up(volume->capacity, MARK_BITS) * WORD_BYTES);
    struct range list = job_scratch(job, (uint64_t)volume->capacity * WORD_BYTES);
    job_fill(job, marks, 0);
    const struct use uses[] = {
        {volume->index}, {volume->state, true}, {boxes}, {marks, true}, {list, true}};
    const uint32_t pixels = (uint32_t)(boxes.size / SPARSE_BOX_BYTES);
    shader_launch(job, (struct variant){&list_shader}, uses, &pixels,
                  sparse_item_groups(job, pixels), 1);
    return list;
}

static void expand(struct job *job, const struct argument *arguments)
{
    struct ranges ranges = {job, rules, arguments};
    struct depth_frame frame = depth_frame_read(&ranges);
    const struct sparse_grid volume = sparse_take(&ranges, VOLUME, VOLUME_DISTANCES);
    const struct volume_header settings = read_settings(arguments, job->error);
    const struct push push = {transform_invert(&frame.pose, job->error), frame.lens,
                              settings.voxel_size, settings.truncation,
                              .has_colors = frame.picture.size > 0};
    depth_frame_check_size(job, &frame, SPARSE_BOX_BYTES);
    if (larger(frame.lens.size[0], frame.lens.size[1]) > (uint64_t)UINT16_MAX * TILE_SIDE) {
        error_set(job->error, STATUS_OVER_LIMIT, "a map to fuse may be %d pixels a side",
                  UINT16_MAX * TILE_SIDE);
    }
    if (job->error->status) {
        return;
    }
    depth_frame_prepare(job, &frame);
    if (frame.colors.size && frame.colors.buffer->resource.on_host) {
        // Voxels read colours here and there, which would be slow over the bus.
        frame.colors = job_scratch(job, frame.picture.size);
        job_copy(job, frame.colors, frame.picture);
    }
    struct range list = list_blocks(job, &volume, make_blocks(job, &frame, &volume, settings));
    const struct use uses[] = {
        {volume.index},
        {volume.state},
        {list},
        {frame.depths},
        {frame.colors},
        {volume.planes[PLANE_DISTANCES], true},
        {volume.planes[PLANE_VOXEL_COLORS], true},
    };
    shader_launch(job, (struct variant){&integrate_shader}, uses, &push,
                  sparse_block_groups(job, &volume), 1);
}

const struct builtin builtin_fuse = {"fuse", rules, COUNT_OF(rules), expand};
