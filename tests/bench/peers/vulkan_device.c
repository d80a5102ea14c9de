// The set-up that a program needs to use the GPU through Vulkan by itself.
#include "tests/bench/peers/vulkan_device.h"

#include <err.h>
#include <sched.h>

#include "proto/array.h"

void device_require(VkResult result, const char *call)
{
    if (result < VK_SUCCESS) {
        errx(1, "Vulkan error %d from %s", result, call);
    }
}

static void choose_physical(struct device *device)
{
    static const VkPhysicalDeviceType best_first[] = {
        VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU, VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU,
        VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU, VK_PHYSICAL_DEVICE_TYPE_CPU};
    VkPhysicalDevice found[16];
    uint32_t count = COUNT_OF(found);
    REQUIRE(vkEnumeratePhysicalDevices(device->instance, &count, found));
    for (size_t rank = 0; rank < COUNT_OF(best_first); rank++) {
        for (uint32_t i = 0; i < count; i++) {
            VkPhysicalDeviceProperties properties;
            vkGetPhysicalDeviceProperties(found[i], &properties);
            if (properties.deviceType == best_first[rank]) {
                device->physical = found[i];
                device->is_cpu = properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
                return;
            }
        }
    }
    errx(1, "there is no Vulkan device");
}

static uint32_t compute_family(VkPhysicalDevice physical, VkQueueFlags avoided)
{
    VkQueueFamilyProperties families[16];
    uint32_t count = COUNT_OF(families);
    vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families);
    for (uint32_t i = 0; i < count; i++) {
        if ((families[i].queueFlags & (VK_QUEUE_COMPUTE_BIT | avoided)) == VK_QUEUE_COMPUTE_BIT) {
            return i;
        }
    }
    if (!avoided) {
        errx(1, "the device has no compute queue");
    }
    return compute_family(physical, 0);
}

static void create_logical(struct device *device, uint32_t family)
{
    VkPhysicalDeviceVulkan12Features features = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
        .timelineSemaphore = VK_TRUE,
        .bufferDeviceAddress = VK_TRUE,
    };
    VkDeviceQueueCreateInfo queue = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
        .queueFamilyIndex = family,
        .queueCount = 1,
        .pQueuePriorities = &(float){1},
    };
    VkDeviceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
        .pNext = &features,
        .queueCreateInfoCount = 1,
        .pQueueCreateInfos = &queue,
    };
    REQUIRE(vkCreateDevice(device->physical, &info, NULL, &device->handle));
    vkGetDeviceQueue(device->handle, family, 0, &device->queue);
}

static void create_commands(struct device *device, uint32_t family)
{
    VkCommandPoolCreateInfo pool = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
        .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
        .queueFamilyIndex = family,
    };
    REQUIRE(vkCreateCommandPool(device->handle, &pool, NULL, &device->pool));
    VkCommandBufferAllocateInfo commands = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
        .commandPool = device->pool,
        .commandBufferCount = DEVICE_COMMAND_BUFFERS,
    };
    REQUIRE(vkAllocateCommandBuffers(device->handle, &commands, device->commands));
    VkSemaphoreTypeCreateInfo type = {
        .sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
        .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE,
    };
    VkSemaphoreCreateInfo timeline = {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, .pNext = &type};
    REQUIRE(vkCreateSemaphore(device->handle, &timeline, NULL, &device->timeline));
}

struct device device_open(VkQueueFlags avoided)
{
    struct device device = {0};
    VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                     .apiVersion = VK_API_VERSION_1_2};
    VkInstanceCreateInfo info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                 .pApplicationInfo = &application};
    REQUIRE(vkCreateInstance(&info, NULL, &device.instance));
    choose_physical(&device);
    uint32_t family = compute_family(device.physical, avoided);
    create_logical(&device, family);
    create_commands(&device, family);
    return device;
}

void device_close(struct device *device)
{
    vkDestroySemaphore(device->handle, device->timeline, NULL);
    vkDestroyCommandPool(device->handle, device->pool, NULL);
    vkDestroyDevice(device->handle, NULL);
    vkDestroyInstance(device->instance, NULL);
}

void commands_begin(VkCommandBuffer commands, const struct pipeline *pipeline,
                    VkCommandBufferUsageFlags usage)
{
    VkCommandBufferBeginInfo begin = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, .flags = usage};
    REQUIRE(vkBeginCommandBuffer(commands, &begin));
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline->handle);
}

void commands_end(VkCommandBuffer commands)
{
    VkMemoryBarrier to_host = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_HOST_READ_BIT,
    };
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_HOST_BIT,
                         0, 1, &to_host, 0, NULL, 0, NULL);
    REQUIRE(vkEndCommandBuffer(commands));
}

void device_submit(struct device *device, VkCommandBuffer commands)
{
    device->submitted++;
    VkTimelineSemaphoreSubmitInfo signal = {
        .sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
        .signalSemaphoreValueCount = 1,
        .pSignalSemaphoreValues = &device->submitted,
    };
    VkSubmitInfo submit = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
        .pNext = &signal,
        .commandBufferCount = 1,
        .pCommandBuffers = &commands,
        .signalSemaphoreCount = 1,
        .pSignalSemaphores = &device->timeline,
    };
    REQUIRE(vkQueueSubmit(device->queue, 1, &submit, VK_NULL_HANDLE));
}

uint64_t device_poll(const struct device *device)
{
    if (device->is_cpu) {
        sched_yield(); // the device needs this core
    }
    uint64_t finished;
    REQUIRE(vkGetSemaphoreCounterValue(device->handle, device->timeline, &finished));
    return finished;
}

static uint32_t cached_host_type(VkPhysicalDevice physical, uint32_t allowed)
{
    const VkMemoryPropertyFlags wanted = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
                                         VK_MEMORY_PROPERTY_HOST_COHERENT_BIT |
                                         VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
    VkPhysicalDeviceMemoryProperties memory;
    vkGetPhysicalDeviceMemoryProperties(physical, &memory);
    for (uint32_t i = 0; i < memory.memoryTypeCount; i++) {
        if ((allowed >> i & 1) && (memory.memoryTypes[i].propertyFlags & wanted) == wanted) {
            return i;
        }
    }
    errx(1, "the device has no cached, coherent host memory");
}

struct host_buffer host_buffer_create(const struct device *device, size_t size)
{
    struct host_buffer buffer;
    VkBufferCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .size = size,
        .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT,
    };
    REQUIRE(vkCreateBuffer(device->handle, &info, NULL, &buffer.handle));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(device->handle, buffer.handle, &needs);
    VkMemoryAllocateFlagsInfo flags = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                       .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    VkMemoryAllocateInfo allocation = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
        .pNext = &flags,
        .allocationSize = needs.size,
        .memoryTypeIndex = cached_host_type(device->physical, needs.memoryTypeBits),
    };
    REQUIRE(vkAllocateMemory(device->handle, &allocation, NULL, &buffer.memory));
    REQUIRE(vkBindBufferMemory(device->handle, buffer.handle, buffer.memory, 0));
    REQUIRE(vkMapMemory(device->handle, buffer.memory, 0, size, 0, &buffer.data));
    VkBufferDeviceAddressInfo query = {VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                       .buffer = buffer.handle};
    buffer.address = vkGetBufferDeviceAddress(device->handle, &query);
    return buffer;
}

void host_buffer_destroy(const struct device *device, struct host_buffer *buffer)
{
    vkDestroyBuffer(device->handle, buffer->handle, NULL);
    vkFreeMemory(device->handle, buffer->memory, NULL);
}

struct pipeline pipeline_create(const struct device *device, const uint32_t *code, size_t code_size,
                                uint32_t push_size)
{
    struct pipeline pipeline;
    VkPipelineLayoutCreateInfo layout = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
        .pushConstantRangeCount = 1,
        .pPushConstantRanges = &(VkPushConstantRange){VK_SHADER_STAGE_COMPUTE_BIT, 0, push_size},
    };
    REQUIRE(vkCreatePipelineLayout(device->handle, &layout, NULL, &pipeline.layout));
    VkShaderModuleCreateInfo source = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                       .codeSize = code_size, .pCode = code};
    VkShaderModule module;
    REQUIRE(vkCreateShaderModule(device->handle, &source, NULL, &module));
    VkComputePipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT, .module = module, .pName = "main"},
        .layout = pipeline.layout,
    };
    REQUIRE(
        vkCreateComputePipelines(device->handle, VK_NULL_HANDLE, 1, &info, NULL, &pipeline.handle));
    vkDestroyShaderModule(device->handle, module, NULL);
    return pipeline;
}

void pipeline_destroy(const struct device *device, struct pipeline *pipeline)
{
    vkDestroyPipeline(device->handle, pipeline->handle, NULL);
    vkDestroyPipelineLayout(device->handle, pipeline->layout, NULL);
}
