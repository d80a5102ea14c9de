// Flattens a block's type into fields.
#include "server/compile/reflect/layout.h"

#include <inttypes.h>

enum {
    LONGEST_PATH = 256 // which also bounds the recursion, since every level adds to the path
};

struct walk {
    const struct module *module;
    size_t *budget;
    field_list *fields;
    uint64_t end; // of the furthest field so far
    struct error *error;
};

// A value's path and offset. The innermost enclosing struct member gives a matrix's layout.
struct place {
    const char *path;
    uint64_t offset;
    uint32_t matrix_stride;
    bool row_major;
};

enum scalar layout_scalar(const struct instruction *type)
{
    if (type->op == SpvOpTypeBool) {
        return SCALAR_BOOL;
    }
    bool is_float = type->op == SpvOpTypeFloat;
    bool is_signed = !is_float && type->operands[1];
    switch (type->operands[0]) {
    case 8:
        return is_signed ? SCALAR_INT8 : SCALAR_UINT8;
    case 16:
        return is_float ? SCALAR_FLOAT16 : is_signed ? SCALAR_INT16 : SCALAR_UINT16;
    case 32:
        return is_float ? SCALAR_FLOAT32 : is_signed ? SCALAR_INT32 : SCALAR_UINT32;
    default:
        return is_float ? SCALAR_FLOAT64 : is_signed ? SCALAR_INT64 : SCALAR_UINT64;
    }
}

static const struct instruction *element_of(const struct walk *walk, const struct instruction *type)
{
    return module_definition(walk->module, type->operands[0]);
}

static uint32_t stride_of(const struct walk *walk, const struct instruction *array)
{
    return module_decoration(walk->module, array->id, WHOLE, SpvDecorationArrayStride);
}

static struct place place_of_member(const struct module *module, const struct instruction *type,
                                    uint32_t member, struct place outer)
{
    const char *name = module_name(module, type->id, member);
    name = name ? name : arena_print(module->arena, "member%u", member);
    const char *path = *outer.path ? arena_print(module->arena, "%s.%s", outer.path, name) : name;
    return (struct place){
        .path = module->ids.items[type->id].hints.is_wrapper ? outer.path : path,
        .offset = outer.offset + module_decoration(module, type->id, member, SpvDecorationOffset),
        .matrix_stride = module_decoration(module, type->id, member, SpvDecorationMatrixStride),
        .row_major = module_is_decorated(module, type->id, member, SpvDecorationRowMajor),
    };
}

// Kiln's HLSL front end makes a matrix an array of its rows or columns, and names which in a hint.
static const char *order_of_array(const struct walk *walk, const struct instruction *type)
{
    return type->op == SpvOpTypeArray ? walk->module->ids.items[type->id].hints.user_type : NULL;
}

static bool is_array(const struct walk *walk, const struct instruction *type)
{
    return type->op == SpvOpTypeArray && !order_of_array(walk, type);
}

// Adds `count` scalars, vectors or matrices, `stride` bytes apart.
static void add_field(struct walk *walk, const struct instruction *type, struct place place,
                      uint32_t count, uint32_t stride)
{
    const char *order = order_of_array(walk, type);
    bool is_matrix = type->op == SpvOpTypeMatrix || order;
    const struct instruction *column = is_matrix ? element_of(walk, type) : type;
    const struct instruction *scalar =
        column->op == SpvOpTypeVector ? element_of(walk, column) : column;
    if (scalar->op != SpvOpTypeBool && scalar->op != SpvOpTypeInt && scalar->op != SpvOpTypeFloat) {
        error_set(walk->error, STATUS_UNSUPPORTED,
                  "'%s' is not made of numbers; kernels may not use device addresses", place.path);
        return;
    }
    struct field field = {.type = layout_scalar(scalar), .count = count, .array_stride = stride};
    uint32_t size = (uint32_t)scalar_size(field.type);
    uint64_t extent;
    if (order) {
        place.row_major = strcmp(order, "row_major") == 0;
        place.matrix_stride = stride_of(walk, type);
    }
    if (is_matrix) {
        uint32_t outer = (uint32_t)module_length(walk->module, type);
        uint32_t inner = column == scalar ? 1 : column->operands[1];
        field.rows = order && place.row_major ? outer : inner;
        field.columns = order && place.row_major ? inner : outer;
        field.row_stride = place.row_major ? place.matrix_stride : size;
        field.column_stride = place.row_major ? size : place.matrix_stride;
        extent = (uint64_t)place.matrix_stride * (place.row_major ? field.rows : field.columns);
    } else {
        field.rows = 1;
        field.columns = type->op == SpvOpTypeVector ? type->operands[1] : 1;
        field.column_stride = size;
        field.row_stride = size * field.columns;
        extent = field.row_stride;
    }
    field.offset = (uint32_t)place.offset;
    *arena_push(walk->module->arena, &field.names) = place.path;
    *arena_push(walk->module->arena, walk->fields) = field;

    uint64_t end = place.offset + (uint64_t)(count - 1) * stride + extent;
    walk->end = end > walk->end ? end : walk->end;
}

static void flatten(struct walk *walk, const struct instruction *type, struct place place);

static void flatten_array(struct walk *walk, const struct instruction *array, struct place place)
{
    uint64_t length = module_length(walk->module, array);
    uint32_t stride = stride_of(walk, array);
    if (length == 0 || stride == 0) {
        error_set(walk->error, STATUS_UNSUPPORTED, "cannot work out the size of array '%s'",
                  place.path);
        return;
    }
    if (length > UINT32_MAX / stride) {
        walk->end = UINT64_MAX;
        return;
    }
    uint64_t end = place.offset + length * stride;
    walk->end = end > walk->end ? end : walk->end;

    // An array of arrays with no gaps between them is one long array.
    const struct instruction *inner = element_of(walk, array);
    uint32_t inner_stride = stride;
    while (is_array(walk, inner) && module_length(walk->module, inner) <= UINT32_MAX &&
           module_length(walk->module, inner) * stride_of(walk, inner) == inner_stride) {
        inner_stride = stride_of(walk, inner);
        inner = element_of(walk, inner);
    }
    if (!is_array(walk, inner) && inner->op != SpvOpTypeStruct) {
        add_field(walk, inner, place, (uint32_t)(length * stride / inner_stride), inner_stride);
        return;
    }
    for (uint64_t i = 0; i < length && !walk->error->status; i++) {
        struct place element = place;
        element.path = arena_print(walk->module->arena, "%s[%" PRIu64 "]", place.path, i);
        element.offset += i * stride;
        flatten(walk, element_of(walk, array), element);
    }
}

static void flatten(struct walk *walk, const struct instruction *type, struct place place)
{
    if (*walk->budget == 0) {
        error_set(walk->error, STATUS_OVER_LIMIT,
                  "'%s' is past the limit of %d fields in a kernel's blocks: give a long array of "
                  "structs a buffer of its own",
                  place.path, LAYOUT_MOST_FIELDS);
        return;
    }
    --*walk->budget;
    if (strlen(place.path) > LONGEST_PATH) {
        error_set(walk->error, STATUS_OVER_LIMIT, "the name '%.40s...' is over %d bytes long",
                  place.path, LONGEST_PATH);
    } else if (type->op == SpvOpTypeStruct) {
        for (uint32_t i = 0; i < type->count && !walk->error->status; i++) {
            flatten(walk, module_definition(walk->module, type->operands[i]),
                    place_of_member(walk->module, type, i, place));
        }
    } else if (is_array(walk, type) || type->op == SpvOpTypeRuntimeArray) {
        flatten_array(walk, type, place);
    } else {
        add_field(walk, type, place, 1, 0);
    }
}

enum status layout_of_block(const struct module *module, const struct instruction *block,
                            size_t *budget, struct layout *layout, struct error *error)
{
    *layout = (struct layout){0};
    struct walk walk = {module, budget, &layout->fields, .error = error};
    flatten(&walk, block, (struct place){.path = ""});
    if (walk.end > UINT32_MAX) {
        return error_set(error, STATUS_OVER_LIMIT, "it is larger than 4 GiB");
    }
    if (walk.end == 0) {
        return error_set(error, STATUS_UNSUPPORTED, "it holds no data");
    }
    layout->stride = (uint32_t)walk.end;
    return error->status;
}

enum status layout_of_buffer(const struct module *module, const struct instruction *block,
                             size_t *budget, struct layout *layout, struct error *error)
{
    const struct instruction *last =
        block->count ? module_definition(module, block->operands[block->count - 1]) : block;
    if (last->op != SpvOpTypeRuntimeArray && (last->op != SpvOpTypeArray || block->count > 1)) {
        return layout_of_block(module, block, budget, layout, error);
    }
    struct walk walk = {module, budget, &layout->fields, .error = error};
    struct place place = place_of_member(module, block, block->count - 1, (struct place){""});
    *layout = (struct layout){.header = (uint32_t)place.offset, .stride = stride_of(&walk, last)};
    place.path = "";
    place.offset = 0;
    flatten(&walk, element_of(&walk, last), place);
    if (layout->stride == 0 || walk.end > UINT32_MAX) {
        return error_set(error, STATUS_BAD_SHADER,
                         "its elements do not fit their stride of %u bytes", layout->stride);
    }
    return error->status;
}
