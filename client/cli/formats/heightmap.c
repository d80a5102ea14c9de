// .raw and .r16: a heightmap as Unity exports it, which is unsigned samples with no header.
#include <inttypes.h>
#include <math.h>

#include "client/cli/formats/format.h"
#include "client/cli/formats/raster.h"

// Unity's sides are odd, so its 8-bit maps cannot be mistaken for 16-bit ones.
static struct extent square_of(uint64_t bytes)
{
    uint64_t pixels = bytes % 2 ? bytes : bytes / 2;
    uint32_t side = (uint32_t)sqrt((double)pixels);
    return (struct extent){{side, side, 1}, 2};
}

static enum status read_heightmap(struct contents *file, struct ndarray *array, struct error *error)
{
    size_t bytes = file->bytes.count;
    bool is_given = file->options.raw_size.axes;
    struct extent extent = is_given ? file->options.raw_size : square_of(bytes);
    uint32_t width = extent.size[0];
    uint32_t height = extent.size[1];
    if (raster_check_size(width, height, error)) {
        return error->status;
    }
    uint64_t pixels = (uint64_t)width * height;
    if (bytes != pixels && bytes != 2 * pixels) {
        return is_given ? error_set(error, STATUS_INVALID,
                                    "it has %zu bytes, and %" PRIu32 "x%" PRIu32
                                    " pixels of 16 bits take %" PRIu64 "; correct --raw-size",
                                    bytes, width, height, 2 * pixels)
                        : error_set(error, STATUS_INVALID,
                                    "its %zu bytes are not a square of 16-bit pixels; give "
                                    "--raw-size WxH, or end the name in .bin for plain bytes",
                                    bytes);
    }
    enum scalar type = bytes == pixels ? SCALAR_UINT8 : SCALAR_UINT16;
    if (ndarray_init(array, type, (struct shape){2, {height, width}}, error)) {
        return error->status;
    }
    array->kind = NDARRAY_PICTURE;
    bool big_endian = file->options.big_endian;
    format_keep_bytes(file, 0, array);
    if (big_endian) {
        raster_swap_bytes(array);
    }
    return STATUS_OK;
}

const struct format format_heightmap = {.read = read_heightmap};
