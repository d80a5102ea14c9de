// The methods of textures that take a sampler.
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
    add(&sampling, floats(call, 1, texture_coordinates(kind)));
    return sampling;
}

// Vulkan wants a sample's offset to be a constant, which in Direct3D an unrolled loop's counter is
// too. Moving the position by as many texels of the nearest level gives the same.
static void move_position(const struct method_call *call, struct hlsl_value offset,
                          struct sampling *sampling, size_t mask)
{
    struct builder *ir = call->ir;
    const struct resource_type *kind = call->resource.type.resource;
    struct hlsl_value level = value_integer(ir, BASE_UINT, 0);
    if (sampling->operands[mask].word & SpvImageOperandsLodMask) {
        struct hlsl_value last = texture_query(ir, call->resource, SpvOpImageQueryLevels, 1, 0);
        last = operator_step(ir, "--", last);
        level = value_of(type_scalar(BASE_FLOAT), sampling->operands[mask + 1].word);
        level =
            value_with_base(ir, operator_binary(ir, "+", level, value_literal(ir, 0.5)), BASE_UINT);
        level = operator_select(ir, operator_binary(ir, "<", level, last), level, last);
    }
    struct hlsl_value size = value_cast(ir, texture_size(ir, call->resource, level.id),
                                        type_components(BASE_UINT, kind->axes));
    value_list shifts = {0};
    value_flatten(ir, operator_binary(ir, "/", value_with_base(ir, offset, BASE_FLOAT), size),
                  &shifts);
    *arena_push(ir->arena, &shifts) = value_literal(ir, 0); // for the layer
    struct type type = type_components(BASE_FLOAT, texture_coordinates(kind));
    struct hlsl_value position = value_of(type, sampling->operands[0].word);
    sampling->operands[0] =
        ID(operator_binary(ir, "+", position, value_build(ir, type, shifts.items)).id);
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
    } else {
        move_position(call, offset, sampling, mask);
    }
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
struct hlsl_value texture_sample(const struct method_call *call, bool has_gradients)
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
struct hlsl_value texture_compare(const struct method_call *call, bool has_level)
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
struct hlsl_value texture_gather(const struct method_call *call, const char *suffix)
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
