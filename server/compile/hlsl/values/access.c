// Loads from places, stores in them, and applies atomics to them.
#include "server/compile/hlsl/values/place.h"
#include "server/compile/hlsl/values/texel.h"

enum {
    LONGEST_PATH = 40 // types nest 32 deep, and a buffer and a matrix add two indices each
};

// An access chain in the making. A value in a buffer is moved a vector at a time, since its type
// there is not its type elsewhere.
struct chain {
    struct builder *ir;
    SpvStorageClass storage;
    enum packing packing;
    uint32_t ids[1 + LONGEST_PATH]; // the variable, then the indices
    uint32_t count;
};

static void follow(struct chain *chain, const struct path *path)
{
    if (path) {
        follow(chain, path->outer);
        chain->ids[chain->count++] = path->index;
    }
}

static void begin_chain(struct chain *chain, struct builder *ir, const struct place *place,
                        uint32_t variable)
{
    *chain = (struct chain){ir, place->storage, place->packing, {variable}, 1};
    follow(chain, place->path);
}

static uint32_t pointer_to(const struct chain *chain, struct type type)
{
    struct builder *ir = chain->ir;
    if (chain->count == 1) {
        return chain->ids[0];
    }
    uint32_t pointer =
        builder_pointer_type(ir, chain->storage, layout_type(ir, type, chain->packing));
    return code_add_ids(ir, SpvOpAccessChain, pointer, chain->ids, chain->count);
}

static void push_part(struct chain *chain, struct type whole, uint32_t part)
{
    if (whole.kind == TYPE_STRUCT) {
        part = layout_record(chain->ir, whole.record, chain->packing)->indices[part];
    }
    chain->ids[chain->count++] = builder_uint(chain->ir, part);
}

static void push_cell(struct chain *chain, struct type whole, struct cell cell)
{
    bool by_columns = layout_is_by_columns(whole, chain->packing);
    if (whole.kind == TYPE_MATRIX) {
        chain->ids[chain->count++] = by_columns ? cell.column : cell.row;
    }
    if ((by_columns ? whole.rows : whole.columns) > 1) {
        chain->ids[chain->count++] = by_columns ? cell.row : cell.column;
    }
}

static struct type stored_vector(const struct chain *chain, struct type type)
{
    return chain->packing != PACKING_NONE && type.base == BASE_BOOL ? type_with_base(type, BASE_INT)
                                                                    : type;
}

static struct hlsl_value load_whole(struct chain *chain, struct type type)
{
    struct builder *ir = chain->ir;
    if (chain->packing == PACKING_NONE) {
        return value_of(type, code_load(ir, pointer_to(chain, type)));
    }
    if (!layout_has_data(type)) {
        return value_zero(ir, type);
    }
    if (type.kind <= TYPE_VECTOR) {
        uint32_t id = code_load(ir, pointer_to(chain, type));
        return value_with_base(ir, value_of(stored_vector(chain, type), id), type.base);
    }
    if (layout_is_by_columns(type, chain->packing)) {
        return value_of(type, value_transpose(ir, load_whole(chain, type_transposed(type))).id);
    }
    builder_spend(ir, 4 * (size_t)type_count_parts(type));
    struct hlsl_value *parts = arena_allocate(ir->arena, type_count_parts(type), sizeof *parts);
    for (uint32_t i = 0; i < type_count_parts(type); i++) {
        push_part(chain, type, i);
        parts[i] = load_whole(chain, type_of_part(type, i));
        chain->count--;
    }
    return value_compose(ir, type, parts);
}

static void store_whole(struct chain *chain, struct hlsl_value value)
{
    struct builder *ir = chain->ir;
    if (chain->packing == PACKING_NONE) {
        EMIT(ir, SpvOpStore, 0, pointer_to(chain, value.type), value.id);
    } else if (value.type.kind <= TYPE_VECTOR) {
        uint32_t id = value_with_base(ir, value, stored_vector(chain, value.type).base).id;
        EMIT(ir, SpvOpStore, 0, pointer_to(chain, value.type), id);
    } else if (layout_is_by_columns(value.type, chain->packing)) {
        store_whole(chain, value_transpose(ir, value));
    } else {
        for (uint32_t i = 0; i < type_count_parts(value.type); i++) {
            push_part(chain, value.type, i);
            store_whole(chain, value_part(ir, value, i));
            chain->count--;
        }
    }
}

// The cells of a loaded scalar or vector.
static struct hlsl_value pick_cells(struct builder *ir, const struct place *place,
                                    struct hlsl_value whole, struct type type)
{
    struct hlsl_value parts[4];
    whole.type.kind = TYPE_VECTOR;
    for (uint32_t i = 0; i < place->cell_count; i++) {
        parts[i] = place_index(ir, whole, value_of(type_scalar(BASE_UINT), place->cells[i].column));
    }
    return value_compose(ir, type, parts);
}

// Whether the cells are all of a vector, in order.
static bool is_whole_vector(struct builder *ir, const struct place *place)
{
    bool is_whole = place->whole.kind == TYPE_VECTOR && place->cell_count == place->whole.columns;
    for (uint32_t i = 0; i < place->cell_count; i++) {
        is_whole = is_whole && place->cells[i].column == builder_uint(ir, i);
    }
    return is_whole;
}

static uint32_t load_from(struct builder *ir, struct hlsl_value value, uint32_t variable)
{
    const struct place *place = value.place;
    struct chain chain;
    begin_chain(&chain, ir, place, variable);
    if (place->cell_count == 0 || is_whole_vector(ir, place)) {
        return load_whole(&chain, value.type).id;
    }
    // One wide load from a buffer is cheaper than several narrow ones.
    if (place->cell_count > 1 && place->packing != PACKING_NONE &&
        place->whole.kind <= TYPE_VECTOR) {
        return pick_cells(ir, place, load_whole(&chain, place->whole), value.type).id;
    }
    struct hlsl_value parts[4];
    for (uint32_t i = 0, length = chain.count; i < place->cell_count; i++, chain.count = length) {
        push_cell(&chain, place->whole, place->cells[i]);
        parts[i] = load_whole(&chain, type_scalar(value.type.base));
    }
    return value_compose(ir, value.type, parts).id;
}

static struct hlsl_value component_of(struct builder *ir, struct hlsl_value value, uint32_t index)
{
    return value.type.kind == TYPE_SCALAR ? value : value_part(ir, value, index);
}

static void store_in(struct builder *ir, const struct place *place, uint32_t variable,
                     struct hlsl_value source)
{
    struct chain chain;
    begin_chain(&chain, ir, place, variable);
    if (place->cell_count == 0 || is_whole_vector(ir, place)) {
        store_whole(&chain, source);
        return;
    }
    for (uint32_t i = 0, length = chain.count; i < place->cell_count; i++, chain.count = length) {
        push_cell(&chain, place->whole, place->cells[i]);
        store_whole(&chain, component_of(ir, source, i));
    }
}

struct hlsl_value place_load(struct builder *ir, struct hlsl_value value)
{
    const struct place *place = value.place;
    value.place = NULL;
    if (!place || value.id) {
        return value;
    }
    struct hlsl_value source = {value.type, .place = place};
    if (place->storage == SpvStorageClassImage) {
        struct hlsl_value texel = texel_load(ir, place->resource, place->position, place->level);
        return place->cell_count ? pick_cells(ir, place, texel, value.type) : texel;
    }
    if (place->pointer) {
        value.id = load_from(ir, source, place->pointer);
    } else {
        struct use use = value_use(ir, place->resource, layout_value_type(ir, value.type));
        while (use_next(&use)) {
            use.result = load_from(ir, source, binding_variable(ir, use.binding));
        }
        value.id = use.result;
    }
    struct choice *choices = value_new_choices(ir, value.type);
    for (uint32_t i = 0; i < type_resource_count(value.type); i++) {
        choices[i] = value.choices[i];
        place->variable->is_read = true;
    }
    value.choices = choices;
    return value;
}

static void store_texel(struct builder *ir, const struct place *place, struct hlsl_value source)
{
    struct hlsl_value texel = source;
    if (place->cell_count && place->whole.columns > 1 && !is_whole_vector(ir, place)) {
        texel = texel_load(ir, place->resource, place->position, place->level);
        for (uint32_t i = 0; i < place->cell_count; i++) {
            texel.id = EMIT(ir, SpvOpVectorInsertDynamic, layout_value_type(ir, texel.type),
                            texel.id, component_of(ir, source, i).id, place->cells[i].column);
        }
    }
    texel_store(ir, place->resource, place->position, texel);
}

// Records which bindings the variable may hold after a store.
static void store_choices(struct builder *ir, struct hlsl_value target, struct hlsl_value source)
{
    const struct variable *variable = target.place->variable;
    bool is_local = variable->routine == ir->routine;
    bool always_runs = is_local && variable->branches == ir->routine->branches;
    bool may_be_read_again =
        variable->is_read &&
        (target.place->storage != SpvStorageClassFunction || variable->loops < ir->routine->loops);
    for (uint32_t i = 0; i < type_resource_count(target.type) && !ir->routine->is_unreachable;
         i++) {
        struct choice both = choice_union(ir, target.choices[i], source.choices[i]);
        if (target.place->merges_choices ||
            (both.count > target.choices[i].count && may_be_read_again)) {
            builder_refuse(ir, 0,
                           "cannot tell which resource '%s' holds: assign it once, or pass the "
                           "resource as an argument",
                           variable->name);
        }
        target.choices[i] = always_runs ? source.choices[i] : both;
    }
}

struct hlsl_value place_again(struct hlsl_value value)
{
    if (!value.place || !value.id) {
        return value;
    }
    return (struct hlsl_value){value.type, .place = value.place, .choices = value.stored_choices};
}

static void require_writable(struct builder *ir, struct hlsl_value target)
{
    const struct place *place = target.place;
    if (!place) {
        builder_fail(ir, "this cannot be assigned: it is a constant or a result, not a variable");
    }
    if (place->variable->is_const) {
        builder_fail(ir, "'%s' is read-only", place->variable->name);
    }
    for (uint32_t i = 0; i < place->cell_count; i++) {
        for (uint32_t j = 0; j < i; j++) {
            if (memcmp(&place->cells[i], &place->cells[j], sizeof(struct cell)) == 0) {
                builder_fail(ir, "a swizzle that is assigned cannot name a component twice");
            }
        }
    }
    place->variable->is_written |= !ir->routine->is_unreachable;
}

struct hlsl_value place_store(struct builder *ir, struct hlsl_value target,
                              struct hlsl_value source)
{
    if (target.view) {
        return view_store(ir, target, source);
    }
    require_writable(ir, target);
    const struct place *place = target.place;
    source = value_convert(ir, source, target.type);
    store_choices(ir, target, source);
    if (place->storage == SpvStorageClassImage) {
        store_texel(ir, place, source);
    } else if (!place->pointer) {
        for (struct use use = value_use(ir, place->resource, 0); use_next(&use);) {
            store_in(ir, place, binding_variable(ir, use.binding), source);
        }
    } else if (place->storage != SpvStorageClassUniform) {
        // A uniform is only marked as written. The kernel is then compiled again, with a copy of
        // it.
        store_in(ir, place, place->pointer, source);
    }
    return source;
}

uint32_t pointer_atomic(struct builder *ir, uint32_t pointer, SpvOp op, uint32_t operand,
                        uint32_t comparand)
{
    const struct instruction *type = module_type_of(ir->module, pointer);
    uint32_t scope = builder_uint(
        ir, type->operands[0] == SpvStorageClassWorkgroup ? SpvScopeWorkgroup : SpvScopeDevice);
    uint32_t relaxed = builder_uint(ir, SpvMemorySemanticsMaskNone);
    return comparand ? EMIT(ir, op, type->operands[1], pointer, scope, relaxed, relaxed, operand,
                            comparand)
                     : EMIT(ir, op, type->operands[1], pointer, scope, relaxed, operand);
}

static uint32_t atomic_pointer(struct builder *ir, struct hlsl_value target, uint32_t variable)
{
    const struct place *place = target.place;
    if (place->storage == SpvStorageClassImage) {
        uint32_t type =
            builder_pointer_type(ir, place->storage, layout_value_type(ir, target.type));
        return EMIT(ir, SpvOpImageTexelPointer, type, variable, place->position,
                    builder_uint(ir, 0));
    }
    struct chain chain;
    begin_chain(&chain, ir, place, variable);
    if (place->cell_count) {
        push_cell(&chain, place->whole, place->cells[0]);
    }
    return pointer_to(&chain, target.type);
}

uint32_t place_atomic(struct builder *ir, struct hlsl_value target, SpvOp op, uint32_t operand,
                      uint32_t comparand)
{
    require_writable(ir, target);
    const struct place *place = target.place;
    uint32_t type = layout_value_type(ir, target.type);
    bool is_texel = place->storage == SpvStorageClassImage;
    if (is_texel &&
        (type_component_count(place->whole) > 1 || base_width(target.type.base) != 32)) {
        builder_fail(ir, "an atomic needs texels of one 32-bit component, not %s",
                     type_name(ir, place->whole));
    }
    if (place->storage == SpvStorageClassWorkgroup) {
        return pointer_atomic(ir, atomic_pointer(ir, target, place->pointer), op, operand,
                              comparand);
    }
    if (place->pointer) {
        place->variable->is_atomic_target = true;
        builder_refuse(ir, 0, "an atomic needs groupshared memory or a RW resource, not '%s'",
                       place->variable->name);
        return builder_null(ir, type);
    }
    struct use use = value_use(ir, place->resource, type);
    while (use_next(&use)) {
        uint32_t pointer = atomic_pointer(ir, target, binding_variable(ir, use.binding));
        use.result = pointer_atomic(ir, pointer, op, operand, comparand);
    }
    return use.result;
}
