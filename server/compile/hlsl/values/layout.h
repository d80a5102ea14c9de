// Gives HLSL's types their SPIR-V types, and their places in buffers by Direct3D's rules.
//
// A matrix is an array of its rows or, in a buffer, of its columns unless it is row_major. A vector
// of one component is a scalar. A bool in a buffer is an int. A resource is a uint: see resource.h.
#pragma once

#include "server/compile/hlsl/values/type.h"

enum {
    REGISTER_BYTES = 16
};

uint32_t layout_type(struct builder *ir, struct type type, enum packing packing);

// The type of a value that is not in a buffer.
uint32_t layout_value_type(struct builder *ir, struct type type);

// Without the padding after its last part.
uint32_t layout_size(struct builder *ir, struct type type, enum packing packing);

// The distance between the elements of an array of `element`.
uint32_t layout_stride(struct builder *ir, struct type element, enum packing packing);

// The first offset from `offset` on at which the type may start.
uint32_t layout_align(struct builder *ir, struct type type, enum packing packing, uint32_t offset);

const struct record_layout *layout_record(struct builder *ir, struct record *record,
                                          enum packing packing);

bool layout_is_by_columns(struct type type, enum packing packing);

// Whether any of it lies in a buffer. Resources do not.
bool layout_has_data(struct type type);

// Makes a struct of the members that have data, at these offsets.
uint32_t layout_struct(struct builder *ir, const struct record *record, enum packing packing,
                       const uint32_t *offsets);
