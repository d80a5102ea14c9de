// PNG pictures, by libspng. Values are read as stored: gamma and colour profiles are ignored.
#include <inttypes.h>
#include <spng.h>

#include "client/cli/formats/format.h"

enum {
    MOST_PIXELS = 1 << 28
};

// Palettes are looked up, and grey of fewer than 8 bits is stretched to 0..255.
static enum spng_format decoded_format(const struct spng_ihdr *header)
{
    if (header->color_type == SPNG_COLOR_TYPE_INDEXED) {
        return SPNG_FMT_RGB8;
    }
    return header->bit_depth < 8 ? SPNG_FMT_G8 : SPNG_FMT_PNG;
}

// Returns libspng's code. Other failures go into `error`.
static int decode(spng_ctx *decoder, struct ndarray *array, struct error *error)
{
    struct spng_ihdr header;
    int code = spng_get_ihdr(decoder, &header);
    if (code) {
        return code;
    }
    uint64_t pixels = (uint64_t)header.width * header.height;
    if (pixels > MOST_PIXELS) {
        error_set(error, STATUS_OVER_LIMIT,
                  "a picture of %" PRIu32 "x%" PRIu32 " is past the limit of %d pixels",
                  header.width, header.height, MOST_PIXELS);
        return SPNG_OK;
    }
    size_t size;
    code = spng_decoded_image_size(decoder, (int)decoded_format(&header), &size);
    if (code) {
        return code;
    }
    enum scalar type = header.bit_depth == 16 ? SCALAR_UINT16 : SCALAR_UINT8;
    struct shape shape = {3, {header.height, header.width, size / pixels / scalar_size(type)}};
    if (ndarray_init(array, type, shape, error) || ndarray_allocate(array, error)) {
        return SPNG_OK;
    }
    array->kind = NDARRAY_PICTURE;
    array->shape.axes = shape.size[2] == 1 ? 2 : 3;
    return spng_decode_image(decoder, array->data, size, (int)decoded_format(&header), 0);
}

static enum status read_png(struct contents *file, struct ndarray *array, struct error *error)
{
    spng_ctx *decoder = spng_ctx_new(0);
    if (!decoder) {
        return error_no_memory(error);
    }
    int code = spng_set_png_buffer(decoder, file->bytes.items, file->bytes.count);
    if (code == SPNG_OK) {
        code = decode(decoder, array, error);
    }
    if (code == SPNG_IO_EOF) {
        error_set(error, STATUS_INVALID, "the file is cut short");
    } else if (code) {
        error_set(error, STATUS_INVALID, "the PNG file is damaged: %s", spng_strerror(code));
    }
    spng_ctx_free(decoder);
    return error->status;
}

const struct format format_png = {.extension = ".png", .magic = "\x89PNG", .read = read_png};
