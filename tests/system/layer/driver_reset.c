// A Vulkan layer that acts as Linux does when it kills a job that has held the GPU too long: the
// job is left half done, and its semaphore signals all the same.
//
// The dispatch that is killed is one of FATAL_GROUPS groups. $KILN_TEST_DRIVER says where the loss
// of the device then shows: for "amd" in the next submit of commands to that queue, and for "intel"
// in a wait for a semaphore. For "old", the first device says that it has only Vulkan 1.2.
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <vulkan/vk_layer.h>

enum {
    FATAL_GROUPS = 666,
    HANG_MICROSECONDS = 500000
};

static PFN_vkGetInstanceProcAddr next_instance_function;
static PFN_vkGetDeviceProcAddr next_device_function;
static VkDevice only_device;
static bool is_amd, is_old;
static PFN_vkGetPhysicalDeviceProperties next_describe;

static VkCommandBuffer fatal_commands;
static _Atomic(VkQueue) killed_queue;
static atomic_bool has_hung;

#define NEXT(name) ((PFN_##name)next_device_function(only_device, #name))

static VKAPI_ATTR void dispatch(VkCommandBuffer commands, uint32_t x, uint32_t y, uint32_t z)
{
    if (x == FATAL_GROUPS) {
        fatal_commands = commands;
    }
    NEXT(vkCmdDispatch)(commands, x == FATAL_GROUPS ? x / 2 : x, y, z);
}

static VKAPI_ATTR VkResult submit(VkQueue queue, uint32_t count, const VkSubmitInfo *submits,
                                  VkFence fence)
{
    for (uint32_t i = 0; i < count; i++) {
        for (uint32_t j = 0; j < submits[i].commandBufferCount; j++) {
            if (is_amd && queue == killed_queue) {
                return VK_ERROR_DEVICE_LOST;
            }
            if (submits[i].pCommandBuffers[j] == fatal_commands) {
                killed_queue = queue;
            }
        }
    }
    return NEXT(vkQueueSubmit)(queue, count, submits, fence);
}

// A driver kills only a job that has run for a while.
static VKAPI_ATTR VkResult read_semaphore(VkDevice device, VkSemaphore semaphore, uint64_t *value)
{
    if (killed_queue && !atomic_exchange(&has_hung, true)) {
        usleep(HANG_MICROSECONDS);
    }
    return NEXT(vkGetSemaphoreCounterValue)(device, semaphore, value);
}

static VKAPI_ATTR VkResult wait_for_semaphores(VkDevice device, const VkSemaphoreWaitInfo *wait,
                                               uint64_t timeout)
{
    VkResult result = NEXT(vkWaitSemaphores)(device, wait, timeout);
    return killed_queue && !is_amd ? VK_ERROR_DEVICE_LOST : result;
}

// Finds the loader's link to the next layer. Both kinds of link have their function in one place.
static void *find_link(const void *chain, VkStructureType type)
{
    const VkLayerInstanceCreateInfo *link = chain;
    while (link->sType != type || link->function != VK_LAYER_LINK_INFO) {
        link = link->pNext;
    }
    return (void *)link;
}

static VKAPI_ATTR VkResult create_instance(const VkInstanceCreateInfo *info,
                                           const VkAllocationCallbacks *allocator,
                                           VkInstance *instance)
{
    VkLayerInstanceCreateInfo *link =
        find_link(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
    next_instance_function = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    const char *driver = getenv("KILN_TEST_DRIVER");
    is_amd = driver && strcmp(driver, "amd") == 0;
    is_old = driver && strcmp(driver, "old") == 0;
    PFN_vkCreateInstance create =
        (PFN_vkCreateInstance)next_instance_function(NULL, "vkCreateInstance");
    VkResult result = create(info, allocator, instance);
    if (result == VK_SUCCESS) {
        next_describe = (PFN_vkGetPhysicalDeviceProperties)next_instance_function(
            *instance, "vkGetPhysicalDeviceProperties");
    }
    return result;
}

static VKAPI_ATTR void describe(VkPhysicalDevice physical, VkPhysicalDeviceProperties *properties)
{
    static VkPhysicalDevice first;
    first = first ? first : physical;
    next_describe(physical, properties);
    if (physical == first) {
        properties->apiVersion = VK_API_VERSION_1_2;
    }
}

static VKAPI_ATTR VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                                         const VkAllocationCallbacks *allocator, VkDevice *device)
{
    VkLayerDeviceCreateInfo *link =
        find_link(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
    PFN_vkCreateDevice create =
        (PFN_vkCreateDevice)link->u.pLayerInfo->pfnNextGetInstanceProcAddr(NULL, "vkCreateDevice");
    next_device_function = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    VkResult result = create(physical, info, allocator, device);
    only_device = *device;
    return result;
}

static VKAPI_ATTR PFN_vkVoidFunction device_function(VkDevice device, const char *name)
{
    const struct {
        const char *name;
        PFN_vkVoidFunction function;
    } own[] = {
        {"vkGetDeviceProcAddr", (PFN_vkVoidFunction)device_function},
        {"vkCmdDispatch", (PFN_vkVoidFunction)dispatch},
        {"vkQueueSubmit", (PFN_vkVoidFunction)submit},
        {"vkGetSemaphoreCounterValue", (PFN_vkVoidFunction)read_semaphore},
        {"vkWaitSemaphores", (PFN_vkVoidFunction)wait_for_semaphores},
    };
    for (size_t i = 0; i < sizeof own / sizeof *own; i++) {
        if (strcmp(name, own[i].name) == 0) {
            return own[i].function;
        }
    }
    return next_device_function(device, name);
}

static VKAPI_ATTR PFN_vkVoidFunction instance_function(VkInstance instance, const char *name)
{
    if (strcmp(name, "vkCreateInstance") == 0) {
        return (PFN_vkVoidFunction)create_instance;
    }
    if (strcmp(name, "vkCreateDevice") == 0) {
        return (PFN_vkVoidFunction)create_device;
    }
    if (is_old && strcmp(name, "vkGetPhysicalDeviceProperties") == 0) {
        return (PFN_vkVoidFunction)describe;
    }
    if (strcmp(name, "vkGetInstanceProcAddr") == 0) {
        return (PFN_vkVoidFunction)instance_function;
    }
    return next_instance_function ? next_instance_function(instance, name) : NULL;
}

__attribute__((visibility("default"))) VKAPI_ATTR VkResult
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *pVersionStruct)
{
    pVersionStruct->loaderLayerInterfaceVersion = 2;
    pVersionStruct->pfnGetInstanceProcAddr = instance_function;
    pVersionStruct->pfnGetDeviceProcAddr = device_function;
    return VK_SUCCESS;
}
