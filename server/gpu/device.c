// Opens the device, and describes it.
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "server/base/arithmetic.h"
#include "server/base/log.h"
#include "server/gpu/private.h"

static const char *type_name(VkPhysicalDeviceType type)
{
    switch (type) {
    case VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU:
        return "discrete";
    case VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU:
        return "integrated";
    case VK_PHYSICAL_DEVICE_TYPE_CPU:
        return "cpu";
    default:
        return "other";
    }
}

static uint64_t memory_size(const struct gpu *gpu)
{
    // A CPU device's heap has a made-up size. It draws on the machine's memory, so leave it half.
    if (gpu->info.is_cpu) {
        return (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE) / 2;
    }
    uint64_t size = 0;
    for (uint32_t i = 0; i < gpu->memory.memoryHeapCount; i++) {
        if (gpu->memory.memoryHeaps[i].flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) {
            size = larger(size, gpu->memory.memoryHeaps[i].size);
        }
    }
    return size;
}

static void copy_limits(struct gpu_info *info, const VkPhysicalDeviceLimits *limits)
{
    info->allocations = limits->maxMemoryAllocationCount;
    info->largest_binding = limits->maxStorageBufferRange;
    info->binding_alignment = (uint32_t)larger(limits->minTexelBufferOffsetAlignment,
                                               larger(16, limits->minStorageBufferOffsetAlignment));
    info->binding_alignment =
        (uint32_t)larger(info->binding_alignment, limits->minUniformBufferOffsetAlignment);
    for (int axis = 0; axis < 3; axis++) {
        info->groups[axis] = limits->maxComputeWorkGroupCount[axis];
        info->group_size[axis] = limits->maxComputeWorkGroupSize[axis];
    }
    info->group_threads = limits->maxComputeWorkGroupInvocations;
    info->group_memory = limits->maxComputeSharedMemorySize;
    info->push_size = (uint32_t)smaller(limits->maxPushConstantsSize, GPU_MAX_PUSH_BYTES);
    info->uniform_size = (uint32_t)smaller(limits->maxUniformBufferRange, 65536);
    info->uniform_blocks = limits->maxPerStageDescriptorUniformBuffers;
    info->storage_buffers = limits->maxPerStageDescriptorStorageBuffers;
    info->sampled_images = limits->maxPerStageDescriptorSampledImages;
    info->storage_images = limits->maxPerStageDescriptorStorageImages;
    info->samplers = limits->maxPerStageDescriptorSamplers;
    // Every device has four.
    bool has_eight = limits->framebufferColorSampleCounts & limits->framebufferDepthSampleCounts &
                     VK_SAMPLE_COUNT_8_BIT;
    info->samples = has_eight && !info->is_cpu ? 8 : 4;
    info->typed_elements = limits->maxTexelBufferElements;
}

static void find_pci_address(struct gpu *gpu)
{
    VkPhysicalDevicePCIBusInfoPropertiesEXT pci = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT};
    VkPhysicalDeviceProperties2 all = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &pci};
    if (selection_has_extension(gpu->physical, VK_EXT_PCI_BUS_INFO_EXTENSION_NAME)) {
        vkGetPhysicalDeviceProperties2(gpu->physical, &all);
        snprintf(gpu->info.pci_address, sizeof gpu->info.pci_address, "%04x:%02x:%02x.%x",
                 pci.pciDomain, pci.pciBus, pci.pciDevice, pci.pciFunction);
    }
}

static void describe(struct gpu *gpu)
{
    VkPhysicalDeviceVulkan13Properties v13 = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES};
    VkPhysicalDeviceVulkan12Properties v12 = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES, .pNext = &v13};
    VkPhysicalDeviceVulkan11Properties v11 = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES, .pNext = &v12};
    VkPhysicalDeviceProperties2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                       .pNext = &v11};
    vkGetPhysicalDeviceProperties2(gpu->physical, &all);
    vkGetPhysicalDeviceMemoryProperties(gpu->physical, &gpu->memory);

    struct gpu_info *info = &gpu->info;
    snprintf(info->name, sizeof info->name, "%s", all.properties.deviceName);
    snprintf(info->driver, sizeof info->driver, "%s %s", v12.driverName, v12.driverInfo);
    info->type = type_name(all.properties.deviceType);
    info->is_cpu = all.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
    info->memory = memory_size(gpu);
    info->largest_block =
        smaller(info->memory, smaller(v11.maxMemoryAllocationSize, v13.maxBufferSize));
    info->subgroup_size = v11.subgroupSize;
    copy_limits(info, &all.properties.limits);
    gpu->timestamp_ns = all.properties.limits.timestampPeriod;
    if (v12.driverID == VK_DRIVER_ID_MESA_LLVMPIPE) {
        // Lavapipe uses the image's own format, whatever the shader declares.
        info->features[info->feature_count++] = "imageFormatsIgnored";
        // Its anisotropic filter ignores a shader's gradients in 22.3 and 25.0, and not in 26.1.
        gpu->avoids_anisotropy = all.properties.driverVersion < VK_MAKE_API_VERSION(0, 26, 1, 0);
        gpu->miscompiles_loops =
            VK_API_VERSION_MAJOR(all.properties.driverVersion) >= 26 && info->subgroup_size > 4;
    }
}

static enum status open_device(struct gpu *gpu, struct error *error)
{
    // The first family's queues go to the latency queue and the bulk queue in turn.
    static const float priorities[] = {1.0F, 0.5F, 1.0F};
    VkDeviceQueueCreateInfo queues[COUNT_OF(gpu->used_families)];
    for (uint32_t i = 0; i < gpu->used_family_count; i++) {
        queues[i] = (VkDeviceQueueCreateInfo){
            .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
            .queueFamilyIndex = gpu->used_families[i],
            .queueCount = gpu->used_queue_counts[i],
            .pQueuePriorities = priorities + (i > 0),
        };
    }
    struct features features;
    features_choose(gpu->physical, &features, &gpu->info);
    format_list_abilities(gpu);
    gpu->info.has_wide_atomics = features.v12.shaderBufferInt64Atomics &&
                                 features.core.features.shaderInt64 &&
                                 features.v12.vulkanMemoryModelDeviceScope;
    bool can_bundle = features.core.features.shaderStorageBufferArrayDynamicIndexing;
    gpu->binds_partly = features.v12.descriptorBindingPartiallyBound;
    matrices_enable(gpu, &features);
    const VkDeviceCreateInfo device = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
        .pNext = &features.core,
        .queueCreateInfoCount = gpu->used_family_count,
        .pQueueCreateInfos = queues,
        .enabledExtensionCount = features.extension_count,
        .ppEnabledExtensionNames = features.extensions,
    };
    if (vulkan_check(vkCreateDevice(gpu->physical, &device, NULL, &gpu->device), "open the device",
                     error)) {
        return error->status;
    }
    gpu->push_descriptors = (PFN_vkCmdPushDescriptorSetKHR)vkGetDeviceProcAddr(
        gpu->device, "vkCmdPushDescriptorSetKHR");
    gpu->host_pointer_properties = (PFN_vkGetMemoryHostPointerPropertiesEXT)vkGetDeviceProcAddr(
        gpu->device, "vkGetMemoryHostPointerPropertiesEXT");
    return can_bundle ? tables_create(gpu, error) : STATUS_OK;
}

static enum status find_device(struct gpu *gpu, const struct gpu_desc *desc, struct error *error)
{
    *gpu = (struct gpu){.is_spare = desc->is_spare};
    if (!instance_create(gpu, desc->validate, error) &&
        !selection_choose(gpu, desc->device, error)) {
        describe(gpu);
        find_pci_address(gpu);
    }
    return error->status;
}

// Lavapipe 26 gives wrong values for some nested loops unless its vectors are 128 bits wide. It
// reads their width from the environment when it is loaded.
static enum status avoid_wide_vectors(struct gpu *gpu, const struct gpu_desc *desc,
                                      struct error *error)
{
    if (gpu->miscompiles_loops && !getenv("LP_NATIVE_VECTOR_WIDTH")) {
        gpu->is_spare = true; // so that a sanitized build saves its one check for leaks
        instance_destroy(gpu);
        setenv("LP_NATIVE_VECTOR_WIDTH", "128", true);
        // Mesa's cache does not tell the widths apart, and code for another width crashes.
        char cache[PATH_MAX];
        snprintf(cache, sizeof cache, "%s/lavapipe", desc->state_folder);
        setenv("MESA_SHADER_CACHE_DIR", cache, true);
        // Its name changes with the width, so it is not asked for by name again.
        find_device(gpu, &(struct gpu_desc){"cpu", desc->validate}, error);
    }
    if (gpu->miscompiles_loops && !desc->is_spare) {
        log_warning("%s gives wrong values for some loops with vectors of over 128 bits; leave "
                    "LP_NATIVE_VECTOR_WIDTH unset",
                    gpu->info.driver);
    }
    return error->status;
}

enum status gpu_create(const struct gpu_desc *desc, struct gpu **result, struct error *error)
{
    struct gpu *gpu = calloc(1, sizeof *gpu);
    if (!gpu) {
        return error_no_memory(error);
    }
    if (find_device(gpu, desc, error) || avoid_wide_vectors(gpu, desc, error) ||
        engines_choose(gpu, desc, error) || open_device(gpu, error)) {
        goto fail;
    }
    gpu->info.can_import = desc->import && memory_can_import(gpu);
    gpu->info.can_export = export_is_supported(gpu);
    *result = gpu;
    return STATUS_OK;
fail:
    gpu_destroy(gpu);
    return error->status;
}

void gpu_destroy(struct gpu *gpu)
{
    if (!gpu) {
        return;
    }
    if (gpu->device) {
        tables_destroy(gpu);
        descriptors_free_samplers(gpu);
        vkDestroyPipelineCache(gpu->device, gpu->cache, NULL);
        vkDestroyDevice(gpu->device, NULL);
    }
    instance_destroy(gpu);
    free(gpu);
}

const struct gpu_info *gpu_info(const struct gpu *gpu)
{
    return &gpu->info;
}
