// Converts between SPIR-V's binary form and a module, with SPIRV-Tools checking both ways.
#pragma once

#include "proto/text.h"
#include "server/spirv/module.h"

enum {
    HEADER_WORDS = 5,
    HEADER_VERSION = 1,
    HEADER_ID_BOUND = 3
};

// Validates a file of either byte order for Vulkan 1.3, and parses it into `arena`.
enum status binary_read(struct text bytes, struct arena *arena, struct module *module,
                        struct error *error);

// The id bound in the header of a valid module of native byte order.
uint32_t binary_id_bound(struct text bytes);

// Serialises a module into its own arena, and validates the result.
enum status binary_write(const struct module *module, struct text *bytes, struct error *error);

// A capability's name in the SPIR-V specification.
const char *binary_capability_name(const struct module *module, SpvCapability capability);
