// Imports an exported buffer into a Vulkan device of the test's own.
#include <vulkan/vulkan.h>

#include "tests/system/library/support.h"

#define assert_vulkan(call) assert_int_equal(call, VK_SUCCESS)
#define OPAQUE_DESCRIPTOR VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT

enum {
    MOST_DEVICES = 16,
    BYTES = 1000,
};

struct importer {
    VkInstance instance;
    VkPhysicalDevice physical;
    VkDevice device;
};

static void open_device(struct importer *importer, const kiln_export *about)
{
    const VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                           .apiVersion = VK_API_VERSION_1_1};
    const VkInstanceCreateInfo instance = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                           .pApplicationInfo = &application};
    assert_vulkan(vkCreateInstance(&instance, NULL, &importer->instance));
    VkPhysicalDevice all[MOST_DEVICES];
    uint32_t count = MOST_DEVICES;
    vkEnumeratePhysicalDevices(importer->instance, &count, all);
    for (uint32_t i = 0; i < count; i++) {
        VkPhysicalDeviceIDProperties ids = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES};
        vkGetPhysicalDeviceProperties2(
            all[i],
            &(VkPhysicalDeviceProperties2){VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &ids});
        if (memcmp(ids.deviceUUID, about->device_uuid, KILN_UUID_BYTES) == 0 &&
            memcmp(ids.driverUUID, about->driver_uuid, KILN_UUID_BYTES) == 0) {
            importer->physical = all[i];
        }
    }
    assert_non_null(importer->physical);
    const VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                           .queueCount = 1, .pQueuePriorities = &(float){1}};
    const VkDeviceCreateInfo device = {
        VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
        .queueCreateInfoCount = 1,
        .pQueueCreateInfos = &queue,
        .enabledExtensionCount = 1,
        .ppEnabledExtensionNames = (const char *[]){VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME},
    };
    assert_vulkan(vkCreateDevice(importer->physical, &device, NULL, &importer->device));
}

static uint32_t mappable_type(const struct importer *importer)
{
    const VkMemoryPropertyFlags wanted =
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    VkPhysicalDeviceMemoryProperties memory;
    vkGetPhysicalDeviceMemoryProperties(importer->physical, &memory);
    uint32_t type = 0;
    while ((memory.memoryTypes[type].propertyFlags & wanted) != wanted) {
        type++;
    }
    return type;
}

// `import` is NULL for new memory.
static VkBuffer make_vulkan_buffer(VkDevice device, uint64_t size, uint32_t type,
                                   const VkImportMemoryFdInfoKHR *import, VkDeviceMemory *memory)
{
    const VkExternalMemoryBufferCreateInfo external = {
        VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO, .handleTypes = OPAQUE_DESCRIPTOR};
    const VkBufferCreateInfo about = {
        VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, import ? &external : NULL, .size = size,
        .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    const VkMemoryAllocateInfo allocation = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, import, size,
                                             type};
    VkBuffer buffer;
    assert_vulkan(vkCreateBuffer(device, &about, NULL, &buffer));
    assert_vulkan(vkAllocateMemory(device, &allocation, NULL, memory));
    assert_vulkan(vkBindBufferMemory(device, buffer, *memory, 0));
    return buffer;
}

static void record_barrier(VkCommandBuffer commands)
{
    const VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL,
                                     VK_ACCESS_MEMORY_WRITE_BIT,
                                     VK_ACCESS_MEMORY_WRITE_BIT | VK_ACCESS_HOST_READ_BIT};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT,
                         VK_PIPELINE_STAGE_TRANSFER_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                         &barrier, 0, NULL, 0, NULL);
}

// Copies all of `imported`, and then puts `word` at its start.
static void copy_and_change(VkDevice device, VkBuffer copy, VkBuffer imported, uint64_t size,
                            uint32_t word)
{
    VkCommandPool pool;
    VkCommandBuffer commands;
    VkQueue queue;
    assert_vulkan(vkCreateCommandPool(
        device, &(VkCommandPoolCreateInfo){VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO}, NULL,
        &pool));
    const VkCommandBufferAllocateInfo one = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                             .commandPool = pool, .commandBufferCount = 1};
    assert_vulkan(vkAllocateCommandBuffers(device, &one, &commands));
    assert_vulkan(vkBeginCommandBuffer(
        commands, &(VkCommandBufferBeginInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO}));
    vkCmdCopyBuffer(commands, imported, copy, 1, &(VkBufferCopy){.size = size});
    record_barrier(commands);
    vkCmdFillBuffer(commands, imported, 0, sizeof word, word);
    record_barrier(commands);
    assert_vulkan(vkEndCommandBuffer(commands));
    vkGetDeviceQueue(device, 0, 0, &queue);
    const VkSubmitInfo submit = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1,
                                 .pCommandBuffers = &commands};
    assert_vulkan(vkQueueSubmit(queue, 1, &submit, VK_NULL_HANDLE));
    assert_vulkan(vkQueueWaitIdle(queue));
    vkDestroyCommandPool(device, pool, NULL);
}

static kiln_buffer *make_filled(kiln_client *client, uint8_t byte)
{
    uint8_t bytes[BYTES];
    kiln_buffer *buffer = make_buffer(client, BYTES, false);
    assert_ok(client, kiln_buffer_write(buffer, 0, BYTES, memset(bytes, byte, BYTES)));
    return buffer;
}

static void vulkan_shares_the_buffer_and_sees_no_neighbour(void **state)
{
    make_filled(*state, 1);
    kiln_buffer *buffer = make_filled(*state, 2);
    make_filled(*state, 3);
    const kiln_export *about;
    VkImportMemoryFdInfoKHR import = {VK_STRUCTURE_TYPE_IMPORT_MEMORY_FD_INFO_KHR,
                                      .handleType = OPAQUE_DESCRIPTOR};
    assert_ok(*state, kiln_buffer_export(buffer, &import.fd, &about));

    struct importer importer = {0};
    open_device(&importer, about);
    VkDevice device = importer.device;
    VkDeviceMemory memories[2];
    VkBuffer imported =
        make_vulkan_buffer(device, about->size, about->memory_type, &import, &memories[0]);
    VkBuffer copy =
        make_vulkan_buffer(device, about->size, mappable_type(&importer), NULL, &memories[1]);
    copy_and_change(device, copy, imported, about->size, 99);

    void *seen;
    assert_vulkan(vkMapMemory(device, memories[1], 0, VK_WHOLE_SIZE, 0, &seen));
    for (size_t i = 0; i < about->size; i++) {
        assert_int_equal(((uint8_t *)seen)[i], i < BYTES ? 2 : 0);
    }
    uint32_t word;
    assert_ok(*state, kiln_buffer_read(buffer, 0, sizeof word, &word));
    assert_int_equal(word, 99);

    vkDestroyBuffer(device, imported, NULL);
    vkDestroyBuffer(device, copy, NULL);
    vkFreeMemory(device, memories[0], NULL);
    vkFreeMemory(device, memories[1], NULL);
    vkDestroyDevice(device, NULL);
    vkDestroyInstance(importer.instance, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {CLIENT_TEST(vulkan_shares_the_buffer_and_sees_no_neighbour)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
