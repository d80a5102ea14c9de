// The scalar types of shaders, and the conversion of a message's numbers into them.
#pragma once

#include "proto/message.h"

// In the order of libkiln's kiln_type. A shader's bool takes four bytes.
#define SCALAR_LIST(X)                                                                             \
    X(BOOL, "bool", 4)                                                                             \
    X(INT8, "int8", 1)                                                                             \
    X(UINT8, "uint8", 1)                                                                           \
    X(INT16, "int16", 2)                                                                           \
    X(UINT16, "uint16", 2)                                                                         \
    X(INT32, "int32", 4)                                                                           \
    X(UINT32, "uint32", 4)                                                                         \
    X(INT64, "int64", 8)                                                                           \
    X(UINT64, "uint64", 8)                                                                         \
    X(FLOAT16, "float16", 2)                                                                       \
    X(FLOAT32, "float32", 4)                                                                       \
    X(FLOAT64, "float64", 8)

enum scalar {
#define X(name, text, size) SCALAR_##name,
    SCALAR_LIST(X)
#undef X
};

const char *scalar_name(enum scalar type);
size_t scalar_size(enum scalar type);

// Reads a type from its name.
enum scalar value_scalar(struct value value, struct error *error);

// Stores a number or a boolean at `target`, which need not be aligned. Floats are rounded to the
// nearest; a value that would change in any other way is refused.
enum status scalar_store(enum scalar type, const msgpack_object *number, void *target,
                         struct error *error);
