// Finds the depth map in what a file holds.
#include "client/cli/depth/map.h"

#include <inttypes.h>

#include "client/cli/formats/raster.h"

// Drops alpha, and the repeats of a grey that is stored as red, green and blue.
static enum status keep_grey(struct ndarray *picture, struct error *error)
{
    size_t size = picture->element.size;
    uint64_t width = picture->shape.size[1];
    uint64_t channels = picture->shape.size[2];
    uint64_t count = picture->shape.size[0] * width;
    for (uint64_t i = 0; i < count && channels >= 3; i++) {
        const uint8_t *pixel = picture->data + i * channels * size;
        if (memcmp(pixel, pixel + size, 2 * size) != 0) {
            return error_set(error, STATUS_INVALID,
                             "it is a colour or colour-mapped picture, not depth values: pixel "
                             "(%" PRIu64 ", %" PRIu64 ") is not grey. Export the depth as grey, "
                             "or give --channel if one channel holds it",
                             i % width, i / width);
        }
    }
    raster_keep_channel(picture, 0);
    return STATUS_OK;
}

// An array of bytes with three or four channels is a picture too, as OpenCV would hand it over.
static bool has_channels(const struct ndarray *array)
{
    const uint64_t *size = array->shape.size;
    bool is_rgb =
        ndarray_type(array) == SCALAR_UINT8 && size[0] > 1 && (size[2] == 3 || size[2] == 4);
    return array->shape.axes == 3 && (array->kind == NDARRAY_PICTURE || is_rgb);
}

static enum status keep_two_axes(struct ndarray *array, struct error *error)
{
    struct shape *shape = &array->shape;
    char text[SHAPE_TEXT_BYTES];
    shape_text(shape, text);
    if (has_channels(array) && keep_grey(array, error)) {
        return error->status;
    }
    // Models save their output with axes for a batch and a channel, both of size 1.
    if (shape->axes > 2 && shape->size[shape->axes - 1] == 1) {
        shape->axes--;
    }
    while (shape->axes > 2 && shape->size[0] == 1) {
        memmove(shape->size, shape->size + 1, --shape->axes * sizeof shape->size[0]);
    }
    if (shape->axes != 2) {
        return error_set(error, STATUS_INVALID,
                         "its shape is %s, and a depth map's is (H, W), (H, W, 1) or (1, H, W)",
                         text);
    }
    if (shape_count(shape) == 0) {
        return error_set(error, STATUS_INVALID, "its shape is %s, so it has no pixels", text);
    }
    return STATUS_OK;
}

static enum status make_float32(struct ndarray *array, struct error *error)
{
    struct ndarray floats;
    if (ndarray_init(&floats, SCALAR_FLOAT32, array->shape, error) == STATUS_OK) {
        ndarray_allocate(&floats, error);
    }
    uint64_t count = shape_count(&array->shape);
    for (uint64_t i = 0; i < count && !error->status; i++) {
        if (number_convert(ndarray_type(array), array->data + i * array->element.size,
                           SCALAR_FLOAT32, floats.data + i * sizeof(float), error)) {
            uint64_t width = array->shape.size[1];
            error_within(error, "pixel (%" PRIu64 ", %" PRIu64 ")", i % width, i / width);
        }
    }
    ndarray_free(array);
    *array = floats;
    return error->status;
}

enum status depth_map_read(const char *path, const struct read_options *options,
                           struct depth_map *map, struct error *error)
{
    struct ndarray *pixels = &map->pixels;
    struct read_options reading = *options;
    reading.wants_depth = true;
    reading.sheet.wanted = SHEET_MATRIX;
    if (format_read_as(path, &reading, pixels, error)) {
        return error->status;
    }
    enum scalar type = map->stored = ndarray_type(pixels);
    if (pixels->kind == NDARRAY_RAW) {
        error_set(error, STATUS_INVALID,
                  "raw bytes have no width or type; give an NPY or a PNG, or --raw-size WxH");
    } else if (element_is_record(&pixels->element)) {
        error_set(error, STATUS_INVALID, "it holds records; save the depth field alone");
    } else if (keep_two_axes(pixels, error) == STATUS_OK && type != SCALAR_UINT8 &&
               type != SCALAR_UINT16 && type != SCALAR_FLOAT16 && type != SCALAR_FLOAT32) {
        make_float32(pixels, error);
    }
    return error_within(error, "%s", path);
}
