// Puts the instructions that a kernel needs into the module, in SPIR-V's order.
#pragma once

#include "server/compile/hlsl/emit/builder.h"

// Call live_mark first. Declares the capabilities that the live instructions need.
void finish_module(struct builder *ir, const struct routine *entry, const char *name,
                   const uint32_t group_size[3]);
