// Unpacks untrusted msgpack, and reads typed values out of it.
//
// A reader that finds a value missing or of another type records that in `error` and returns an
// empty value, so read every field first and check once. Nil counts as missing.
#pragma once

#include <msgpack.h>
#include <stdint.h>

#include "proto/error.h"
#include "proto/text.h"

// `message` points into `bytes` and `zone`, and lives as long as both.
enum status message_unpack(const void *bytes, size_t size, msgpack_zone *zone,
                           msgpack_object *message, struct error *error);

// A value and what error messages call it. `object` is NULL when the value is missing.
struct value {
    const msgpack_object *object;
    const char *name;
};

struct value message_field(const msgpack_object *map, const char *key);
struct value message_item(const msgpack_object *array, size_t index, const char *name);

uint64_t value_uint(struct value value, uint64_t maximum, struct error *error);
double value_number(struct value value, struct error *error);
struct text value_text(struct value value, struct error *error); // from str or bin

// For these, a missing value is no error: it is `fallback`, false or empty.
uint64_t value_uint_or(struct value value, uint64_t fallback, uint64_t maximum,
                       struct error *error);
bool value_flag(struct value value, struct error *error);
struct text value_text_or(struct value value, const char *fallback, struct error *error);
msgpack_object_array value_array(struct value value, size_t longest, struct error *error);
msgpack_object_map value_map(struct value value, struct error *error);
