// HLSL's operators, on loaded values, with Direct3D's results.
#pragma once

#include "server/compile/hlsl/values/value.h"

// The type in which an operation on two values is done. Fails if they have none.
struct type operator_common_type(struct builder *ir, struct hlsl_value a, struct hlsl_value b);

// `op` is the operator as it is written, such as "<<".
struct hlsl_value operator_unary(struct builder *ir, const char *op, struct hlsl_value operand);
struct hlsl_value operator_binary(struct builder *ir, const char *op, struct hlsl_value left,
                                  struct hlsl_value right);

// The value after `op`, which is "++" or "--".
struct hlsl_value operator_step(struct builder *ir, const char *op, struct hlsl_value operand);

// ?: chooses for each component if the condition has several.
struct hlsl_value operator_select(struct builder *ir, struct hlsl_value condition,
                                  struct hlsl_value yes, struct hlsl_value no);
