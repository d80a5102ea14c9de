// Reads and writes the texels of textures and typed buffers.
#include "server/compile/hlsl/values/texel.h"

struct type texel_vector(struct type texture)
{
    return type_vector(texel_base(*texture.element), 4);
}

struct hlsl_value texel_element(struct builder *ir, struct type texture, uint32_t vector)
{
    return value_cast(ir, value_of(texel_vector(texture), vector), *texture.element);
}

uint32_t texel_image(struct builder *ir, struct binding *binding)
{
    uint32_t image = code_load(ir, binding_variable(ir, binding));
    return binding->type.resource->has_sampler
               ? EMIT(ir, SpvOpImage, module_type_of(ir->module, image)->operands[0], image)
               : image;
}

struct hlsl_value texel_load(struct builder *ir, struct hlsl_value texture, uint32_t position,
                             uint32_t level)
{
    const struct resource_type *kind = texture.type.resource;
    uint32_t type = layout_value_type(ir, texel_vector(texture.type));
    struct use use = value_use(ir, texture, type);
    while (use_next(&use)) {
        struct operand operands[] = {
            ID(texel_image(ir, use.binding)),
            ID(position),
            LITERAL(kind->is_multisampled ? SpvImageOperandsSampleMask : SpvImageOperandsLodMask),
            ID(level ? level : builder_uint(ir, 0)),
        };
        bool has_level = !kind->is_writable && kind->dimension != SpvDimBuffer;
        use.result = code_add(ir, kind->is_writable ? SpvOpImageRead : SpvOpImageFetch, type,
                              operands, has_level ? 4 : 2);
    }
    return texel_element(ir, texture.type, use.result);
}

void texel_store(struct builder *ir, struct hlsl_value texture, uint32_t position,
                 struct hlsl_value element)
{
    struct type type =
        type_components(texel_base(element.type), type_component_count(element.type));
    uint32_t texel = value_cast(ir, element, type).id;
    for (struct use use = value_use(ir, texture, 0); use_next(&use);) {
        EMIT(ir, SpvOpImageWrite, 0, texel_image(ir, use.binding), position, texel);
    }
}
