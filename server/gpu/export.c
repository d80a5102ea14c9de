// Hands a block's memory to other programs, as an opaque descriptor.
#include <string.h>

#include "server/gpu/private.h"

bool export_is_supported(struct gpu *gpu)
{
    gpu->memory_descriptor =
        (PFN_vkGetMemoryFdKHR)vkGetDeviceProcAddr(gpu->device, "vkGetMemoryFdKHR");
    const VkPhysicalDeviceExternalBufferInfo buffer = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_BUFFER_INFO,
        .usage = BLOCK_USAGE | VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT,
        .handleType = OPAQUE_DESCRIPTOR,
    };
    VkExternalBufferProperties properties = {.sType = VK_STRUCTURE_TYPE_EXTERNAL_BUFFER_PROPERTIES};
    vkGetPhysicalDeviceExternalBufferProperties(gpu->physical, &buffer, &properties);
    // A block has two buffers, so its memory cannot be dedicated to one in Vulkan's sense.
    VkExternalMemoryFeatureFlags flags = properties.externalMemoryProperties.externalMemoryFeatures;
    return gpu->memory_descriptor && flags & VK_EXTERNAL_MEMORY_FEATURE_EXPORTABLE_BIT &&
           !(flags & VK_EXTERNAL_MEMORY_FEATURE_DEDICATED_ONLY_BIT);
}

enum status gpu_block_export(const struct gpu_block *block, struct gpu_export *result,
                             struct error *error)
{
    const struct gpu *gpu = block->gpu;
    VkPhysicalDeviceIDProperties ids = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES};
    VkPhysicalDeviceProperties2 properties = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &ids};
    vkGetPhysicalDeviceProperties2(gpu->physical, &properties);
    *result = (struct gpu_export){.descriptor = -1, .memory_type = block->memory_type};
    memcpy(result->device_uuid, ids.deviceUUID, sizeof result->device_uuid);
    memcpy(result->driver_uuid, ids.driverUUID, sizeof result->driver_uuid);

    const VkMemoryGetFdInfoKHR request = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_GET_FD_INFO_KHR,
        .memory = block->memory,
        .handleType = OPAQUE_DESCRIPTOR,
    };
    return vulkan_check(gpu->memory_descriptor(gpu->device, &request, &result->descriptor),
                        "export memory", error);
}
