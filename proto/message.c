// Unpacks untrusted msgpack, and reads typed values out of it.
#include "proto/message.h"

#include <inttypes.h>

#include "proto/protocol.h"

// How a msgpack value is laid out after its first byte.
struct shape {
    uint8_t length_bytes; // a big-endian length follows, of this many bytes
    uint8_t fixed_bytes;  // then this many bytes
    uint8_t children;     // then, for each unit of length, this many values; or one byte if none
    uint8_t length;       // the length, where the first byte holds it
};

static struct shape shape_of(uint8_t first)
{
    static const struct shape from_c0[32] = {
        [0x04] = {1},       [0x05] = {2},       [0x06] = {4},                     // bin
        [0x07] = {1, 1},    [0x08] = {2, 1},    [0x09] = {4, 1},                  // ext
        [0x0a] = {0, 4},    [0x0b] = {0, 8},                                      // float
        [0x0c] = {0, 1},    [0x0d] = {0, 2},    [0x0e] = {0, 4}, [0x0f] = {0, 8}, // uint
        [0x10] = {0, 1},    [0x11] = {0, 2},    [0x12] = {0, 4}, [0x13] = {0, 8}, // int
        [0x14] = {0, 2},    [0x15] = {0, 3},    [0x16] = {0, 5}, [0x17] = {0, 9}, // fixext
        [0x18] = {0, 17},                                                         // fixext
        [0x19] = {1},       [0x1a] = {2},       [0x1b] = {4},                     // str
        [0x1c] = {2, 0, 1}, [0x1d] = {4, 0, 1},                                   // array
        [0x1e] = {2, 0, 2}, [0x1f] = {4, 0, 2},                                   // map
    };
    if (first < 0x80 || first >= 0xe0) {
        return (struct shape){0};
    }
    if (first < 0xa0) {
        return (struct shape){.children = first < 0x90 ? 2 : 1, .length = first & 0x0f};
    }
    return first < 0xc0 ? (struct shape){.length = first & 0x1f} : from_c0[first - 0xc0];
}

struct scan {
    const uint8_t *next;
    size_t left;
    size_t values;
};

// msgpack-c allocates whatever a count asks for, so first see that every value is really there.
static enum status scan_value(struct scan *scan, int depth, struct error *error)
{
    if (++scan->values > LIMIT_MESSAGE_VALUES || depth > LIMIT_MESSAGE_DEPTH) {
        return error_set(error, STATUS_OVER_LIMIT,
                         "a message may hold %d values, nested %d deep, and this one holds more",
                         LIMIT_MESSAGE_VALUES, LIMIT_MESSAGE_DEPTH);
    }
    struct shape shape = scan->left ? shape_of(*scan->next) : (struct shape){0};
    uint64_t size = 1U + shape.length_bytes + shape.fixed_bytes;
    uint64_t length = shape.length;
    for (size_t i = 1; i <= shape.length_bytes && i < scan->left; i++) {
        length = length << 8 | scan->next[i];
    }
    size += shape.children ? 0 : length;
    if (size > scan->left) {
        return error_set(error, STATUS_MALFORMED, "the message ends in the middle of a value");
    }
    scan->next += size;
    scan->left -= size;
    for (uint64_t i = 0; i < length * shape.children; i++) {
        if (scan_value(scan, depth + 1, error)) {
            return error->status;
        }
    }
    return STATUS_OK;
}

// A prepared job's run, and its reply, are short arrays of whole numbers. Unpacking those here
// takes a sixth off such a job's time in the engine. False for anything else.
static bool unpack_plain(struct scan *scan, int depth, msgpack_zone *zone, msgpack_object *object)
{
    enum {
        FIRST_ARRAY = 0x90,
        EMPTY_STRING = 0xa0,
        FIRST_UINT = 0xcc,
        LAST_UINT = 0xcf
    };
    if (scan->left == 0) {
        return false;
    }
    uint8_t first = *scan->next++;
    struct shape shape = shape_of(first);
    if (--scan->left < shape.fixed_bytes) {
        return false;
    }
    if (first < 0x80 || (first >= FIRST_UINT && first <= LAST_UINT)) {
        *object =
            (msgpack_object){MSGPACK_OBJECT_POSITIVE_INTEGER, {.u64 = first < 0x80 ? first : 0}};
        for (int i = 0; i < shape.fixed_bytes; i++, scan->left--) {
            object->via.u64 = object->via.u64 << 8 | *scan->next++;
        }
        return true;
    }
    if (first == EMPTY_STRING) {
        *object = (msgpack_object){MSGPACK_OBJECT_STR, {.str = {0, (const char *)scan->next}}};
        return true;
    }
    if (first < FIRST_ARRAY || first > EMPTY_STRING || depth > 2) {
        return false;
    }
    msgpack_object *items = msgpack_zone_malloc(zone, shape.length * sizeof *items);
    *object = (msgpack_object){MSGPACK_OBJECT_ARRAY, {.array = {shape.length, items}}};
    bool is_plain = items != NULL;
    for (int i = 0; i < shape.length && is_plain; i++) {
        is_plain = unpack_plain(scan, depth + 1, zone, &items[i]);
    }
    return is_plain;
}

enum status message_unpack(const void *bytes, size_t size, msgpack_zone *zone,
                           msgpack_object *message, struct error *error)
{
    struct scan scan = {.next = bytes, .left = size};
    if (unpack_plain(&scan, 1, zone, message) && scan.left == 0) {
        return STATUS_OK;
    }
    scan = (struct scan){.next = bytes, .left = size};
    if (scan_value(&scan, 1, error)) {
        return error->status;
    }
    switch (msgpack_unpack(bytes, size, NULL, zone, message)) {
    case MSGPACK_UNPACK_SUCCESS:
        return STATUS_OK;
    case MSGPACK_UNPACK_NOMEM_ERROR:
        return error_no_memory(error);
    default:
        return error_set(error, STATUS_MALFORMED, "the message is not exactly one msgpack value");
    }
}

static struct value value_of(const msgpack_object *object, const char *name)
{
    return (struct value){object->type == MSGPACK_OBJECT_NIL ? NULL : object, name};
}

struct value message_field(const msgpack_object *map, const char *key)
{
    size_t count = map && map->type == MSGPACK_OBJECT_MAP ? map->via.map.size : 0;
    for (size_t i = 0; i < count; i++) {
        const msgpack_object_kv *entry = &map->via.map.ptr[i];
        if (entry->key.type == MSGPACK_OBJECT_STR &&
            text_is((struct text){entry->key.via.str.ptr, entry->key.via.str.size}, key)) {
            return value_of(&entry->val, key);
        }
    }
    return (struct value){NULL, key};
}

struct value message_item(const msgpack_object *array, size_t index, const char *name)
{
    if (!array || array->type != MSGPACK_OBJECT_ARRAY || index >= array->via.array.size) {
        return (struct value){NULL, name};
    }
    return value_of(&array->via.array.ptr[index], name);
}

static bool expect(struct value value, msgpack_object_type type, const char *description,
                   struct error *error)
{
    if (!value.object) {
        error_set(error, STATUS_INVALID, "'%s' is missing", value.name);
        return false;
    }
    if (value.object->type != type) {
        error_set(error, STATUS_INVALID, "'%s' must be %s", value.name, description);
        return false;
    }
    return true;
}

uint64_t value_uint(struct value value, uint64_t maximum, struct error *error)
{
    if (!expect(value, MSGPACK_OBJECT_POSITIVE_INTEGER, "a whole number, zero or more", error)) {
        return 0;
    }
    if (value.object->via.u64 > maximum) {
        error_set(error, STATUS_OVER_LIMIT, "'%s' is %" PRIu64 ", over the limit of %" PRIu64,
                  value.name, value.object->via.u64, maximum);
        return 0;
    }
    return value.object->via.u64;
}

double value_number(struct value value, struct error *error)
{
    switch (value.object ? value.object->type : MSGPACK_OBJECT_NIL) {
    case MSGPACK_OBJECT_POSITIVE_INTEGER:
        return (double)value.object->via.u64;
    case MSGPACK_OBJECT_NEGATIVE_INTEGER:
        return (double)value.object->via.i64;
    case MSGPACK_OBJECT_FLOAT32:
        return value.object->via.f64;
    default:
        return expect(value, MSGPACK_OBJECT_FLOAT64, "a number", error) ? value.object->via.f64 : 0;
    }
}

struct text value_text(struct value value, struct error *error)
{
    if (value.object && value.object->type == MSGPACK_OBJECT_BIN) {
        return (struct text){value.object->via.bin.ptr, value.object->via.bin.size};
    }
    if (!expect(value, MSGPACK_OBJECT_STR, "a string", error)) {
        return text_of("");
    }
    return (struct text){value.object->via.str.ptr, value.object->via.str.size};
}

uint64_t value_uint_or(struct value value, uint64_t fallback, uint64_t maximum, struct error *error)
{
    return value.object ? value_uint(value, maximum, error) : fallback;
}

bool value_flag(struct value value, struct error *error)
{
    return value.object && expect(value, MSGPACK_OBJECT_BOOLEAN, "true or false", error) &&
           value.object->via.boolean;
}

struct text value_text_or(struct value value, const char *fallback, struct error *error)
{
    return value.object ? value_text(value, error) : text_of(fallback);
}

msgpack_object_array value_array(struct value value, size_t longest, struct error *error)
{
    if (!value.object || !expect(value, MSGPACK_OBJECT_ARRAY, "an array", error)) {
        return (msgpack_object_array){0};
    }
    if (value.object->via.array.size > longest) {
        error_set(error, STATUS_OVER_LIMIT, "'%s' has %u items, over the limit of %zu", value.name,
                  value.object->via.array.size, longest);
        return (msgpack_object_array){0};
    }
    return value.object->via.array;
}

msgpack_object_map value_map(struct value value, struct error *error)
{
    if (!value.object || !expect(value, MSGPACK_OBJECT_MAP, "a map", error)) {
        return (msgpack_object_map){0};
    }
    return value.object->via.map;
}
