// A shader variable that the client supplies: a block, an image or a sampler.
#pragma once

#include "server/compile/common/interface.h"
#include "server/spirv/module.h"

struct declaration {
    struct instruction *variable;
    const struct instruction *type;
    const struct instruction *image; // the OpTypeImage in `type`, or NULL
    const struct hints *hints;
    bool is_block, is_push, is_counter;
    enum resource_kind kind;
    uint32_t set, binding;
    const char *instance_name, *block_name, *only_member_name; // each may be NULL
    const char *location;                                      // SET.BINDING, or "push"
};

// The operands of OpTypeImage.
enum {
    IMAGE_SCALAR,
    IMAGE_DIM,
    IMAGE_DEPTH,
    IMAGE_ARRAYED,
    IMAGE_MULTISAMPLED,
    IMAGE_SAMPLED,
    IMAGE_FORMAT
};

enum {
    IMAGE_IS_STORAGE = 2 // as the value of IMAGE_SAMPLED
};

// False if the instruction is not a variable that the client supplies.
bool declaration_read(const struct module *module, struct instruction *variable,
                      struct declaration *declaration);

// The name to use for the declaration in an error message.
const char *declaration_label(const struct declaration *declaration);

// Fills in a resource's texture kind and element from its image type. The format is set later.
enum status declaration_describe_image(const struct module *module,
                                       const struct declaration *declaration,
                                       struct resource *resource, struct error *error);

// TEXEL_NONE for Unknown, and for a format that no texture has.
enum texel_format declaration_texel_format(SpvImageFormat format);
