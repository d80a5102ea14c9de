// The methods of textures and typed buffers, and Direct3D 9's functions for sampling.
#include "server/compile/hlsl/intrinsics/intrinsics.h"
#include "server/compile/hlsl/intrinsics/methods.h"
#include "server/compile/hlsl/values/operators.h"
#include "server/compile/hlsl/values/texel.h"

uint32_t texture_coordinates(const struct resource_type *kind)
{
    return (uint32_t)kind->axes + kind->is_array;
}

struct hlsl_value texture_texel(struct builder *ir, struct hlsl_value texture,
                                struct hlsl_value position, const struct hlsl_value *level)
{
    const struct resource_type *kind = texture.type.resource;
    if (kind->dimension == SpvDimCube) {
        builder_fail(ir, "a cube's texels can only be sampled");
    }
    position = value_convert(ir, position, type_components(BASE_UINT, texture_coordinates(kind)));
    return place_of_texel(ir, texture, position.id,
                          level ? value_convert(ir, *level, type_scalar(BASE_UINT)).id : 0);
}

static bool has_levels(const struct resource_type *kind)
{
    return !kind->is_writable && !kind->is_multisampled && kind->dimension != SpvDimBuffer;
}

struct hlsl_value texture_query(struct builder *ir, struct hlsl_value texture, SpvOp op,
                                uint32_t components, uint32_t level)
{
    struct type type = type_components(BASE_UINT, components);
    struct use use = value_use(ir, texture, layout_value_type(ir, type));
    while (use_next(&use)) {
        uint32_t ids[] = {texel_image(ir, use.binding), level};
        use.result = code_add_ids(ir, op, layout_value_type(ir, type), ids, level ? 2 : 1);
    }
    return value_of(type, use.result);
}

static uint32_t sizes_of(const struct resource_type *kind)
{
    return texture_coordinates(kind) - (kind->dimension == SpvDimCube);
}

struct hlsl_value texture_size(struct builder *ir, struct hlsl_value texture, uint32_t level)
{
    const struct resource_type *kind = texture.type.resource;
    if (!has_levels(kind)) {
        return texture_query(ir, texture, SpvOpImageQuerySize, sizes_of(kind), 0);
    }
    return texture_query(ir, texture, SpvOpImageQuerySizeLod, sizes_of(kind),
                         level ? level : builder_uint(ir, 0));
}

// GetDimensions([level,] sizes... [, levels or samples]). A level that is not there has no size.
static void get_dimensions(const struct method_call *call)
{
    struct builder *ir = call->ir;
    const struct resource_type *kind = call->resource.type.resource;
    uint32_t count = sizes_of(kind);
    size_t first = has_levels(kind) && call->count == count + 2;
    size_t wanted = count + 2 * first + kind->is_multisampled;
    method_require(call, wanted, wanted);
    struct hlsl_value level = first ? value_convert(ir, call->arguments[0], type_scalar(BASE_UINT))
                                    : (struct hlsl_value){0};
    struct hlsl_value size = texture_size(ir, call->resource, level.id);
    if (wanted > count) {
        struct hlsl_value last = texture_query(
            ir, call->resource, first ? SpvOpImageQueryLevels : SpvOpImageQuerySamples, 1, 0);
        method_give(call, first + count, last);
        if (first) {
            size = operator_select(ir, operator_binary(ir, "<", level, last), size,
                                   value_zero(ir, size.type));
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        method_give(call, first + i, count > 1 ? value_part(ir, size, i) : size);
    }
}

// Load(position and level [, sample] [, offset] [, status])
static struct hlsl_value load(const struct method_call *call)
{
    struct builder *ir = call->ir;
    const struct resource_type *kind = call->resource.type.resource;
    uint32_t count = texture_coordinates(kind);
    size_t fixed = 1U + kind->is_multisampled;
    bool takes_offset = has_levels(kind) || kind->is_multisampled;
    method_require(call, fixed, fixed + takes_offset + 1);
    method_give_status(call, fixed + takes_offset);
    struct hlsl_value given =
        value_convert(ir, call->arguments[0], type_components(BASE_INT, count + has_levels(kind)));
    struct hlsl_value position = value_cast(ir, given, type_components(BASE_INT, count));
    struct hlsl_value level =
        has_levels(kind) ? value_part(ir, given, count) : call->arguments[fixed - 1];
    if (takes_offset && call->count > fixed) {
        value_list offsets = {0};
        value_flatten(
            ir, value_convert(ir, call->arguments[fixed], type_components(BASE_INT, kind->axes)),
            &offsets);
        *arena_push(ir->arena, &offsets) = value_integer(ir, BASE_INT, 0); // for the layer
        position =
            operator_binary(ir, "+", position, value_build(ir, position.type, offsets.items));
    }
    return place_load(ir,
                      texture_texel(ir, call->resource, position, takes_offset ? &level : NULL));
}

static struct hlsl_value refuse_derivatives(struct builder *ir, const char *name, struct type type)
{
    const char *instead = strstr(name, "Sample")      ? ": use SampleLevel or SampleCmpLevelZero"
                          : after_prefix(name, "tex") ? ": use its form that ends in lod"
                                                      : "";
    return value_refused(ir, type,
                         arena_print(ir->arena, "%s is only for pixel shaders%s", name, instead));
}

struct hlsl_value texture_method(const struct method_call *call)
{
    struct builder *ir = call->ir;
    struct type type = call->resource.type;
    const struct token *name = &(struct token){.text = call->name};
    if (token_is(name, "Load")) {
        return load(call);
    }
    if (token_is(name, "GetDimensions")) {
        get_dimensions(call);
        return (struct hlsl_value){0};
    }
    if (token_is(name, "GetSamplePosition")) {
        return value_refused(ir, type_vector(BASE_FLOAT, 2),
                             "multisampled textures are not supported");
    }
    if (!has_levels(type.resource)) {
        method_fail(call);
    }
    if (token_in(name, "SampleLevel SampleGrad")) {
        return texture_sample(call, token_is(name, "SampleGrad"));
    }
    if (token_in(name, "SampleCmpLevelZero SampleCmpLevel")) {
        return texture_compare(call, token_is(name, "SampleCmpLevel"));
    }
    if (token_in(name, "Sample SampleBias")) {
        return refuse_derivatives(ir, call->name, *type.element);
    }
    if (token_in(name, "SampleCmp CalculateLevelOfDetail CalculateLevelOfDetailUnclamped")) {
        return refuse_derivatives(ir, call->name, type_scalar(BASE_FLOAT));
    }
    if (!after_prefix(call->name, "Gather")) {
        method_fail(call);
    }
    return texture_gather(call, after_prefix(call->name, "Gather"));
}

static struct hlsl_value refuse_sampling(const struct intrinsic_call *call)
{
    return refuse_derivatives(call->ir, call->name, type_vector(BASE_FLOAT, 4));
}

static struct hlsl_value refuse_alike(const struct intrinsic_call *call)
{
    return refuse_derivatives(call->ir, call->name, call->arguments[0].type);
}

static struct hlsl_value refuse_clip(const struct intrinsic_call *call)
{
    return refuse_derivatives(call->ir, call->name, (struct type){TYPE_VOID});
}

static struct hlsl_value refuse_noise(const struct intrinsic_call *call)
{
    return value_refused(call->ir, type_scalar(BASE_FLOAT), "no stage of Direct3D 11 has noise()");
}

static bool has_own_sampler(const struct hlsl_value *arguments)
{
    return arguments[0].type.kind == TYPE_RESOURCE && arguments[0].type.resource->has_sampler;
}

// The sampler that these pass to the methods is ignored, since the texture has its own.
#define SAMPLING(name, axes)                                                                       \
    {name "lod", ".4", DOMAIN_FLOAT, "a.SampleLevel(a, b." axes ", b.w)",                          \
     .applies = has_own_sampler},                                                                  \
        {name "grad", ".nnn", .formula = "a.SampleGrad(a, b, c, d)", .applies = has_own_sampler},  \
        {name, ".nnn", .formula = "a.SampleGrad(a, b, c, d)", .applies = has_own_sampler},         \
        {name, ".*", .emit = refuse_sampling, .takes_matrices = true},                             \
        {name "bias", ".n", .emit = refuse_sampling, .takes_matrices = true},                      \
    {                                                                                              \
        name "proj", ".n", .emit = refuse_sampling, .takes_matrices = true                         \
    }

const struct intrinsic texture_intrinsics[] = {
    SAMPLING("tex1D", "x"),
    SAMPLING("tex2D", "xy"),
    SAMPLING("tex3D", "xyz"),
    SAMPLING("texCUBE", "xyz"),
    {"NonUniformResourceIndex", "n", .formula = "a"},
    {"CheckAccessFullyMapped", "s", DOMAIN_BOOL, "a"},

    {"noise", "v", .emit = refuse_noise, .takes_matrices = true},
    {"clip", "x", .emit = refuse_clip, .takes_matrices = true},
    {"ddx", "x", DOMAIN_REALS, .emit = refuse_alike},
    {"ddy", "x", DOMAIN_REALS, .emit = refuse_alike},
    {"ddx_coarse", "x", DOMAIN_REALS, .emit = refuse_alike},
    {"ddy_coarse", "x", DOMAIN_REALS, .emit = refuse_alike},
    {"ddx_fine", "x", DOMAIN_REALS, .emit = refuse_alike},
    {"ddy_fine", "x", DOMAIN_REALS, .emit = refuse_alike},
    {"fwidth", "x", DOMAIN_REALS, .emit = refuse_alike},
    {"EvaluateAttributeCentroid", "x", .emit = refuse_alike},
    {"EvaluateAttributeAtSample", "xn", .emit = refuse_alike},
    {"EvaluateAttributeSnapped", "xn", .emit = refuse_alike},
    {0},
};
