// Direct3D's arithmetic takes and gives zero in place of a 32-bit denormal. GPUs do that
// themselves, and for a device that does not, the compiler adds instructions.
#pragma once

#include "server/compile/hlsl/emit/builder.h"

// Whether a denormal operand could change the instruction's result, and whether that could be one.
bool denormals_matter_in(SpvOp op, const struct operand *operands);
bool denormals_come_from(SpvOp op, const struct operand *operands);

// The value with a signed zero for each denormal component. Other types are left as they are.
uint32_t denormals_flush(struct builder *ir, uint32_t id);
