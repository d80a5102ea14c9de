// Writes OpenEXR pictures, by OpenEXRCore: one part of scanlines, compressed without loss.
#include "client/cli/formats/exr_write.h"

#include <openexr.h>
#include <stdlib.h>

#include "client/cli/array/picture.h"
#include "client/cli/array/texels.h"
#include "client/cli/formats/raster.h"

enum {
    COMPRESSION_LEVEL = 1, // zlib's fastest: a job may write a picture for every frame
};

// The layers of a texture lie one below another.
struct layout {
    uint64_t width, height, layers;
    uint32_t channels;
    enum scalar type;          // in the file
    const kiln_format *format; // to unpack the texels by, or NULL to convert each number
};

// The library goes back to fill in a table of chunks, which a pipe would not allow.
struct writer {
    ARRAY(uint8_t) bytes;
    exr_context_t context;
    struct error *error;
};

static void measure_texture(const struct ndarray *array, struct layout *layout)
{
    uint64_t *sizes[] = {&layout->width, &layout->height, &layout->layers};
    uint32_t axes = array->shape.axes - (array->texel_format->components > 1);
    for (uint32_t axis = 0; axis < axes && axis < COUNT_OF(sizes); axis++) {
        *sizes[axis] = array->shape.size[axes - 1 - axis];
    }
    layout->channels = texels_channels(array->texel_format);
}

static enum status find_layout(const struct ndarray *array, struct layout *layout,
                               struct error *error)
{
    const kiln_format *format = array->texel_format;
    *layout = (struct layout){1, 1, 1, .type = SCALAR_FLOAT32};
    if (format) {
        measure_texture(array, layout);
    } else if (picture_check(array, error) == STATUS_OK) {
        layout->width = array->shape.size[1];
        layout->height = array->shape.size[0];
        layout->channels = (uint32_t)ndarray_channels(array);
    } else {
        return error->status;
    }
    enum scalar type = ndarray_type(array);
    if (format && format->shader_type == KILN_FLOAT32 && number_kind(type) != 'f') {
        layout->format = format;
    } else if (type == SCALAR_FLOAT16 || type == SCALAR_UINT32) {
        layout->type = type;
    }
    return raster_check_size(layout->width, layout->height * layout->layers, error);
}

enum status exr_check(const struct ndarray *array, struct error *error)
{
    return find_layout(array, &(struct layout){0}, error);
}

static void convert_row(const struct ndarray *array, const struct layout *layout,
                        const uint8_t *source, uint8_t *target, struct error *error)
{
    enum scalar type = ndarray_type(array);
    size_t size = scalar_size(layout->type);
    uint64_t count = layout->width * layout->channels;
    if (layout->format) {
        for (uint64_t i = 0; i < count; i += layout->channels) {
            float channels[TEXELS_MOST_CHANNELS];
            texels_unpack(layout->format, source, channels);
            memcpy(target + i * size, channels, layout->channels * size);
            source += layout->format->components * array->element.size;
        }
    } else if (type == layout->type) {
        memcpy(target, source, count * size);
    } else {
        for (uint64_t i = 0; i < count && !error->status; i++) {
            number_convert(type, source + i * array->element.size, layout->type, target + i * size,
                           error);
        }
    }
}

static enum status make_pixels(const struct ndarray *array, const struct layout *layout, bool flip,
                               struct ndarray *pixels, struct error *error)
{
    uint64_t rows = layout->height * layout->layers;
    if (raster_create(pixels, layout->type, layout->width, rows, layout->channels, error)) {
        return error->status;
    }
    for (uint64_t row = 0; row < rows && !error->status; row++) {
        uint64_t y = row % layout->height;
        uint64_t source = flip ? row - y + layout->height - 1 - y : row;
        convert_row(array, layout, array->data + source * (ndarray_bytes(array) / rows),
                    pixels->data + row * (ndarray_bytes(pixels) / rows), error);
    }
    return error->status;
}

static int64_t store_bytes(exr_const_context_t context, void *user, const void *source,
                           uint64_t size, uint64_t offset, exr_stream_error_func_ptr_t complain)
{
    (void)context;
    (void)complain;
    struct writer *writer = user;
    if (offset + size > writer->bytes.count) {
        if (!array_reserve(&writer->bytes, offset + size - writer->bytes.count)) {
            return -1;
        }
        writer->bytes.count = offset + size;
    }
    memcpy(writer->bytes.items + offset, source, size);
    return (int64_t)size;
}

// The library would print it. `check` reports the failure.
static void drop_message(exr_const_context_t context, exr_result_t code, const char *message)
{
    (void)context;
    (void)code;
    (void)message;
}

static enum status check(struct writer *writer, exr_result_t result)
{
    return result == EXR_ERR_SUCCESS ? STATUS_OK
                                     : error_set(writer->error, STATUS_SYSTEM, "%s",
                                                 exr_get_default_error_message(result));
}

static const char *letters_of(const struct ndarray *pixels)
{
    return ndarray_channels(pixels) == 1 ? "Y" : "RGBA";
}

static enum status write_header(struct writer *writer, const struct ndarray *pixels)
{
    exr_context_t context = writer->context;
    enum scalar type = ndarray_type(pixels);
    exr_pixel_type_t stored = type == SCALAR_FLOAT16   ? EXR_PIXEL_HALF
                              : type == SCALAR_FLOAT32 ? EXR_PIXEL_FLOAT
                                                       : EXR_PIXEL_UINT;
    int part;
    if (check(writer, exr_add_part(context, NULL, EXR_STORAGE_SCANLINE, &part)) ||
        check(writer, exr_initialize_required_attr_simple(
                          context, part, (int32_t)pixels->shape.size[1],
                          (int32_t)pixels->shape.size[0], EXR_COMPRESSION_ZIP)) ||
        check(writer, exr_set_zip_compression_level(context, part, COMPRESSION_LEVEL))) {
        return writer->error->status;
    }
    for (size_t i = 0; i < ndarray_channels(pixels); i++) {
        const char name[] = {letters_of(pixels)[i], '\0'};
        if (check(writer, exr_add_channel(context, part, name, stored, EXR_PERCEPTUALLY_LOGARITHMIC,
                                          1, 1))) {
            return writer->error->status;
        }
    }
    return check(writer, exr_write_header(context));
}

static enum status write_chunk(struct writer *writer, const struct ndarray *pixels, int y)
{
    exr_context_t context = writer->context;
    exr_chunk_info_t chunk;
    exr_encode_pipeline_t pipeline = EXR_ENCODE_PIPELINE_INITIALIZER;
    if (check(writer, exr_write_scanline_chunk_info(context, 0, y, &chunk)) ||
        check(writer, exr_encoding_initialize(context, 0, &chunk, &pipeline))) {
        goto done;
    }
    size_t size = pixels->element.size;
    size_t row_bytes = ndarray_bytes(pixels) / pixels->shape.size[0];
    const char *letters = letters_of(pixels);
    for (int i = 0; i < pipeline.channel_count; i++) { // in the order of their names
        exr_coding_channel_info_t *channel = &pipeline.channels[i];
        size_t slot = strcspn(letters, channel->channel_name);
        channel->encode_from_ptr = pixels->data + (size_t)y * row_bytes + slot * size;
        channel->user_pixel_stride = (int32_t)(size * ndarray_channels(pixels));
        channel->user_line_stride = (int32_t)row_bytes;
        channel->user_bytes_per_element = (int16_t)size;
        channel->user_data_type = channel->data_type;
    }
    if (check(writer, exr_encoding_choose_default_routines(context, 0, &pipeline)) == STATUS_OK) {
        check(writer, exr_encoding_run(context, 0, &pipeline));
    }
done:
    exr_encoding_destroy(context, &pipeline);
    return writer->error->status;
}

static enum status encode(struct writer *writer, const struct ndarray *pixels)
{
    exr_context_initializer_t setup = EXR_DEFAULT_CONTEXT_INITIALIZER;
    setup.user_data = writer;
    setup.write_fn = store_bytes;
    setup.error_handler_fn = drop_message;
    int32_t lines = 0;
    if (!check(writer, exr_start_write(&writer->context, "-", EXR_WRITE_FILE_DIRECTLY, &setup)) &&
        !write_header(writer, pixels)) {
        check(writer, exr_get_scanlines_per_chunk(writer->context, 0, &lines));
    }
    for (int y = 0; y < (int)pixels->shape.size[0] && !writer->error->status; y += lines) {
        write_chunk(writer, pixels, y);
    }
    check(writer, exr_finish(&writer->context));
    return writer->error->status;
}

enum status exr_write(const struct ndarray *array, bool flip, FILE *stream, struct error *error)
{
    struct layout layout;
    struct ndarray pixels = {0};
    struct writer writer = {.error = error};
    if (!find_layout(array, &layout, error) && !make_pixels(array, &layout, flip, &pixels, error) &&
        !encode(&writer, &pixels)) {
        fwrite(writer.bytes.items, 1, writer.bytes.count, stream);
    }
    free(writer.bytes.items);
    ndarray_free(&pixels);
    return error->status;
}
