// Images, and what the device can do with each format. An image stays in the general layout.
#include <stdlib.h>

#include "server/gpu/private.h"

VkFormat format_to_vulkan(enum texel_format format)
{
    static const VkFormat formats[] = {VK_FORMAT_UNDEFINED,
#define X(name, type, components, shader_type, vulkan) VK_FORMAT_##vulkan,
                                       TEXEL_FORMAT_LIST(X)
#undef X
    };
    return formats[format];
}

void format_list_abilities(struct gpu *gpu)
{
    for (enum texel_format format = TEXEL_NONE + 1; format < TEXEL_FORMATS; format++) {
        VkFormatProperties properties;
        vkGetPhysicalDeviceFormatProperties(gpu->physical, format_to_vulkan(format), &properties);
        // Copies want offsets that are multiples of the texel, which three-part formats make
        // awkward.
        VkFormatFeatureFlags image =
            texel_info(format)->components == 3 ? 0 : properties.optimalTilingFeatures;
        VkFormatFeatureFlags buffer = properties.bufferFeatures;
        gpu->info.abilities[format] =
            (image & VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT ? GPU_SAMPLE_IMAGE : 0) |
            (image & VK_FORMAT_FEATURE_SAMPLED_IMAGE_FILTER_LINEAR_BIT ? GPU_FILTER_IMAGE : 0) |
            (image & VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT ? GPU_STORE_IMAGE : 0) |
            (image & VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BIT ? GPU_DRAW_IMAGE : 0) |
            (buffer & VK_FORMAT_FEATURE_UNIFORM_TEXEL_BUFFER_BIT ? GPU_FETCH_TEXELS : 0) |
            (buffer & VK_FORMAT_FEATURE_STORAGE_TEXEL_BUFFER_BIT ? GPU_STORE_TEXELS : 0);
    }
}

static const struct {
    VkImageType image;
    VkImageViewType view;
} types[] = {
    [TEXTURE_1D] = {VK_IMAGE_TYPE_1D, VK_IMAGE_VIEW_TYPE_1D},
    [TEXTURE_2D] = {VK_IMAGE_TYPE_2D, VK_IMAGE_VIEW_TYPE_2D},
    [TEXTURE_3D] = {VK_IMAGE_TYPE_3D, VK_IMAGE_VIEW_TYPE_3D},
    [TEXTURE_2D_ARRAY] = {VK_IMAGE_TYPE_2D, VK_IMAGE_VIEW_TYPE_2D_ARRAY},
    [TEXTURE_CUBE] = {VK_IMAGE_TYPE_2D, VK_IMAGE_VIEW_TYPE_CUBE},
};

static enum status check_support(const struct gpu *gpu, const struct gpu_image_desc *desc,
                                 const VkImageCreateInfo *info, struct error *error)
{
    const char *kind = texture_kind_name(desc->kind);
    VkImageFormatProperties most;
    if (!(gpu->info.abilities[desc->format] & GPU_SAMPLE_IMAGE) ||
        vkGetPhysicalDeviceImageFormatProperties(gpu->physical, info->format, info->imageType,
                                                 info->tiling, info->usage, info->flags, &most)) {
        return error_set(error, STATUS_UNSUPPORTED, "this device has no %s textures of %s", kind,
                         texel_info(desc->format)->name);
    }
    uint32_t depth = desc->kind == TEXTURE_3D ? most.maxExtent.depth : most.maxArrayLayers;
    if (desc->extent[0] > most.maxExtent.width || desc->extent[1] > most.maxExtent.height ||
        desc->extent[2] > depth) {
        return error_set(error, STATUS_OVER_LIMIT,
                         "a %s texture of %ux%ux%u is past this device's limit of %ux%ux%u", kind,
                         desc->extent[0], desc->extent[1], desc->extent[2], most.maxExtent.width,
                         most.maxExtent.height, depth);
    }
    return STATUS_OK;
}

static enum status create_view(const struct gpu_image *image, enum texture_kind kind,
                               VkFormat format, VkImageAspectFlags aspect, VkImageView *view,
                               struct error *error)
{
    const VkImageViewCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
        .image = image->image,
        .viewType = types[kind].view,
        .format = format,
        .subresourceRange = {aspect, 0, 1, 0, VK_REMAINING_ARRAY_LAYERS},
    };
    return vulkan_check(vkCreateImageView(image->gpu->device, &info, NULL, view),
                        "make a texture's view", error);
}

enum status image_build(struct gpu_image *image, const VkImageCreateInfo *info,
                        VkImageAspectFlags aspect, struct error *error)
{
    VkDevice device = image->gpu->device;
    if (vulkan_check(vkCreateImage(device, info, NULL, &image->image), "make a texture", error)) {
        return error->status;
    }
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(device, image->image, &needs);
    if (memory_allocate(image->gpu, needs, GPU_DEVICE, NULL, &image->memory, error) ||
        vulkan_check(vkBindImageMemory(device, image->image, image->memory, 0), "bind memory",
                     error)) {
        return error->status;
    }
    return create_view(image, image->kind, info->format, aspect, &image->view, error);
}

static enum status create_image(struct gpu_image *image, const struct gpu_image_desc *desc,
                                struct error *error)
{
    const struct gpu *gpu = image->gpu;
    bool deep = desc->kind == TEXTURE_3D;
    const VkImageCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
        .flags = desc->kind == TEXTURE_CUBE ? VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT : 0,
        .imageType = types[desc->kind].image,
        .format = format_to_vulkan(desc->format),
        .extent = {desc->extent[0], desc->extent[1], deep ? desc->extent[2] : 1},
        .mipLevels = 1,
        .arrayLayers = deep ? 1 : desc->extent[2],
        .samples = VK_SAMPLE_COUNT_1_BIT,
        .usage =
            VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT |
            VK_IMAGE_USAGE_SAMPLED_BIT |
            (gpu->info.abilities[desc->format] & GPU_STORE_IMAGE ? VK_IMAGE_USAGE_STORAGE_BIT : 0),
        SHARED_BY_QUEUES(gpu),
    };
    if (check_support(gpu, desc, &info, error) ||
        image_build(image, &info, VK_IMAGE_ASPECT_COLOR_BIT, error) || desc->kind != TEXTURE_CUBE) {
        return error->status;
    }
    return create_view(image, TEXTURE_2D_ARRAY, info.format, VK_IMAGE_ASPECT_COLOR_BIT,
                       &image->layers_view, error);
}

enum status gpu_image_create(struct gpu *gpu, const struct gpu_image_desc *desc,
                             struct gpu_image **result, struct error *error)
{
    struct gpu_image *image = calloc(1, sizeof *image);
    if (!image) {
        return error_no_memory(error);
    }
    image->gpu = gpu;
    image->kind = desc->kind;
    if (create_image(image, desc, error)) {
        gpu_image_destroy(image);
        return error->status;
    }
    *result = image;
    return STATUS_OK;
}

void image_release(struct gpu_image *image)
{
    VkDevice device = image->gpu->device;
    vkDestroyImageView(device, image->layers_view, NULL);
    vkDestroyImageView(device, image->view, NULL);
    vkDestroyImage(device, image->image, NULL);
    vkFreeMemory(device, image->memory, NULL);
}

void gpu_image_destroy(struct gpu_image *image)
{
    if (image) {
        image_release(image);
        free(image);
    }
}
