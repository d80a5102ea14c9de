// Takes values apart and puts them together.
#include "server/compile/hlsl/values/value.h"

#include "server/compile/hlsl/emit/fold.h"

struct hlsl_value value_of(struct type type, uint32_t id)
{
    return (struct hlsl_value){type, id};
}

struct hlsl_value value_integer(struct builder *ir, enum base base, uint64_t bits)
{
    struct type type = type_scalar(base);
    return value_of(type, builder_scalar(ir, layout_value_type(ir, type), bits));
}

struct hlsl_value value_real(struct builder *ir, enum base base, double real)
{
    struct type type = type_scalar(base);
    if (base == BASE_FLOAT16) {
        return value_of(type, EMIT(ir, SpvOpFConvert, layout_value_type(ir, type),
                                   value_real(ir, BASE_FLOAT, real).id));
    }
    return value_of(type, fold_real(ir, layout_value_type(ir, type), real));
}

struct hlsl_value value_literal(struct builder *ir, double real)
{
    struct hlsl_value value = value_real(ir, BASE_FLOAT, real);
    value.is_literal = true;
    value.exact = real;
    return value;
}

struct choice *value_new_choices(struct builder *ir, struct type type)
{
    uint32_t count = type_resource_count(type);
    builder_spend(ir, count);
    return count ? arena_allocate(ir->arena, count, sizeof(struct choice)) : NULL;
}

struct hlsl_value value_zero(struct builder *ir, struct type type)
{
    return (struct hlsl_value){type, builder_null(ir, layout_value_type(ir, type)),
                               .choices = value_new_choices(ir, type)};
}

struct hlsl_value value_refused(struct builder *ir, struct type type, const char *sentence)
{
    uint32_t result = type.kind == TYPE_VOID ? 0 : layout_value_type(ir, type);
    return (struct hlsl_value){type, builder_refuse(ir, result, "%s", sentence),
                               .choices = value_new_choices(ir, type)};
}

bool value_constant(struct builder *ir, struct hlsl_value value, int64_t *number)
{
    if (!type_is_numeric(value.type) || type_component_count(value.type) != 1 ||
        !builder_is_constant(ir, value.id)) {
        return false;
    }
    struct number whole;
    bool is_known = fold_read(ir, value_cast(ir, value, type_scalar(BASE_INT64)).id, 0, &whole);
    *number = is_known ? whole.with_sign : 0;
    return is_known;
}

struct hlsl_value value_part(struct builder *ir, struct hlsl_value whole, uint32_t index)
{
    struct hlsl_value part = {type_of_part(whole.type, index), whole.id};
    if (whole.type.kind != TYPE_VECTOR || whole.type.columns > 1) {
        part.id = code_extract(ir, whole.id, index);
    }
    if (type_resource_count(part.type)) {
        part.choices = whole.choices + type_resources_before(whole.type, index);
    }
    return part;
}

struct hlsl_value value_compose(struct builder *ir, struct type type,
                                const struct hlsl_value *parts)
{
    if (type.kind <= TYPE_VECTOR && type.columns == 1) {
        return value_of(type, parts[0].id);
    }
    struct hlsl_value whole = {type, .choices = value_new_choices(ir, type)};
    uint32_t count = type_count_parts(type);
    uint32_t *ids = arena_allocate(ir->arena, count + 1, sizeof *ids);
    for (uint32_t i = 0; i < count; i++) {
        ids[i] = parts[i].id;
        uint32_t held = whole.choices && parts[i].choices ? type_resource_count(parts[i].type) : 0;
        for (uint32_t j = 0; j < held; j++) {
            whole.choices[type_resources_before(type, i) + j] = parts[i].choices[j];
        }
    }
    uint32_t id = layout_value_type(ir, type);
    whole.id =
        count ? code_add_ids(ir, SpvOpCompositeConstruct, id, ids, count) : builder_null(ir, id);
    return whole;
}

static bool is_component(struct type type)
{
    return type.kind == TYPE_SCALAR || type.kind == TYPE_RESOURCE || type.kind == TYPE_IGNORED;
}

void value_flatten(struct builder *ir, struct hlsl_value value, value_list *components)
{
    builder_spend(ir, 4);
    if (is_component(value.type)) {
        *arena_push(ir->arena, components) = value;
    }
    for (uint32_t i = 0; i < type_count_parts(value.type); i++) {
        value_flatten(ir, value_part(ir, value, i), components);
    }
}

struct hlsl_value value_build(struct builder *ir, struct type type,
                              const struct hlsl_value *components)
{
    if (is_component(type)) {
        return value_convert(ir, *components, type);
    }
    uint32_t count = type_count_parts(type);
    builder_spend(ir, 4 * (size_t)count);
    struct hlsl_value *parts = arena_allocate(ir->arena, count + 1, sizeof *parts);
    for (uint32_t i = 0; i < count; i++) {
        parts[i] = value_build(ir, type_of_part(type, i), components);
        components += type_component_count(parts[i].type);
    }
    return value_compose(ir, type, parts);
}

struct hlsl_value value_bitcast(struct builder *ir, struct hlsl_value value, struct type type)
{
    uint32_t wanted = layout_value_type(ir, type);
    bool is_same = module_definition(ir->module, value.id)->type == wanted;
    return value_of(type, is_same ? value.id : EMIT(ir, SpvOpBitcast, wanted, value.id));
}

struct use value_use(struct builder *ir, struct hlsl_value resource, uint32_t result_type)
{
    return use_begin(ir, resource.id, *resource.choices, result_type);
}

struct hlsl_value value_transpose(struct builder *ir, struct hlsl_value matrix)
{
    value_list components = {0};
    value_flatten(ir, matrix, &components);
    struct hlsl_value swapped[16] = {0};
    for (size_t i = 0; i < components.count; i++) {
        swapped[i % matrix.type.columns * matrix.type.rows + i / matrix.type.columns] =
            components.items[i];
    }
    return value_build(ir, type_transposed(matrix.type), swapped);
}
