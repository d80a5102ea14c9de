// Arrays as NumPy has them: what files are read into and written from.
#pragma once

#include <stdio.h>

#include "proto/array.h"
#include "proto/protocol.h"
#include "proto/scalar.h"

#define NDARRAY_MOST_BYTES (UINT64_C(16) << 30)

enum {
    SHAPE_TEXT_BYTES = 24 * LIMIT_SHAPE_AXES
};

struct shape {
    uint32_t axes;
    uint64_t size[LIMIT_SHAPE_AXES];
};

// Scalars of one type that lie side by side within an element.
struct member {
    char *name;       // nested records are flattened, as in "lights[2].colour"
    enum scalar type; // never SCALAR_BOOL: NumPy's bool is a uint8, and a shader's is a uint32
    bool big_endian;  // only until a file's reader has swapped the bytes
    size_t offset;
    struct shape shape;
};

// A plain number is an element with one nameless member. Anything else is a record.
struct element {
    ARRAY(struct member) members;
    size_t size;
    char *descr; // NumPy's name for it, such as "<f4" or "[('id', '<u4')]"
};

// Zero is an empty array.
struct ndarray {
    struct element element;
    struct shape shape;
    uint8_t *data; // little-endian, with the last axis varying fastest; need not be aligned
    void *storage; // what to free, or NULL if `data` is borrowed
    enum {
        NDARRAY_NUMBERS,
        NDARRAY_PICTURE, // (height, width), or (height, width, channels)
        NDARRAY_TEXT,    // int64 or float64, since text states no type
        NDARRAY_RAW,     // bytes of no stated type
    } kind;
    bool is_red_green;                      // a picture's two channels are not grey and alpha
    const struct kiln_format *texel_format; // of the texture that it was read from, or NULL
};

// The product of the sizes, or UINT64_MAX if that overflows.
uint64_t shape_count(const struct shape *shape);

// Such as "(480, 640)" or "(7,)". Returns `text`.
const char *shape_text(const struct shape *shape, char text[SHAPE_TEXT_BYTES]);

// Prints where the `index`-th item lies in `shape`, such as "[2][0]".
void shape_print_index(const struct shape *shape, uint64_t index, FILE *stream);

// Adds a copy of `member`.
enum status element_add(struct element *element, struct member member, struct error *error);

// Sets `descr` from the members, which must leave no gaps.
enum status element_describe(struct element *element, struct error *error);

bool element_is_record(const struct element *element);
void element_free(struct element *element);

// Makes an array of plain numbers that has no data yet.
enum status ndarray_init(struct ndarray *array, enum scalar type, struct shape shape,
                         struct error *error);

// Refuses an array of more than NDARRAY_MOST_BYTES.
enum status ndarray_check_size(const struct ndarray *array, struct error *error);

// Gives the array data of its own, all zeros.
enum status ndarray_allocate(struct ndarray *array, struct error *error);

size_t ndarray_bytes(const struct ndarray *array);

// The size of the last axis of an (H, W, C) array, or 1 for any other shape.
size_t ndarray_channels(const struct ndarray *picture);

// The type of an array that is not of records.
enum scalar ndarray_type(const struct ndarray *array);

// The 32-bit type for an array of plain numbers: float32, int32, or uint32 if they are unsigned or
// some are too large for int32.
enum scalar ndarray_word_type(const struct ndarray *array);

// Converts plain numbers as number_convert does.
enum status ndarray_convert(struct ndarray *array, enum scalar type, struct error *error);

void ndarray_free(struct ndarray *array);

// NumPy's letter for the type: 'i', 'u' or 'f'.
char number_kind(enum scalar type);

// Reads one scalar exactly, in the form that scalar_store takes.
msgpack_object number_load(enum scalar type, const void *source);

// The same as the nearest double.
double number_real(enum scalar type, const void *source);

// Floats are rounded to a narrower float. A value that would change in any other way is refused.
enum status number_convert(enum scalar from, const void *source, enum scalar to, void *target,
                           struct error *error);
