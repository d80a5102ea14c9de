// Names places in memory, and their parts.
#include "server/compile/hlsl/values/place.h"

#include <inttypes.h>

static struct hlsl_value at(struct builder *ir, struct type type, struct place place,
                            struct choice *choices)
{
    builder_spend(ir, 4);
    struct place *kept = arena_allocate(ir->arena, 1, sizeof *kept);
    *kept = place;
    return (struct hlsl_value){type, .place = kept, .choices = choices};
}

static const struct path *extend(struct builder *ir, const struct path *outer, uint32_t index)
{
    struct path *path = arena_allocate(ir->arena, 1, sizeof *path);
    *path = (struct path){index, outer};
    return path;
}

static struct variable *new_variable(struct builder *ir, const char *name)
{
    struct variable *variable = arena_allocate(ir->arena, 1, sizeof *variable);
    variable->name = name ? name : "this value";
    return variable;
}

struct hlsl_value place_of_pointer(struct builder *ir, struct type type, uint32_t pointer,
                                   SpvStorageClass storage, const char *name)
{
    struct place place = {new_variable(ir, name), storage, .pointer = pointer};
    return at(ir, type, place, value_new_choices(ir, type));
}

struct hlsl_value place_declare(struct builder *ir, struct type type, SpvStorageClass storage,
                                uint32_t initial, const char *name)
{
    if (type.kind == TYPE_VOID) {
        builder_fail(ir, "a variable cannot be void");
    }
    uint32_t pointer = builder_variable(ir, storage, layout_value_type(ir, type), initial, name);
    struct hlsl_value value = place_of_pointer(ir, type, pointer, storage, name);
    if (storage == SpvStorageClassFunction) {
        value.place->variable->routine = ir->routine;
        value.place->variable->branches = ir->routine->branches;
        value.place->variable->loops = ir->routine->loops;
    }
    return value;
}

struct hlsl_value place_of_uniform(struct builder *ir, struct member member, uint32_t block,
                                   uint32_t index)
{
    struct place place = {new_variable(ir, member.name), SpvStorageClassUniform, PACKING_REGISTERS,
                          block, .path = extend(ir, NULL, builder_uint(ir, index))};
    return at(ir, member.type, place, value_new_choices(ir, member.type));
}

static struct place place_in(struct builder *ir, struct hlsl_value resource,
                             SpvStorageClass storage)
{
    struct variable *variable =
        new_variable(ir, resource.choices->count == 1 ? resource.choices->bindings[0]->name : NULL);
    variable->is_const = !resource.type.resource->is_writable;
    return (struct place){variable, storage, .resource = resource};
}

struct hlsl_value place_of_element(struct builder *ir, struct hlsl_value buffer, uint32_t index)
{
    struct place place =
        place_in(ir, buffer, index ? SpvStorageClassStorageBuffer : SpvStorageClassUniform);
    place.packing = index ? PACKING_TIGHT : PACKING_REGISTERS;
    place.path = extend(ir, NULL, builder_uint(ir, 0));
    place.path = index ? extend(ir, place.path, index) : place.path;

    // A parameter's type may store matrices in another order than the buffer that it is given.
    struct type type = buffer.choices->count ? buffer.choices->bindings[0]->type : buffer.type;
    return at(ir, *type.element, place, NULL);
}

struct hlsl_value place_of_texel(struct builder *ir, struct hlsl_value texture, uint32_t position,
                                 uint32_t level)
{
    struct place place = place_in(ir, texture, SpvStorageClassImage);
    place.position = position;
    place.level = level;
    place.whole = *texture.type.element;
    return at(ir, place.whole, place, NULL);
}

// A texel has no address, so a part of one that is not a vector's component is only a value.
static bool has_parts_in_place(struct hlsl_value whole)
{
    return whole.place &&
           (whole.place->storage != SpvStorageClassImage || whole.type.kind <= TYPE_VECTOR);
}

struct hlsl_value place_member(struct builder *ir, struct hlsl_value whole, uint32_t member)
{
    if (!has_parts_in_place(whole)) {
        return value_part(ir, place_load(ir, whole), member);
    }
    struct place place = *whole.place;
    uint32_t index = layout_record(ir, whole.type.record, place.packing)->indices[member];
    place.path = extend(ir, place.path, builder_uint(ir, index));
    return at(ir, type_of_part(whole.type, member), place,
              whole.choices ? whole.choices + type_resources_before(whole.type, member) : NULL);
}

// The cell of a numeric place's component.
static struct cell cell_of(struct builder *ir, struct hlsl_value whole, uint32_t row,
                           uint32_t column)
{
    return whole.place->cell_count ? whole.place->cells[column]
                                   : (struct cell){builder_uint(ir, row), builder_uint(ir, column)};
}

static struct hlsl_value at_cells(struct builder *ir, struct hlsl_value whole, struct type type,
                                  const struct cell *cells)
{
    struct place place = *whole.place;
    place.whole = place.cell_count ? place.whole : whole.type;
    place.cell_count = type.columns;
    memcpy(place.cells, cells, type.columns * sizeof *cells);
    return at(ir, type, place, NULL);
}

struct hlsl_value place_swizzle(struct builder *ir, struct hlsl_value whole,
                                const uint8_t *components, uint32_t count)
{
    struct type type = type_components(whole.type.base, count);
    if (has_parts_in_place(whole)) {
        struct cell cells[4];
        for (uint32_t i = 0; i < count; i++) {
            cells[i] = cell_of(ir, whole, components[i] / 4U, components[i] % 4U);
        }
        return at_cells(ir, whole, type, cells);
    }
    whole = place_load(ir, whole);
    struct hlsl_value parts[4];
    for (uint32_t i = 0; i < count; i++) {
        parts[i] =
            whole.type.kind == TYPE_MATRIX ? value_part(ir, whole, components[i] / 4U) : whole;
        parts[i] =
            whole.type.kind == TYPE_SCALAR ? whole : value_part(ir, parts[i], components[i] % 4U);
    }
    return value_compose(ir, type, parts);
}

static uint32_t extract_dynamic(struct builder *ir, struct hlsl_value vector, uint32_t index)
{
    return vector.type.columns == 1
               ? vector.id
               : EMIT(ir, SpvOpVectorExtractDynamic,
                      layout_value_type(ir, type_scalar(vector.type.base)), vector.id, index);
}

// Chooses one of a swizzle's cells as the kernel runs.
static struct cell choose_cell(struct builder *ir, const struct place *place, uint32_t index)
{
    struct type type = type_vector(BASE_UINT, place->cell_count);
    struct hlsl_value rows[4] = {0};
    struct hlsl_value columns[4] = {0};
    for (uint32_t i = 0; i < place->cell_count; i++) {
        rows[i] = value_of(type_scalar(BASE_UINT), place->cells[i].row);
        columns[i] = value_of(type_scalar(BASE_UINT), place->cells[i].column);
    }
    return (struct cell){extract_dynamic(ir, value_compose(ir, type, rows), index),
                         extract_dynamic(ir, value_compose(ir, type, columns), index)};
}

// Puts a value in memory, since only there can an index that is not constant reach into it.
static struct hlsl_value spill(struct builder *ir, struct hlsl_value value)
{
    struct hlsl_value copy;
    if (builder_is_constant(ir, value.id)) {
        copy = place_of_pointer(ir, value.type, builder_table(ir, value.id, value.name),
                                SpvStorageClassPrivate, value.name);
        copy.choices = value.choices;
    } else {
        copy = place_declare(ir, value.type, SpvStorageClassFunction, 0, NULL);
        place_store(ir, copy, value);
    }
    copy.place->variable->is_const = true;
    return copy;
}

// `known` is the index if it is a constant in range, and otherwise negative.
static struct hlsl_value index_place(struct builder *ir, struct hlsl_value whole, uint32_t index,
                                     int64_t known)
{
    struct place place = *whole.place;
    struct type part = type_of_part(whole.type, 0);
    struct cell cells[4];
    if (whole.type.kind == TYPE_VECTOR) {
        cells[0] = known >= 0         ? cell_of(ir, whole, 0, (uint32_t)known)
                   : place.cell_count ? choose_cell(ir, &place, index)
                                      : (struct cell){builder_uint(ir, 0), index};
        return at_cells(ir, whole, part, cells);
    }
    if (layout_is_by_columns(whole.type, place.packing)) {
        for (uint32_t i = 0; i < part.columns; i++) {
            cells[i] = (struct cell){index, builder_uint(ir, i)};
        }
        return at_cells(ir, whole, part, cells);
    }
    place.path = extend(ir, place.path, index);
    uint32_t each = type_resource_count(part);
    if (each == 0 || known >= 0) {
        return at(ir, part, place, each ? whole.choices + known * each : NULL);
    }
    place.merges_choices = true;
    struct choice *merged = value_new_choices(ir, part);
    for (uint32_t i = 0; i < type_resource_count(whole.type); i++) {
        merged[i % each] = choice_union(ir, merged[i % each], whole.choices[i]);
    }
    return at(ir, part, place, merged);
}

struct hlsl_value place_index(struct builder *ir, struct hlsl_value whole, struct hlsl_value index)
{
    if (whole.type.kind < TYPE_VECTOR || whole.type.kind > TYPE_ARRAY) {
        builder_fail(ir, "%s cannot be indexed", type_name(ir, whole.type));
    }
    // An index stays signed, so that the sanitizer can report a negative one as it was meant.
    bool is_signed = base_is_signed(index.type.base) || base_is_float(index.type.base);
    index = value_convert(ir, index, type_scalar(is_signed ? BASE_INT : BASE_UINT));
    int64_t known = -1;
    if (value_constant(ir, index, &known) && (known < 0 || known >= type_count_parts(whole.type))) {
        builder_warn(ir, arena_print(ir->arena, "index %" PRId64 " is outside %s", known,
                                     type_name(ir, whole.type)));
        known = -1;
    }
    if (has_parts_in_place(whole)) {
        bool is_cell = whole.type.kind != TYPE_ARRAY;
        uint32_t id = is_cell ? value_with_base(ir, index, BASE_UINT).id : index.id;
        return index_place(ir, whole, id, known);
    }
    const char *name = whole.name;
    whole = place_load(ir, whole);
    whole.name = name;
    if (known >= 0) {
        return value_part(ir, whole, (uint32_t)known);
    }
    if (whole.type.kind == TYPE_VECTOR) {
        return value_of(type_of_part(whole.type, 0), extract_dynamic(ir, whole, index.id));
    }
    return index_place(ir, spill(ir, whole), index.id, known);
}

// Turns an index into the Private variable that holds it, or back.
static uint32_t carry(struct builder *ir, uint32_t id, bool exports)
{
    if (!id || builder_is_constant(ir, id)) {
        return id;
    }
    if (!exports) {
        return code_load(ir, id);
    }
    uint32_t variable =
        builder_variable(ir, SpvStorageClassPrivate, module_type_of(ir->module, id)->id, 0, NULL);
    EMIT(ir, SpvOpStore, 0, variable, id);
    return variable;
}

static const struct path *carry_path(struct builder *ir, const struct path *path, bool exports)
{
    return path ? extend(ir, carry_path(ir, path->outer, exports), carry(ir, path->index, exports))
                : NULL;
}

static struct hlsl_value carry_place(struct builder *ir, struct hlsl_value value, bool exports)
{
    struct place place = *value.place;
    place.path = carry_path(ir, place.path, exports);
    place.resource.id = carry(ir, place.resource.id, exports);
    place.position = carry(ir, place.position, exports);
    place.level = carry(ir, place.level, exports);
    for (uint32_t i = 0; i < place.cell_count; i++) {
        place.cells[i].row = carry(ir, place.cells[i].row, exports);
        place.cells[i].column = carry(ir, place.cells[i].column, exports);
    }
    return at(ir, value.type, place, value.choices);
}

struct hlsl_value place_export(struct builder *ir, struct hlsl_value value)
{
    return carry_place(ir, value, true);
}

struct hlsl_value place_import(struct builder *ir, struct hlsl_value value)
{
    return carry_place(ir, value, false);
}
