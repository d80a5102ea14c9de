// Reads the declarations of blocks, images and samplers.
#include "server/compile/reflect/declaration.h"

#include "server/compile/reflect/layout.h"

static const enum texel_format texel_formats[] = {
#define SIZES(bits, spirv, texel)                                                                  \
    [SpvImageFormatR##bits##spirv] = TEXEL_r##bits##texel,                                         \
    [SpvImageFormatRg##bits##spirv] = TEXEL_rg##bits##texel,                                       \
    [SpvImageFormatRgba##bits##spirv] = TEXEL_rgba##bits##texel
    SIZES(8, , ),
    SIZES(8, Snorm, _snorm),
    SIZES(8, ui, ui),
    SIZES(8, i, i),
    SIZES(16, , ),
    SIZES(16, Snorm, _snorm),
    SIZES(16, f, f),
    SIZES(16, ui, ui),
    SIZES(16, i, i),
    SIZES(32, f, f),
    SIZES(32, ui, ui),
    SIZES(32, i, i),
#undef SIZES
    [SpvImageFormatRgb10A2] = TEXEL_rgb10a2,
    [SpvImageFormatR11fG11fB10f] = TEXEL_r11g11b10f,
};

enum texel_format declaration_texel_format(SpvImageFormat format)
{
    return (size_t)format < COUNT_OF(texel_formats) ? texel_formats[format] : TEXEL_NONE;
}

static const struct instruction *image_in(const struct module *module,
                                          const struct instruction *type)
{
    if (type->op == SpvOpTypeSampledImage) {
        return module_definition(module, type->operands[0]);
    }
    return type->op == SpvOpTypeImage ? type : NULL;
}

static enum resource_kind kind_of(const struct module *module, const struct instruction *type,
                                  SpvStorageClass storage)
{
    const struct instruction *image = image_in(module, type);
    if (image && image->operands[IMAGE_DIM] == SpvDimBuffer) {
        return RESOURCE_TYPED_BUFFER;
    }
    if (image) {
        return image->operands[IMAGE_SAMPLED] == IMAGE_IS_STORAGE ? RESOURCE_STORAGE_TEXTURE
                                                                  : RESOURCE_SAMPLED_TEXTURE;
    }
    if (storage == SpvStorageClassUniformConstant) {
        return RESOURCE_SAMPLER;
    }
    bool is_buffer = storage == SpvStorageClassStorageBuffer ||
                     module_is_decorated(module, type->id, WHOLE, SpvDecorationBufferBlock);
    return is_buffer ? RESOURCE_BUFFER : RESOURCE_UNIFORMS;
}

bool declaration_read(const struct module *module, struct instruction *variable,
                      struct declaration *declaration)
{
    SpvStorageClass storage =
        variable->op == SpvOpVariable ? variable->operands[0] : SpvStorageClassMax;
    if (storage != SpvStorageClassStorageBuffer && storage != SpvStorageClassUniform &&
        storage != SpvStorageClassUniformConstant && storage != SpvStorageClassPushConstant) {
        return false;
    }
    const struct instruction *type = module_pointee(module, variable);
    const struct hints *hints = &module->ids.items[variable->id].hints;
    enum resource_kind kind = kind_of(module, type, storage);
    bool is_block = type->op == SpvOpTypeStruct && storage != SpvStorageClassUniformConstant;
    *declaration = (struct declaration){
        .variable = variable,
        .type = type,
        .image = image_in(module, type),
        .hints = hints,
        .is_block = is_block,
        .is_push = storage == SpvStorageClassPushConstant,
        .is_counter =
            is_block && kind == RESOURCE_BUFFER && (hints->counted || hints->counted_name),
        .kind = kind,
        .set = module_decoration(module, variable->id, WHOLE, SpvDecorationDescriptorSet),
        .binding = module_decoration(module, variable->id, WHOLE, SpvDecorationBinding),
        .instance_name = module_name(module, variable->id, WHOLE),
        .block_name = is_block ? module_name(module, type->id, WHOLE) : NULL,
        .only_member_name = is_block && type->count == 1 ? module_name(module, type->id, 0) : NULL,
    };
    declaration->location =
        declaration->is_push
            ? "push"
            : arena_print(module->arena, "%u.%u", declaration->set, declaration->binding);
    const char **names[] = {&declaration->instance_name, &declaration->block_name,
                            &declaration->only_member_name, &declaration->location};
    for (size_t i = 0; hints->subscripts && i < COUNT_OF(names); i++) {
        if (*names[i]) {
            *names[i] = arena_print(module->arena, "%s%s", *names[i], hints->subscripts);
        }
    }
    return true;
}

const char *declaration_label(const struct declaration *declaration)
{
    if (declaration->instance_name) {
        return declaration->instance_name;
    }
    return declaration->block_name ? declaration->block_name : declaration->location;
}

static enum texture_kind texture_kind_of(const struct instruction *image)
{
    if (image->operands[IMAGE_ARRAYED] && image->operands[IMAGE_DIM] == SpvDimCube) {
        return TEXTURE_CUBE_ARRAY;
    }
    if (image->operands[IMAGE_ARRAYED]) {
        return image->operands[IMAGE_DIM] == SpvDim2D ? TEXTURE_2D_ARRAY : TEXTURE_NONE;
    }
    switch (image->operands[IMAGE_DIM]) {
    case SpvDim1D:
        return TEXTURE_1D;
    case SpvDim2D:
        return TEXTURE_2D;
    case SpvDim3D:
        return TEXTURE_3D;
    case SpvDimCube:
        return TEXTURE_CUBE;
    default:
        return TEXTURE_NONE;
    }
}

static uint32_t columns_of(const struct declaration *declaration)
{
    // Such as "rwtexture2d:<float2>", "buffer:<vector<float,3>>" or "texture3d:<uint>".
    const char *user_type = declaration->hints->user_type;
    const char *end = user_type ? strchr(user_type, '>') : NULL;
    if (end && end > user_type) {
        return end[-1] >= '2' && end[-1] <= '4' ? (uint32_t)(end[-1] - '0') : 1;
    }
    enum texel_format format = declaration_texel_format(declaration->image->operands[IMAGE_FORMAT]);
    switch (format) {
    case TEXEL_NONE:
    case TEXEL_rgb10a2:
        return 4;
    case TEXEL_r11g11b10f:
        return 3;
    default:
        return texel_info(format)->components;
    }
}

enum status declaration_describe_image(const struct module *module,
                                       const struct declaration *declaration,
                                       struct resource *resource, struct error *error)
{
    const struct instruction *image = declaration->image;
    resource->texture = texture_kind_of(image);
    resource->is_storage = image->operands[IMAGE_SAMPLED] == IMAGE_IS_STORAGE;
    resource->is_combined = image != declaration->type;
    if (image->operands[IMAGE_MULTISAMPLED]) {
        return error_set(error, STATUS_UNSUPPORTED,
                         "multisampled textures are not supported: use a 2D array");
    }
    if (!resource->texture &&
        (resource->kind != RESOURCE_TYPED_BUFFER || image->operands[IMAGE_ARRAYED])) {
        return error_set(
            error, STATUS_UNSUPPORTED,
            "%s not supported: a texture is 1D, 2D, 3D, a 2D array, a cube or a cube array",
            image->operands[IMAGE_ARRAYED] ? "arrays of 1D layers are" : "this kind of image is");
    }
    enum scalar type = layout_scalar(module_definition(module, image->operands[IMAGE_SCALAR]));
    if (type != SCALAR_FLOAT32 && type != SCALAR_INT32 && type != SCALAR_UINT32) {
        return error_set(error, STATUS_UNSUPPORTED,
                         "texels of %s are not supported: declare them with 32 bits",
                         scalar_name(type));
    }
    uint32_t columns = columns_of(declaration);
    resource->stride = columns * (uint32_t)sizeof(uint32_t);
    struct field *element = arena_push(module->arena, &resource->fields);
    *element = (struct field){
        .type = type,
        .count = 1,
        .rows = 1,
        .columns = columns,
        .row_stride = resource->stride,
        .column_stride = sizeof(uint32_t),
    };
    *arena_push(module->arena, &element->names) = "";
    return STATUS_OK;
}
