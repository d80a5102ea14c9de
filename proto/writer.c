// Builds frames in a growable buffer.
#include "proto/writer.h"

#include <stdlib.h>

void writer_free(struct writer *writer)
{
    free(writer->bytes.items);
    *writer = (struct writer){0};
}

size_t writer_begin_frame(struct writer *writer)
{
    size_t start = writer->bytes.count;
    writer_raw(writer, (uint8_t[FRAME_HEADER_BYTES]){0}, FRAME_HEADER_BYTES);
    return start;
}

void writer_end_frame(struct writer *writer, size_t start, struct frame_header header)
{
    if (!writer->failed) {
        header.message_size = (uint32_t)(writer->bytes.count - start - FRAME_HEADER_BYTES);
        frame_encode(&header, writer->bytes.items + start);
    }
}

static int append(void *writer, const char *data, size_t size)
{
    writer_raw(writer, data, size);
    return 0;
}

#define PACKER(writer) (&(msgpack_packer){.data = (writer), .callback = append})

void writer_nil(struct writer *writer)
{
    msgpack_pack_nil(PACKER(writer));
}

void writer_bool(struct writer *writer, bool value)
{
    (value ? msgpack_pack_true : msgpack_pack_false)(PACKER(writer));
}

__attribute__((flatten)) void writer_uint(struct writer *writer, uint64_t value)
{
    msgpack_pack_uint64(PACKER(writer), value);
}

void writer_int(struct writer *writer, int64_t value)
{
    msgpack_pack_int64(PACKER(writer), value);
}

void writer_double(struct writer *writer, double value)
{
    msgpack_pack_double(PACKER(writer), value);
}

void writer_string(struct writer *writer, const char *string)
{
    writer_text(writer, text_of(string));
}

__attribute__((flatten)) void writer_text(struct writer *writer, struct text text)
{
    msgpack_pack_str_with_body(PACKER(writer), text.data, text.size);
}

void writer_binary(struct writer *writer, const void *data, size_t size)
{
    msgpack_pack_bin_with_body(PACKER(writer), data, size);
}

__attribute__((flatten)) void writer_array(struct writer *writer, size_t count)
{
    msgpack_pack_array(PACKER(writer), count);
}

void writer_map(struct writer *writer, size_t count)
{
    msgpack_pack_map(PACKER(writer), count);
}

void writer_object(struct writer *writer, const msgpack_object *object)
{
    msgpack_pack_object(PACKER(writer), *object);
}

void writer_field_bool(struct writer *writer, const char *key, bool value)
{
    writer_string(writer, key);
    writer_bool(writer, value);
}

void writer_field_uint(struct writer *writer, const char *key, uint64_t value)
{
    writer_string(writer, key);
    writer_uint(writer, value);
}

void writer_field_string(struct writer *writer, const char *key, const char *value)
{
    writer_string(writer, key);
    writer_string(writer, value);
}

void writer_field_array(struct writer *writer, const char *key, size_t count)
{
    writer_string(writer, key);
    writer_array(writer, count);
}

void writer_field_map(struct writer *writer, const char *key, size_t count)
{
    writer_string(writer, key);
    writer_map(writer, count);
}
