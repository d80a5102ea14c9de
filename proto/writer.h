// Builds frames in a growable buffer. Zero is an empty writer.
//
// Running out of memory sets `failed` and makes later writes do nothing, so check once at the end.
#pragma once

#include <msgpack.h>
#include <stdint.h>

#include "proto/array.h"
#include "proto/frame.h"
#include "proto/text.h"

struct writer {
    ARRAY(uint8_t) bytes;
    bool failed;
};

void writer_free(struct writer *writer);

// Inline, because a small job's reply is a dozen of these.
static inline void writer_raw(struct writer *writer, const void *data, size_t size)
{
    if (writer->failed || !array_reserve(&writer->bytes, size)) {
        writer->failed = true;
    } else if (size) {
        memcpy(writer->bytes.items + writer->bytes.count, data, size);
        writer->bytes.count += size;
    }
}

// Write the message between these two calls, and the bulk bytes after them. writer_end_frame takes
// what writer_begin_frame returned, and works out the header's message size.
size_t writer_begin_frame(struct writer *writer);
void writer_end_frame(struct writer *writer, size_t start, struct frame_header header);

void writer_nil(struct writer *writer);
void writer_bool(struct writer *writer, bool value);
void writer_uint(struct writer *writer, uint64_t value);
void writer_int(struct writer *writer, int64_t value);
void writer_double(struct writer *writer, double value);
void writer_string(struct writer *writer, const char *string);
void writer_text(struct writer *writer, struct text text);
void writer_binary(struct writer *writer, const void *data, size_t size);
void writer_array(struct writer *writer, size_t count);
void writer_map(struct writer *writer, size_t count);
void writer_object(struct writer *writer, const msgpack_object *object);

// One entry of a map.
void writer_field_bool(struct writer *writer, const char *key, bool value);
void writer_field_uint(struct writer *writer, const char *key, uint64_t value);
void writer_field_string(struct writer *writer, const char *key, const char *value);
void writer_field_array(struct writer *writer, const char *key, size_t count);
void writer_field_map(struct writer *writer, const char *key, size_t count);
