// Loads depth frames and their pictures, and gives them to the built-ins.
#include "client/cli/depth/frame.h"

#include <inttypes.h>

#include "client/cli/depth/warnings.h"

enum {
    MILLIMETRES = 1000,
    PACKED_TOP_VALUE = (1 << 24) - 1
};

enum status depth_frame_read_map(const struct depth_settings *settings, const char *path,
                                 struct depth_map *map, struct error *error)
{
    if (!settings->packed) {
        return depth_map_read(path, &settings->reading, map, error);
    }
    const struct ndarray *pixels = &map->pixels;
    if (format_read_as(path, &settings->reading, &map->pixels, error)) {
        return error->status;
    }
    map->stored = ndarray_type(pixels);
    size_t channels = ndarray_channels(pixels);
    if (element_is_record(&pixels->element) || map->stored != SCALAR_UINT8 ||
        (channels != 3 && channels != 4) || ndarray_bytes(pixels) == 0) {
        char text[SHAPE_TEXT_BYTES];
        return error_set(error, STATUS_INVALID,
                         "%s: --packed takes a colour picture of 8 bits, not shape %s of %s", path,
                         shape_text(&pixels->shape, text), pixels->element.descr);
    }
    return STATUS_OK;
}

uint8_t *depth_frame_reserve(const struct depth_frame *frame, kiln_buffer **buffer, uint64_t size,
                             struct error *error)
{
    if (*buffer && kiln_buffer_describe(*buffer)->size >= size) {
        return kiln_buffer_data(*buffer);
    }
    if (frame->client_lock) {
        pthread_mutex_lock(frame->client_lock);
    }
    kiln_buffer_destroy(*buffer);
    *buffer = NULL;
    const kiln_buffer_desc desc = KILN_DESC(kiln_buffer_desc, .size = size, .shared = true);
    kiln_status status = kiln_buffer_create(frame->client, &desc, buffer);
    if (status != KILN_OK) {
        error_set(error, (enum status)status, "%s", kiln_message(frame->client));
    }
    if (frame->client_lock) {
        pthread_mutex_unlock(frame->client_lock);
    }
    return status == KILN_OK ? kiln_buffer_data(*buffer) : NULL;
}

void *depth_frame_input(struct depth_frame *frame, const struct depth_map *map, struct error *error)
{
    return depth_frame_reserve(frame, &frame->input, ndarray_bytes(&map->pixels), error);
}

uint64_t depth_frame_pixels(const struct depth_frame *frame)
{
    return frame->map->pixels.shape.size[0] * frame->map->pixels.shape.size[1];
}

// ---- The map

static double choose_scale(const struct depth_settings *settings, enum scalar stored)
{
    const struct depth_options *options = &settings->depth;
    const struct calibration *calibration = &settings->calibration;
    if (options->scale > 0) {
        return options->scale;
    }
    if (!settings->is_cloud || options->planes.far > 0) {
        return settings->packed ? PACKED_TOP_VALUE : depth_grid_scale(options, stored);
    }
    bool floats = number_kind(stored) == 'f';
    if (!floats && calibration->depth_scale > 0) {
        diagnostic_print("taking the scale of %g from %s; --scale changes that",
                         calibration->depth_scale, calibration->source);
        return calibration->depth_scale;
    }
    diagnostic_print("assuming a scale of %s for these %s values; --scale changes that",
                     floats ? "1 (metres)" : "1000 (millimetres)",
                     settings->packed ? "packed" : scalar_name(stored));
    return floats ? 1 : MILLIMETRES;
}

// Chooses each type's default scale once for the whole process, so that its note is printed once.
static double scale_for(const struct depth_settings *settings, enum scalar stored)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static double scales[SCALAR_FLOAT64 + 1];
    pthread_mutex_lock(&lock);
    if (scales[stored] == 0) {
        scales[stored] = choose_scale(settings, stored);
    }
    double scale = scales[stored];
    pthread_mutex_unlock(&lock);
    return scale;
}

static const struct camera *pick_camera(const struct calibration *calibration,
                                        const uint64_t size[2], struct error *error)
{
    const struct camera *camera = calibration_pick(calibration, size[1], size[0], error);
    if (camera) {
        warn_of_centre(camera, calibration->source, size[1], size[0]);
    }
    return camera;
}

enum status depth_frame_take(struct depth_frame *frame, const struct depth_map *map,
                             const char *name, struct error *error)
{
    const struct depth_settings *settings = frame->settings;
    const struct ndarray *pixels = &map->pixels;
    frame->map = map;
    if (settings->is_cloud) {
        frame->camera = pick_camera(&settings->calibration, pixels->shape.size, error);
    }
    uint8_t *input = error->status ? NULL : depth_frame_input(frame, map, error);
    if (!input) {
        return error_within(error, "%s", name);
    }
    if (pixels->data) {
        memcpy(input, pixels->data, ndarray_bytes(pixels));
    }
    frame->scale = scale_for(settings, map->stored);
    if (settings->is_cloud && !settings->packed && settings->depth.planes.far == 0 &&
        !frame->has_checked_scale) {
        frame->has_checked_scale = true;
        warn_of_scale(ndarray_type(pixels), input, depth_frame_pixels(frame), frame->scale);
    }
    return STATUS_OK;
}

// ---- The picture

static enum status check_picture(const struct ndarray *picture, struct error *error)
{
    const struct shape *shape = &picture->shape;
    enum scalar type = ndarray_type(picture);
    char text[SHAPE_TEXT_BYTES];
    if (element_is_record(&picture->element) || (type != SCALAR_UINT8 && type != SCALAR_UINT16) ||
        !(shape->axes == 2 || (shape->axes == 3 && shape->size[2] >= 1 && shape->size[2] <= 4))) {
        return error_set(error, STATUS_INVALID,
                         "colours come from a picture of 8 or 16 bits, not shape %s of %s",
                         shape_text(shape, text), picture->element.descr);
    }
    return STATUS_OK;
}

static void expand_to_rgba(const struct ndarray *picture, bool flip, uint32_t *rgba)
{
    uint64_t height = picture->shape.size[0];
    uint64_t width = picture->shape.size[1];
    size_t size = picture->element.size;
    size_t pixel_bytes = ndarray_channels(picture) * size;
    size_t next_channel = ndarray_channels(picture) >= 3 ? size : 0;
    for (uint64_t y = 0; y < height; y++) {
        const uint8_t *row = picture->data + (flip ? height - 1 - y : y) * width * pixel_bytes;
        for (uint64_t x = 0; x < width; x++) {
            const uint8_t *red = row + x * pixel_bytes + size - 1; // its high byte
            *rgba++ = red[0] | red[next_channel] << 8 | red[2 * next_channel] << 16 | 0xffU << 24;
        }
    }
}

static enum status load_picture(struct depth_frame *frame, const char *path, struct error *error)
{
    const struct depth_settings *settings = frame->settings;
    struct ndarray picture;
    const struct read_options options = {.auto_orient = settings->reading.auto_orient};
    if (format_read_as(path, &options, &picture, error) == STATUS_OK) {
        check_picture(&picture, error);
        error_within(error, "%s", path);
    }
    uint64_t bytes = picture.shape.size[0] * picture.shape.size[1] * sizeof(uint32_t);
    void *rgba = error->status ? NULL : depth_frame_reserve(frame, &frame->colors, bytes, error);
    if (rgba) {
        expand_to_rgba(&picture, settings->depth.flip && !settings->flip_depth, rgba);
        memcpy(frame->picture_size, picture.shape.size, sizeof frame->picture_size);
        snprintf(frame->picture_path, sizeof frame->picture_path, "%s", path);
    }
    ndarray_free(&picture);
    return error->status;
}

enum status depth_frame_color(struct depth_frame *frame, const char *path, struct error *error)
{
    if (strcmp(path, frame->picture_path) != 0 && load_picture(frame, path, error)) {
        return error->status;
    }
    const struct calibration *calibration = &frame->settings->color_calibration;
    const uint64_t *size = frame->picture_size;
    const uint64_t *map = frame->map->pixels.shape.size;
    if (calibration->count) {
        frame->color_camera = pick_camera(calibration, size, error);
    } else if (size[0] != map[0] || size[1] != map[1]) {
        error_set(error, STATUS_INVALID,
                  "it is %" PRIu64 "x%" PRIu64 " and the depth map is %" PRIu64 "x%" PRIu64
                  "; register it to the map first, or give --color-camera",
                  size[1], size[0], map[1], map[0]);
    }
    return error_within(error, "%s", path);
}

// ---- The step

// An argument that would change nothing is left out, so that a 0.1.0 daemon still takes the step.
static void set_camera(kiln_step *step, const char *intrinsics, const char *distortion,
                       const struct camera *camera)
{
    kiln_step_set(step, intrinsics, KILN_FLOAT64, camera->intrinsics, COUNT_OF(camera->intrinsics));
    for (size_t i = 0; i < CAMERA_COEFFICIENTS; i++) {
        if (camera->distortion[i] != 0) {
            kiln_step_set(step, distortion, KILN_FLOAT64, camera->distortion, CAMERA_COEFFICIENTS);
            break;
        }
    }
}

static void set_pose(kiln_step *step, const char *name, const struct pose *pose)
{
    kiln_step_set(step, name, KILN_FLOAT64, pose->rows, sizeof pose->rows / sizeof(double));
}

static void set_colors(kiln_step *step, const struct depth_frame *frame)
{
    const struct transform_option *transform = &frame->settings->color_transform;
    kiln_step_bind(step, "colors", frame->colors);
    if (frame->color_camera) {
        set_camera(step, "color_intrinsics", "color_distortion", frame->color_camera);
        kiln_step_set_number(step, "color_height", (double)frame->picture_size[0]);
        kiln_step_set_number(step, "color_width", (double)frame->picture_size[1]);
    }
    if (transform->text) {
        set_pose(step, "color_transform", &transform->pose);
    }
}

kiln_step *depth_frame_add_step(const struct depth_frame *frame, kiln_job *job, const char *builtin,
                                const struct pose *pose)
{
    const struct depth_settings *settings = frame->settings;
    kiln_step *step = kiln_job_builtin(job, builtin);
    kiln_step_bind(step, "depth", frame->input);
    depth_set_arguments(step, &settings->depth, frame->map, frame->scale);
    if (settings->packed) {
        char packing[sizeof "rgba"];
        snprintf(packing, sizeof packing, "%s%s", settings->packed,
                 ndarray_channels(&frame->map->pixels) == 4 ? "a" : "");
        kiln_step_set_text(step, "packed", packing);
    }
    if (frame->camera) {
        set_camera(step, "intrinsics", "distortion", frame->camera);
    }
    if (settings->min_depth > 0) {
        kiln_step_set_number(step, "min_depth", settings->min_depth);
    }
    if (settings->max_depth > 0) {
        kiln_step_set_number(step, "max_depth", settings->max_depth);
    }
    if (settings->radial) {
        kiln_step_set(step, "radial", KILN_BOOL, &(uint32_t){true}, 1);
    }
    if (pose) {
        set_pose(step, "pose", pose);
    }
    if (settings->color) {
        set_colors(step, frame);
    }
    return step;
}
