// Converts between SPIR-V's binary form and a module, with SPIRV-Tools checking both ways.
#pragma once

#include "proto/text.h"
#include "server/compile/module.h"

// Validates a file of either byte order for Vulkan 1.3, and parses it into `arena`.
enum status binary_read(struct text bytes, struct arena *arena, struct module *module,
                        struct error *error);

// What the header of a finished kernel says that all its ids are below.
uint32_t binary_id_bound(struct text bytes);

// Writes a module into its arena, and validates that.
enum status binary_write(const struct module *module, struct text *bytes, struct error *error);

// A capability's name in the SPIR-V specification.
const char *binary_capability_name(const struct module *module, SpvCapability capability);
