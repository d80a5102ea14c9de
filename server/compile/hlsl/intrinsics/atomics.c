// Reads the arguments of the Interlocked functions.
#include "server/compile/hlsl/intrinsics/atomics.h"

static const struct {
    const char *name;
    SpvOp on_signed, on_unsigned, on_floats;
} operations[] = {
    {"Add", SpvOpAtomicIAdd, SpvOpAtomicIAdd, SpvOpAtomicFAddEXT},
    {"And", SpvOpAtomicAnd, SpvOpAtomicAnd},
    {"Or", SpvOpAtomicOr, SpvOpAtomicOr},
    {"Xor", SpvOpAtomicXor, SpvOpAtomicXor},
    {"Min", SpvOpAtomicSMin, SpvOpAtomicUMin},
    {"Max", SpvOpAtomicSMax, SpvOpAtomicUMax},
    {"Exchange", SpvOpAtomicExchange, SpvOpAtomicExchange, SpvOpAtomicExchange},
    {"CompareExchange", SpvOpAtomicCompareExchange, SpvOpAtomicCompareExchange},
    {"CompareStore", SpvOpAtomicCompareExchange, SpvOpAtomicCompareExchange},
};

// Direct3D converts a float to int for a minimum or a maximum, and otherwise to uint.
static uint32_t read_operand(struct builder *ir, SpvOp op, struct hlsl_value value,
                             struct type type)
{
    if (type_is_numeric(value.type) && base_is_float(value.type.base) &&
        base_width(type.base) == 32 && !base_is_float(type.base)) {
        bool compares = op >= SpvOpAtomicSMin && op <= SpvOpAtomicUMax;
        if (!compares && base_is_signed(type.base)) {
            builder_warn(ir,
                         "as in Direct3D, this atomic takes a negative float as 0: cast it to int");
        }
        value = value_with_base(ir, value, compares ? BASE_INT : BASE_UINT);
    }
    return value_convert(ir, value, type).id;
}

struct atomic atomic_read(struct builder *ir, const char *operation, enum base base,
                          const struct hlsl_value *arguments, size_t count)
{
    struct atomic atomic = {SpvOpNop};
    for (size_t i = 0; i < COUNT_OF(operations) && base != BASE_BOOL && base_width(base) >= 32;
         i++) {
        if (after_prefix(operation, operations[i].name)) {
            atomic.op = base_is_float(base)    ? operations[i].on_floats
                        : base_is_signed(base) ? operations[i].on_signed
                                               : operations[i].on_unsigned;
        }
    }
    struct type type = type_scalar(base);
    if (atomic.op == SpvOpNop || base == BASE_DOUBLE) {
        builder_fail(ir, "there is no Interlocked%s for %s", operation, type_name(ir, type));
    }
    size_t inputs = atomic.op == SpvOpAtomicCompareExchange ? 2 : 1;
    if (count != inputs && count != inputs + 1) {
        builder_fail(ir, "Interlocked%s takes %zu or %zu arguments, not %zu", operation, inputs + 1,
                     inputs + 2, count + 1);
    }
    atomic.value = read_operand(ir, atomic.op, arguments[inputs - 1], type);
    atomic.comparand = inputs == 2 ? read_operand(ir, atomic.op, arguments[0], type) : 0;
    atomic.original = count > inputs ? &arguments[inputs] : NULL;
    return atomic;
}

void atomic_finish(struct builder *ir, struct atomic atomic, struct hlsl_value held)
{
    if (atomic.original) {
        place_store(ir, place_again(*atomic.original), held);
    }
}
