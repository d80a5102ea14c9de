// Finds an intrinsic's row, and gives its arguments the types that the row asks for.
#include "server/compile/hlsl/intrinsics/intrinsics.h"

#include "server/compile/hlsl/values/operators.h"

static bool takes(const struct intrinsic *intrinsic, const struct intrinsic_call *call)
{
    size_t fixed = strcspn(intrinsic->parameters, "*");
    if (call->count < fixed || (call->count > fixed && !intrinsic->parameters[fixed])) {
        return false;
    }
    for (size_t i = 0; i < fixed; i++) {
        char letter = intrinsic->parameters[i];
        struct type type = call->arguments[i].type;
        bool is_matrix = type.rows > 1 && type.columns > 1;
        if ((letter != '.' && !type_is_numeric(type)) || (letter == 'v' && is_matrix)) {
            return false;
        }
    }
    return !intrinsic->applies || intrinsic->applies(call->arguments);
}

bool intrinsic_find(struct intrinsic_call *call, bool is_in_formula)
{
    static const struct intrinsic *const tables[] = {math_intrinsics, bit_intrinsics,
                                                     thread_intrinsics, texture_intrinsics};
    bool exists = false;
    for (size_t i = 0; i < COUNT_OF(tables) && (is_in_formula || *call->name != '_'); i++) {
        for (const struct intrinsic *row = tables[i]; row->name; row++) {
            if (*row->name != *call->name || strcmp(row->name, call->name) != 0) {
                continue;
            }
            exists = true;
            if (takes(row, call)) {
                call->intrinsic = row;
                return true;
            }
        }
    }
    return exists;
}

static enum base base_in(enum domain domain, enum base base)
{
    switch (domain) {
    case DOMAIN_NUMBERS:
        return base == BASE_BOOL ? BASE_INT : base;
    case DOMAIN_REALS:
        return base_is_float(base) ? base : BASE_FLOAT;
    case DOMAIN_SINGLES:
        return base_is_float(base) && base != BASE_DOUBLE ? base : BASE_FLOAT;
    case DOMAIN_INTEGERS:
        if (base_is_float(base) || base == BASE_BOOL || base_width(base) < 32) {
            return base_is_signed(base) ? BASE_INT : BASE_UINT;
        }
        return base;
    case DOMAIN_FLOAT:
        return BASE_FLOAT;
    case DOMAIN_UINT:
        return BASE_UINT;
    case DOMAIN_BOOL:
        return BASE_BOOL;
    default:
        return base;
    }
}

void intrinsic_convert_arguments(struct intrinsic_call *call)
{
    struct builder *ir = call->ir;
    const char *letters = call->intrinsic->parameters;
    size_t fixed = strcspn(letters, "*");
    struct hlsl_value shared = {0};
    for (size_t i = 0; i < fixed; i++) {
        struct hlsl_value argument = call->arguments[i];
        if (!strchr("xv34", letters[i])) {
            continue;
        }
        if (shared.type.kind != TYPE_VOID) {
            argument.type = operator_common_type(ir, shared, argument);
            argument.is_literal &= shared.is_literal;
        }
        shared = argument;
    }
    enum base base = base_in(call->intrinsic->domain, shared.type.base);
    for (size_t i = 0; i < fixed; i++) {
        struct hlsl_value *argument = &call->arguments[i];
        struct type type = type_with_base(shared.type, base);
        if (letters[i] == 's') {
            type = type_scalar(base);
        } else if (letters[i] == '3' || letters[i] == '4') {
            type = type_vector(base, (uint32_t)(letters[i] - '0'));
        } else if (letters[i] == 'v' && type.kind == TYPE_MATRIX) {
            type = type_vector(base, type_component_count(type));
        }
        if (letters[i] == 'o') {
            *argument = place_again(*argument);
        } else if (letters[i] == 'n') {
            argument->place = NULL;
        } else if (letters[i] != '.') {
            *argument = value_convert(ir, *argument, type);
        }
    }
}

struct hlsl_value intrinsic_emit(const struct intrinsic_call *call)
{
    struct builder *ir = call->ir;
    if (!call->count || call->arguments[0].type.kind != TYPE_MATRIX ||
        call->intrinsic->takes_matrices) {
        return call->intrinsic->emit(call);
    }
    struct type type = call->arguments[0].type;
    struct hlsl_value rows[4];
    struct intrinsic_call on_row = *call;
    on_row.arguments = arena_allocate(ir->arena, call->count, sizeof *on_row.arguments);
    for (uint32_t i = 0; i < type.rows; i++) {
        for (size_t j = 0; j < call->count; j++) {
            struct hlsl_value argument = call->arguments[j];
            bool is_split = j == 0 || call->intrinsic->parameters[j] == 'x';
            on_row.arguments[j] = is_split ? value_part(ir, argument, i) : argument;
        }
        rows[i] = call->intrinsic->emit(&on_row);
        type.base = rows[i].type.base;
    }
    return value_compose(ir, type, rows);
}

uint32_t intrinsic_code(const struct intrinsic_call *call, enum base base)
{
    const uint32_t *codes = call->intrinsic->codes;
    uint32_t code = codes[base_is_float(base) ? 0 : base_is_signed(base) ? 1 : 2];
    return code ? code : codes[0];
}

struct hlsl_value intrinsic_glsl(const struct intrinsic_call *call)
{
    struct type type = call->arguments[0].type;
    uint32_t ids[3];
    for (size_t i = 0; i < call->count; i++) {
        ids[i] = call->arguments[i].id;
    }
    return value_of(type, code_glsl(call->ir, intrinsic_code(call, type.base),
                                    layout_value_type(call->ir, type), ids, call->count));
}
