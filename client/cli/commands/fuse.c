// kiln fuse: depth frames and their poses become one cloud, or one mesh.
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "client/cli/depth/pictures.h"
#include "client/cli/depth/warnings.h"
#include "client/cli/depth/workers.h"
#include "client/cli/formats/ply.h"
#include "client/cli/fusion/cloud.h"
#include "client/cli/fusion/mesh.h"
#include "client/cli/fusion/recording.h"

struct fusion {
    const struct fuse_settings *settings;
    struct recording recording;
    struct fused_cloud cloud;
    struct fused_mesh mesh;
    struct model surface;
    struct output outputs[2]; // the cloud if there is one, and then the mesh
    size_t output_count;
};

static enum status parse_outliers(const char *text, void *target, struct error *error)
{
    double numbers[2];
    if (parse_numbers(text, numbers, COUNT_OF(numbers), error) == STATUS_OK &&
        (numbers[0] <= 0 || numbers[1] < 1 || numbers[1] >= UINT32_MAX ||
         numbers[1] != floor(numbers[1]))) {
        error_set(error, STATUS_INVALID, "'%s' is not a radius and a count, such as 0.05,16", text);
    }
    if (!error->status) {
        *(struct outlier_rule *)target = (struct outlier_rule){numbers[0], (uint32_t)numbers[1]};
    }
    return error->status;
}

static enum status parse_bytes(const char *text, void *target, struct error *error)
{
    static const char units[] = "KMGT";
    char *end;
    double bytes = strtod(text, &end);
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit) {
        bytes = ldexp(bytes, 10 * (int)(unit - units + 1));
    }
    if (end[unit != NULL] || !(bytes >= 1 && bytes < 0x1p62)) {
        return error_set(error, STATUS_INVALID, "'%s' is not a size such as 512M or 2G", text);
    }
    *(uint64_t *)target = (uint64_t)bytes;
    return STATUS_OK;
}

static bool is_cloud_file(const char *path)
{
    return format_of_path(path) == &format_ply;
}

static bool makes_distances(const struct fuse_settings *settings)
{
    return settings->mesh || settings->volume;
}

static enum status check_options(struct invocation *call, const struct fuse_settings *settings)
{
    const struct depth_settings *frames = &settings->frames;
    size_t inputs = call->operands.list.count;
    size_t clouds = 0;
    for (size_t i = 0; i < inputs; i++) {
        clouds += is_cloud_file(call->operands.list.items[i]);
    }
    bool has_camera = frames->camera.file || frames->camera.intrinsics[0] != 0;
    bool has_poses = settings->poses || frames->pose.text;
    const struct {
        bool broken;
        const char *rule;
    } rules[] = {
        {!inputs && !settings->volume, "fuse needs IN..., or --volume NAME"},
        {!settings->cloud && !makes_distances(settings),
         "fuse needs --cloud FILE, --mesh FILE or --volume NAME"},
        {!inputs && (settings->cloud || has_poses || frames->raw.size.axes),
         "--cloud, --raw and poses need IN...; a volume gives a mesh"},
        {inputs > clouds && !has_camera,
         "depth maps need --camera FILE or --intrinsics FX,FY,CX,CY"},
        {(inputs - clouds > 1 || frames->raw.size.axes) && !has_poses,
         "several frames need --poses FILE, or --pose MATRIX if the camera stood still"},
        {frames->color && pictures_are_among(frames->color, &call->operands),
         "--color takes one word: a folder, or a pattern such as 'rgb/{name}.jpg'"},
        {settings->poses && frames->pose.text, "give --poses or --pose, not both"},
        {clouds && makes_distances(settings),
         "a mesh is made from depth maps; a PLY's points do not say where they were seen from"},
        {clouds && clouds == inputs && (has_camera || frames->depth.scale > 0),
         "a camera and --scale are for depth maps, and these inputs are clouds"},
        {settings->mesh && !is_cloud_file(settings->mesh) && strcmp(settings->mesh, "-") != 0,
         "--mesh writes PLY, so end its name in .ply"},
        {!settings->cloud && settings->outliers.radius > 0, "--outliers needs --cloud FILE"},
        {!settings->mesh && settings->min_weight, "--min-weight needs --mesh FILE"},
        {!makes_distances(settings) && settings->truncation > 0, "--truncation needs --mesh FILE"},
    };
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        if (rules[i].broken) {
            return command_misused(call, "%s", rules[i].rule);
        }
    }
    return STATUS_OK;
}

static enum status plan_output(struct invocation *call, const char *path, struct fusion *fusion)
{
    struct stat target;
    bool exists = stat(path, &target) == 0;
    for (size_t i = 0; exists && i < call->operands.list.count; i++) {
        struct stat input;
        if (stat(call->operands.list.items[i], &input) == 0 && input.st_dev == target.st_dev &&
            input.st_ino == target.st_ino) {
            return error_set(&call->error, STATUS_INVALID,
                             "writing %s would replace an input; choose another name", path);
        }
    }
    output_plan(&fusion->outputs[fusion->output_count++], path, &call->error);
    return output_check_distinct(fusion->outputs, fusion->output_count, &call->error);
}

// A missing file is better found before an hour's work than after it.
static enum status check_inputs(struct invocation *call)
{
    for (size_t i = 0; i < call->operands.list.count; i++) {
        const char *path = call->operands.list.items[i];
        if (strcmp(path, "-") != 0 && !named_file_is_input(path) &&
            stat(path, &(struct stat){0}) != 0) {
            return error_errno(&call->error, STATUS_NOT_FOUND, "cannot open %s", path);
        }
    }
    return STATUS_OK;
}

static void read_cloud(struct worker *worker, const struct pose *pose)
{
    struct model *cloud = &worker->cloud;
    if (ply_read_model(worker->path, cloud, &worker->error) || cloud->count == 0) {
        return;
    }
    float first[3];
    memcpy(first, cloud->attributes[MODEL_POINTS], sizeof first);
    warn_of_distance(hypotf(hypotf(first[0], first[1]), first[2]), worker->path);
    if (pose) {
        pose_apply(pose, cloud);
    }
}

static void read_input(struct worker *worker)
{
    const struct recording *recording = &((const struct fusion *)worker->all->user)->recording;
    struct error *error = &worker->error;
    const struct pose *pose = recording_pose(recording, worker->number, error);
    if (error->status || recording_leaves_out(recording, worker->number)) {
        return;
    }
    if (is_cloud_file(worker->path)) {
        read_cloud(worker, pose);
        return;
    }
    char path[PATH_MAX];
    const char *picture = recording_picture(recording, worker->number, path, error);
    if (!error->status) {
        worker_load(worker, picture);
    }
}

static void add_input(struct worker *worker)
{
    struct fusion *fusion = worker->all->user;
    struct error *error = &worker->error;
    const struct pose *pose = recording_pose(&fusion->recording, worker->number, error);
    if (recording_leaves_out(&fusion->recording, worker->number)) {
        return;
    }
    if (is_cloud_file(worker->path)) {
        fused_cloud_add_points(&fusion->cloud, &worker->cloud, error);
    } else if (fusion->settings->cloud) {
        fused_cloud_add_frame(&fusion->cloud, &worker->converter, pose, error);
    }
    if (!error->status && makes_distances(fusion->settings)) {
        fused_mesh_add(&fusion->mesh, &worker->converter.frame, pose, error);
    }
    error_within(error, "%s", worker->path);
}

static enum status add_inputs(struct fusion *fusion, struct workers *workers)
{
    struct error *error = &workers->call->error;
    if (workers->call->operands.list.count == 0) {
        return STATUS_OK;
    }
    if (workers_run(workers) == STATUS_OK) {
        recording_check_end(&fusion->recording, workers->finished, error);
    }
    if (error->status && fusion->settings->volume) {
        diagnostic_print("stopped after %zu frame%s, which the volume keeps",
                         (size_t)workers->finished, workers->finished == 1 ? "" : "s");
    }
    return error->status ? error->status : volume_check_name(&fusion->mesh.volume, error);
}

static enum status write_results(struct fusion *fusion, struct error *error)
{
    struct output *output = fusion->outputs;
    if (fusion->settings->cloud && !fused_cloud_finish(&fusion->cloud, error)) {
        model_to_array(&fusion->cloud.points, &output++->array, error);
    }
    if (fusion->settings->mesh && !error->status &&
        !fused_mesh_extract(&fusion->mesh, &fusion->surface, error)) {
        model_to_array(&fusion->surface, &output->array, error);
        output->triangles = &fusion->surface.triangles;
    }
    return output_finish(fusion->outputs, fusion->output_count, error);
}

static enum status run_fuse(struct invocation *call)
{
    struct fuse_settings *settings = call->settings;
    struct fusion fusion = {settings};
    struct workers workers = {call, &fusion, read_input, add_input, .shares_client = true};
    if (check_options(call, settings) || depth_settings_resolve(call, &settings->frames) ||
        check_inputs(call) || (settings->cloud && plan_output(call, settings->cloud, &fusion)) ||
        (settings->mesh && plan_output(call, settings->mesh, &fusion)) || workers_open(&workers) ||
        recording_plan(call, workers.frames, &fusion.recording) || command_connect(call) ||
        (settings->cloud && fused_cloud_begin(call, &fusion.cloud)) ||
        (makes_distances(settings) && fused_mesh_begin(call, &fusion.mesh)) ||
        add_inputs(&fusion, &workers)) {
        goto done;
    }
    write_results(&fusion, &call->error);
done:
    model_free(&fusion.surface);
    model_free(&fusion.cloud.points);
    recording_free(&fusion.recording);
    workers_close(&workers);
    return call->error.status;
}

#define AT(member) offsetof(struct fuse_settings, member)

static const struct command_option options[] = {
    {"poses", "FILE", parse_text, AT(poses), "camera to world, for each input"},
    {"pose", "MATRIX", parse_text, AT(frames.pose.text),
     "or one for all: 12 or 16 numbers, or a file"},
    {"max-gap", "SECONDS", parse_positive, AT(max_gap), "from a frame to its pose or picture",
     .fallback = "0.02"},
    {"voxel", "SIZE", parse_positive, AT(voxel), "the side of a voxel; a mesh's default is 0.01"},
    {"cloud", "FILE", parse_text, AT(cloud), "write the points: .ply, .pcd, .npy or .csv"},
    {"outliers", "RADIUS,N", parse_outliers, AT(outliers),
     "drop those with under N others that near"},
    {"mesh", "FILE", parse_text, AT(mesh), "write the surface, as a .ply"},
    {"truncation", "LENGTH", parse_positive, AT(truncation),
     "how far around a surface to fuse (4 voxels)"},
    {"min-weight", "N", parse_count, AT(min_weight), "mesh only what N frames saw"},
    {"volume", "NAME", parse_text, AT(volume), "fuse into this named volume, made if need be"},
    {"volume-size", "BYTES", parse_bytes, AT(volume_size), "fix the volume's size, such as 2G"},
    FRAME_OPTIONS,
    DEPTH_MAP_OPTIONS(struct depth_settings),
    {0},
};

const struct command fuse_command = {
    .name = "fuse",
    .operands = "[IN...]",
    .summary = "Join depth frames into one point cloud or one mesh",
    .details = "IN is a depth map, as for kiln depth, or a PLY cloud.\n"
               "\n"
               "Poses are Redwood's .log, rows of x y z qx qy qz qw, rows of 12 or 16 numbers,\n"
               "an (N, 4, 4) NPY, Open3D's JSON, or a pattern with {name}. Rows may begin with\n"
               "a time. Files that are named by their time are matched to poses and to pictures\n"
               "by it. --color takes a pattern with {name}, or a folder.\n"
               "\n"
               "The cloud has every point or, with --voxel, the mean of those in each voxel.",
    .example = "kiln fuse depth/*.png --camera camera.json --poses poses.log --mesh room.ply",
    .options = options,
    .settings_size = sizeof(struct fuse_settings),
    .run = run_fuse,
};
