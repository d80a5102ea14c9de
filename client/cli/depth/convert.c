// Has the daemon turn one depth map after another into a grid or a cloud.
#include "client/cli/depth/convert.h"

#include <inttypes.h>
#include <pthread.h>

// The output buffer holds the counts, the points and then their colours, each where a binding may
// start on any device.
enum {
    ALIGNMENT = 256,
    DROPPED_OFFSET = sizeof(uint32_t),
    POINTS_OFFSET = ALIGNMENT,
};

static enum status check(const struct depth_converter *converter, kiln_status status,
                         struct error *error)
{
    if (status != KILN_OK) {
        error_set(error, (enum status)status, "%s", kiln_message(converter->client));
    }
    return error->status;
}

static uint8_t *reserve(const struct depth_converter *converter, kiln_buffer **buffer,
                        uint64_t size, struct error *error)
{
    if (!*buffer || kiln_buffer_describe(*buffer)->size < size) {
        kiln_buffer_destroy(*buffer);
        *buffer = NULL;
        kiln_buffer_desc desc = KILN_DESC(kiln_buffer_desc, .size = size, .shared = true);
        if (check(converter, kiln_buffer_create(converter->client, &desc, buffer), error)) {
            return NULL;
        }
    }
    return kiln_buffer_data(*buffer);
}

void *depth_converter_input(struct depth_converter *converter, const struct depth_map *map,
                            struct error *error)
{
    return reserve(converter, &converter->input, ndarray_bytes(&map->pixels), error);
}

static enum status check_picture(const struct ndarray *picture, const struct shape *map,
                                 struct error *error)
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
    if (shape->size[0] != map->size[0] || shape->size[1] != map->size[1]) {
        return error_set(error, STATUS_INVALID,
                         "it is %" PRIu64 "x%" PRIu64 " and the depth map is %" PRIu64 "x%" PRIu64
                         "; register it to the map first",
                         shape->size[1], shape->size[0], map->size[1], map->size[0]);
    }
    return STATUS_OK;
}

static void expand_to_rgba(const struct ndarray *picture, bool flip, uint8_t *rgba)
{
    uint64_t height = picture->shape.size[0];
    uint64_t width = picture->shape.size[1];
    uint64_t channels = ndarray_channels(picture);
    size_t size = picture->element.size;
    for (uint64_t y = 0; y < height; y++) {
        const uint8_t *pixel =
            picture->data + (flip ? height - 1 - y : y) * width * channels * size;
        for (uint64_t x = 0; x < width; x++, pixel += channels * size) {
            for (size_t i = 0; i < 3; i++) {
                *rgba++ = pixel[(channels >= 3 ? i : 0) * size + size - 1]; // the high byte
            }
            *rgba++ = UINT8_MAX;
        }
    }
}

enum status depth_converter_color(struct depth_converter *converter, const struct depth_map *map,
                                  const char *path, struct error *error)
{
    const struct shape *shape = &map->pixels.shape;
    struct ndarray picture;
    if (format_read_file(path, &picture, error) == STATUS_OK) {
        check_picture(&picture, shape, error);
        error_within(error, "%s", path);
    }
    uint8_t *rgba = error->status ? NULL
                                  : reserve(converter, &converter->colors,
                                            shape_count(shape) * POINT_COLOR_BYTES, error);
    if (rgba) {
        expand_to_rgba(&picture, converter->settings->depth.flip, rgba);
    }
    ndarray_free(&picture);
    return error->status;
}

static double cloud_scale(const struct depth_options *options, enum scalar stored)
{
    if (options->scale > 0 || options->planes.far > 0) {
        return depth_grid_scale(options, stored);
    }
    bool floats = number_kind(stored) == 'f';
    diagnostic_print("assuming a scale of %s for these %s values; --scale changes that",
                     floats ? "1 (metres)" : "1000 (millimetres)", scalar_name(stored));
    return floats ? 1 : 1000;
}

// Chooses each type's default scale once for the whole process, so that its note is printed once.
static double scale_for(const struct depth_settings *settings, enum scalar stored)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static double scales[SCALAR_FLOAT64 + 1];
    pthread_mutex_lock(&lock);
    if (scales[stored] == 0) {
        scales[stored] = settings->is_cloud ? cloud_scale(&settings->depth, stored)
                                            : depth_grid_scale(&settings->depth, stored);
    }
    double scale = scales[stored];
    pthread_mutex_unlock(&lock);
    return scale;
}

static void set_cloud_arguments(kiln_step *step, const struct depth_converter *converter,
                                uint64_t pixels, uint64_t colors_offset)
{
    const struct depth_settings *settings = converter->settings;
    kiln_step_bind_range(step, "count", converter->output, 0, sizeof(uint32_t));
    kiln_step_bind_range(step, "dropped", converter->output, DROPPED_OFFSET,
                         sizeof converter->result.dropped);
    kiln_step_set(step, "intrinsics", KILN_FLOAT64, settings->intrinsics, 4);
    if (settings->max_depth > 0) {
        kiln_step_set_number(step, "max_depth", settings->max_depth);
    }
    if (settings->pose_text) {
        kiln_step_set(step, "pose", KILN_FLOAT64, settings->pose, COUNT_OF(settings->pose));
    }
    if (settings->color) {
        kiln_step_bind(step, "colors", converter->colors);
        kiln_step_bind_range(step, "point_colors", converter->output, colors_offset,
                             pixels * POINT_COLOR_BYTES);
    }
}

enum status depth_converter_run(struct depth_converter *converter, const struct depth_map *map,
                                struct error *error)
{
    const struct depth_settings *settings = converter->settings;
    uint64_t pixels = shape_count(&map->pixels.shape);
    uint64_t colors_offset =
        POINTS_OFFSET + (pixels * POINT_BYTES + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    uint8_t *memory =
        reserve(converter, &converter->output,
                colors_offset + (settings->color ? pixels * POINT_COLOR_BYTES : 0), error);
    void *input = map->pixels.data ? depth_converter_input(converter, map, error) : NULL;
    if (!memory || error->status) {
        return error->status;
    }
    if (input) {
        memcpy(input, map->pixels.data, ndarray_bytes(&map->pixels));
    }
    struct depth_result *result = &converter->result;
    *result = (struct depth_result){
        .width = (uint32_t)map->pixels.shape.size[1],
        .height = (uint32_t)map->pixels.shape.size[0],
        .count = (uint32_t)pixels,
        .points = memory + POINTS_OFFSET,
        .colors = settings->color ? memory + colors_offset : NULL,
        .scale = scale_for(settings, map->stored),
    };

    kiln_job *job = kiln_job_create(converter->client);
    kiln_step *step = kiln_job_builtin(job, settings->is_cloud ? "cloud" : "depth");
    kiln_step_bind(step, "depth", converter->input);
    kiln_step_bind_range(step, settings->is_cloud ? "points" : "positions", converter->output,
                         POINTS_OFFSET, pixels * POINT_BYTES);
    depth_set_arguments(step, &settings->depth, map, result->scale);
    if (settings->is_cloud) {
        set_cloud_arguments(step, converter, pixels, colors_offset);
    } else if (settings->offset.count) {
        kiln_step_set_number(step, "offset", settings->offset.values[0]);
    }
    if (check(converter, kiln_job_run(job), error) == STATUS_OK && settings->is_cloud) {
        memcpy(&result->count, memory, sizeof result->count);
        memcpy(result->dropped, memory + DROPPED_OFFSET, sizeof result->dropped);
    }
    kiln_job_destroy(job);
    return error->status;
}

enum status depth_converter_check_points(const struct depth_converter *converter, const char *path,
                                         struct error *error)
{
    const struct depth_result *result = &converter->result;
    if (result->count > 0) {
        return STATUS_OK;
    }
    char too_far[128];
    snprintf(too_far, sizeof too_far, "beyond --max-depth %g at a --scale of %g",
             converter->settings->max_depth, result->scale);
    const char *const rules[HOLE_KINDS] = {"zero", "negative", "NaN or infinite",
                                           "at the 16-bit type's top value", too_far};
    char reasons[512] = "";
    for (size_t i = 0, length = 0; i < HOLE_KINDS; i++) {
        if (result->dropped[i]) {
            length += snprintf(reasons + length, sizeof reasons - length, "%s%u %s %s",
                               length ? ", " : "", result->dropped[i],
                               result->dropped[i] == 1 ? "is" : "are", rules[i]);
        }
    }
    return error_set(error, STATUS_INVALID, "%s gives no points: of its pixels, %s", path, reasons);
}

static enum status join_colors(const struct depth_result *result, struct ndarray *array,
                               struct error *error)
{
    static char names[][8] = {"x", "y", "z", "red", "green", "blue"};
    *array = (struct ndarray){.shape = {1, {result->count}}};
    struct element *element = &array->element;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct member member = {names[i], i < 3 ? SCALAR_FLOAT32 : SCALAR_UINT8,
                                .offset = element->size};
        element_add(element, member, error);
        element->size += scalar_size(member.type);
    }
    if (error->status || element_describe(element, error) || ndarray_allocate(array, error)) {
        return error->status;
    }
    for (size_t i = 0; i < result->count; i++) {
        uint8_t *point = array->data + i * element->size;
        memcpy(point, result->points + i * POINT_BYTES, POINT_BYTES);
        memcpy(point + POINT_BYTES, result->colors + i * POINT_COLOR_BYTES, 3);
    }
    return STATUS_OK;
}

enum status depth_converter_write(const struct depth_converter *converter, struct output *output,
                                  struct error *error)
{
    const struct depth_result *result = &converter->result;
    const struct shape grid = {3, {result->height, result->width, 3}};
    const struct shape cloud = {2, {result->count, 3}};
    if (result->colors) {
        join_colors(result, &output->array, error);
    } else {
        ndarray_init(&output->array, SCALAR_FLOAT32, converter->settings->is_cloud ? cloud : grid,
                     error);
        output->array.data = result->points;
    }
    return output_finish(output, 1, error);
}
