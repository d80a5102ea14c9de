// Checks what a step binds against what its kernel takes.
#pragma once

#include "server/engine/kernel.h"
#include "server/engine/recipe.h"

const struct argument_rule *binding_rule(const struct resource *resource);

// Takes an argument for each resource, and gives a use for each binding.
enum status binding_resolve(struct job *job, const struct step *step,
                            const struct argument *arguments, const uint8_t *constants,
                            struct use *uses);

// Checks that a format holds the type that a shader works on, and that the device has the ability.
enum status binding_check_format(const struct job *job, enum texel_format format, enum scalar type,
                                 enum gpu_ability ability);
