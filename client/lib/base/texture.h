// Textures: their formats, their sizes, and the boxes that ranges of their bytes stand for.
#pragma once

#include <kiln/kiln.h>

#include "proto/error.h"

struct box {
    uint32_t origin[3];
    uint32_t extent[3];
};

// Checks the format and the kind. For a texture, fills in the extent's defaults, the number of mip
// levels and the size.
enum status texture_complete(kiln_buffer_desc *desc, struct error *error);

// The rest take the completed descriptor of a texture.

// The result borrows the strings of `desc`.
kiln_buffer_desc texture_describe_mip(const kiln_buffer_desc *desc, uint32_t mip);

uint64_t texture_bytes(const kiln_buffer_desc *desc, const uint32_t extent[3]);

enum status texture_check_box(const kiln_buffer_desc *desc, const struct box *box,
                              struct error *error);

// Refuses a range that is not whole rows.
enum status texture_check_rows(const kiln_buffer_desc *desc, uint64_t offset, uint64_t size,
                               struct error *error);

// The largest box that whole rows begin with: some rows of one slice, or else whole slices.
struct box texture_first_box(const kiln_buffer_desc *desc, uint64_t offset, uint64_t size);
