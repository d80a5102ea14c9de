// kiln depth: depth maps become grids of positions, or point clouds.
#include <strings.h>
#include <unistd.h>

#include "client/cli/depth/convert.h"
#include "client/cli/depth/paths.h"
#include "client/cli/depth/sequence.h"

static enum status parse_intrinsics(const char *text, void *target, struct error *error)
{
    double *numbers = target;
    if (parse_numbers(text, numbers, 4, error) == STATUS_OK &&
        (numbers[0] == 0 || numbers[1] == 0)) {
        error_set(error, STATUS_INVALID, "'%s' has a focal length of 0; the order is FX,FY,CX,CY",
                  text);
    }
    return error->status;
}

static enum status parse_raw(const char *text, void *target, struct error *error)
{
    static const struct {
        enum scalar type;
        const char *names[3]; // the last is ffmpeg's
    } types[] = {
        {SCALAR_UINT8, {"uint8", "u8", "gray"}},
        {SCALAR_UINT16, {"uint16", "u16", "gray16le"}},
        {SCALAR_FLOAT16, {"float16", "f16", "grayf16le"}},
        {SCALAR_FLOAT32, {"float32", "f32", "grayf32le"}},
    };
    struct raw_frames *raw = target;
    const char *colon = strchr(text, ':');
    for (size_t i = 0; colon && i < COUNT_OF(types); i++) {
        for (size_t j = 0; j < COUNT_OF(types[i].names); j++) {
            if (strcasecmp(colon + 1, types[i].names[j]) == 0) {
                char size[64];
                snprintf(size, sizeof size, "%.*s", (int)(colon - text), text);
                raw->type = types[i].type;
                return parse_size(size, &raw->size, error);
            }
        }
    }
    return error_set(error, STATUS_INVALID,
                     "'%s' is not like 640x480:uint16; TYPE is uint8, uint16, float16 or float32",
                     text);
}

static enum status read_pose_file(const char *path, double pose[16], struct error *error)
{
    struct ndarray matrix;
    if (format_read_file(path, &matrix, error)) {
        goto done;
    }
    const struct shape *shape = &matrix.shape;
    uint64_t count = shape_count(shape);
    if (element_is_record(&matrix.element) || matrix.kind == NDARRAY_RAW ||
        (count != 12 && count != 16) ||
        (shape->size[shape->axes - 1] != 4 && shape->size[shape->axes - 1] != count)) {
        char text[SHAPE_TEXT_BYTES];
        error_set(error, STATUS_INVALID, "%s has shape %s, not 3 or 4 rows of 4 numbers", path,
                  shape_text(shape, text));
        goto done;
    }
    for (size_t i = 0; i < count; i++) {
        pose[i] = number_real(ndarray_type(&matrix), matrix.data + i * matrix.element.size);
    }
done:
    ndarray_free(&matrix);
    return error_within(error, "--pose");
}

static enum status read_pose(struct invocation *call, struct depth_settings *settings)
{
    const char *text = settings->pose_text;
    size_t count = 1;
    for (const char *next = text; *next; next++) {
        count += *next == ',';
    }
    settings->pose[15] = 1;
    settings->pose_is_file = count == 1 || access(text, F_OK) == 0;
    if (settings->pose_is_file) {
        return read_pose_file(text, settings->pose, &call->error);
    }
    if ((count != 12 && count != 16) ||
        parse_numbers(text, settings->pose, count, &(struct error){0})) {
        return command_misused(call, "--pose: '%s' is neither 12 or 16 numbers nor a file", text);
    }
    return STATUS_OK;
}

static enum status check_options(struct invocation *call, const struct depth_settings *settings)
{
    const struct read_options *reading = &settings->reading;
    bool cloud = settings->is_cloud;
    bool raw = settings->raw.size.axes;
    const struct {
        bool broken;
        const char *rule;
    } rules[] = {
        {!cloud && settings->max_depth > 0, "--max-depth needs --intrinsics FX,FY,CX,CY"},
        {!cloud && settings->pose_text, "--pose needs --intrinsics FX,FY,CX,CY"},
        {!cloud && settings->color, "--color needs --intrinsics FX,FY,CX,CY"},
        {cloud && settings->offset.count, "--offset is for a grid; --scale sets a cloud's unit"},
        {!raw && settings->newest, "--newest needs --raw WxH:TYPE"},
        {raw && call->operands.list.count > 1, "--raw takes one input; join several with cat"},
        {raw &&
             (reading->channel || reading->page || reading->raw_size.axes || reading->big_endian),
         "--raw frames are one little-endian channel, so --channel, --page, --raw-size and "
         "--big-endian do not apply"},
    };
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        if (rules[i].broken) {
            return command_misused(call, "%s", rules[i].rule);
        }
    }
    return depth_check_options(call, &settings->depth);
}

static enum status convert_one(struct invocation *call, const struct depth_settings *settings)
{
    const char *path = call->operands.list.items[0];
    struct error *error = &call->error;
    struct output output;
    struct depth_map map = {0};
    if (output_plan(&output, settings->output, error) ||
        depth_map_read(path, &settings->reading, &map, error) || command_connect(call)) {
        goto done;
    }
    struct depth_converter converter = {settings, call->client};
    if (!(settings->color && depth_converter_color(&converter, &map, settings->color, error)) &&
        depth_converter_run(&converter, &map, error) == STATUS_OK &&
        depth_converter_check_points(&converter, path, error) == STATUS_OK) {
        depth_converter_write(&converter, &output, error);
    }
done:
    ndarray_free(&map.pixels);
    return error->status;
}

static enum status run_depth(struct invocation *call)
{
    struct depth_settings *settings = call->settings;
    settings->is_cloud = settings->intrinsics[0] != 0;
    if (check_options(call, settings) || (settings->pose_text && read_pose(call, settings))) {
        return call->error.status;
    }
    if (settings->raw.size.axes || call->operands.list.count > 1 ||
        depth_names_are_many(settings->output)) {
        return depth_sequence_run(call);
    }
    return convert_one(call, settings);
}

static const struct command_option options[] = {
    {"output", "OUT", parse_text, offsetof(struct depth_settings, output),
     ".npy, .ply, .csv, .txt or .bin; - prints text", .letter = 'o', .required = true},
    {"offset", "K", parse_optional_number, offsetof(struct depth_settings, offset),
     "a grid's z is depth times K (default 10)"},
    DEPTH_OPTIONS(struct depth_settings),
    {"intrinsics", "FX,FY,CX,CY", parse_intrinsics, offsetof(struct depth_settings, intrinsics),
     "make a cloud, with this pinhole camera"},
    {"max-depth", "M", parse_positive, offsetof(struct depth_settings, max_depth),
     "drop points whose depth is over M"},
    {"pose", "MATRIX", parse_text, offsetof(struct depth_settings, pose_text),
     "camera to world: 12 or 16 numbers, or a file"},
    {"color", "PICTURE", parse_text, offsetof(struct depth_settings, color),
     "colour the points from this picture"},
    {"raw", "WxH:TYPE", parse_raw, offsetof(struct depth_settings, raw),
     "IN is raw frames, such as 640x480:uint16"},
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
               "A cloud is float32 (N, 3), of ((x - CX) d / FX, (y - CY) d / FY, d), without\n"
               "the holes. By default S is 1000 for integers and 1 for floats.\n"
               "\n"
               "For many files or raw frames, OUT is a folder, or has {name} or {frame} in it,\n"
               "or is - or a .bin file for a stream of binary records.",
    .example = "kiln depth kinect.png --intrinsics 525,525,320,240 --scale 5000 -o cloud.ply",
    .options = options,
    .settings_size = sizeof(struct depth_settings),
    .run = run_depth,
};
