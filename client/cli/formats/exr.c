// OpenEXR pictures, by OpenEXRCore: the data window of one part, at its full resolution.
#include <openexr.h>
#include <stdlib.h>

#include "client/cli/formats/channels.h"
#include "client/cli/formats/raster.h"

enum {
    MOST_CHANNELS = 1024
};

struct reader {
    const struct contents *file;
    exr_context_t context;
    char reason[256]; // the library's first complaint

    struct selection selection;
    int part;
    exr_attr_box2i_t window;
    struct ndarray *picture;
    uint64_t x, y; // where in the picture the chunk being decoded belongs
    struct error *error;
};

static int64_t read_bytes(exr_const_context_t context, void *reader, void *target, uint64_t size,
                          uint64_t offset, exr_stream_error_func_ptr_t complain)
{
    (void)context;
    (void)complain;
    return (int64_t)format_copy_bytes(((struct reader *)reader)->file, offset, target, size);
}

static int64_t count_bytes(exr_const_context_t context, void *reader)
{
    (void)context;
    return (int64_t)((struct reader *)reader)->file->bytes.count;
}

static void on_error(exr_const_context_t context, exr_result_t code, const char *message)
{
    (void)code;
    void *pointer = NULL;
    if (context && exr_get_user_data(context, &pointer) == EXR_ERR_SUCCESS && pointer) {
        struct reader *reader = pointer;
        if (!reader->reason[0]) {
            snprintf(reader->reason, sizeof reader->reason, "%s", message);
        }
    }
}

static enum status check(struct reader *reader, exr_result_t result)
{
    if (result == EXR_ERR_SUCCESS) {
        return STATUS_OK;
    }
    error_set(reader->error, STATUS_INVALID, "the OpenEXR file is cut short or damaged: %s",
              reader->reason[0] ? reader->reason : exr_get_default_error_message(result));
    return STATUS_INVALID;
}

static enum scalar scalar_of(int pixel_type)
{
    return pixel_type == EXR_PIXEL_HALF    ? SCALAR_FLOAT16
           : pixel_type == EXR_PIXEL_FLOAT ? SCALAR_FLOAT32
                                           : SCALAR_UINT32;
}

static enum status list_part(struct reader *reader, int part, bool is_named,
                             struct channels *channels)
{
    const exr_attr_chlist_t *stored;
    const char *layer = "";
    if (check(reader, exr_get_channels(reader->context, part, &stored)) ||
        (is_named && check(reader, exr_get_name(reader->context, part, &layer)))) {
        return reader->error->status;
    }
    if (channels->list.count + (size_t)stored->num_channels > MOST_CHANNELS) {
        return error_set(reader->error, STATUS_OVER_LIMIT, "it is past the limit of %d channels",
                         MOST_CHANNELS);
    }
    if (!array_reserve(&channels->list, (size_t)stored->num_channels)) {
        return error_no_memory(reader->error);
    }
    for (int i = 0; i < stored->num_channels; i++) {
        struct channel *channel = &channels->list.items[channels->list.count++];
        *channel = (struct channel){.part = part, .index = i};
        const char *name = stored->entries[i].name.str;
        size_t size = strlen(layer);
        bool has_layer = size == 0 || (strncmp(name, layer, size) == 0 && name[size] == '.');
        snprintf(channel->name, sizeof channel->name, "%s%s%s", has_layer ? "" : layer,
                 has_layer ? "" : ".", name);
    }
    return STATUS_OK;
}

static enum status list_channels(struct reader *reader, struct channels *channels)
{
    int parts = 0;
    check(reader, exr_get_count(reader->context, &parts));
    for (int part = 0; part < parts && !reader->error->status; part++) {
        list_part(reader, part, parts > 1, channels);
    }
    return reader->error->status;
}

static enum status create_picture(struct reader *reader)
{
    const exr_attr_chlist_t *stored;
    if (check(reader, exr_get_channels(reader->context, reader->part, &stored)) ||
        check(reader, exr_get_data_window(reader->context, reader->part, &reader->window))) {
        return reader->error->status;
    }
    enum scalar type = SCALAR_FLOAT32;
    for (size_t i = 0; i < reader->selection.count; i++) {
        const struct channel *channel = reader->selection.channels[i];
        const exr_attr_chlist_entry_t *entry = &stored->entries[channel->index];
        if (entry->x_sampling != 1 || entry->y_sampling != 1) {
            return error_set(reader->error, STATUS_UNSUPPORTED,
                             "channel %s is subsampled; save it at full resolution", channel->name);
        }
        enum scalar own = scalar_of(entry->pixel_type);
        type = i == 0 || own == type ? own : SCALAR_FLOAT32;
    }
    const exr_attr_box2i_t *window = &reader->window;
    return raster_create(reader->picture, type, (uint64_t)window->max.x - window->min.x + 1,
                         (uint64_t)window->max.y - window->min.y + 1, reader->selection.count,
                         reader->error);
}

static void place_line(struct reader *reader, const exr_coding_channel_info_t *channel,
                       const uint8_t *samples, uint64_t y, size_t slot)
{
    struct ndarray *picture = reader->picture;
    size_t size = picture->element.size;
    size_t stride = reader->selection.count * size;
    uint8_t *target = picture->data + (y * picture->shape.size[1] + reader->x) * stride;
    size_t width = (size_t)channel->width;
    if (reader->selection.count == 1) {
        memcpy(target, samples, width * size);
        return;
    }
    for (size_t x = 0; x < width; x++) {
        number_convert(scalar_of(channel->data_type), samples + x * channel->bytes_per_element,
                       ndarray_type(picture), target + x * stride + slot * size, reader->error);
    }
}

// Takes the place of the library's unpacking, which in 3.1 crashes unless every channel has a
// buffer. A decompressed chunk holds line after line, and each line channel after channel.
static exr_result_t unpack(exr_decode_pipeline_t *pipeline)
{
    struct reader *reader = pipeline->decoding_user_data;
    const uint8_t *next = pipeline->unpacked_buffer;
    uint64_t left = pipeline->chunk.unpacked_size;
    const uint64_t *size = reader->picture->shape.size;
    if (!next || reader->y + (uint64_t)pipeline->chunk.height > size[0] ||
        reader->x + (uint64_t)pipeline->chunk.width > size[1]) {
        return EXR_ERR_CORRUPT_CHUNK;
    }
    for (int32_t line = 0; line < pipeline->chunk.height; line++) {
        for (int index = 0; index < pipeline->channel_count; index++) {
            const exr_coding_channel_info_t *channel = &pipeline->channels[index];
            if ((pipeline->chunk.start_y + line) % channel->y_samples) {
                continue;
            }
            uint64_t bytes = (uint64_t)channel->width * channel->bytes_per_element;
            if (bytes > left) {
                return EXR_ERR_CORRUPT_CHUNK;
            }
            for (size_t slot = 0; slot < reader->selection.count; slot++) {
                if (reader->selection.channels[slot]->index == index) {
                    place_line(reader, channel, next, reader->y + line, slot);
                }
            }
            next += bytes;
            left -= bytes;
        }
    }
    return EXR_ERR_SUCCESS;
}

static enum status decode_chunk(struct reader *reader, const exr_chunk_info_t *chunk)
{
    exr_context_t context = reader->context;
    exr_decode_pipeline_t pipeline = EXR_DECODE_PIPELINE_INITIALIZER;
    // The library would fill in the rest of an uncompressed chunk with zeros.
    if (chunk->data_offset + chunk->packed_size > reader->file->bytes.count ||
        (chunk->compression == EXR_COMPRESSION_NONE && chunk->packed_size < chunk->unpacked_size)) {
        return error_set(reader->error, STATUS_INVALID, "the file is cut short");
    }
    if (check(reader, exr_decoding_initialize(context, reader->part, chunk, &pipeline)) ||
        check(reader, exr_decoding_choose_default_routines(context, reader->part, &pipeline))) {
        goto done;
    }
    // A chunk that would not shrink is stored as it is, which the B44 decoder of 3.1 overlooks.
    if (chunk->packed_size == chunk->unpacked_size) {
        pipeline.decompress_fn = NULL;
    }
    pipeline.decoding_user_data = reader;
    pipeline.unpack_and_convert_fn = unpack;
    check(reader, exr_decoding_run(context, reader->part, &pipeline));
done:
    exr_decoding_destroy(context, &pipeline);
    return reader->error->status;
}

static enum status decode_chunks(struct reader *reader, bool is_tiled)
{
    exr_context_t context = reader->context;
    int part = reader->part;
    const uint64_t *size = reader->picture->shape.size;
    int32_t width = (int32_t)size[1];
    int32_t height = 0;
    check(reader, is_tiled ? exr_get_tile_sizes(context, part, 0, 0, &width, &height)
                           : exr_get_scanlines_per_chunk(context, part, &height));
    for (reader->y = 0; reader->y < size[0] && !reader->error->status; reader->y += height) {
        for (reader->x = 0; reader->x < size[1] && !reader->error->status; reader->x += width) {
            int x = (int)reader->x;
            int y = (int)reader->y;
            exr_chunk_info_t chunk;
            exr_result_t result =
                is_tiled
                    ? exr_read_tile_chunk_info(context, part, x / width, y / height, 0, 0, &chunk)
                    : exr_read_scanline_chunk_info(context, part, reader->window.min.y + y, &chunk);
            if (check(reader, result) == STATUS_OK) {
                decode_chunk(reader, &chunk);
            }
        }
    }
    return reader->error->status;
}

static enum status read_part(struct reader *reader)
{
    exr_storage_t storage;
    exr_compression_t compression;
    reader->part = reader->selection.channels[0]->part;
    if (check(reader, exr_get_storage(reader->context, reader->part, &storage)) ||
        check(reader, exr_get_compression(reader->context, reader->part, &compression))) {
        return reader->error->status;
    }
    if (storage != EXR_STORAGE_SCANLINE && storage != EXR_STORAGE_TILED) {
        return error_set(reader->error, STATUS_UNSUPPORTED,
                         "it is a deep image, with many samples to a pixel; flatten it");
    }
    if (compression == EXR_COMPRESSION_DWAA || compression == EXR_COMPRESSION_DWAB) {
        return error_set(reader->error, STATUS_UNSUPPORTED,
                         "its compression, DWA%c, is not supported; save it with ZIP or PIZ",
                         compression == EXR_COMPRESSION_DWAA ? 'A' : 'B');
    }
    if (create_picture(reader)) {
        return reader->error->status;
    }
    return decode_chunks(reader, storage == EXR_STORAGE_TILED);
}

static enum status read_exr(struct contents *file, struct ndarray *array, struct error *error)
{
    struct reader reader = {.file = file, .picture = array, .error = error};
    struct channels channels = {0};
    exr_context_initializer_t setup = EXR_DEFAULT_CONTEXT_INITIALIZER;
    setup.user_data = &reader;
    setup.read_fn = read_bytes;
    setup.size_fn = count_bytes;
    setup.error_handler_fn = on_error;
    if (check(&reader, exr_start_read(&reader.context, file->name, &setup)) ||
        list_channels(&reader, &channels) ||
        channels_select(&channels, &file->options, &reader.selection, error)) {
        goto done;
    }
    read_part(&reader);
    array->is_red_green = reader.selection.count == 2;
done:
    exr_finish(&reader.context);
    free(channels.list.items);
    return error->status;
}

const struct format format_exr = {.extension = ".exr", .magic = "v/1\1", .read = read_exr};
