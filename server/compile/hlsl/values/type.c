// HLSL's types: their names, their parts and their sizes.
#include "server/compile/hlsl/values/type.h"

#include <strings.h>

enum {
    MOST_COMPONENTS = 1 << 24,
    MOST_RESOURCES = 1024,
    DEEPEST_TYPE = 32
};

static const struct {
    const char *name;
    uint8_t width;
    bool is_signed;
} bases[] = {
    [BASE_BOOL] = {"bool", 32},
    [BASE_INT8] = {"int8_t", 8, true},
    [BASE_UINT8] = {"uint8_t", 8},
    [BASE_INT16] = {"int16_t", 16, true},
    [BASE_UINT16] = {"uint16_t", 16},
    [BASE_MIN12INT] = {"min12int", 32, true},
    [BASE_MIN16INT] = {"min16int", 32, true},
    [BASE_MIN16UINT] = {"min16uint", 32},
    [BASE_INT] = {"int", 32, true},
    [BASE_UINT] = {"uint", 32},
    [BASE_INT64] = {"int64_t", 64, true},
    [BASE_UINT64] = {"uint64_t", 64},
    [BASE_FLOAT16] = {"float16_t", 16},
    [BASE_MIN10FLOAT] = {"min10float", 32},
    [BASE_MIN16FLOAT] = {"min16float", 32},
    [BASE_HALF] = {"half", 32},
    [BASE_FLOAT] = {"float", 32},
    [BASE_DOUBLE] = {"double", 64},
};

static const struct {
    const char *name;
    enum base base;
} other_spellings[] = {
    {"dword", BASE_UINT},          {"DWORD", BASE_UINT},       {"FLOAT", BASE_FLOAT},
    {"fixed", BASE_HALF},          {"int32_t", BASE_INT},      {"uint32_t", BASE_UINT},
    {"float32_t", BASE_FLOAT},     {"float64_t", BASE_DOUBLE}, {"uint8_t4_packed", BASE_UINT},
    {"int8_t4_packed", BASE_UINT},
};

static const struct resource_type resource_types[] = {
    {"Buffer", CLASS_TEXTURE, false, SpvDimBuffer, 1},
    {"RWBuffer", CLASS_TEXTURE, true, SpvDimBuffer, 1},
    {"Texture1D", CLASS_TEXTURE, false, SpvDim1D, 1},
    {"Texture1DArray", CLASS_TEXTURE, false, SpvDim1D, 1, .is_array = true},
    {"Texture2D", CLASS_TEXTURE, false, SpvDim2D, 2},
    {"Texture2DArray", CLASS_TEXTURE, false, SpvDim2D, 2, .is_array = true},
    {"Texture2DMS", CLASS_TEXTURE, false, SpvDim2D, 2, .is_multisampled = true},
    {"Texture2DMSArray", CLASS_TEXTURE, false, SpvDim2D, 2, true, true},
    {"Texture3D", CLASS_TEXTURE, false, SpvDim3D, 3},
    {"TextureCube", CLASS_TEXTURE, false, SpvDimCube, 3},
    {"TextureCubeArray", CLASS_TEXTURE, false, SpvDimCube, 3, .is_array = true},
    {"RWTexture1D", CLASS_TEXTURE, true, SpvDim1D, 1},
    {"RWTexture1DArray", CLASS_TEXTURE, true, SpvDim1D, 1, .is_array = true},
    {"RWTexture2D", CLASS_TEXTURE, true, SpvDim2D, 2},
    {"RWTexture2DArray", CLASS_TEXTURE, true, SpvDim2D, 2, .is_array = true},
    {"RWTexture3D", CLASS_TEXTURE, true, SpvDim3D, 3},
    {"sampler1D", CLASS_TEXTURE, false, SpvDim1D, 1, .has_sampler = true},
    {"sampler2D", CLASS_TEXTURE, false, SpvDim2D, 2, .has_sampler = true},
    {"sampler3D", CLASS_TEXTURE, false, SpvDim3D, 3, .has_sampler = true},
    {"samplerCUBE", CLASS_TEXTURE, false, SpvDimCube, 3, .has_sampler = true},
    {"StructuredBuffer", CLASS_STRUCTURED},
    {"RWStructuredBuffer", CLASS_STRUCTURED, true},
    {"AppendStructuredBuffer", CLASS_APPEND, true},
    {"ConsumeStructuredBuffer", CLASS_CONSUME},
    {"ByteAddressBuffer", CLASS_BYTES},
    {"RWByteAddressBuffer", CLASS_BYTES, true},
    {"ConstantBuffer", CLASS_CONSTANTS},
    {"TextureBuffer", CLASS_CONSTANTS},
    {"SamplerState", CLASS_SAMPLER},
    {"SamplerComparisonState", CLASS_SAMPLER},
    {"PointStream", CLASS_GRAPHICS},
    {"LineStream", CLASS_GRAPHICS},
    {"TriangleStream", CLASS_GRAPHICS},
    {"InputPatch", CLASS_GRAPHICS},
    {"OutputPatch", CLASS_GRAPHICS},
    {"RaytracingAccelerationStructure", CLASS_GRAPHICS},
    {"RasterizerOrderedBuffer", CLASS_GRAPHICS},
    {"RasterizerOrderedByteAddressBuffer", CLASS_GRAPHICS},
    {"RasterizerOrderedStructuredBuffer", CLASS_GRAPHICS},
    {"RasterizerOrderedTexture1D", CLASS_GRAPHICS},
    {"RasterizerOrderedTexture1DArray", CLASS_GRAPHICS},
    {"RasterizerOrderedTexture2D", CLASS_GRAPHICS},
    {"RasterizerOrderedTexture2DArray", CLASS_GRAPHICS},
    {"RasterizerOrderedTexture3D", CLASS_GRAPHICS},
};

static const char *const old_texture_names[][2] = {
    {"texture1D", "Texture1D"},
    {"texture2D", "Texture2D"},
    {"texture3D", "Texture3D"},
    {"textureCUBE", "TextureCube"},
};

#define IGNORED_TYPES                                                                              \
    "BlendState DepthStencilState DepthStencilView "                                               \
    "RasterizerState RenderTargetView VertexShader vertexshader PixelShader pixelshader "          \
    "GeometryShader HullShader DomainShader ComputeShader"

uint32_t base_width(enum base base)
{
    return bases[base].width;
}

bool base_is_float(enum base base)
{
    return base >= BASE_FLOAT16;
}

bool base_is_signed(enum base base)
{
    return bases[base].is_signed;
}

enum base base_unsigned(enum base base)
{
    while (base_is_signed(base)) {
        base++;
    }
    return base;
}

struct type type_scalar(enum base base)
{
    return (struct type){TYPE_SCALAR, base, 1, 1};
}

struct type type_vector(enum base base, uint32_t columns)
{
    return (struct type){TYPE_VECTOR, base, 1, (uint8_t)columns};
}

struct type type_matrix(enum base base, uint32_t rows, uint32_t columns)
{
    return (struct type){TYPE_MATRIX, base, (uint8_t)rows, (uint8_t)columns};
}

struct type type_with_base(struct type type, enum base base)
{
    type.base = base;
    return type;
}

struct type type_transposed(struct type matrix)
{
    return (struct type){TYPE_MATRIX, matrix.base, matrix.columns, matrix.rows, ORDER_ROWS};
}

struct type type_sized_like(struct type type, struct type other)
{
    if (type.kind == TYPE_ARRAY && !type.length) {
        type.length = other.length;
    }
    return type;
}

struct type type_components(enum base base, uint32_t count)
{
    return count == 1 ? type_scalar(base) : type_vector(base, count);
}

static uint32_t depth_of(struct type type)
{
    if (type.kind == TYPE_STRUCT) {
        return type.record->depth;
    }
    return type.kind == TYPE_ARRAY ? 1 + depth_of(*type.element) : 0;
}

// Checks a type that is to hold `count` of `part`, besides `components` and `resources`.
static void check_growth(struct builder *ir, struct type part, uint64_t count, uint64_t components,
                         uint64_t resources)
{
    if (part.kind == TYPE_VOID || (part.kind == TYPE_STRUCT && !part.record->is_complete) ||
        (part.kind == TYPE_ARRAY && !part.length)) {
        builder_fail(ir, "the size of %s is not known here", type_name(ir, part));
    }
    if (depth_of(part) >= DEEPEST_TYPE) {
        builder_fail(ir, "arrays and structs nest over %d deep", DEEPEST_TYPE);
    }
    uint64_t each = type_component_count(part);
    if (components + count * (each ? each : 1) > MOST_COMPONENTS ||
        resources + count * type_resource_count(part) > MOST_RESOURCES) {
        builder_fail(ir, "a type may hold %d numbers or %d resources at most", MOST_COMPONENTS,
                     MOST_RESOURCES);
    }
}

struct type type_array(struct builder *ir, struct type element, uint32_t length)
{
    check_growth(ir, element, length, 0, 0);
    struct type *kept = arena_allocate(ir->arena, 1, sizeof *kept);
    *kept = element;
    return (struct type){TYPE_ARRAY, .length = length, .element = kept};
}

void type_add_member(struct builder *ir, struct record *record, struct member member)
{
    check_growth(ir, member.type, 1, record->components, record->resources);
    member.first_resource = record->resources;
    record->free_bits = 0;
    record->components += type_component_count(member.type);
    record->resources += type_resource_count(member.type);
    if (record->depth <= depth_of(member.type)) {
        record->depth = depth_of(member.type) + 1;
    }
    *arena_push(ir->arena, &record->members) = member;
}

static bool is_size(char digit)
{
    return digit >= '1' && digit <= '4';
}

// `shape` is what follows the scalar's name: "", "3" or "3x4".
static bool read_shape(const char *shape, enum base base, struct type *type)
{
    if (shape && !*shape) {
        *type = type_scalar(base);
    } else if (shape && is_size(shape[0]) && !shape[1]) {
        *type = type_vector(base, (uint32_t)(shape[0] - '0'));
    } else if (shape && is_size(shape[0]) && shape[1] == 'x' && is_size(shape[2]) && !shape[3]) {
        *type = type_matrix(base, (uint32_t)(shape[0] - '0'), (uint32_t)(shape[2] - '0'));
    } else {
        return false;
    }
    return true;
}

bool type_from_name(const char *name, struct type *type)
{
    for (enum base base = 0; base < COUNT_OF(bases); base++) {
        if (*name == *bases[base].name &&
            read_shape(after_prefix(name, bases[base].name), base, type)) {
            return true;
        }
    }
    for (size_t i = 0; i < COUNT_OF(other_spellings); i++) {
        if (read_shape(after_prefix(name, other_spellings[i].name), other_spellings[i].base,
                       type)) {
            return true;
        }
    }
    const char *usual = strcmp(name, "sampler") == 0 ? "SamplerState" : name;
    for (size_t i = 0; i < COUNT_OF(old_texture_names); i++) {
        usual = strcmp(name, old_texture_names[i][0]) == 0 ? old_texture_names[i][1] : usual;
    }
    for (size_t i = 0; i < COUNT_OF(resource_types); i++) {
        if (*usual == *resource_types[i].name && strcmp(usual, resource_types[i].name) == 0) {
            *type = (struct type){TYPE_RESOURCE, .resource = &resource_types[i]};
            return true;
        }
    }
    bool is_ignored = token_in(&(struct token){.text = name}, IGNORED_TYPES) ||
                      strcasecmp(name, "string") == 0 || strcasecmp(name, "texture") == 0;
    *type = (struct type){is_ignored ? TYPE_IGNORED : TYPE_VOID};
    return is_ignored || strcmp(name, "void") == 0;
}

const char *type_name(struct builder *ir, struct type type)
{
    const char *lengths = "";
    for (; type.kind == TYPE_ARRAY; type = *type.element) {
        lengths = arena_print(ir->arena, "%s[%.0u]", lengths, type.length);
    }
    const char *name = type.kind == TYPE_VOID ? "void" : "a string or a state object";
    if (type.kind == TYPE_SCALAR) {
        name = bases[type.base].name;
    } else if (type.kind == TYPE_VECTOR) {
        name = arena_print(ir->arena, "%s%u", bases[type.base].name, type.columns);
    } else if (type.kind == TYPE_MATRIX) {
        name = arena_print(ir->arena, "%s%ux%u", bases[type.base].name, type.rows, type.columns);
    } else if (type.kind == TYPE_STRUCT) {
        name = type.record->name;
    } else if (type.kind == TYPE_RESOURCE) {
        name = type.element ? arena_print(ir->arena, "%s<%s>", type.resource->name,
                                          type_name(ir, *type.element))
                            : type.resource->name;
    }
    return arena_print(ir->arena, "%s%s", name, lengths);
}

bool type_is_numeric(struct type type)
{
    return type.kind >= TYPE_SCALAR && type.kind <= TYPE_MATRIX;
}

bool type_equal(struct type a, struct type b)
{
    return a.kind == b.kind && a.base == b.base && a.rows == b.rows && a.columns == b.columns &&
           a.length == b.length && a.record == b.record && a.resource == b.resource &&
           (a.element && b.element ? type_equal(*a.element, *b.element) : a.element == b.element);
}

bool type_derives_from(const struct record *record, const struct record *ancestor)
{
    while (record && record != ancestor) {
        record = record->parent;
    }
    return record != NULL;
}

uint32_t type_component_count(struct type type)
{
    switch (type.kind) {
    case TYPE_ARRAY:
        return type.length * type_component_count(*type.element);
    case TYPE_STRUCT:
        return type.record->components;
    case TYPE_RESOURCE:
    case TYPE_IGNORED:
        return 1;
    default:
        return (uint32_t)type.rows * type.columns;
    }
}

uint32_t type_resource_count(struct type type)
{
    if (type.kind == TYPE_ARRAY) {
        return type.length * type_resource_count(*type.element);
    }
    return type.kind == TYPE_STRUCT ? type.record->resources : type.kind == TYPE_RESOURCE;
}

uint32_t type_count_parts(struct type type)
{
    switch (type.kind) {
    case TYPE_VECTOR:
        return type.columns;
    case TYPE_MATRIX:
        return type.rows;
    case TYPE_STRUCT:
        return (uint32_t)type.record->members.count;
    default:
        return type.length;
    }
}

struct type type_of_part(struct type type, uint32_t index)
{
    switch (type.kind) {
    case TYPE_ARRAY:
        return *type.element;
    case TYPE_STRUCT:
        return type.record->members.items[index].type;
    case TYPE_MATRIX:
        return type_vector(type.base, type.columns);
    default:
        return type_scalar(type.base);
    }
}

uint32_t type_resources_before(struct type type, uint32_t index)
{
    return type.kind == TYPE_STRUCT ? type.record->members.items[index].first_resource
                                    : index * type_resource_count(type_of_part(type, index));
}
