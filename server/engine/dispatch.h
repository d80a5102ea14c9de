// The step that runs a client's kernel. Its arguments are its size, then the kernel's resources.
#pragma once

#include "server/engine/kernel.h"
#include "server/engine/recipe.h"

size_t dispatch_argument_count(const struct kernel *kernel);
const struct argument_rule *dispatch_rule(const struct kernel *kernel, uint32_t index);

struct target dispatch_resolve(struct step *step, struct text name, const msgpack_object *value,
                               struct error *error);
struct text dispatch_target_name(const struct kernel *kernel, struct target target);

void dispatch_expand(struct job *job, const struct step *step, const struct argument *arguments,
                     const uint8_t *constants);
