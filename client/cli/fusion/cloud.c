// Runs the built-ins `cloud`, `points_add`, `points_mean` and `inliers`.
#include "client/cli/fusion/cloud.h"

#include <inttypes.h>

static bool has_voxels(const struct fused_cloud *cloud)
{
    return cloud->settings->voxel > 0;
}

enum status fused_cloud_begin(struct invocation *call, struct fused_cloud *cloud)
{
    const struct fuse_settings *settings = call->settings;
    *cloud = (struct fused_cloud){settings, .staged = {call->client}};
    if (has_voxels(cloud)) {
        volume_create(call, VOLUME_POINTS, settings->volume ? 0 : settings->volume_size,
                      &cloud->volume);
    }
    return device_allocate(call->client, sizeof(uint32_t), &cloud->count, &call->error);
}

static enum status check_attributes(struct fused_cloud *cloud, unsigned attributes,
                                    struct error *error)
{
    if (cloud->settings->frames.normals && !(attributes & 1U << MODEL_NORMALS)) {
        return error_set(error, STATUS_INVALID,
                         "it has no normals, and --normals finds those of depth maps alone");
    }
    cloud->attributes = cloud->attributes ? cloud->attributes : attributes;
    unsigned differing = cloud->attributes ^ attributes;
    if (differing) {
        int attribute = differing & 1U << MODEL_COLORS ? MODEL_COLORS : MODEL_NORMALS;
        return error_set(error, STATUS_INVALID, "it %s %s, unlike the first input",
                         attributes & 1U << attribute ? "has" : "lacks",
                         attribute == MODEL_COLORS ? "colours" : "normals");
    }
    return STATUS_OK;
}

static kiln_step *add_staged(struct fused_cloud *cloud, kiln_job *job, uint64_t room)
{
    kiln_step *step = kiln_job_builtin(job, "points_add");
    device_model_bind(&cloud->staged, room, step, cloud_argument_names);
    kiln_step_set_number(step, "voxel", cloud->settings->voxel);
    return step;
}

enum status fused_cloud_add_frame(struct fused_cloud *cloud, struct depth_converter *converter,
                                  const struct pose *pose, struct error *error)
{
    const struct depth_frame *frame = &converter->frame;
    if (check_attributes(cloud, depth_attribute_bits(frame->settings), error)) {
        return error->status;
    }
    if (!has_voxels(cloud)) {
        return depth_converter_run(converter, pose, error)
                   ? error->status
                   : model_append(&cloud->points, &converter->result, error);
    }
    uint64_t pixels = depth_frame_pixels(frame);
    if (device_model_reserve(&cloud->staged, pixels, cloud->attributes, error)) {
        return error->status;
    }
    kiln_job *job = kiln_job_create(frame->client);
    kiln_step *step = depth_frame_add_step(frame, job, "cloud", pose);
    device_model_bind(&cloud->staged, pixels, step, cloud_argument_names);
    kiln_step_bind(step, "count", cloud->count);
    step = add_staged(cloud, job, pixels);
    kiln_step_bind(step, "count", cloud->count);
    return volume_feed(&cloud->volume, job, step, error);
}

enum status fused_cloud_add_points(struct fused_cloud *cloud, const struct model *part,
                                   struct error *error)
{
    // A step takes only so many points, and its scratch memory grows with them.
    const uint64_t most_at_once = 1 << 20;
    if (check_attributes(cloud, model_attribute_bits(part), error)) {
        return error->status;
    }
    if (!has_voxels(cloud)) {
        return model_append(&cloud->points, part, error);
    }
    for (uint64_t first = 0; first < part->count && !error->status; first += most_at_once) {
        struct model run = {part->count - first < most_at_once ? part->count - first
                                                               : most_at_once};
        for (int i = 0; i < MODEL_ATTRIBUTES; i++) {
            if (part->attributes[i]) {
                run.attributes[i] = part->attributes[i] + first * model_attribute_bytes[i];
            }
        }
        if (device_model_upload(&cloud->staged, &run, error) == STATUS_OK) {
            kiln_job *job = kiln_job_create(cloud->staged.client);
            volume_feed(&cloud->volume, job, add_staged(cloud, job, run.count), error);
        }
    }
    return error->status;
}

// Runs the job, and destroys it. Returns the count that it leaves.
static uint32_t run_and_count(struct fused_cloud *cloud, kiln_job *job, struct error *error)
{
    uint32_t count = 0;
    kiln_job_read(job, cloud->count, 0, sizeof count, &count);
    if (!error->status) {
        device_check(cloud->staged.client, kiln_job_run(job), error);
    }
    kiln_job_destroy(job);
    return count;
}

static uint32_t stage_means(struct fused_cloud *cloud, struct error *error)
{
    static const char *const names[MODEL_ATTRIBUTES] = {[MODEL_POINTS] = "output",
                                                        [MODEL_NORMALS] = "output_normals",
                                                        [MODEL_COLORS] = "output_colors"};
    struct volume_header header;
    if (volume_read_header(&cloud->volume, &header, error) || header.count == 0 ||
        device_model_reserve(&cloud->staged, header.count, cloud->attributes, error)) {
        return 0;
    }
    kiln_job *job = kiln_job_create(cloud->staged.client);
    kiln_step *step = kiln_job_builtin(job, "points_mean");
    kiln_step_bind(step, "volume", cloud->volume.buffer);
    device_model_bind(&cloud->staged, header.count, step, names);
    kiln_step_bind(step, "output_count", cloud->count);
    return run_and_count(cloud, job, error);
}

// Returns how many of the staged points are left.
static uint32_t remove_outliers(struct fused_cloud *cloud, uint64_t count, struct error *error)
{
    const struct outlier_rule *rule = &cloud->settings->outliers;
    struct device_model *all = &cloud->staged;
    struct device_model kept = {all->client};
    kiln_buffer *flags;
    if (device_model_reserve(&kept, count, cloud->attributes, error) ||
        device_allocate(all->client, count * sizeof(uint32_t), &flags, error)) {
        return 0;
    }
    kiln_job *job = kiln_job_create(all->client);
    kiln_step *step = kiln_job_builtin(job, "inliers");
    kiln_step_bind_range(step, "points", all->attributes[MODEL_POINTS], 0,
                         count * model_attribute_bytes[MODEL_POINTS]);
    kiln_step_bind(step, "flags", flags);
    kiln_step_set_number(step, "radius", rule->radius);
    kiln_step_set_number(step, "neighbors", rule->neighbors);
    for (int i = 0; i < MODEL_ATTRIBUTES; i++) {
        if (all->attributes[i]) {
            size_t words = model_attribute_bytes[i] / sizeof(uint32_t);
            step = kiln_job_builtin(job, "compact");
            kiln_step_bind_range(step, "input", all->attributes[i], 0,
                                 count * model_attribute_bytes[i]);
            kiln_step_bind(step, "flags", flags);
            kiln_step_set_number(step, "width", (double)words);
            kiln_step_bind(step, "output", kept.attributes[i]);
            kiln_step_bind(step, "count", cloud->count);
        }
    }
    uint32_t left = run_and_count(cloud, job, error);
    device_model_free(all);
    *all = kept;
    if (left == 0) {
        error_set(error, STATUS_INVALID, "none of the %" PRIu64 " points has %u others within %g",
                  count, rule->neighbors, rule->radius);
    }
    error_within(error, "--outliers");
    return left;
}

enum status fused_cloud_finish(struct fused_cloud *cloud, struct error *error)
{
    bool removes_outliers = cloud->settings->outliers.radius > 0;
    uint64_t count = has_voxels(cloud) ? stage_means(cloud, error) : cloud->points.count;
    if (count == 0) {
        return error_set(error, STATUS_INVALID, "no input has a point within the limits");
    }
    if (removes_outliers &&
        (has_voxels(cloud) || !device_model_upload(&cloud->staged, &cloud->points, error))) {
        count = remove_outliers(cloud, count, error);
    }
    if (!error->status && (has_voxels(cloud) || removes_outliers)) {
        device_model_download(&cloud->staged, count, &cloud->points, error);
    }
    return error->status;
}
