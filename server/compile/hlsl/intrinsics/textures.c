// The methods of textures and typed buffers, and Direct3D 9's functions for sampling.
#include "server/compile/hlsl/intrinsics/intrinsics.h"
#include "server/compile/hlsl/intrinsics/methods.h"
#include "server/compile/hlsl/values/operators.h"
#include "server/compile/hlsl/values/texel.h"

// An instruction that samples, but for its image.
struct sampling {
    SpvOp op;
    struct type result;
    struct operand operands[7];
    size_t count;
};

static uint32_t coordinates_of(const struct resource_type *kind)
{
    return (uint32_t)kind->axes + kind->is_array;
}

static struct hlsl_value leading(struct builder *ir, struct hlsl_value vector, uint32_t count)
{
    return value_cast(ir, vector, type_components(vector.type.base, count));
}

struct hlsl_value texture_texel(struct builder *ir, struct hlsl_value texture,
                                struct hlsl_value position, const struct hlsl_value *level)
{
    const struct resource_type *kind = texture.type.resource;
    if (kind->dimension == SpvDimCube) {
        builder_fail(ir, "a cube's texels can only be sampled");
    }
    position = value_convert(ir, position, type_components(BASE_UINT, coordinates_of(kind)));
    return place_of_texel(ir, texture, position.id,
                          level ? value_convert(ir, *level, type_scalar(BASE_UINT)).id : 0);
}

static bool has_levels(const struct resource_type *kind)
{
    return !kind->is_writable && !kind->is_multisampled && kind->dimension != SpvDimBuffer;
}

static struct hlsl_value query(struct builder *ir, struct hlsl_value texture, SpvOp op,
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
    return coordinates_of(kind) - (kind->dimension == SpvDimCube);
}

struct hlsl_value texture_size(struct builder *ir, struct hlsl_value texture, uint32_t level)
{
    const struct resource_type *kind = texture.type.resource;
    if (!has_levels(kind)) {
        return query(ir, texture, SpvOpImageQuerySize, sizes_of(kind), 0);
    }
    return query(ir, texture, SpvOpImageQuerySizeLod, sizes_of(kind),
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
        struct hlsl_value last =
            query(ir, call->resource, first ? SpvOpImageQueryLevels : SpvOpImageQuerySamples, 1, 0);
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
    uint32_t count = coordinates_of(kind);
    size_t fixed = 1U + kind->is_multisampled;
    bool takes_offset = has_levels(kind) || kind->is_multisampled;
    method_require(call, fixed, fixed + takes_offset + 1);
    method_give_status(call, fixed + takes_offset);
    struct hlsl_value given =
        value_convert(ir, call->arguments[0], type_components(BASE_INT, count + has_levels(kind)));
    struct hlsl_value position = leading(ir, given, count);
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

static void add(struct sampling *sampling, struct operand operand)
{
    sampling->operands[sampling->count++] = operand;
}

static struct operand floats(const struct method_call *call, size_t index, uint32_t count)
{
    return ID(
        value_convert(call->ir, call->arguments[index], type_components(BASE_FLOAT, count)).id);
}

// The first two arguments are always the sampler and the position.
static struct sampling begin_sampling(const struct method_call *call, SpvOp op)
{
    const struct resource_type *kind = call->resource.type.resource;
    struct type sampler = call->arguments[0].type;
    if (!kind->has_sampler &&
        (sampler.kind != TYPE_RESOURCE || sampler.resource->class != CLASS_SAMPLER)) {
        builder_fail(call->ir, "%s needs a sampler, not %s", call->name,
                     type_name(call->ir, sampler));
    }
    struct sampling sampling = {op, texel_vector(call->resource.type)};
    add(&sampling, floats(call, 1, coordinates_of(kind)));
    return sampling;
}

// Adds the argument at `index`, if there is one, as the last of the image operands whose mask is at
// `mask`.
static void add_offset(const struct method_call *call, size_t index, struct sampling *sampling,
                       size_t mask)
{
    struct builder *ir = call->ir;
    const struct resource_type *kind = call->resource.type.resource;
    if (index >= call->count || kind->dimension == SpvDimCube) {
        return;
    }
    struct hlsl_value offset =
        value_convert(ir, call->arguments[index], type_components(BASE_INT, kind->axes));
    bool is_gather = sampling->op == SpvOpImageGather || sampling->op == SpvOpImageDrefGather;
    bool is_constant = builder_is_constant(ir, offset.id);
    if (mask == sampling->count) {
        add(sampling, LITERAL(0));
    }
    if (is_constant || is_gather) {
        sampling->operands[mask].word |=
            is_constant ? SpvImageOperandsConstOffsetMask : SpvImageOperandsOffsetMask;
        add(sampling, ID(offset.id));
        return;
    }
    // Vulkan wants a constant, which in Direct3D an unrolled loop's counter is too. Moving the
    // position by as many texels gives the same.
    struct hlsl_value level = value_integer(ir, BASE_UINT, 0);
    if (sampling->operands[mask].word & SpvImageOperandsLodMask) {
        struct hlsl_value last = query(ir, call->resource, SpvOpImageQueryLevels, 1, 0);
        last = operator_step(ir, "--", last);
        level = value_of(type_scalar(BASE_FLOAT), sampling->operands[mask + 1].word);
        level =
            value_with_base(ir, operator_binary(ir, "+", level, value_literal(ir, 0.5)), BASE_UINT);
        level = operator_select(ir, operator_binary(ir, "<", level, last), level, last);
    }
    struct hlsl_value size = leading(ir, texture_size(ir, call->resource, level.id), kind->axes);
    value_list shifts = {0};
    value_flatten(ir, operator_binary(ir, "/", value_with_base(ir, offset, BASE_FLOAT), size),
                  &shifts);
    *arena_push(ir->arena, &shifts) = value_literal(ir, 0); // for the layer
    struct type type = type_components(BASE_FLOAT, coordinates_of(kind));
    struct hlsl_value position = value_of(type, sampling->operands[0].word);
    sampling->operands[0] =
        ID(operator_binary(ir, "+", position, value_build(ir, type, shifts.items)).id);
}

static uint32_t emit_with(struct builder *ir, const struct sampling *sampling, uint32_t image)
{
    struct operand operands[1 + COUNT_OF(sampling->operands)] = {ID(image)};
    memcpy(operands + 1, sampling->operands, sizeof sampling->operands);
    return code_add(ir, sampling->op, layout_value_type(ir, sampling->result), operands,
                    1 + sampling->count);
}

static struct hlsl_value emit_sampling(const struct method_call *call,
                                       const struct sampling *sampling)
{
    struct builder *ir = call->ir;
    uint32_t type = layout_value_type(ir, sampling->result);
    struct use texture = value_use(ir, call->resource, type);
    while (use_next(&texture)) {
        uint32_t variable = binding_variable(ir, texture.binding);
        if (call->resource.type.resource->has_sampler) {
            texture.result = emit_with(ir, sampling, code_load(ir, variable));
            continue;
        }
        struct use sampler = value_use(ir, call->arguments[0], type);
        while (use_next(&sampler)) {
            uint32_t image = code_load(ir, variable);
            uint32_t state = code_load(ir, binding_variable(ir, sampler.binding));
            uint32_t both = builder_intern(ir, SpvOpTypeSampledImage, 0,
                                           OPERANDS(ID(module_type_of(ir->module, image)->id)));
            sampler.result =
                emit_with(ir, sampling, EMIT(ir, SpvOpSampledImage, both, image, state));
        }
        texture.result = sampler.result;
    }
    return value_of(sampling->result, texture.result);
}

// SampleLevel(sampler, position, level [, offset]), or SampleGrad with two derivatives for `level`.
static struct hlsl_value sample(const struct method_call *call, bool has_gradients)
{
    uint32_t axes = call->resource.type.resource->axes;
    size_t fixed = 3U + has_gradients;
    method_require(call, fixed, fixed + 2U - has_gradients);
    method_give_status(call, fixed + 1);
    struct sampling sampling = begin_sampling(call, SpvOpImageSampleExplicitLod);
    add(&sampling, LITERAL(has_gradients ? SpvImageOperandsGradMask : SpvImageOperandsLodMask));
    for (size_t i = 2; i < fixed; i++) {
        add(&sampling, floats(call, i, has_gradients ? axes : 1));
    }
    add_offset(call, fixed, &sampling, 1);
    return texel_element(call->ir, call->resource.type, emit_sampling(call, &sampling).id);
}

static void require_depths(const struct method_call *call)
{
    struct type type = call->resource.type;
    if (texel_base(*type.element) != BASE_FLOAT || type.resource->dimension == SpvDim3D) {
        builder_fail(call->ir, "%s cannot compare the texels of %s", call->name,
                     type_name(call->ir, type));
    }
}

// SampleCmpLevelZero(sampler, position, reference [, offset]), or SampleCmpLevel with a level too.
static struct hlsl_value compare(const struct method_call *call, bool has_level)
{
    size_t fixed = 3U + has_level;
    method_require(call, fixed, fixed + 2);
    method_give_status(call, fixed + 1);
    require_depths(call);
    struct sampling sampling = begin_sampling(call, SpvOpImageSampleDrefExplicitLod);
    sampling.result = type_scalar(BASE_FLOAT);
    add(&sampling, floats(call, 2, 1));
    add(&sampling, LITERAL(SpvImageOperandsLodMask));
    add(&sampling, has_level ? floats(call, 3, 1) : ID(value_literal(call->ir, 0).id));
    add_offset(call, fixed, &sampling, 2);
    return emit_sampling(call, &sampling);
}

// Gather[Cmp][CHANNEL](sampler, position [, reference] [, an offset or four] [, status])
static struct hlsl_value gather(const struct method_call *call, const char *suffix)
{
    static const char *const channels[] = {"Red", "Green", "Blue", "Alpha", ""};
    struct builder *ir = call->ir;
    SpvDim dimension = call->resource.type.resource->dimension;
    bool compares = after_prefix(suffix, "Cmp");
    uint32_t channel = 0;
    while (channel < COUNT_OF(channels) &&
           strcmp(suffix + (compares ? 3 : 0), channels[channel]) != 0) {
        channel++;
    }
    if (channel == COUNT_OF(channels) || (dimension != SpvDim2D && dimension != SpvDimCube)) {
        method_fail(call);
    }
    size_t fixed = 2U + compares;
    size_t offsets = call->count >= fixed + 4 ? 4 : 1;
    method_require(call, fixed, fixed + offsets + 1);
    method_give_status(call, fixed + offsets);
    if (compares) {
        require_depths(call);
    }
    if (compares && channel % 4) {
        return value_refused(ir, type_vector(BASE_FLOAT, 4),
                             "Vulkan compares only the red channel");
    }
    struct hlsl_value texels[4];
    struct hlsl_value all = {0};
    for (uint32_t i = 0; i < offsets; i++) {
        struct sampling sampling =
            begin_sampling(call, compares ? SpvOpImageDrefGather : SpvOpImageGather);
        add(&sampling, compares ? floats(call, 2, 1) : ID(builder_uint(ir, channel % 4)));
        add_offset(call, fixed + i, &sampling, 2);
        all = emit_sampling(call, &sampling);
        texels[i] = value_part(ir, all, i);
    }
    return offsets == 1 ? all : value_compose(ir, all.type, texels);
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
        return sample(call, token_is(name, "SampleGrad"));
    }
    if (token_in(name, "SampleCmpLevelZero SampleCmpLevel")) {
        return compare(call, token_is(name, "SampleCmpLevel"));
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
    return gather(call, after_prefix(call->name, "Gather"));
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
