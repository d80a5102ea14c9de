// Chooses the Vulkan queues that the latency and bulk queues run on.
#include "server/gpu/private.h"

enum {
    MOST_FAMILIES = 16,
    NO_FAMILY = MOST_FAMILIES
};

struct families {
    VkQueueFamilyProperties all[MOST_FAMILIES];
    uint32_t general;
    uint32_t compute;  // it cannot draw
    uint32_t transfer; // it only copies
};

static void list_families(VkPhysicalDevice physical, struct families *families)
{
    uint32_t count = MOST_FAMILIES;
    vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families->all);
    families->general = families->compute = families->transfer = NO_FAMILY;
    for (uint32_t i = count; i-- > 0;) {
        VkQueueFlags flags = families->all[i].queueFlags & ~VK_QUEUE_SPARSE_BINDING_BIT;
        if (flags & VK_QUEUE_COMPUTE_BIT && families->all[i].timestampValidBits) {
            *(flags & VK_QUEUE_GRAPHICS_BIT ? &families->general : &families->compute) = i;
        } else if (flags == VK_QUEUE_TRANSFER_BIT) {
            families->transfer = i;
        }
    }
}

// Takes a queue that nothing uses yet, if the family has one.
static struct queue_address take(struct gpu *gpu, const struct families *families, uint32_t family,
                                 struct queue_address otherwise)
{
    if (family == NO_FAMILY) {
        return otherwise;
    }
    uint32_t i = 0;
    while (i < gpu->used_family_count && gpu->used_families[i] != family) {
        i++;
    }
    if (gpu->used_queue_counts[i] == families->all[family].queueCount) {
        return otherwise;
    }
    gpu->used_families[i] = family;
    gpu->used_family_count += i == gpu->used_family_count;
    return (struct queue_address){family, gpu->used_queue_counts[i]++};
}

static bool differ(struct queue_address a, struct queue_address b)
{
    return a.family != b.family || a.index != b.index;
}

// Kernels run on a compute-only family where there is one: on an H100, those that use much shared
// memory run up to 1.7 times as fast there as on the general family.
enum status engines_choose(struct gpu *gpu, const struct gpu_desc *desc, struct error *error)
{
    struct families families;
    list_families(gpu->physical, &families);
    uint32_t home = families.compute != NO_FAMILY ? families.compute : families.general;
    if (home == NO_FAMILY) {
        return error_set(error, STATUS_UNSUPPORTED, "%s has no compute queue", gpu->info.name);
    }
    if (!desc->graphics && home != families.general) {
        families.general = NO_FAMILY;
    }
    struct queue_address *latency = gpu->engines[GPU_LATENCY];
    struct queue_address *bulk = gpu->engines[GPU_BULK];
    struct queue_address first = take(gpu, &families, home, (struct queue_address){0});
    struct queue_address general =
        families.general == home ? first : take(gpu, &families, families.general, first);
    struct queue_address second = take(gpu, &families, home, general);
    for (int i = 0; i < ENGINES; i++) {
        latency[i] = first;
        bulk[i] = second;
    }
    latency[ENGINE_GENERAL] = general;
    bulk[ENGINE_GENERAL] = families.general == home ? second : general;
    // A compute queue of its own would take 5 MiB on an H100.
    if (desc->overlap && second.family == home) {
        latency[ENGINE_SECOND_COMPUTE] = second;
    }
    if (desc->overlap) {
        bulk[ENGINE_UPLOAD] = take(gpu, &families, families.transfer, second);
        bulk[ENGINE_DOWNLOAD] = take(gpu, &families, families.transfer, bulk[ENGINE_UPLOAD]);
    }

    struct gpu_info *info = &gpu->info;
    info->has_second_queue = differ(first, second);
    info->overlaps = desc->overlap_always || differ(first, latency[ENGINE_SECOND_COMPUTE]);
    info->has_copy_engines = desc->overlap_always || differ(second, bulk[ENGINE_UPLOAD]);
    info->samples = families.general != NO_FAMILY && desc->graphics ? info->samples : 0;
    gpu->timestamp_bits = families.all[second.family].timestampValidBits;
    return STATUS_OK;
}
