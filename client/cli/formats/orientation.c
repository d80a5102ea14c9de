// The turn that a camera notes in a picture's EXIF or TIFF tags, in place of turning its pixels.
#include "client/cli/formats/orientation.h"

#include <libexif/exif-data.h>
#include <stdlib.h>

#include "client/cli/formats/raster.h"
#include "client/cli/support/diagnostic.h"

// How an upright pixel's place becomes its stored one: the axes are swapped first.
static const struct {
    const char *remedy;
    bool swaps_axes, mirrors_x, mirrors_y;
} turns[] = {
    [2] = {"mirrored", false, true, false},
    [3] = {"turned by 180 degrees", false, true, true},
    [4] = {"flipped", false, false, true},
    [5] = {"turned and mirrored", true, false, false},
    [6] = {"turned clockwise", true, false, true},
    [7] = {"turned and mirrored", true, true, true},
    [8] = {"turned anticlockwise", true, true, false},
};

uint32_t orientation_of_exif(const void *exif, size_t size)
{
    static const char header[] = "Exif\0"; // which libexif wants first
    size = size < UINT16_MAX ? size : UINT16_MAX;
    unsigned char *block = malloc(sizeof header + size);
    if (!block) {
        return 0;
    }
    memcpy(mempcpy(block, header, sizeof header), exif, size);
    ExifData *data = exif_data_new_from_data(block, (unsigned)(sizeof header + size));
    const ExifEntry *entry =
        data ? exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : NULL;
    uint32_t orientation = entry && entry->format == EXIF_FORMAT_SHORT && entry->size >= 2
                               ? exif_get_short(entry->data, exif_data_get_byte_order(data))
                               : 0;
    exif_data_unref(data);
    free(block);
    return orientation;
}

enum status orientation_apply(const struct contents *file, uint32_t orientation,
                              struct ndarray *picture, struct error *error)
{
    if (error->status || orientation >= COUNT_OF(turns) || !turns[orientation].remedy) {
        return error->status;
    }
    if (!file->options.auto_orient) {
        diagnostic_print("warning: %s: its orientation tag has viewers show it %s, and it is read "
                         "as stored; %s",
                         file->name, turns[orientation].remedy,
                         "for a depth map and its colours, --auto-orient follows the tag");
        return STATUS_OK;
    }
    bool swaps_axes = turns[orientation].swaps_axes;
    uint64_t height = picture->shape.size[0];
    uint64_t width = picture->shape.size[1];
    size_t pixel_bytes = ndarray_channels(picture) * picture->element.size;
    struct ndarray upright = {0};
    raster_create(&upright, ndarray_type(picture), swaps_axes ? height : width,
                  swaps_axes ? width : height, ndarray_channels(picture), error);
    for (uint64_t i = 0; i < width * height && !error->status; i++) {
        uint64_t x = swaps_axes ? i / height : i % width;
        uint64_t y = swaps_axes ? i % height : i / width;
        x = turns[orientation].mirrors_x ? width - 1 - x : x;
        y = turns[orientation].mirrors_y ? height - 1 - y : y;
        memcpy(upright.data + i * pixel_bytes, picture->data + (y * width + x) * pixel_bytes,
               pixel_bytes);
    }
    ndarray_free(picture);
    *picture = upright;
    return error->status;
}
