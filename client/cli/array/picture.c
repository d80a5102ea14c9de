// Turns an array of any numbers into the pixels of a picture.
#include "client/cli/array/picture.h"

#include <math.h>

enum {
    COLOURS = 3,
    MOST_CHANNELS = 4,
    LONGEST_SIDE = INT32_MAX, // PNG's limit
};

enum status picture_parse_range(const char *text, void *target, struct error *error)
{
    struct picture_range *range = target;
    if (strcmp(text, "auto") == 0) {
        *range = (struct picture_range){.kind = RANGE_AUTO};
        return STATUS_OK;
    }
    double ends[2];
    if (parse_numbers(text, ends, 2, &(struct error){0}) || ends[0] == ends[1]) {
        return error_set(error, STATUS_INVALID,
                         "'%s' is neither 'auto' nor two different numbers such as -1,1", text);
    }
    *range = (struct picture_range){RANGE_GIVEN, ends[0], ends[1]};
    return STATUS_OK;
}

enum status picture_check(const struct ndarray *array, struct error *error)
{
    const struct shape *shape = &array->shape;
    if (element_is_record(&array->element)) {
        return error_set(error, STATUS_INVALID, "records make no picture; write a .npy file");
    }
    if (shape->axes < 2 || shape->axes > 3 || ndarray_channels(array) > MOST_CHANNELS ||
        shape_count(shape) == 0 || shape->size[0] > LONGEST_SIDE || shape->size[1] > LONGEST_SIDE) {
        char text[SHAPE_TEXT_BYTES];
        return error_set(error, STATUS_INVALID,
                         "a picture has shape (H, W) or (H, W, 1 to 4), not %s; write a .npy file",
                         shape_text(shape, text));
    }
    return STATUS_OK;
}

static double value_at(const struct ndarray *array, enum scalar type, size_t index)
{
    return number_real(type, array->data + index * array->element.size);
}

// The value that is white, or opaque, unless the user says otherwise.
static double usual_top(enum scalar type)
{
    if (number_kind(type) == 'f') {
        return 1;
    }
    return type == SCALAR_UINT16 ? UINT16_MAX : UINT8_MAX;
}

static struct picture_range find_range(const struct ndarray *array, struct picture_range range)
{
    enum scalar type = ndarray_type(array);
    if (range.kind != RANGE_AUTO) {
        return range.kind == RANGE_GIVEN ? range : (struct picture_range){.high = usual_top(type)};
    }
    range.low = INFINITY;
    range.high = -INFINITY;
    size_t channels = ndarray_channels(array);
    size_t count = shape_count(&array->shape);
    for (size_t i = 0; i < count; i++) {
        double value = value_at(array, type, i);
        if (i % channels < COLOURS && isfinite(value)) {
            range.low = fmin(range.low, value);
            range.high = fmax(range.high, value);
        }
    }
    return range;
}

// NaN becomes 0, and so does every value of a flat picture, whose range is empty.
static uint16_t level(double value, const struct picture_range *range, double top)
{
    double fraction = (value - range->low) / (range->high - range->low);
    return fraction > 0 ? (uint16_t)lround(fmin(fraction, 1) * top) : 0;
}

enum status picture_render(const struct ndarray *array, const struct picture_options *options,
                           struct ndarray *pixels, struct error *error)
{
    *pixels = (struct ndarray){0};
    if (picture_check(array, error)) {
        return error->status;
    }
    enum scalar type = ndarray_type(array);
    size_t height = array->shape.size[0];
    size_t width = array->shape.size[1];
    size_t channels = ndarray_channels(array);
    size_t kept = channels == 1 ? 1 : COLOURS + (options->alpha && channels == MOST_CHANNELS);
    bool is_deep = type == SCALAR_UINT16 || (channels == 1 && number_kind(type) == 'f');
    enum scalar pixel_type = is_deep ? SCALAR_UINT16 : SCALAR_UINT8;
    if (ndarray_init(pixels, pixel_type, (struct shape){3, {height, width, kept}}, error) ||
        ndarray_allocate(pixels, error)) {
        return error->status;
    }
    const struct picture_range colour = find_range(array, options->range);
    const struct picture_range opacity = {.high = usual_top(type)};
    double top = usual_top(pixel_type);
    size_t size = pixels->element.size;
    uint8_t *target = pixels->data;
    for (size_t y = 0; y < height; y++) {
        size_t first = (options->flip ? height - 1 - y : y) * width * channels;
        for (size_t x = 0; x < width; x++, target += kept * size) {
            for (size_t i = 0; i < kept && i < channels; i++) {
                uint16_t sample = level(value_at(array, type, first + x * channels + i),
                                        i < COLOURS ? &colour : &opacity, top);
                memcpy(target + i * size, &sample, size);
            }
        }
    }
    return STATUS_OK;
}
