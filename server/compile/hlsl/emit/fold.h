// Works out instructions at compile time. HLSL needs that for arrays' sizes, case labels and
// offsets.
#pragma once

#include "server/compile/hlsl/emit/builder.h"
#include "server/spirv/number.h"

// The id of the instruction's result, or 0 if that is not known until the kernel runs.
uint32_t fold_instruction(struct builder *ir, SpvOp op, uint32_t type,
                          const struct operand *operands, size_t count);

// A constant of a 32- or 64-bit float type.
uint32_t fold_real(struct builder *ir, uint32_t type, double real);

// False unless `id` is a constant scalar or vector. Floats of 16 bits are left to the driver.
bool fold_read(const struct builder *ir, uint32_t id, uint32_t component, struct number *number);
