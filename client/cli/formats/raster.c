// What the readers of pictures share.
#include "client/cli/formats/raster.h"

#include <byteswap.h>
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

// How far a pixel's red, green and blue may lie apart, at most and on average, in a grey picture.
// More would let in the palest colour maps, and less would refuse maps that were saved again.
enum {
    NOISE_MOST = 24,
    NOISE_MEAN = 6,
};

enum {
    ROUGHNESS_SAMPLES = 4093 // enough to tell; more would slow the reading of each frame
};

enum status raster_check_size(uint64_t width, uint64_t height, struct error *error)
{
    if (width == 0 || height == 0) {
        return error_set(error, STATUS_INVALID,
                         "a picture of %" PRIu64 "x%" PRIu64 " has no pixels", width, height);
    }
    if (width > RASTER_MOST_PIXELS / height) {
        return error_set(error, STATUS_OVER_LIMIT,
                         "a picture of %" PRIu64 "x%" PRIu64 " is past the limit of %d pixels",
                         width, height, RASTER_MOST_PIXELS);
    }
    return STATUS_OK;
}

enum status raster_create(struct ndarray *picture, enum scalar type, uint64_t width,
                          uint64_t height, uint64_t channels, struct error *error)
{
    struct shape shape = {channels == 1 ? 2 : 3, {height, width, channels}};
    if (raster_check_size(width, height, error) || ndarray_init(picture, type, shape, error)) {
        return error->status;
    }
    picture->kind = NDARRAY_PICTURE;
    return ndarray_allocate(picture, error);
}

void raster_swap_bytes(struct ndarray *picture)
{
    uint64_t count = shape_count(&picture->shape);
    if (picture->element.size == sizeof(uint16_t)) {
        uint16_t *samples = (uint16_t *)picture->data;
        for (uint64_t i = 0; i < count; i++) {
            samples[i] = bswap_16(samples[i]);
        }
    } else if (picture->element.size == sizeof(uint32_t)) {
        uint32_t *samples = (uint32_t *)picture->data;
        for (uint64_t i = 0; i < count; i++) {
            samples[i] = bswap_32(samples[i]);
        }
    }
}

void raster_keep_channel(struct ndarray *picture, size_t channel)
{
    size_t size = picture->element.size;
    size_t channels = ndarray_channels(picture);
    picture->shape.axes = 2;
    uint64_t count = shape_count(&picture->shape);
    for (uint64_t i = 0; i < count; i++) {
        memmove(picture->data + i * size, picture->data + (i * channels + channel) * size, size);
    }
}

enum status raster_keep_named(struct ndarray *picture, const char *name, struct error *error)
{
    static const char *const letters[] = {[2] = "YA", [3] = "RGB", [4] = "RGBA"};
    size_t channels = ndarray_channels(picture);
    if (channels < 2 || channels >= COUNT_OF(letters)) {
        return error_set(error, STATUS_NOT_FOUND,
                         "it has no named channels to pick '%s' from; leave out --channel", name);
    }
    const char *found =
        strlen(name) == 1 ? strchr(letters[channels], toupper((unsigned char)name[0])) : NULL;
    if (!found) {
        return error_set(error, STATUS_NOT_FOUND,
                         "it has no channel '%s'; give --channel one of the letters %s", name,
                         letters[channels]);
    }
    raster_keep_channel(picture, (size_t)(found - letters[channels]));
    return STATUS_OK;
}

void raster_drop_colour_noise(struct ndarray *picture)
{
    size_t channels = ndarray_channels(picture);
    if (channels < 3 || ndarray_type(picture) != SCALAR_UINT8) {
        return;
    }
    uint64_t count = picture->shape.size[0] * picture->shape.size[1];
    uint64_t total = 0;
    for (uint64_t i = 0; i < count; i++) {
        const uint8_t *rgb = picture->data + i * channels;
        int spread = MAX(rgb[0], MAX(rgb[1], rgb[2])) - MIN(rgb[0], MIN(rgb[1], rgb[2]));
        if (spread > NOISE_MOST) {
            return;
        }
        total += (uint64_t)spread;
    }
    if (total > NOISE_MEAN * count) {
        return;
    }
    // JPEG's weights recover the luma that the file stores, which the colour noise does not affect.
    for (uint64_t i = 0; i < count; i++) {
        const uint8_t *rgb = picture->data + i * channels;
        picture->data[i] = (uint8_t)((299 * rgb[0] + 587 * rgb[1] + 114 * rgb[2] + 500) / 1000);
    }
    picture->shape.axes = 2;
}

double raster_roughness(const struct ndarray *picture, uint64_t step, bool swaps_bytes)
{
    const uint16_t *samples = (const uint16_t *)picture->data;
    uint64_t count = shape_count(&picture->shape);
    double differences = 0;
    double sum = 1;
    for (uint64_t i = 0; i + step < count; i += (count / ROUGHNESS_SAMPLES) | 1) {
        int first = swaps_bytes ? bswap_16(samples[i]) : samples[i];
        int second = swaps_bytes ? bswap_16(samples[i + step]) : samples[i + step];
        differences += abs(first - second);
        sum += first + second;
    }
    return differences / sum;
}
