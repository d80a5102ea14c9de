// PNG pictures, by libspng. Values are read as stored: gamma and colour profiles are ignored.
#include <spng.h>

#include "client/cli/formats/format.h"
#include "client/cli/formats/orientation.h"
#include "client/cli/formats/raster.h"

enum {
    COMPRESSION_LEVEL = 1, // zlib's fastest: a job may write a picture for every frame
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
    if (raster_check_size(header.width, header.height, error)) {
        return SPNG_OK;
    }
    size_t size;
    code = spng_decoded_image_size(decoder, (int)decoded_format(&header), &size);
    if (code) {
        return code;
    }
    enum scalar type = header.bit_depth == 16 ? SCALAR_UINT16 : SCALAR_UINT8;
    size_t channels = size / header.width / header.height / scalar_size(type);
    if (raster_create(array, type, header.width, header.height, channels, error)) {
        return SPNG_OK;
    }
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
    struct spng_exif exif;
    if (!error->status && spng_get_exif(decoder, &exif) == SPNG_OK) {
        orientation_apply(file, orientation_of_exif(exif.data, exif.length), array, error);
    }
    spng_ctx_free(decoder);
    return error->status;
}

// Returns libspng's code.
static int encode(spng_ctx *encoder, const struct ndarray *pixels, FILE *stream)
{
    static const uint8_t colour_types[] = {
        [1] = SPNG_COLOR_TYPE_GRAYSCALE,
        [3] = SPNG_COLOR_TYPE_TRUECOLOR,
        [4] = SPNG_COLOR_TYPE_TRUECOLOR_ALPHA,
    };
    struct spng_ihdr header = {
        .width = (uint32_t)pixels->shape.size[1],
        .height = (uint32_t)pixels->shape.size[0],
        .bit_depth = (uint8_t)(8 * pixels->element.size),
        .color_type = colour_types[pixels->shape.size[2]],
    };
    spng_set_option(encoder, SPNG_IMG_COMPRESSION_LEVEL, COMPRESSION_LEVEL);
    int code = spng_set_png_file(encoder, stream);
    code = code ? code : spng_set_ihdr(encoder, &header);
    return code ? code
                : spng_encode_image(encoder, pixels->data, ndarray_bytes(pixels), SPNG_FMT_PNG,
                                    SPNG_ENCODE_FINALIZE);
}

static enum status write_png(const struct ndarray *pixels, FILE *stream, struct error *error)
{
    spng_ctx *encoder = spng_ctx_new(SPNG_CTX_ENCODER);
    if (!encoder) {
        return error_no_memory(error);
    }
    int code = encode(encoder, pixels, stream);
    if (code && !ferror(stream)) {
        error_set(error, STATUS_SYSTEM, "%s", spng_strerror(code));
    }
    spng_ctx_free(encoder);
    return error->status;
}

const struct format format_png = {
    .extension = ".png",
    .magic = "\x89PNG",
    .read = read_png,
    .write = write_png,
};
