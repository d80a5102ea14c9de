// Adds instructions to the present routine. One whose operands are constants gives a constant.
#pragma once

#include "server/compile/hlsl/emit/builder.h"

// Each returns the result's id, or 0 if `type` is 0.
uint32_t code_add(struct builder *ir, SpvOp op, uint32_t type, const struct operand *operands,
                  size_t count);
uint32_t code_add_ids(struct builder *ir, SpvOp op, uint32_t type, const uint32_t *ids,
                      size_t count);
uint32_t code_glsl(struct builder *ir, enum GLSLstd450 function, uint32_t type, const uint32_t *ids,
                   size_t count);

#define IDS(...) (uint32_t[]){__VA_ARGS__}, COUNT_OF(((uint32_t[]){__VA_ARGS__}))
#define EMIT(ir, op, type, ...) code_add_ids(ir, op, type, IDS(__VA_ARGS__))

uint32_t code_extract(struct builder *ir, uint32_t composite, uint32_t index);
uint32_t code_load(struct builder *ir, uint32_t pointer);

// Opens an `if` with no `else`. Returns the label that code_end_if takes.
uint32_t code_begin_if(struct builder *ir, uint32_t condition);
void code_end_if(struct builder *ir, uint32_t end);
