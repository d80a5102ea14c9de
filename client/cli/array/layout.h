// Converts between arrays and the elements of a kernel's resource.
#pragma once

#include <kiln/kiln.h>

#include "client/cli/array/ndarray.h"

// Copies one scalar of each row.
struct move {
    size_t array_offset;
    size_t buffer_offset;
    enum scalar array_type;
    enum scalar buffer_type;
    const char *field;
};

// How the rows of an array correspond to the elements in a buffer.
struct layout {
    ARRAY(struct move) moves;
    uint64_t rows;
    size_t row_size;
    size_t stride;
};

// Matches records to the element's fields by name, and plain rows to its scalars in order. Free
// `layout` in any case.
enum status layout_match(struct layout *layout, const kiln_resource *resource,
                         const struct ndarray *array, struct error *error);

// Makes the array, with no data, that holds `count` elements without their padding.
enum status layout_array(const kiln_resource *resource, uint64_t count, struct ndarray *array,
                         struct error *error);

// Whether the array's bytes are the buffer's as they stand.
bool layout_is_direct(const struct layout *layout);

// Neither touches the padding in its target.
enum status layout_pack(const struct layout *layout, const uint8_t *rows, uint8_t *elements,
                        struct error *error);
void layout_unpack(const struct layout *layout, const uint8_t *elements, uint8_t *rows);

// Makes the array of layout_array from a buffer's `elements`, which it borrows if they need no
// unpacking. Free `array` in any case.
enum status layout_decode(const kiln_resource *resource, uint8_t *elements, uint64_t count,
                          struct ndarray *array, struct error *error);

void layout_free(struct layout *layout);
