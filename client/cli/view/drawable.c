// A cloud or a mesh on the GPU, in the arrays that `draw` takes.
#include "client/cli/view/drawable.h"

#include <stdlib.h>

#include "client/cli/fusion/device_model.h"
#include "proto/volume.h"

enum {
    SAMPLED_NORMALS = 1 << 16, // of a volume's mesh; more would slow each version
    SPARE_ELEMENTS = 1 << 16,  // and half as many again, since cameras go on adding to a volume
};

static void upload(struct invocation *call, const void *bytes, size_t size, kiln_buffer **buffer)
{
    if (bytes && size && !device_allocate(call->client, size, buffer, &call->error)) {
        command_check(call, kiln_buffer_write(*buffer, 0, size, bytes));
    }
}

enum status drawable_upload(struct drawable *drawable, struct invocation *call,
                            const struct model *model)
{
    for (size_t i = 0; i < MODEL_ATTRIBUTES; i++) {
        upload(call, model->attributes[i], model->count * model_attribute_bytes[i],
               &drawable->attributes[i]);
    }
    drawable->facing = facing_of(model);
    upload(call, model->triangles.data, ndarray_bytes(&model->triangles), &drawable->triangles);
    return call->error.status;
}

// `draw` and `mesh` name the arrays alike, but for the points.
static kiln_step *add_step(const struct drawable *drawable, kiln_job *job, const char *builtin,
                           const char *points)
{
    const struct {
        const char *name;
        kiln_buffer *buffer;
    } arrays[] = {
        {points, drawable->attributes[MODEL_POINTS]},
        {"normals", drawable->attributes[MODEL_NORMALS]},
        {"point_colors", drawable->attributes[MODEL_COLORS]},
        {"triangles", drawable->triangles},
        {"count", drawable->count},
        {"triangle_count", drawable->triangle_count},
    };
    kiln_step *step = kiln_job_builtin(job, builtin);
    for (size_t i = 0; i < COUNT_OF(arrays); i++) {
        if (arrays[i].buffer) {
            kiln_step_bind(step, arrays[i].name, arrays[i].buffer);
        }
    }
    return step;
}

// Fills the arrays that there are, and gives the numbers of vertices and triangles.
static enum status run_mesh(const struct drawable *drawable, struct invocation *call,
                            kiln_buffer *volume, uint32_t counts[2])
{
    kiln_job *job = kiln_job_create(call->client);
    kiln_step_bind(add_step(drawable, job, "mesh", "vertices"), "volume", volume);
    kiln_job_read(job, drawable->count, 0, sizeof *counts, &counts[0]);
    kiln_job_read(job, drawable->triangle_count, 0, sizeof *counts, &counts[1]);
    command_check(call, kiln_job_run(job));
    kiln_job_destroy(job);
    return call->error.status;
}

static void sample_normals(struct drawable *drawable, struct invocation *call, uint32_t count)
{
    struct model sample = {.count = count < SAMPLED_NORMALS ? count : SAMPLED_NORMALS};
    size_t size = sample.count * model_attribute_bytes[MODEL_NORMALS];
    uint8_t *normals = sample.attributes[MODEL_NORMALS] = size ? malloc(size) : NULL;
    if (normals && !command_check(call, kiln_buffer_read(drawable->attributes[MODEL_NORMALS], 0,
                                                         size, normals))) {
        drawable->facing = facing_of(&sample);
    }
    free(normals);
}

static uint64_t with_room(uint64_t count)
{
    return count + count / 2 + SPARE_ELEMENTS;
}

enum status drawable_extract(struct drawable *drawable, struct invocation *call,
                             kiln_buffer *volume)
{
    kiln_client *client = call->client;
    struct error *error = &call->error;
    struct volume_header header;
    uint32_t counts[2];
    if (kiln_buffer_describe(volume)->size < VOLUME_HEADER_BYTES ||
        command_check(call, kiln_buffer_read(volume, 0, sizeof header, &header)) ||
        header.kind != VOLUME_DISTANCES ||
        device_allocate(client, sizeof *counts, &drawable->count, error) ||
        device_allocate(client, sizeof *counts, &drawable->triangle_count, error) ||
        run_mesh(drawable, call, volume, counts)) {
        return error->status;
    }
    for (size_t i = 0; i < MODEL_ATTRIBUTES; i++) {
        if (i != MODEL_COLORS || header.attributes & VOLUME_HAS_COLORS) {
            device_allocate(client, with_room(counts[0]) * model_attribute_bytes[i],
                            &drawable->attributes[i], error);
        }
    }
    if (device_allocate(client, with_room(counts[1]) * MODEL_TRIANGLE_BYTES, &drawable->triangles,
                        error)) {
        return error->status;
    }
    if (run_mesh(drawable, call, volume, counts) == STATUS_OK) {
        sample_normals(drawable, call, counts[0]);
    }
    return error->status;
}

kiln_step *drawable_record(const struct drawable *drawable, kiln_job *job)
{
    kiln_step *draw = add_step(drawable, job, "draw", "positions");
    kiln_step_set_number(draw, "size", 0);
    return draw;
}

void drawable_free(struct drawable *drawable)
{
    for (size_t i = 0; i < MODEL_ATTRIBUTES; i++) {
        kiln_buffer_destroy(drawable->attributes[i]);
    }
    kiln_buffer_destroy(drawable->triangles);
    kiln_buffer_destroy(drawable->count);
    kiln_buffer_destroy(drawable->triangle_count);
}
