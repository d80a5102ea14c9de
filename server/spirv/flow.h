// Data flow: how pointers, images and samplers get from a variable to their uses.
#pragma once

#include "server/spirv/module.h"

// `result` refers to what `source` does, or to a part of it.
struct flow {
    struct instruction *source, *result;
};

typedef ARRAY(struct flow) flow_list;

// Whether a type is an image, a sampler or the two combined, or points to one.
bool flow_is_handle(const struct module *module, const struct instruction *type);

// Whether an instruction's result refers to what its first operand does.
bool flow_passes_through(const struct module *module, const struct instruction *instruction);

// The flows through all `used` instructions, calls included, in reverse order of the code.
flow_list flow_find(const struct module *module);
