// Checks what a step binds against what its kernel takes.
#pragma once

#include "server/job/argument.h"
#include "server/resource/kernel.h"

const struct argument_rule *binding_rule(const struct kernel_resource *resource);

// Takes an argument for each resource, and gives a use for each binding. `set_blocks` has a bit
// for each uniform block of which a parameter is set.
enum status binding_resolve(struct job *job, const struct interface *interface, uint32_t set_blocks,
                            const struct argument *arguments, const uint8_t *constants,
                            struct use *uses);

// Checks that a format holds the type that a shader works on, and that the device has the ability.
enum status binding_check_format(const struct job *job, enum texel_format format, enum scalar type,
                                 enum gpu_ability ability);
