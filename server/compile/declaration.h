// A variable that the host supplies, and the kind of resource that it asks for.
#pragma once

#include "server/compile/interface.h"
#include "server/compile/module.h"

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

// False if the instruction is not such a variable.
bool declaration_read(const struct module *module, struct instruction *variable,
                      struct declaration *declaration);

// What a message calls it.
const char *declaration_label(const struct declaration *declaration);

// Fills in all that a resource has from its image, but for its format.
enum status declaration_describe_image(const struct module *module,
                                       const struct declaration *declaration,
                                       struct resource *resource, struct error *error);

// TEXEL_NONE for Unknown, and for a format that no texture has.
enum texel_format declaration_texel_format(SpvImageFormat format);
