// A point cloud or a triangle mesh, as the separate arrays that the built-ins take and give.
#pragma once

#include "client/cli/array/ndarray.h"

enum model_attribute {
    MODEL_POINTS,  // three float32
    MODEL_NORMALS, // likewise
    MODEL_COLORS,  // red, green, blue and 255
    MODEL_ATTRIBUTES
};

enum {
    MODEL_TRIANGLE_BYTES = 3 * sizeof(uint32_t)
};

// The bytes that one point has of each attribute.
extern const size_t model_attribute_bytes[MODEL_ATTRIBUTES];

// Zero is an empty one.
struct model {
    uint64_t count;
    uint8_t *attributes[MODEL_ATTRIBUTES]; // NULL for one that it lacks
    uint64_t capacity;                     // in points; 0 if the attributes are borrowed
    struct ndarray triangles;              // uint32 (N, 3), or empty for a cloud
};

// Makes room for `count` points in all, with the attributes whose bits are set in `wanted`.
enum status model_reserve(struct model *model, uint64_t count, unsigned wanted,
                          struct error *error);

// Has a bit for each attribute that the model has.
unsigned model_attribute_bits(const struct model *model);

// Adds the points of a cloud that has the same attributes, or is the first.
enum status model_append(struct model *model, const struct model *part, struct error *error);

// Takes rows of three numbers, or records with x, y and z, and perhaps nx, ny and nz, and red,
// green and blue. Free the model in any case.
enum status model_from_array(const struct ndarray *array, struct model *model, struct error *error);

// Gives float32 (N, 3) that borrows the points if the model has nothing else, and otherwise records
// with the members above. Free the array in any case.
enum status model_to_array(const struct model *model, struct ndarray *array, struct error *error);

void model_free(struct model *model);
