// Runs the built-ins `fuse` and `mesh`.
#include "client/cli/fusion/mesh.h"

#include "client/cli/fusion/device_model.h"

#define USUAL_VOXEL 0.01

enum {
    VERTICES,
    TRIANGLES,
    COUNTS
};

enum status fused_mesh_begin(struct invocation *call, struct fused_mesh *mesh)
{
    const struct fuse_settings *settings = call->settings;
    bool has_frames = call->operands.list.count > 0;
    *mesh =
        (struct fused_mesh){settings, .voxel = settings->voxel, .truncation = settings->truncation};
    struct volume_header header = {0};
    if (!settings->volume) {
        volume_create(call, VOLUME_DISTANCES, settings->volume_size, &mesh->volume);
    } else if (!volume_open(call, settings->volume + (settings->volume[0] == '@'),
                            settings->volume_size, has_frames || !settings->mesh, &mesh->volume)) {
        volume_read_header(&mesh->volume, &header, &call->error);
    }
    mesh->voxel = mesh->voxel > 0 ? mesh->voxel : header.voxel_size;
    mesh->truncation = mesh->truncation > 0 ? mesh->truncation : header.truncation;
    if (call->error.status || !has_frames) {
        return call->error.status;
    }
    if (mesh->voxel == 0) {
        mesh->voxel = USUAL_VOXEL;
        diagnostic_print("fusing into voxels of %g; --voxel changes that", mesh->voxel);
    }
    if (header.kind &&
        ((float)mesh->voxel != header.voxel_size || (float)mesh->truncation != header.truncation)) {
        error_set(&call->error, STATUS_INVALID,
                  "the volume '%s' was begun with --voxel %g and --truncation %g; leave them out",
                  mesh->volume.name, header.voxel_size, header.truncation);
    }
    return call->error.status;
}

enum status fused_mesh_add(struct fused_mesh *mesh, const struct depth_frame *frame,
                           const struct pose *pose, struct error *error)
{
    kiln_job *job = kiln_job_create(frame->client);
    kiln_step *step = depth_frame_add_step(frame, job, "fuse", pose);
    kiln_step_set_number(step, "voxel", mesh->voxel);
    if (mesh->truncation > 0) {
        kiln_step_set_number(step, "truncation", mesh->truncation);
    }
    return volume_feed(&mesh->volume, job, step, error);
}

// With no buffers for the results, it only counts them.
static kiln_status run_step(const struct fused_mesh *mesh, const struct device_model *vertices,
                            kiln_buffer *triangles, kiln_buffer *counter, uint32_t counts[COUNTS])
{
    static const char *const names[MODEL_ATTRIBUTES] = {
        [MODEL_POINTS] = "vertices", [MODEL_NORMALS] = "normals", [MODEL_COLORS] = "point_colors"};
    kiln_job *job = kiln_job_create(mesh->volume.client);
    kiln_step *step = kiln_job_builtin(job, "mesh");
    kiln_step_bind(step, "volume", mesh->volume.buffer);
    kiln_step_bind_range(step, "count", counter, VERTICES * sizeof *counts, sizeof *counts);
    kiln_step_bind_range(step, "triangle_count", counter, TRIANGLES * sizeof *counts,
                         sizeof *counts);
    if (mesh->settings->min_weight) {
        kiln_step_set_number(step, "min_weight", mesh->settings->min_weight);
    }
    if (triangles) {
        device_model_bind(vertices, vertices->room, step, names);
        kiln_step_bind(step, "triangles", triangles);
    }
    kiln_job_read(job, counter, 0, COUNTS * sizeof *counts, counts);
    kiln_status status = kiln_job_run(job);
    kiln_job_destroy(job);
    return status;
}

// Cameras may go on adding to a named volume, so its mesh is taken from a copy.
static enum status take_snapshot(struct volume *volume, struct error *error)
{
    uint64_t size = kiln_buffer_describe(volume->buffer)->size;
    kiln_buffer *copy;
    if (device_allocate(volume->client, size, &copy, error) == STATUS_OK) {
        kiln_job *job = kiln_job_create(volume->client);
        kiln_job_copy(job, copy, 0, volume->buffer, 0, size);
        device_check(volume->client, kiln_job_run(job), error);
        kiln_job_destroy(job);
        volume->buffer = copy;
    }
    return error->status;
}

static enum status download(const struct device_model *vertices, kiln_buffer *triangles,
                            const uint32_t counts[COUNTS], struct model *model, struct error *error)
{
    struct ndarray *corners = &model->triangles;
    if (device_model_download(vertices, counts[VERTICES], model, error) ||
        ndarray_init(corners, SCALAR_UINT32, (struct shape){2, {counts[TRIANGLES], 3}}, error) ||
        ndarray_allocate(corners, error)) {
        return error->status;
    }
    return device_check(vertices->client,
                        kiln_buffer_read(triangles, 0, ndarray_bytes(corners), corners->data),
                        error);
}

enum status fused_mesh_extract(const struct fused_mesh *mesh, struct model *model,
                               struct error *error)
{
    struct fused_mesh steady = *mesh;
    kiln_client *client = mesh->volume.client;
    struct volume_header header;
    struct device_model vertices = {client};
    kiln_buffer *counter;
    kiln_buffer *triangles;
    uint32_t counts[COUNTS];
    if ((mesh->volume.name && take_snapshot(&steady.volume, error)) ||
        volume_read_header(&steady.volume, &header, error) ||
        device_allocate(client, sizeof counts, &counter, error) ||
        device_check(client, run_step(&steady, NULL, NULL, counter, counts), error)) {
        return error->status;
    }
    if (counts[TRIANGLES] == 0) {
        return error_set(error, STATUS_INVALID, "there is no surface: %s",
                         header.count ? "no cube of eight voxels around one was seen often enough; "
                                        "check --voxel, --scale and --min-weight"
                                      : "no frame had a point within the limits");
    }
    unsigned wanted = 1U << MODEL_POINTS |
                      (unsigned)mesh->settings->frames.normals << MODEL_NORMALS |
                      (header.attributes & VOLUME_HAS_COLORS ? 1U << MODEL_COLORS : 0);
    if (!device_model_reserve(&vertices, counts[VERTICES], wanted, error) &&
        !device_allocate(client, (uint64_t)counts[TRIANGLES] * MODEL_TRIANGLE_BYTES, &triangles,
                         error) &&
        !device_check(client, run_step(&steady, &vertices, triangles, counter, counts), error)) {
        download(&vertices, triangles, counts, model, error);
    }
    return error->status;
}
