// The intrinsics that work on the bits of numbers.
#include "server/compile/hlsl/intrinsics/intrinsics.h"

static bool is_wide(const struct hlsl_value *arguments)
{
    return base_width(arguments[0].type.base) == 64 && !base_is_float(arguments[0].type.base);
}

// Reinterprets bits as the base in `codes`. A value of another width is converted first.
static struct hlsl_value emit_bitcast(const struct intrinsic_call *call)
{
    struct builder *ir = call->ir;
    struct hlsl_value value = call->arguments[0];
    enum base from = value.type.base;
    enum base to = call->intrinsic->codes[0];
    if (base_width(from) != base_width(to) || from == BASE_BOOL) {
        bool is_short = base_width(to) == 16;
        enum base integer = is_short ? BASE_UINT16 : BASE_UINT;
        enum base real = is_short ? BASE_FLOAT16 : BASE_FLOAT;
        value = value_with_base(ir, value, base_is_float(from) ? real : integer);
    }
    return value_bitcast(ir, value, type_with_base(value.type, to));
}

static struct hlsl_value emit_unary(const struct intrinsic_call *call)
{
    struct hlsl_value value = call->arguments[0];
    return value_of(value.type, EMIT(call->ir, call->intrinsic->codes[0],
                                     layout_value_type(call->ir, value.type), value.id));
}

static struct hlsl_value emit_position(const struct intrinsic_call *call)
{
    return value_with_base(call->ir, intrinsic_glsl(call), BASE_UINT);
}

static struct hlsl_value component(struct builder *ir, struct hlsl_value value, uint32_t index)
{
    return value.type.kind == TYPE_SCALAR ? value : value_part(ir, value, index);
}

static struct hlsl_value emit_from_half(const struct intrinsic_call *call)
{
    struct builder *ir = call->ir;
    struct hlsl_value halves = call->arguments[0];
    struct type pair = type_vector(BASE_FLOAT, 2);
    struct hlsl_value parts[4];
    for (uint32_t i = 0; i < halves.type.columns; i++) {
        uint32_t both = code_glsl(ir, GLSLstd450UnpackHalf2x16, layout_value_type(ir, pair),
                                  IDS(component(ir, halves, i).id));
        parts[i] = value_part(ir, value_of(pair, both), 0);
    }
    return value_compose(ir, type_with_base(halves.type, BASE_FLOAT), parts);
}

static struct hlsl_value emit_join_double(const struct intrinsic_call *call)
{
    struct builder *ir = call->ir;
    struct type type = type_with_base(call->arguments[0].type, BASE_DOUBLE);
    struct hlsl_value parts[4];
    for (uint32_t i = 0; i < type.columns; i++) {
        struct hlsl_value words[] = {component(ir, call->arguments[0], i),
                                     component(ir, call->arguments[1], i)};
        parts[i] = value_bitcast(ir, value_compose(ir, type_vector(BASE_UINT, 2), words),
                                 type_scalar(BASE_DOUBLE));
    }
    return value_compose(ir, type, parts);
}

// Gives the word of each double that `codes` names: 0 for the low one.
static struct hlsl_value emit_split_double(const struct intrinsic_call *call)
{
    struct builder *ir = call->ir;
    struct hlsl_value doubles = value_with_base(ir, call->arguments[0], BASE_DOUBLE);
    struct hlsl_value parts[4];
    for (uint32_t i = 0; i < doubles.type.columns; i++) {
        struct hlsl_value words =
            value_bitcast(ir, component(ir, doubles, i), type_vector(BASE_UINT, 2));
        parts[i] = value_part(ir, words, call->intrinsic->codes[0]);
    }
    return value_compose(ir, type_with_base(doubles.type, BASE_UINT), parts);
}

#define WORDS "let low = _convert(a, 0u); let high = _convert(a >> 32, 0u);"

const struct intrinsic bit_intrinsics[] = {
    {"asfloat", "x", .emit = emit_bitcast, .codes = {BASE_FLOAT}},
    {"asint", "x", .emit = emit_bitcast, .codes = {BASE_INT}},
    {"asuint", "x", .emit = emit_bitcast, .codes = {BASE_UINT}},
    {"asfloat16", "x", .emit = emit_bitcast, .codes = {BASE_FLOAT16}},
    {"asint16", "x", .emit = emit_bitcast, .codes = {BASE_INT16}},
    {"asuint16", "x", .emit = emit_bitcast, .codes = {BASE_UINT16}},
    {"asdouble", "xx", DOMAIN_UINT, .emit = emit_join_double},
    {"_low_word", "x", .emit = emit_split_double, .codes = {0}},
    {"_high_word", "x", .emit = emit_split_double, .codes = {1}},
    {"asuint", "xoo", .formula = "b = _low_word(a), c = _high_word(a)"},

    // Direct3D rounds towards zero, and so never to infinity. Vulkan leaves the rounding open.
    {"f32tof16", "x", DOMAIN_FLOAT,
     "let size = asuint(a) & 0x7fffffff;"
     "let normal = min(size - 0x38000000 >> 13, 0x7bff);"
     "let tiny = _convert(abs(a) * 16777216.0, 0u);"
     "let special = size == 0x7f800000 ? 0x7c00 : 0x7e00;"
     "asuint(a) >> 16 & 0x8000 | (size >= 0x7f800000 ? special : size < 0x38800000 ? tiny : "
     "normal)"},
    {"f16tof32", "x", DOMAIN_UINT, .emit = emit_from_half},

    // Vulkan has these for 32 bits only.
    {"countbits", "x", .formula = WORDS "countbits(low) + countbits(high)", .applies = is_wide},
    {"countbits", "x", DOMAIN_UINT, .emit = emit_unary, .codes = {SpvOpBitCount}},
    {"reversebits", "x", .applies = is_wide,
     .formula = WORDS "_convert(reversebits(low), a) << 32 | reversebits(high)"},
    {"reversebits", "x", DOMAIN_INTEGERS, .emit = emit_unary, .codes = {SpvOpBitReverse}},
    {"firstbitlow", "x", .applies = is_wide,
     .formula = WORDS "low != 0 ? firstbitlow(low) : firstbitlow(high) | 32"},
    {"firstbitlow", "x", DOMAIN_INTEGERS, .emit = emit_position, .codes = {GLSLstd450FindILsb}},
    {"_highest_bit", "x",
     .formula = WORDS "high != 0 ? firstbithigh(high) | 32 : firstbithigh(low)"},
    {"firstbithigh", "x", .formula = "_highest_bit(a < 0 ? ~a : a)", .applies = is_wide},
    {"firstbithigh", "x", DOMAIN_INTEGERS, .emit = emit_position,
     .codes = {0, GLSLstd450FindSMsb, GLSLstd450FindUMsb}},

    {"D3DCOLORtoUBYTE4", "4", DOMAIN_FLOAT, "int4(a.zyxw * 255.001953)"},
    {"unpack_u8u32", "s", DOMAIN_UINT, "a >> uint4(0, 8, 16, 24) & 255"},
    {"unpack_s8s32", "s", DOMAIN_UINT, "asint(a << uint4(24, 16, 8, 0)) >> 24"},
    {"unpack_u8u16", "s", DOMAIN_UINT, "uint16_t4(unpack_u8u32(a))"},
    {"unpack_s8s16", "s", DOMAIN_UINT, "int16_t4(unpack_s8s32(a))"},
    {"pack_u8", "4", DOMAIN_UINT, "dot(a & 255, uint4(1, 0x100, 0x10000, 0x1000000))"},
    {"pack_s8", "4", DOMAIN_UINT, "pack_u8(a)"},
    {"pack_clamp_u8", "4", DOMAIN_INTEGERS, "pack_u8(clamp(asint(a), 0, 255))"},
    {"pack_clamp_s8", "4", DOMAIN_INTEGERS, "pack_u8(clamp(asint(a), -128, 127))"},
    {"dot4add_u8packed", "sss", DOMAIN_UINT, "dot(unpack_u8u32(a), unpack_u8u32(b)) + c"},
    {"dot4add_i8packed", "ssn", DOMAIN_UINT, "dot(unpack_s8s32(a), unpack_s8s32(b)) + int(c)"},
    {"dot2add", "vvs", DOMAIN_FLOAT, "dot(a, b) + c"},
    {"_sad", "ss", DOMAIN_UINT,
     "let reference = int4(unpack_u8u32(a));"
     "dot(reference == 0 ? 0 : abs(reference - int4(unpack_u8u32(b))), 1)"},
    {"msad4", "snn", DOMAIN_UINT,
     "let source = uint2(b); let shifted = source.x >> uint3(8, 16, 24) | source.y << uint3(24, "
     "16, 8);"
     "uint4(c) + uint4(_sad(a, source.x), _sad(a, shifted.x), _sad(a, shifted.y), _sad(a, "
     "shifted.z))"},
    {0},
};
