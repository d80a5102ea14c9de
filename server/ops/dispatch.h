// The step that runs a client's kernel. Its arguments are its size, then the kernel's resources.
#pragma once

#include "server/job/argument.h"
#include "server/resource/kernel.h"

// Where an entry of a step's `args` goes.
struct target {
    enum {
        TARGET_ARGUMENT,
        TARGET_PARAMETER,
        TARGET_NOWHERE
    } kind;
    uint32_t index;
};

size_t dispatch_argument_count(const struct kernel *kernel);
const struct argument_rule *dispatch_rule(const struct kernel *kernel, uint32_t index);

// For a parameter, also sets the bit of its uniform block in `set_blocks`.
struct target dispatch_resolve(const struct kernel *kernel, uint32_t *set_blocks, struct text name,
                               const msgpack_object *value, struct error *error);
struct text dispatch_target_name(const struct kernel *kernel, struct target target);

void dispatch_expand(struct job *job, struct kernel *kernel, uint32_t set_blocks,
                     const struct argument *arguments, const uint8_t *constants);
