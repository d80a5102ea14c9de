// Which of a device's features and extensions the daemon switches on.
#include "proto/array.h"
#include "server/gpu/private.h"

// NOLINTBEGIN(bugprone-macro-parentheses): a member designator takes none.
#define FEATURE(group, name, needed) {#name, offsetof(struct features, group.name), needed}
// NOLINTEND(bugprone-macro-parentheses)

static const struct feature {
    const char *name;
    size_t offset;
    bool needed;
} wanted[] = {
    // What keeps one client out of another's data.
    FEATURE(core.features, robustBufferAccess, true),
    FEATURE(robustness, robustBufferAccess2, true),
    FEATURE(robustness, robustImageAccess2, true),
    FEATURE(robustness, nullDescriptor, true),
    FEATURE(v13, shaderZeroInitializeWorkgroupMemory, true),

    FEATURE(v12, timelineSemaphore, true),
    FEATURE(v12, samplerMirrorClampToEdge, true),
    FEATURE(v12, scalarBlockLayout, true),
    FEATURE(v12, uniformBufferStandardLayout, true),
    FEATURE(v13, synchronization2, true),
    FEATURE(v13, maintenance4, true),
    FEATURE(v13, dynamicRendering, true),
    FEATURE(v13, computeFullSubgroups, true),

    // What bundles use.
    FEATURE(core.features, shaderStorageBufferArrayDynamicIndexing, false),
    FEATURE(core.features, shaderUniformBufferArrayDynamicIndexing, false),
    FEATURE(v12, descriptorBindingPartiallyBound, false),

    // What kernels may use, where the device has it.
    FEATURE(core.features, shaderFloat64, false),
    FEATURE(core.features, shaderInt64, false),
    FEATURE(core.features, shaderInt16, false),
    FEATURE(core.features, shaderStorageImageExtendedFormats, false),
    FEATURE(core.features, shaderStorageImageReadWithoutFormat, false),
    FEATURE(core.features, shaderStorageImageWriteWithoutFormat, false),
    FEATURE(core.features, shaderImageGatherExtended, false),
    FEATURE(core.features, imageCubeArray, false),
    FEATURE(core.features, samplerAnisotropy, false),
    FEATURE(v11, storageBuffer16BitAccess, false),
    FEATURE(v11, uniformAndStorageBuffer16BitAccess, false),
    FEATURE(v12, shaderInt8, false),
    FEATURE(v12, shaderFloat16, false),
    FEATURE(v12, storageBuffer8BitAccess, false),
    FEATURE(v12, uniformAndStorageBuffer8BitAccess, false),
    FEATURE(v12, shaderBufferInt64Atomics, false),
    FEATURE(v12, shaderSharedInt64Atomics, false),
    FEATURE(v12, shaderSubgroupExtendedTypes, false),
    FEATURE(v12, vulkanMemoryModel, false),
    FEATURE(v12, vulkanMemoryModelDeviceScope, false),
    FEATURE(v13, shaderIntegerDotProduct, false),
    FEATURE(atomic_float, shaderBufferFloat32Atomics, false),
    FEATURE(atomic_float, shaderBufferFloat32AtomicAdd, false),
    FEATURE(atomic_float, shaderSharedFloat32Atomics, false),
    FEATURE(atomic_float, shaderSharedFloat32AtomicAdd, false),
};

// In the order of VkSubgroupFeatureFlagBits.
static const char *const subgroup_operations[] = {
    "subgroupBasic",     "subgroupVote",    "subgroupArithmetic",
    "subgroupBallot",    "subgroupShuffle", "subgroupShuffleRelative",
    "subgroupClustered", "subgroupQuad",
};

_Static_assert(COUNT_OF(wanted) + COUNT_OF(subgroup_operations) + 2 < GPU_MAX_FEATURES,
               "gpu_info lists every feature");

static void append(struct features *features, void *structure, VkStructureType type)
{
    VkBaseOutStructure *link = structure;
    link->sType = type;
    link->pNext = features->core.pNext;
    features->core.pNext = link;
}

void features_add(struct features *features, const char *extension, void *structure)
{
    features->extensions[features->extension_count++] = extension;
    append(features, structure, ((VkBaseOutStructure *)structure)->sType);
}

static bool use_extension(VkPhysicalDevice physical, struct features *features, const char *name)
{
    bool present = selection_has_extension(physical, name);
    if (present) {
        features->extensions[features->extension_count++] = name;
    }
    return present;
}

// Builds the chain with every feature off. Returns a needed extension that is missing, or NULL.
static const char *build_chain(VkPhysicalDevice physical, struct features *features)
{
    *features = (struct features){.core.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
    if (!use_extension(physical, features, VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME)) {
        return VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME;
    }
    if (!use_extension(physical, features, VK_EXT_ROBUSTNESS_2_EXTENSION_NAME)) {
        return VK_EXT_ROBUSTNESS_2_EXTENSION_NAME;
    }
    append(features, &features->v11, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES);
    append(features, &features->v12, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
    append(features, &features->v13, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES);
    append(features, &features->robustness,
           VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT);
    if (use_extension(physical, features, VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME)) {
        append(features, &features->atomic_float,
               VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT);
    }
    use_extension(physical, features, VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME);
    use_extension(physical, features, VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME);
    return NULL;
}

// Returns whether the built-ins have those that they need.
static bool list_subgroup_operations(VkPhysicalDevice physical, struct gpu_info *info)
{
    VkPhysicalDeviceSubgroupProperties subgroup = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES,
    };
    VkPhysicalDeviceProperties2 properties = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
        .pNext = &subgroup,
    };
    vkGetPhysicalDeviceProperties2(physical, &properties);
    for (size_t i = 0; i < COUNT_OF(subgroup_operations); i++) {
        if (subgroup.supportedOperations & 1U << i) {
            info->features[info->feature_count++] = subgroup_operations[i];
        }
    }
    const VkSubgroupFeatureFlags needed =
        VK_SUBGROUP_FEATURE_VOTE_BIT | VK_SUBGROUP_FEATURE_ARITHMETIC_BIT |
        VK_SUBGROUP_FEATURE_BALLOT_BIT | VK_SUBGROUP_FEATURE_SHUFFLE_BIT;
    return (subgroup.supportedOperations & needed) == needed && subgroup.subgroupSize >= 4;
}

// HLSL kernels ask for Direct3D's floats where the device can give them.
static void list_float_controls(VkPhysicalDevice physical, struct gpu_info *info)
{
    VkPhysicalDeviceFloatControlsProperties floats = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FLOAT_CONTROLS_PROPERTIES,
    };
    VkPhysicalDeviceProperties2 properties = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
        .pNext = &floats,
    };
    vkGetPhysicalDeviceProperties2(physical, &properties);
    if (floats.shaderSignedZeroInfNanPreserveFloat32) {
        info->features[info->feature_count++] = "shaderSignedZeroInfNanPreserveFloat32";
    }
    if (floats.shaderDenormFlushToZeroFloat32 &&
        floats.denormBehaviorIndependence != VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE) {
        info->features[info->feature_count++] = "shaderDenormFlushToZeroFloat32";
    } else if (properties.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU) {
        info->features[info->feature_count++] = "denormalsKept"; // GPUs flush them unasked
    }
}

static VkBool32 *flag_of(struct features *features, const struct feature *feature)
{
    return (VkBool32 *)((char *)features + feature->offset);
}

const char *features_choose(VkPhysicalDevice physical, struct features *chosen,
                            struct gpu_info *info)
{
    struct features offered;
    const char *missing = build_chain(physical, &offered);
    if (missing) {
        return missing;
    }
    vkGetPhysicalDeviceFeatures2(physical, &offered.core);

    build_chain(physical, chosen);
    for (const struct feature *feature = wanted; feature < wanted + COUNT_OF(wanted); feature++) {
        VkBool32 present = *flag_of(&offered, feature);
        if (feature->needed && !present) {
            return feature->name;
        }
        *flag_of(chosen, feature) = present;
        if (present && !feature->needed) {
            info->features[info->feature_count++] = feature->name;
        }
    }
    list_float_controls(physical, info);
    return list_subgroup_operations(physical, info) ? NULL : "subgroup operations";
}
