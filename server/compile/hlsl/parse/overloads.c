// Chooses among overloaded functions, in the order of preference of Direct3D's compiler.
#include <stdlib.h>

#include "server/compile/hlsl/parse/parser.h"

// What it costs to convert an argument. Each outweighs any number of those before it.
#define COST_DETAIL ((uint64_t)1)
#define COST_SPREAD ((uint64_t)1 << 12) // a scalar to each component
#define COST_WIDER ((uint64_t)1 << 20)
#define COST_SIGN ((uint64_t)1 << 28)
#define COST_NARROWER ((uint64_t)1 << 36)
#define COST_CLASS ((uint64_t)1 << 44) // among bools, integers and floats
#define COST_TRUNCATION ((uint64_t)1 << 52)
#define COST_IMPOSSIBLE UINT64_MAX

static uint64_t cost_of_base(struct hlsl_value from, enum base to)
{
    enum base base = from.type.base;
    if (base == to) {
        return 0;
    }
    if (base_is_float(base) != base_is_float(to) || base == BASE_BOOL || to == BASE_BOOL) {
        enum base usual = base_is_float(to) ? BASE_FLOAT : BASE_INT;
        return COST_CLASS + COST_DETAIL * (2U * (to != usual) + base_is_float(to));
    }
    uint64_t distance = COST_DETAIL * (uint64_t)abs((int)to - (int)base);
    if (from.is_literal) {
        return distance;
    }
    if (!base_is_float(to) && base_unsigned(base) == base_unsigned(to)) {
        return COST_SIGN;
    }
    return (to > base ? COST_WIDER : COST_NARROWER) + distance;
}

static uint64_t cost_of_conversion(struct hlsl_value from, struct type to)
{
    if (type_equal(from.type, to)) {
        return 0;
    }
    if (!value_converts(from.type, to)) {
        return COST_IMPOSSIBLE;
    }
    if (!type_is_numeric(to) || !type_is_numeric(from.type)) {
        bool is_parent = to.kind == TYPE_STRUCT && type_derives_from(from.type.record, to.record);
        return is_parent || to.kind == TYPE_RESOURCE ? COST_WIDER : COST_CLASS;
    }
    uint32_t has = type_component_count(from.type);
    uint32_t needs = type_component_count(to);
    uint64_t shape = has > needs ? COST_TRUNCATION : has < needs ? COST_SPREAD : 0;
    uint64_t detail = (uint64_t)(from.type.kind != to.kind) + (has > needs ? has - needs : 0);
    return shape + COST_DETAIL * detail + cost_of_base(from, to.base);
}

static uint64_t cost_of_call(const struct function *function, const value_list *arguments)
{
    uint64_t total = arguments->count > function->parameters.count ? COST_IMPOSSIBLE : 0;
    for (size_t i = 0; i < function->parameters.count && total != COST_IMPOSSIBLE; i++) {
        const struct declarator *parameter = &function->parameters.items[i];
        struct type type = i < arguments->count
                               ? type_sized_like(parameter->type, arguments->items[i].type)
                               : parameter->type;
        uint64_t cost;
        if (i >= arguments->count) {
            cost = parameter->initial ? COST_DETAIL : COST_IMPOSSIBLE;
        } else if (parameter->modifiers & MODIFIER_OUT &&
                   !value_converts(type, arguments->items[i].type)) {
            cost = COST_IMPOSSIBLE;
        } else if (parameter->modifiers & MODIFIER_IN) {
            cost = cost_of_conversion(arguments->items[i], type);
        } else {
            cost = cost_of_conversion(value_of(type, 0), arguments->items[i].type);
        }
        total = cost == COST_IMPOSSIBLE ? cost : total + cost;
    }
    return total;
}

static struct function *choose_among(struct parser *parser, const struct symbol *symbol,
                                     const value_list *arguments, size_t last, bool has_intrinsic)
{
    struct function *best = NULL;
    uint64_t lowest = has_intrinsic ? COST_TRUNCATION : COST_IMPOSSIBLE;
    bool is_ambiguous = false;
    for (; symbol;
         symbol = scope_find(parser, symbol->scope, symbol->name, SYMBOL_FUNCTION, symbol)) {
        struct function *function = symbol->function;
        builder_spend(parser->ir, 1);
        if (function->number > last || (has_intrinsic && function->is_compiling)) {
            continue;
        }
        uint64_t cost = cost_of_call(function, arguments);
        if (cost <= lowest) {
            is_ambiguous = cost == lowest;
            best = cost < lowest ? function : best;
            lowest = cost;
        }
    }
    if (best && is_ambiguous) {
        builder_fail(parser->ir, "several overloads of '%s' fit equally well: cast the arguments",
                     best->name->text);
    }
    return best;
}

struct function *overload_choose(struct parser *parser, const struct symbol *newest,
                                 const value_list *arguments, bool has_intrinsic)
{
    // A body sees the functions that were declared before it. A later one is its last resort.
    bool sees_all = !parser->frame || newest->scope->record;
    size_t last = sees_all ? SIZE_MAX : parser->frame->function->last_visible;
    struct function *best = choose_among(parser, newest, arguments, last, has_intrinsic);
    if ((!best || best->is_compiling) && !has_intrinsic) {
        best = choose_among(parser, newest, arguments, SIZE_MAX, false);
    }
    return best;
}
