// Fuzzes the frame and message decoders. An input is what a client sends: any number of frames.
#include "proto/protocol.h"
#include "proto/texel.h"
#include "proto/writer.h"
#include "tests/fuzz/fuzz.h"

static void read_as_everything(struct value value)
{
    assert(value_uint(value, 1000, &(struct error){0}) <= 1000);
    assert(value_array(value, 3, &(struct error){0}).size <= 3);
    assert(value_texel_format(value, &(struct error){0}) < TEXEL_FORMATS);
    assert(value_texture_kind(value, &(struct error){0}) <= TEXTURE_CUBE);
    assert(value_scalar(value, &(struct error){0}) <= SCALAR_FLOAT64);
    value_number(value, &(struct error){0});
    value_flag(value, &(struct error){0});
    value_text(value, &(struct error){0});
    value_map(value, &(struct error){0});
    for (enum scalar type = SCALAR_BOOL; value.object && type <= SCALAR_FLOAT64; type++) {
        uint8_t bytes[8];
        struct error error = {0};
        uint8_t *last = bytes + sizeof bytes - scalar_size(type);
        fuzz_check_status(scalar_store(type, value.object, last, &error), &error);
    }
}

static size_t depth_of(const msgpack_object *object)
{
    bool is_map = object->type == MSGPACK_OBJECT_MAP;
    if (!is_map && object->type != MSGPACK_OBJECT_ARRAY) {
        return 0;
    }
    size_t deepest = 0;
    for (size_t i = 0; i < (is_map ? object->via.map.size : object->via.array.size); i++) {
        size_t depth = depth_of(is_map ? &object->via.map.ptr[i].val : &object->via.array.ptr[i]);
        deepest = depth > deepest ? depth : deepest;
    }
    return deepest + 1;
}

// Whatever Kiln accepts, msgpack-c must read as the same value. Bytes are compared, as NaN is one.
static void compare_with_library(const uint8_t *bytes, size_t size, const msgpack_object *message,
                                 msgpack_zone *zone)
{
    msgpack_object reference;
    assert(msgpack_unpack((const char *)bytes, size, NULL, zone, &reference) > 0);
    struct writer ours = {0};
    struct writer theirs = {0};
    writer_object(&ours, message);
    writer_object(&theirs, &reference);
    assert(ours.bytes.count == theirs.bytes.count);
    assert(memcmp(ours.bytes.items, theirs.bytes.items, ours.bytes.count) == 0);
    writer_free(&ours);
    writer_free(&theirs);
}

static void read_message(const uint8_t *bytes, size_t size)
{
    msgpack_zone *zone = msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE);
    assert(zone);
    msgpack_object message;
    struct error error = {0};
    fuzz_check_status(message_unpack(bytes, size, zone, &message, &error), &error);
    if (!error.status) {
        assert(depth_of(&message) <= LIMIT_MESSAGE_DEPTH);
        compare_with_library(bytes, size, &message, zone);
        read_as_everything(message_field(&message, "id"));
        read_as_everything(message_item(&message, 0, "first"));
    }
    msgpack_zone_free(zone);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    for (size_t at = 0; at + FRAME_HEADER_BYTES <= size;) {
        struct frame_header header;
        struct error error = {0};
        fuzz_check_status(frame_decode(data + at, &header, &error), &error);
        if (error.status) {
            break;
        }
        assert(header.message_size <= LIMIT_MESSAGE_BYTES && header.bulk_size <= LIMIT_BULK_BYTES);
        uint8_t again[FRAME_HEADER_BYTES];
        frame_encode(&header, again);
        assert(memcmp(again, data + at, sizeof again) == 0);

        // A message that is cut short is read too, so that a mutation need not keep the size right.
        at += FRAME_HEADER_BYTES;
        read_message(data + at, header.message_size < size - at ? header.message_size : size - at);
        at += (size_t)header.message_size + header.bulk_size;
    }
    return 0;
}
