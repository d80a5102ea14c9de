// The results of kiln terrain and kiln planet: their buffers, and the files that they go to.
#include "client/cli/render/surface.h"

#include <inttypes.h>

#include "client/cli/resources/named_array.h"
#include "client/cli/resources/transfer.h"

// The daemon's limit, which is checked here before memory is asked for.
enum {
    LARGEST_SIDE = 16385
};

enum status surface_plan(struct invocation *call, struct surface *surface)
{
    const struct surface_options *options = call->settings;
    struct output *outputs = surface->outputs;
    bool any = false;
    *surface = (struct surface){0};
    for (int i = 0; i < SURFACE_PARTS; i++) {
        if (options->paths[i] && output_plan(&outputs[i], options->paths[i], &call->error)) {
            return call->error.status;
        }
        any |= options->paths[i] != NULL;
    }
    if (output_check_distinct(outputs, SURFACE_PARTS, &call->error)) {
        return call->error.status;
    }
    if (!any) {
        return command_misused(call, "%s needs --output OUT, or --picture FILE",
                               call->command->name);
    }
    if (outputs[SURFACE_HEIGHTS].format == &format_ply) {
        outputs[SURFACE_HEIGHTS].format = &format_mesh;
    }
    outputs[SURFACE_HEIGHTS].picture = options->png;
    outputs[SURFACE_NORMALS].picture =
        (struct picture_options){.range = {RANGE_GIVEN, -1, 1}, .flip = options->png.flip};
    outputs[SURFACE_POSITIONS].picture =
        (struct picture_options){.range = {RANGE_AUTO}, .flip = options->png.flip};
    return STATUS_OK;
}

// Several grids have an axis of their own, except in a PNG, which has one below another.
static struct shape shape_of(const struct surface *surface, enum surface_part part)
{
    struct shape shape = {2, {surface->grids * surface->rows, surface->columns}};
    if (surface->grids > 1 && surface->outputs[part].format != &format_png) {
        shape = (struct shape){3, {surface->grids, surface->rows, surface->columns}};
    }
    if (part != SURFACE_HEIGHTS) {
        shape.size[shape.axes++] = 3;
    }
    return shape;
}

enum status surface_create(struct invocation *call, struct surface *surface, uint64_t grids,
                           uint64_t rows, uint64_t columns)
{
    if (rows < 2 || columns < 2 || rows > LARGEST_SIDE || columns > LARGEST_SIDE) {
        return error_set(&call->error, STATUS_INVALID,
                         "a grid has 2 to %d points a side, not %" PRIu64 "x%" PRIu64, LARGEST_SIDE,
                         columns, rows);
    }
    surface->grids = grids;
    surface->rows = rows;
    surface->columns = columns;
    const struct output *outputs = surface->outputs;
    bool positions =
        outputs[SURFACE_POSITIONS].path || outputs[SURFACE_HEIGHTS].format == &format_mesh;
    const bool needed[] = {
        [SURFACE_HEIGHTS] = true,
        [SURFACE_NORMALS] = positions || outputs[SURFACE_NORMALS].path,
        [SURFACE_POSITIONS] = positions,
    };
    command_connect(call);
    for (enum surface_part part = 0; part < COUNT_OF(needed) && !call->error.status; part++) {
        if (needed[part]) {
            transfer_zeros(call, SCALAR_FLOAT32, shape_of(surface, part), &surface->buffers[part]);
        }
    }
    if (outputs[SURFACE_PICTURE].path && !call->error.status) {
        const struct surface_options *options = call->settings;
        view_create_target(call, options->picture_size, &surface->buffers[SURFACE_PICTURE]);
    }
    return call->error.status;
}

void surface_bind(const struct surface *surface, kiln_step *step)
{
    static const char *const names[] = {"heights", "normals", "positions"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (surface->buffers[i]) {
            kiln_step_bind(step, names[i], surface->buffers[i]);
        }
    }
}

static enum status download_mesh(struct invocation *call, const struct surface *surface,
                                 struct ndarray *vertices)
{
    static const enum surface_part halves[] = {SURFACE_POSITIONS, SURFACE_NORMALS};
    const struct shape shape = {4, {surface->grids, surface->rows, surface->columns, 6}};
    const size_t size = 3 * sizeof(float);
    if (ndarray_init(vertices, SCALAR_FLOAT32, shape, &call->error) ||
        ndarray_allocate(vertices, &call->error)) {
        return call->error.status;
    }
    for (size_t half = 0; half < COUNT_OF(halves) && !call->error.status; half++) {
        struct ndarray vectors;
        if (transfer_download(call, surface->buffers[halves[half]], false, &vectors) == STATUS_OK) {
            for (size_t at = 0, end = ndarray_bytes(&vectors); at < end; at += size) {
                memcpy(vertices->data + 2 * at + half * size, vectors.data + at, size);
            }
        }
        ndarray_free(&vectors);
    }
    return call->error.status;
}

enum status surface_finish(struct invocation *call, struct surface *surface, kiln_job *job)
{
    struct output wanted[SURFACE_PARTS];
    size_t count = 0;
    command_check(call, kiln_job_run(job));
    for (int i = 0; i < SURFACE_PARTS && !call->error.status; i++) {
        if (!surface->outputs[i].path) {
            continue;
        }
        struct output *output = &wanted[count++];
        *output = surface->outputs[i];
        if (output->format == &format_mesh) {
            download_mesh(call, surface, &output->array);
        } else {
            named_array_deliver(call, surface->buffers[i], output);
        }
    }
    return output_finish(wanted, count, &call->error);
}
