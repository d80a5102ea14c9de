// kiln depth: depth maps become grids of positions, or point clouds.
#include "client/cli/depth/convert.h"
#include "client/cli/depth/paths.h"
#include "client/cli/depth/sequence.h"

static enum status convert_one(struct invocation *call, const struct depth_settings *settings)
{
    const char *path = call->operands.list.items[0];
    struct error *error = &call->error;
    struct output output;
    struct depth_map map = {0};
    const struct depth_names names = {settings, &call->operands};
    char picture[PATH_MAX];
    if (output_plan(&output, settings->output, error) ||
        (settings->color && depth_names_expand(&names, settings->color, 0, picture, error)) ||
        depth_frame_read_map(settings, path, &map, error) || command_connect(call)) {
        goto done;
    }
    struct depth_converter converter = {{settings, call->client}};
    const struct pose *pose = settings->pose.text ? &settings->pose.pose : NULL;
    if (!depth_frame_take(&converter.frame, &map, path, error) &&
        !(settings->color && depth_frame_color(&converter.frame, picture, error)) &&
        !depth_converter_run(&converter, pose, error) &&
        !depth_converter_check_points(&converter, path, error)) {
        depth_converter_write(&converter, &output, error);
    }
done:
    ndarray_free(&map.pixels);
    return error->status;
}

static enum status run_depth(struct invocation *call)
{
    struct depth_settings *settings = call->settings;
    if (depth_settings_resolve(call, settings)) {
        return call->error.status;
    }
    if (settings->normals && !settings->is_cloud) {
        return command_misused(call, "--normals needs --intrinsics FX,FY,CX,CY or --camera FILE");
    }
    const struct format *format = format_of_path(settings->output);
    if (!settings->is_cloud && !settings->offset.count &&
        (format == &format_ply || format == &format_pcd)) {
        diagnostic_print("with no camera, x and y count pixels; for a cloud in metres, add "
                         "--camera FILE or --intrinsics FX,FY,CX,CY");
    }
    if (settings->raw.size.axes || call->operands.list.count > 1 ||
        depth_names_are_many(settings->output)) {
        return depth_sequence_run(call);
    }
    return convert_one(call, settings);
}

static const struct command_option options[] = {
    {"output", "OUT", parse_text, offsetof(struct depth_settings, output),
     ".npy, .ply, .pcd, .csv, .txt or .bin; - prints text", .letter = 'o', .required = true},
    {"offset", "K", parse_optional_number, offsetof(struct depth_settings, offset),
     "a grid's z is depth times K (default 10)"},
    {"pose", "MATRIX", parse_text, offsetof(struct depth_settings, pose.text),
     "camera to world: 12 or 16 numbers, or a file"},
    FRAME_OPTIONS,
    {"newest", NULL, parse_flag, offsetof(struct depth_settings, newest),
     "skip raw frames rather than fall behind"},
    DEPTH_MAP_OPTIONS(struct depth_settings),
    {0},
};

const struct command depth_command = {
    .name = "depth",
    .operands = "IN...",
    .summary = "Turn depth maps into grids of positions or point clouds",
    .details = "IN is a PNG, JPEG, TIFF, EXR, PGM, PFM, NPY, .raw or text file. The pixel in\n"
               "column x and row y, from the top left, has the depth d = its value / S.\n"
               "\n"
               "A grid is float32 (H, W, 3), of (x, y, d * K). By default S is 255 for 8-bit\n"
               "integers, 65535 for 16-bit ones, and otherwise 1.\n"
               "\n"
               "With a camera the result is a cloud: float32 (N, 3), of ((x - CX) d / FX,\n"
               "(y - CY) d / FY, d), without the holes and with the lens undone. By default S\n"
               "is then 1000 for integers and 1 for floats.\n"
               "\n"
               "For many files or raw frames, OUT is a folder, or has {name} or {frame} in it,\n"
               "or is - or a .bin file for a stream of binary records.",
    .example = "kiln depth kinect.png --intrinsics 525,525,320,240 --scale 5000 -o cloud.ply",
    .options = options,
    .settings_size = sizeof(struct depth_settings),
    .run = run_depth,
};
