// Images, and what the device can do with each format. An image stays in the general layout.
#include <stdlib.h>
#include <string.h>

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

static bool has_feature(const struct gpu_info *info, const char *name)
{
    for (size_t i = 0; i < info->feature_count; i++) {
        if (strcmp(info->features[i], name) == 0) {
            return true;
        }
    }
    return false;
}

static unsigned abilities_of(const struct gpu *gpu, enum texel_format format, bool loads_any)
{
    VkFormatProperties3 features = {.sType = VK_STRUCTURE_TYPE_FORMAT_PROPERTIES_3};
    VkFormatProperties2 chain = {.sType = VK_STRUCTURE_TYPE_FORMAT_PROPERTIES_2,
                                 .pNext = &features};
    vkGetPhysicalDeviceFormatProperties2(gpu->physical, format_to_vulkan(format), &chain);
    // Copies want offsets that are multiples of the texel, which three-part formats make awkward.
    VkFormatFeatureFlags2 image =
        texel_info(format)->components == 3 ? 0 : features.optimalTilingFeatures;
    VkFormatFeatureFlags2 buffer = features.bufferFeatures;
    // Older drivers state this only for images, and mean buffers too.
    bool loads =
        loads_any || (image | buffer) & VK_FORMAT_FEATURE_2_STORAGE_READ_WITHOUT_FORMAT_BIT;
    return (image & VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_BIT ? GPU_SAMPLE_IMAGE : 0) |
           (image & VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_FILTER_LINEAR_BIT ? GPU_FILTER_IMAGE : 0) |
           (image & VK_FORMAT_FEATURE_2_STORAGE_IMAGE_BIT ? GPU_STORE_IMAGE : 0) |
           (image & VK_FORMAT_FEATURE_2_COLOR_ATTACHMENT_BIT ? GPU_DRAW_IMAGE : 0) |
           (buffer & VK_FORMAT_FEATURE_2_UNIFORM_TEXEL_BUFFER_BIT ? GPU_FETCH_TEXELS : 0) |
           (buffer & VK_FORMAT_FEATURE_2_STORAGE_TEXEL_BUFFER_BIT ? GPU_STORE_TEXELS : 0) |
           (loads ? GPU_LOAD_FORMATLESS : 0);
}

void format_list_abilities(struct gpu *gpu)
{
    static const char loads_without_format[] = "shaderStorageImageReadWithoutFormat";
    struct gpu_info *info = &gpu->info;
    bool loads_any = has_feature(info, loads_without_format);
    for (enum texel_format format = TEXEL_NONE + 1; format < TEXEL_FORMATS; format++) {
        info->abilities[format] = (uint8_t)abilities_of(gpu, format, loads_any);
    }
    // Intel's devices before Arc lack the feature, and have it for most formats. The compiler may
    // then use it, and each step checks the format that it binds.
    if (!loads_any && info->abilities[TEXEL_rgba32f] & GPU_LOAD_FORMATLESS) {
        info->features[info->feature_count++] = loads_without_format;
    }
    VkPhysicalDeviceProperties properties;
    vkGetPhysicalDeviceProperties(gpu->physical, &properties);
    info->anisotropy = has_feature(info, "samplerAnisotropy")
                           ? (uint32_t)properties.limits.maxSamplerAnisotropy
                           : 0;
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
    [TEXTURE_CUBE_ARRAY] = {VK_IMAGE_TYPE_2D, VK_IMAGE_VIEW_TYPE_CUBE_ARRAY},
};

static enum status check_support(const struct gpu *gpu, const struct gpu_image_desc *desc,
                                 const VkImageCreateInfo *info, struct error *error)
{
    const char *kind = texture_kind_name(desc->kind);
    VkImageFormatProperties most;
    if (!(gpu->info.abilities[desc->format] & GPU_SAMPLE_IMAGE) ||
        (desc->kind == TEXTURE_CUBE_ARRAY && !has_feature(&gpu->info, "imageCubeArray")) ||
        vkGetPhysicalDeviceImageFormatProperties(gpu->physical, info->format, info->imageType,
                                                 info->tiling, info->usage, info->flags, &most)) {
        return error_set(error, STATUS_UNSUPPORTED, "this device has no %s textures of %s", kind,
                         texel_info(desc->format)->name);
    }
    uint32_t depth = desc->kind == TEXTURE_3D ? most.maxExtent.depth : most.maxArrayLayers;
    if (desc->extent[0] > most.maxExtent.width || desc->extent[1] > most.maxExtent.height ||
        desc->extent[2] > depth || desc->mips > most.maxMipLevels) {
        return error_set(error, STATUS_OVER_LIMIT,
                         "a %s texture of %ux%ux%u is past this device's limit of %ux%ux%u", kind,
                         desc->extent[0], desc->extent[1], desc->extent[2], most.maxExtent.width,
                         most.maxExtent.height, depth);
    }
    return STATUS_OK;
}

VkImageSubresourceRange image_range(struct gpu_view view)
{
    return (VkImageSubresourceRange){VK_IMAGE_ASPECT_COLOR_BIT, view.mip,
                                     view.all_mips ? VK_REMAINING_MIP_LEVELS : 1, 0,
                                     VK_REMAINING_ARRAY_LAYERS};
}

static VkResult create_view(const struct gpu_image *image, enum texture_kind kind,
                            VkImageSubresourceRange range, VkImageView *view)
{
    const VkImageViewCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
        .image = image->image,
        .viewType = types[kind].view,
        .format = image->format,
        .subresourceRange = range,
    };
    return vkCreateImageView(image->gpu->device, &info, NULL, view);
}

// For each kind, there is room for a view of each level and one of all.
static size_t other_view_count(const struct gpu_image *image)
{
    return COUNT_OF(types) * (image->mips + 1);
}

VkImageView image_view(const struct gpu_image *image, struct gpu_view view, VkResult *failure)
{
    enum texture_kind kind = view.kind ? view.kind : image->kind;
    bool sees_all = view.all_mips || image->mips == 1;
    if (kind == image->kind && sees_all) {
        return image->view;
    }
    VkImageView *cached =
        &image->other_views[kind * (image->mips + 1) + (sees_all ? image->mips : view.mip)];
    VkResult result = *cached ? VK_SUCCESS : create_view(image, kind, image_range(view), cached);
    if (result != VK_SUCCESS) {
        *cached = VK_NULL_HANDLE;
        *failure = result;
    }
    return *cached;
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
    image->format = info->format;
    image->mips = info->mipLevels;
    const VkImageSubresourceRange whole = {aspect, 0, info->mipLevels, 0, info->arrayLayers};
    return vulkan_check(create_view(image, image->kind, whole, &image->view),
                        "make a texture's view", error);
}

static enum status create_image(struct gpu_image *image, const struct gpu_image_desc *desc,
                                struct error *error)
{
    const struct gpu *gpu = image->gpu;
    bool deep = desc->kind == TEXTURE_3D;
    bool has_cubes = desc->kind == TEXTURE_CUBE || desc->kind == TEXTURE_CUBE_ARRAY;
    const VkImageCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
        .flags = has_cubes ? VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT : 0,
        .imageType = types[desc->kind].image,
        .format = format_to_vulkan(desc->format),
        .extent = {desc->extent[0], desc->extent[1], deep ? desc->extent[2] : 1},
        .mipLevels = desc->mips,
        .arrayLayers = deep ? 1 : desc->extent[2],
        .samples = VK_SAMPLE_COUNT_1_BIT,
        .usage =
            VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT |
            VK_IMAGE_USAGE_SAMPLED_BIT |
            (gpu->info.abilities[desc->format] & GPU_STORE_IMAGE ? VK_IMAGE_USAGE_STORAGE_BIT : 0),
        SHARED_BY_QUEUES(gpu),
    };
    if (check_support(gpu, desc, &info, error) ||
        image_build(image, &info, VK_IMAGE_ASPECT_COLOR_BIT, error)) {
        return error->status;
    }
    image->other_views = calloc(other_view_count(image), sizeof(VkImageView));
    return image->other_views ? STATUS_OK : error_no_memory(error);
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
    for (size_t i = 0; image->other_views && i < other_view_count(image); i++) {
        vkDestroyImageView(device, image->other_views[i], NULL);
    }
    free(image->other_views);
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
