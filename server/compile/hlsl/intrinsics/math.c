// The intrinsics of arithmetic and geometry, with Direct3D's results for unusual operands.
#include <math.h>

#include "server/base/arithmetic.h"
#include "server/compile/hlsl/emit/fold.h"
#include "server/compile/hlsl/intrinsics/intrinsics.h"
#include "server/compile/hlsl/values/operators.h"

enum {
    HIGHEST_MULTIPLIED_POWER = 16
};

static bool is_unsigned(const struct hlsl_value *arguments)
{
    enum base base = arguments[0].type.base;
    return !base_is_float(base) && !base_is_signed(base);
}

static bool has_one_component(const struct hlsl_value *arguments)
{
    return type_component_count(arguments[0].type) == 1;
}

static bool has_float(const struct hlsl_value *arguments)
{
    return base_is_float(arguments[0].type.base) || base_is_float(arguments[1].type.base) ||
           base_is_float(arguments[2].type.base);
}

// _convert(a, b) gives a's components the base of b.
static struct hlsl_value emit_convert(const struct intrinsic_call *call)
{
    return value_with_base(call->ir, call->arguments[0], call->arguments[1].type.base);
}

static struct hlsl_value emit_test(const struct intrinsic_call *call)
{
    struct type type = type_with_base(call->arguments[0].type, BASE_BOOL);
    return value_of(type, EMIT(call->ir, call->intrinsic->codes[0],
                               layout_value_type(call->ir, type), call->arguments[0].id));
}

static struct hlsl_value combine(struct builder *ir, const char *op, struct hlsl_value value)
{
    value_list components = {0};
    value_flatten(ir, value, &components);
    struct hlsl_value total = components.items[0];
    for (size_t i = 1; i < components.count; i++) {
        total = operator_binary(ir, op, total, components.items[i]);
    }
    return total;
}

static struct hlsl_value emit_any(const struct intrinsic_call *call)
{
    return combine(call->ir, "||", call->arguments[0]);
}

static struct hlsl_value emit_all(const struct intrinsic_call *call)
{
    return combine(call->ir, "&&", call->arguments[0]);
}

// The two have one type.
static struct hlsl_value dot(struct builder *ir, struct hlsl_value a, struct hlsl_value b)
{
    bool is_known = builder_is_constant(ir, a.id) && builder_is_constant(ir, b.id);
    if (!base_is_float(a.type.base) || a.type.columns == 1 || is_known) {
        return combine(ir, "+", operator_binary(ir, "*", a, b));
    }
    struct type type = type_scalar(a.type.base);
    return value_of(type, EMIT(ir, SpvOpDot, layout_value_type(ir, type), a.id, b.id));
}

static struct hlsl_value emit_dot(const struct intrinsic_call *call)
{
    return dot(call->ir, call->arguments[0], call->arguments[1]);
}

// Direct3D's compiler multiplies out a small whole power, so that its base may be negative.
static struct hlsl_value emit_power(const struct intrinsic_call *call)
{
    struct builder *ir = call->ir;
    struct hlsl_value base = call->arguments[0];
    struct number power;
    bool is_whole = fold_read(ir, call->arguments[1].id, 0, &power) && power.real >= 0 &&
                    power.real <= HIGHEST_MULTIPLIED_POWER && power.real == floor(power.real);
    for (uint32_t i = 1; is_whole && i < base.type.columns; i++) {
        struct number other;
        is_whole = fold_read(ir, call->arguments[1].id, i, &other) && other.bits == power.bits;
    }
    if (!is_whole) {
        return intrinsic_glsl(call);
    }
    struct hlsl_value product =
        power.real ? base : value_convert(ir, value_literal(ir, 1), base.type);
    for (int i = 1; i < (int)power.real; i++) {
        product = operator_binary(ir, "*", product, base);
    }
    return product;
}

// Where the sizes differ, Direct3D cuts the larger one down.
static struct hlsl_value vector_times_matrix(struct builder *ir, struct hlsl_value vector,
                                             struct hlsl_value matrix)
{
    struct hlsl_value sum = {0};
    for (uint32_t i = 0; i < smaller(vector.type.columns, matrix.type.rows); i++) {
        struct hlsl_value term =
            operator_binary(ir, "*", value_part(ir, vector, i), value_part(ir, matrix, i));
        sum = i ? operator_binary(ir, "+", sum, term) : term;
    }
    return sum;
}

static struct hlsl_value vector_times_vector(struct builder *ir, struct hlsl_value a,
                                             struct hlsl_value b)
{
    struct type type = type_vector(a.type.base, (uint32_t)smaller(a.type.columns, b.type.columns));
    return dot(ir, value_cast(ir, a, type), value_cast(ir, b, type));
}

static struct hlsl_value emit_product(const struct intrinsic_call *call)
{
    struct builder *ir = call->ir;
    struct hlsl_value a = call->arguments[0];
    struct hlsl_value b = call->arguments[1];
    if (a.type.kind == TYPE_SCALAR || b.type.kind == TYPE_SCALAR) {
        return operator_binary(ir, "*", a, b);
    }
    enum base base = a.type.base > b.type.base ? a.type.base : b.type.base;
    base = base == BASE_BOOL ? BASE_INT : base;
    a = value_with_base(ir, a, base);
    b = value_with_base(ir, b, base);
    bool by_matrix = b.type.kind == TYPE_MATRIX;
    if (a.type.kind == TYPE_VECTOR) {
        return by_matrix ? vector_times_matrix(ir, a, b) : vector_times_vector(ir, a, b);
    }
    struct hlsl_value rows[4];
    for (uint32_t i = 0; i < a.type.rows; i++) {
        rows[i] =
            (by_matrix ? vector_times_matrix : vector_times_vector)(ir, value_part(ir, a, i), b);
    }
    struct type type =
        by_matrix ? type_matrix(base, a.type.rows, b.type.columns) : type_vector(base, a.type.rows);
    return value_compose(ir, type, rows);
}

static struct hlsl_value emit_transpose(const struct intrinsic_call *call)
{
    struct hlsl_value value = call->arguments[0];
    if (value.type.kind == TYPE_VECTOR) {
        builder_fail(call->ir, "transpose needs a matrix, not %s", type_name(call->ir, value.type));
    }
    return value.type.kind == TYPE_MATRIX ? value_transpose(call->ir, value) : value;
}

// Expands along `row`, over the columns whose bits are set.
static struct hlsl_value minor_of(struct builder *ir, struct hlsl_value matrix, uint32_t row,
                                  unsigned columns)
{
    struct hlsl_value sum = {0};
    bool subtracts = false;
    for (uint32_t i = 0; i < matrix.type.columns; i++) {
        if (!(columns & 1U << i)) {
            continue;
        }
        struct hlsl_value term = value_part(ir, value_part(ir, matrix, row), i);
        if (columns != 1U << i) {
            term = operator_binary(ir, "*", term, minor_of(ir, matrix, row + 1, columns ^ 1U << i));
        }
        sum = sum.id ? operator_binary(ir, subtracts ? "-" : "+", sum, term) : term;
        subtracts = !subtracts;
    }
    return sum;
}

static struct hlsl_value emit_determinant(const struct intrinsic_call *call)
{
    struct hlsl_value matrix = call->arguments[0];
    if (matrix.type.kind == TYPE_VECTOR) {
        builder_fail(call->ir, "determinant needs a matrix, not %s",
                     type_name(call->ir, matrix.type));
    }
    unsigned columns = (1U << smaller(matrix.type.rows, matrix.type.columns)) - 1;
    return matrix.type.kind == TYPE_MATRIX ? minor_of(call->ir, matrix, 0, columns) : matrix;
}

#define GLSL(...) .emit = intrinsic_glsl, .codes = {__VA_ARGS__}

const struct intrinsic math_intrinsics[] = {
    {"_convert", "nn", .emit = emit_convert, .takes_matrices = true},

    {"abs", "x", DOMAIN_NUMBERS, "a", .applies = is_unsigned},
    {"abs", "x", DOMAIN_NUMBERS, GLSL(GLSLstd450FAbs, GLSLstd450SAbs)},
    {"sign", "x", DOMAIN_NUMBERS, "(a > 0) - (a < 0)"},
    {"min", "xx", DOMAIN_NUMBERS, GLSL(GLSLstd450NMin, GLSLstd450SMin, GLSLstd450UMin)},
    {"max", "xx", DOMAIN_NUMBERS, GLSL(GLSLstd450NMax, GLSLstd450SMax, GLSLstd450UMax)},
    {"clamp", "xxx", DOMAIN_NUMBERS, "min(max(a, b), c)"},
    {"saturate", "x", DOMAIN_REALS, "min(max(a, 0), 1)"},
    {"mad", "xxx", DOMAIN_REALS, GLSL(GLSLstd450Fma), .applies = has_float},
    {"mad", "xxx", DOMAIN_NUMBERS, "a * b + c"},
    {"fma", "xxx", DOMAIN_REALS, GLSL(GLSLstd450Fma)},
    {"rcp", "x", DOMAIN_REALS, "1 / a"},
    {"fmod", "xx", DOMAIN_REALS, "a % b"},
    {"lerp", "xxx", DOMAIN_REALS, "a + c * (b - a)"},
    {"step", "xx", DOMAIN_REALS, "_convert(b >= a, a)"},
    {"smoothstep", "xxx", DOMAIN_REALS,
     "let t = a == b ? c > a : saturate((c - a) / (b - a)); t * t * (3 - 2 * t)"},

    {"floor", "x", DOMAIN_REALS, GLSL(GLSLstd450Floor)},
    {"ceil", "x", DOMAIN_REALS, GLSL(GLSLstd450Ceil)},
    {"trunc", "x", DOMAIN_REALS, GLSL(GLSLstd450Trunc)},
    {"round", "x", DOMAIN_REALS, GLSL(GLSLstd450RoundEven)},
    {"frac", "x", DOMAIN_REALS, GLSL(GLSLstd450Fract)},
    {"modf", "xo", DOMAIN_REALS, "b = trunc(a), a - trunc(a)"},
    {"ldexp", "xx", DOMAIN_REALS, "a * exp2(b)"},
    {"frexp", "xo", DOMAIN_FLOAT,
     "let bits = asint(a); b = a == 0 ? 0 : (bits >> 23 & 255) - 126,"
     "a == 0 ? a : asfloat(bits & 0x807fffff | 0x3f000000)"},

    {"sqrt", "x", DOMAIN_REALS, GLSL(GLSLstd450Sqrt)},
    {"rsqrt", "x", DOMAIN_REALS, GLSL(GLSLstd450InverseSqrt)},
    {"pow", "xx", DOMAIN_SINGLES, .emit = emit_power, .codes = {GLSLstd450Pow}},
    {"exp", "x", DOMAIN_SINGLES, GLSL(GLSLstd450Exp)},
    {"exp2", "x", DOMAIN_SINGLES, GLSL(GLSLstd450Exp2)},
    {"exp10", "x", DOMAIN_SINGLES, "exp2(a * 3.321928094887362)"},
    {"log", "x", DOMAIN_SINGLES, GLSL(GLSLstd450Log)},
    {"log2", "x", DOMAIN_SINGLES, GLSL(GLSLstd450Log2)},
    {"log10", "x", DOMAIN_SINGLES, "log2(a) * 0.3010299956639812"},

    {"degrees", "x", DOMAIN_REALS, "a * 57.29577951308232"},
    {"radians", "x", DOMAIN_REALS, "a * 0.017453292519943295"},
    {"sin", "x", DOMAIN_SINGLES, GLSL(GLSLstd450Sin)},
    {"cos", "x", DOMAIN_SINGLES, GLSL(GLSLstd450Cos)},
    {"tan", "x", DOMAIN_SINGLES, GLSL(GLSLstd450Tan)},
    {"sincos", "xoo", DOMAIN_SINGLES, "b = sin(a), c = cos(a)"},
    {"asin", "x", DOMAIN_SINGLES, GLSL(GLSLstd450Asin)},
    {"acos", "x", DOMAIN_SINGLES, GLSL(GLSLstd450Acos)},
    {"sinh", "x", DOMAIN_SINGLES, GLSL(GLSLstd450Sinh)},
    {"cosh", "x", DOMAIN_SINGLES, GLSL(GLSLstd450Cosh)},
    {"tanh", "x", DOMAIN_SINGLES, GLSL(GLSLstd450Tanh)},
    {"asinh", "x", DOMAIN_SINGLES, GLSL(GLSLstd450Asinh)},
    {"acosh", "x", DOMAIN_SINGLES, GLSL(GLSLstd450Acosh)},
    {"atanh", "x", DOMAIN_SINGLES, GLSL(GLSLstd450Atanh)},

    // Mesa's arc tangents lose a NaN. To Direct3D's, -0 is 0.
    {"_atan", "x", DOMAIN_SINGLES, GLSL(GLSLstd450Atan)},
    {"_atan", "xx", DOMAIN_SINGLES, GLSL(GLSLstd450Atan2)},
    {"atan", "x", DOMAIN_SINGLES, "isnan(a) ? a : _atan(a)"},
    {"atan2", "xx", DOMAIN_SINGLES,
     "isnan(a) || isnan(b) ? a + b : a == 0 ? _convert(b < 0, a) * 3.141592653589793 : _atan(a, "
     "b)"},

    {"isnan", "x", DOMAIN_REALS, .emit = emit_test, .codes = {SpvOpIsNan}},
    {"isinf", "x", DOMAIN_REALS, .emit = emit_test, .codes = {SpvOpIsInf}},
    {"isfinite", "x", DOMAIN_REALS, "!(isnan(a) || isinf(a))"},
    {"any", "x", DOMAIN_BOOL, .emit = emit_any, .takes_matrices = true},
    {"all", "x", DOMAIN_BOOL, .emit = emit_all, .takes_matrices = true},
    {"and", "xx", DOMAIN_BOOL, "a && b"},
    {"or", "xx", DOMAIN_BOOL, "a || b"},
    {"select", "nnn", .formula = "a ? b : c"},

    {"dot", "vv", DOMAIN_NUMBERS, .emit = emit_dot},
    {"cross", "33", DOMAIN_REALS, "a.yzx * b.zxy - a.zxy * b.yzx"},
    {"length", "v", DOMAIN_REALS, "abs(a.x)", .applies = has_one_component},
    {"length", "v", DOMAIN_REALS, "sqrt(dot(a, a))"},
    {"distance", "vv", DOMAIN_REALS, "length(a - b)"},
    {"normalize", "v", DOMAIN_REALS, GLSL(GLSLstd450Normalize)},
    {"reflect", "vv", DOMAIN_REALS, "a - 2 * dot(a, b) * b"},
    {"refract", "vvs", DOMAIN_REALS,
     "let along = dot(a, b); let k = 1 - c * c * (1 - along * along);"
     "k < 0 ? 0 : c * a - (c * along + sqrt(k)) * b"},
    {"faceforward", "vvv", DOMAIN_REALS, "dot(b, c) < 0 ? a : -a"},
    {"dst", "44", DOMAIN_REALS, "_convert(float4(1, a.y * b.y, a.z, b.w), a)"},
    {"lit", "sss", DOMAIN_FLOAT, "float4(1, max(a, 0), a < 0 || b < 0 ? 0 : pow(b, c), 1)"},
    {"mul", "nn", .emit = emit_product, .takes_matrices = true},
    {"transpose", "x", .emit = emit_transpose, .takes_matrices = true},
    {"determinant", "x", DOMAIN_REALS, .emit = emit_determinant, .takes_matrices = true},
    {0},
};
