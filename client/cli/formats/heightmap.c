// .raw and .r16: Unity's heightmaps and RealSense's snapshots, which are samples with no header.
#include <inttypes.h>
#include <math.h>

#include "client/cli/formats/format.h"
#include "client/cli/formats/raster.h"
#include "client/cli/support/diagnostic.h"

// Unity's sides are odd, so its 8-bit maps cannot be mistaken for 16-bit ones.
static struct extent square_of(uint64_t bytes)
{
    uint64_t pixels = bytes % 2 ? bytes : bytes / 2;
    uint32_t side = (uint32_t)sqrt((double)pixels);
    return (struct extent){{side, side, 1}, 2};
}

// A camera's frame of 16:9 has as many pixels as a square, as 1280x720 has with 960x960.
static enum status check_square(const char *name, const struct ndarray *square, struct error *error)
{
    uint64_t side = square->shape.size[0];
    uint64_t width = side / 12 * 16;
    if (side % 12 || ndarray_type(square) != SCALAR_UINT16) {
        return STATUS_OK;
    }
    char advice[96];
    snprintf(advice, sizeof advice, "--raw-size %" PRIu64 "x%" PRIu64 " or %" PRIu64 "x%" PRIu64,
             width, side / 12 * 9, side, side);
    if (raster_roughness(square, side, false) > 2 * raster_roughness(square, width, false)) {
        return error_set(error, STATUS_INVALID,
                         "it has the bytes of a square, but its rows line up as a wider frame's; "
                         "give %s",
                         advice);
    }
    diagnostic_print("warning: %s: it is taken as a square, and may be a wider frame; give %s",
                     name, advice);
    return STATUS_OK;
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
    return is_given ? STATUS_OK : check_square(file->name, array, error);
}

const struct format format_heightmap = {.read = read_heightmap};
