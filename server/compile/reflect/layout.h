// Flattens a block's type into fields, by the offsets and strides that decorate it.
#pragma once

#include "server/compile/common/interface.h"
#include "server/spirv/module.h"

enum {
    // The limit for one kernel. An array of structs counts each member once for each element.
    LAYOUT_MOST_FIELDS = 8192
};

// `header` bytes, then elements of `stride` bytes. Each field has its path as its only name.
struct layout {
    uint32_t header, stride;
    field_list fields;
};

// These two subtract the fields that they find from `*budget`, and fail if it runs out.

// The whole block is one element.
enum status layout_of_block(const struct module *module, const struct instruction *block,
                            size_t *budget, struct layout *layout, struct error *error);

// The elements are those of a trailing runtime array or a sole array, if the block has one.
enum status layout_of_buffer(const struct module *module, const struct instruction *block,
                             size_t *budget, struct layout *layout, struct error *error);

// For OpTypeBool, OpTypeInt and OpTypeFloat.
enum scalar layout_scalar(const struct instruction *type);
