// The methods of structured, append and consume buffers.
#include "server/compile/hlsl/intrinsics/methods.h"
#include "server/compile/hlsl/values/operators.h"

struct hlsl_value buffer_element(struct builder *ir, struct hlsl_value buffer,
                                 struct hlsl_value index)
{
    return place_of_element(ir, buffer, value_convert(ir, index, type_scalar(BASE_UINT)).id);
}

struct hlsl_value buffer_length(struct builder *ir, struct hlsl_value buffer)
{
    uint32_t type = builder_uint_type(ir);
    struct use use = value_use(ir, buffer, type);
    while (use_next(&use)) {
        use.result = code_add(ir, SpvOpArrayLength, type,
                              OPERANDS(ID(binding_variable(ir, use.binding)), LITERAL(0)));
    }
    return value_of(type_scalar(BASE_UINT), use.result);
}

// Adds 1 or -1 to the counter. Returns the lower of its two values: the index that was taken.
static struct hlsl_value step_counter(struct builder *ir, struct hlsl_value buffer, int step)
{
    uint32_t type = builder_uint_type(ir);
    uint32_t pointer = builder_pointer_type(ir, SpvStorageClassStorageBuffer, type);
    struct use use = value_use(ir, buffer, type);
    while (use_next(&use)) {
        uint32_t counter = EMIT(ir, SpvOpAccessChain, pointer, binding_counter(ir, use.binding),
                                builder_uint(ir, 0));
        use.result =
            pointer_atomic(ir, counter, SpvOpAtomicIAdd, builder_uint(ir, (uint32_t)step), 0);
    }
    struct hlsl_value before = value_of(type_scalar(BASE_UINT), use.result);
    return step < 0 ? operator_step(ir, "--", before) : before;
}

struct hlsl_value buffer_method(const struct method_call *call)
{
    struct builder *ir = call->ir;
    struct hlsl_value buffer = call->resource;
    const struct resource_type *kind = buffer.type.resource;
    bool has_counter = kind->class == CLASS_STRUCTURED && kind->is_writable;
    if (strcmp(call->name, "GetDimensions") == 0) {
        method_require(call, 2, 2);
        uint32_t stride = layout_stride(ir, *buffer.type.element, PACKING_TIGHT);
        method_give(call, 0, buffer_length(ir, buffer));
        method_give(call, 1, value_integer(ir, BASE_UINT, stride));
        return (struct hlsl_value){0};
    }
    if (kind->class == CLASS_STRUCTURED && strcmp(call->name, "Load") == 0) {
        method_require(call, 1, 2);
        method_give_status(call, 1);
        return place_load(ir, buffer_element(ir, buffer, call->arguments[0]));
    }
    if (kind->class == CLASS_APPEND && strcmp(call->name, "Append") == 0) {
        method_require(call, 1, 1);
        place_store(ir, buffer_element(ir, buffer, step_counter(ir, buffer, 1)),
                    call->arguments[0]);
        return (struct hlsl_value){0};
    }
    if (kind->class == CLASS_CONSUME && strcmp(call->name, "Consume") == 0) {
        method_require(call, 0, 0);
        return place_load(ir, buffer_element(ir, buffer, step_counter(ir, buffer, -1)));
    }
    bool counts_up = strcmp(call->name, "IncrementCounter") == 0;
    if (!has_counter || (!counts_up && strcmp(call->name, "DecrementCounter") != 0)) {
        method_fail(call);
    }
    method_require(call, 0, 0);
    return step_counter(ir, buffer, counts_up ? 1 : -1);
}
