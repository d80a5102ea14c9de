// How pointers, images and samplers travel from a variable to where they are used.
#pragma once

#include "server/compile/module.h"

// `result` refers to what `source` does, or to a part of it.
struct flow {
    struct instruction *source, *result;
};

typedef ARRAY(struct flow) flow_list;

// Whether a type is an image, a sampler or the two combined, or points to one.
bool flow_is_handle(const struct module *module, const struct instruction *type);

// Whether an instruction's result refers to what its first operand does.
bool flow_passes_through(const struct module *module, const struct instruction *instruction);

// The flows through `used` instructions, calls included, the last first.
flow_list flow_find(const struct module *module);
