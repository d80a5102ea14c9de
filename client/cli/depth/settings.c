// Parses and checks the options that describe depth frames and their cameras.
#include "client/cli/depth/settings.h"

#include <strings.h>
#include <unistd.h>

#include "client/cli/calibration/transform.h"
#include "client/cli/depth/pictures.h"
#include "client/cli/depth/warnings.h"
#include "proto/folder.h"

#define NEEDS_CAMERA " needs --intrinsics FX,FY,CX,CY or --camera FILE"

static size_t count_items(const char *text)
{
    size_t count = 1;
    for (; *text; text++) {
        count += *text == ',';
    }
    return count;
}

enum status depth_parse_intrinsics(const char *text, void *target, struct error *error)
{
    double *numbers = target;
    if (parse_numbers(text, numbers, 4, error) == STATUS_OK &&
        (numbers[0] == 0 || numbers[1] == 0)) {
        error_set(error, STATUS_INVALID, "'%s' has a focal length of 0; the order is FX,FY,CX,CY",
                  text);
    }
    return error->status;
}

enum status depth_parse_distortion(const char *text, void *target, struct error *error)
{
    struct coefficients *coefficients = target;
    size_t count = coefficients->count = count_items(text);
    if (count != 4 && count != 5 && count != CAMERA_COEFFICIENTS) {
        return error_set(error, STATUS_INVALID,
                         "'%s' is not 4, 5 or 8 numbers: K1,K2,P1,P2[,K3[,K4,K5,K6]]", text);
    }
    return parse_numbers(text, coefficients->values, count, error);
}

enum status depth_parse_packing(const char *text, void *target, struct error *error)
{
    if (strcasecmp(text, "rgb") != 0 && strcasecmp(text, "bgr") != 0) {
        return error_set(error, STATUS_INVALID, "'%s' is neither rgb nor bgr", text);
    }
    *(const char **)target = strcasecmp(text, "rgb") == 0 ? "rgb" : "bgr";
    return STATUS_OK;
}

enum status depth_parse_raw(const char *text, void *target, struct error *error)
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

static bool is_given(const struct camera_options *camera)
{
    return camera->file || camera->intrinsics[0] != 0;
}

static enum status check_options(struct invocation *call, const struct depth_settings *settings)
{
    const struct read_options *reading = &settings->reading;
    const struct camera_options *camera = &settings->camera;
    const struct camera_options *second = &settings->color_camera;
    bool cloud = settings->is_cloud;
    bool raw = settings->raw.size.axes;
    const struct {
        bool broken;
        const char *rule;
    } rules[] = {
        {camera->file && camera->intrinsics[0] != 0, "give --camera or --intrinsics, not both"},
        {second->file && second->intrinsics[0] != 0,
         "give --color-camera or --color-intrinsics, not both"},
        {!cloud && camera->distortion.count, "--distortion" NEEDS_CAMERA},
        {!cloud && settings->min_depth != 0, "--min-depth" NEEDS_CAMERA},
        {!cloud && settings->max_depth > 0, "--max-depth" NEEDS_CAMERA},
        {!cloud && settings->radial, "--radial" NEEDS_CAMERA},
        {!cloud && settings->pose.text, "--pose" NEEDS_CAMERA},
        {!cloud && settings->color, "--color" NEEDS_CAMERA},
        {settings->min_depth < 0 ||
             (settings->max_depth > 0 && settings->min_depth > settings->max_depth),
         "--min-depth must lie between 0 and --max-depth"},
        {is_given(second) && !settings->color, "a colour camera needs --color PICTURE"},
        {!is_given(second) && (second->distortion.count || settings->color_transform.text),
         "--color-distortion and --color-transform need --color-camera or --color-intrinsics"},
        {cloud && settings->offset.count, "--offset is for a grid; --scale sets a cloud's unit"},
        {settings->depth.flip && settings->flip_depth, "give --flip or --flip-depth, not both"},
        {settings->packed && (raw || reading->channel),
         "--packed takes three channels of a picture, so --raw and --channel do not apply"},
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

// Coefficients that are typed replace a file's.
static enum status read_camera(const struct camera_options *options, enum camera_role role,
                               struct calibration *calibration, struct error *error)
{
    if (options->file) {
        calibration_read(options->file, role, calibration, error);
    } else if (is_given(options)) {
        calibration->source = role == CAMERA_DEPTH ? "--intrinsics" : "--color-intrinsics";
        calibration->count = 1;
        memcpy(calibration->cameras[0].intrinsics, options->intrinsics, sizeof options->intrinsics);
    }
    for (size_t i = 0; options->distortion.count && i < calibration->count; i++) {
        memcpy(calibration->cameras[i].distortion, options->distortion.values,
               sizeof options->distortion.values);
    }
    return error->status;
}

static enum status read_transform(struct invocation *call, const char *name,
                                  struct transform_option *option)
{
    const char *text = option->text;
    if (!text) {
        return STATUS_OK;
    }
    size_t count = count_items(text);
    double numbers[16];
    option->is_file = count == 1 || access(text, F_OK) == 0;
    if (option->is_file) {
        transform_read(text, &option->pose, &call->error);
        return error_within(&call->error, "%s", name);
    }
    if ((count != 12 && count != 16) || parse_numbers(text, numbers, count, &(struct error){0})) {
        return command_misused(call, "%s: '%s' is neither 12 or 16 numbers nor a file", name, text);
    }
    option->pose = pose_from_matrix(numbers, count);
    return STATUS_OK;
}

static enum status refuse_folders(const struct words *inputs, struct error *error)
{
    for (size_t i = 0; i < inputs->list.count; i++) {
        const char *path = inputs->list.items[i];
        if (folder_exists(path)) {
            return error_set(error, STATUS_INVALID,
                             "%s is a folder; name its maps, as in %s%s*.png", path, path,
                             path[strlen(path) - 1] == '/' ? "" : "/");
        }
    }
    return STATUS_OK;
}

static enum status resolve_color(struct depth_settings *settings, struct error *error)
{
    if (settings->color) {
        pictures_choose_pattern(settings->color, settings->color_pattern, error);
        settings->color = settings->color_pattern;
    }
    return error_within(error, "--color");
}

enum status depth_settings_resolve(struct invocation *call, struct depth_settings *settings)
{
    struct error *error = &call->error;
    settings->is_cloud = is_given(&settings->camera);
    if (check_options(call, settings) || refuse_folders(&call->operands, error) ||
        resolve_color(settings, error) ||
        read_camera(&settings->camera, CAMERA_DEPTH, &settings->calibration, error) ||
        read_camera(&settings->color_camera, CAMERA_COLOR, &settings->color_calibration, error) ||
        read_transform(call, "--pose", &settings->pose) ||
        read_transform(call, "--color-transform", &settings->color_transform)) {
        return error->status;
    }
    settings->depth.flip |= settings->flip_depth;
    if (settings->pose.text) {
        warn_of_pose(&settings->pose.pose, "the pose");
    }
    if (settings->color_calibration.count) {
        warn_of_color_transform(settings->color_transform.text ? &settings->color_transform.pose
                                                               : NULL);
    }
    return STATUS_OK;
}
