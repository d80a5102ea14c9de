// The set-up that a program needs to use the GPU through Vulkan by itself. A failure ends the
// process with a message, since a peer has nothing to save.
#pragma once

#include <stdbool.h>
#include <vulkan/vulkan.h>

#define REQUIRE(call) device_require(call, #call)

enum {
    DEVICE_COMMAND_BUFFERS = 2
};

struct device {
    VkInstance instance;
    VkPhysicalDevice physical;
    VkDevice handle;
    bool is_cpu;
    VkQueue queue;
    VkCommandPool pool;
    VkCommandBuffer commands[DEVICE_COMMAND_BUFFERS];
    VkSemaphore timeline;
    uint64_t submitted;
};

// Host memory that shaders reach over the bus, by address.
struct host_buffer {
    VkBuffer handle;
    VkDeviceMemory memory;
    VkDeviceAddress address;
    void *data;
};

struct pipeline {
    VkPipelineLayout layout;
    VkPipeline handle;
};

void device_require(VkResult result, const char *call);

// Takes the first compute queue that lacks `avoided`, if there is one.
struct device device_open(VkQueueFlags avoided);
void device_close(struct device *device);

void commands_begin(VkCommandBuffer commands, const struct pipeline *pipeline,
                    VkCommandBufferUsageFlags usage);
void commands_end(VkCommandBuffer commands);

// Submits are numbered from 1, and device_poll gives the number of the last that has ended.
void device_submit(struct device *device, VkCommandBuffer commands);
uint64_t device_poll(const struct device *device);

struct host_buffer host_buffer_create(const struct device *device, size_t size);
void host_buffer_destroy(const struct device *device, struct host_buffer *buffer);

struct pipeline pipeline_create(const struct device *device, const uint32_t *code, size_t code_size,
                                uint32_t push_size);
void pipeline_destroy(const struct device *device, struct pipeline *pipeline);
