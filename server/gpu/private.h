// What the files of gpu/ share.
#pragma once

#include <pthread.h>
#include <vulkan/vulkan.h>

#include "proto/array.h"
#include "server/gpu/gpu.h"

struct gpu {
    struct gpu_info info;
    VkInstance instance;
    VkDebugUtilsMessengerEXT messenger;
    VkPhysicalDevice physical;
    VkPhysicalDeviceMemoryProperties memory;
    VkDevice device;
    VkPipelineCache cache;
    uint32_t families[GPU_LANES];
    uint32_t queue_indices[GPU_LANES];
    uint32_t timestamp_bits; // on the slow lane
    double timestamp_ns;
    VkSampler samplers[2][GPU_WRAPS][GPU_WRAPS][GPU_WRAPS]; // made when first used
    PFN_vkCmdPushDescriptorSetKHR push_descriptors;
    PFN_vkGetMemoryHostPointerPropertiesEXT host_pointer_properties;
};

struct gpu_block {
    struct gpu *gpu;
    VkBuffer buffer;
    // The same bytes. A view may have a format that cannot be stored only if its buffer cannot be.
    VkBuffer fetch_buffer;
    VkDeviceMemory memory;
    void *data;
    size_t imported_size; // of the mapping at `data`, if it is a client's
};

#define WHOLE_IMAGE                                                                                \
    ((VkImageSubresourceRange){VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, VK_REMAINING_ARRAY_LAYERS})

struct gpu_image {
    struct gpu *gpu;
    enum texture_kind kind;
    VkImage image;
    VkDeviceMemory memory;
    VkImageView view;
    VkImageView layers_view; // of a cube
};

struct gpu_pipeline {
    struct gpu *gpu;
    VkDescriptorSetLayout set_layout;
    VkPipelineLayout layout;
    VkPipeline pipeline;
    VkDescriptorType bindings[LIMIT_KERNEL_RESOURCES];
    uint32_t binding_count;
    uint32_t push_size;
};

struct gpu_queue {
    struct gpu *gpu;
    VkQueue queue;
    VkSemaphore timeline;
    uint64_t submitted;
    VkCommandPool pools[GPU_QUEUE_DEPTH];
    VkCommandBuffer buffers[GPU_QUEUE_DEPTH];
    ARRAY(VkBufferView) texel_views[GPU_QUEUE_DEPTH]; // each lives as long as its batch
    VkQueryPool queries;
    struct gpu_block *timestamps;
    struct waiter *waiter;

    // The batch that is being recorded.
    VkCommandBuffer commands;
    const struct gpu_pipeline *bound;
    bool timed;
    VkResult failure; // reported when it is submitted
};

// Turns a result into a status. `action` completes the sentence "the driver could not ...".
enum status vulkan_check(VkResult result, const char *action, struct error *error);

enum status instance_create(struct gpu *gpu, bool validate, struct error *error);
void instance_destroy(struct gpu *gpu);

// Sets gpu->physical.
enum status selection_choose(struct gpu *gpu, const char *wanted, struct error *error);
bool selection_has_extension(VkPhysicalDevice physical, const char *name);

// Every feature that the daemon asks about, as one chain.
struct features {
    VkPhysicalDeviceFeatures2 core;
    VkPhysicalDeviceVulkan11Features v11;
    VkPhysicalDeviceVulkan12Features v12;
    VkPhysicalDeviceVulkan13Features v13;
    VkPhysicalDeviceRobustness2FeaturesEXT robustness;
    VkPhysicalDeviceShaderAtomicFloatFeaturesEXT atomic_float;
    VkPhysicalDeviceCooperativeMatrixFeaturesNV matrices;
    const char *extensions[8];
    uint32_t extension_count;
};

// Works out what to switch on, and lists the optional part of it in `info`. Returns the name of
// something needed that the device lacks, or NULL.
const char *features_choose(VkPhysicalDevice physical, struct features *chosen,
                            struct gpu_info *info);

VkFormat format_to_vulkan(enum texel_format format);
void format_list_abilities(struct gpu *gpu);

// Sets the members by which a buffer or an image is shared between the lanes.
#define SHARED_BY_LANES(gpu)                                                                       \
    .sharingMode = (gpu)->families[GPU_QUICK] == (gpu)->families[GPU_SLOW]                         \
                       ? VK_SHARING_MODE_EXCLUSIVE                                                 \
                       : VK_SHARING_MODE_CONCURRENT,                                               \
    .queueFamilyIndexCount = GPU_LANES, .pQueueFamilyIndices = (gpu)->families

// `import` is the head of a chain for VkMemoryAllocateInfo, or NULL.
enum status memory_allocate(const struct gpu *gpu, VkMemoryRequirements needs, enum gpu_place place,
                            const void *import, VkDeviceMemory *memory, struct error *error);

void descriptors_push(struct gpu_queue *queue, const struct gpu_pipeline *pipeline,
                      const struct gpu_bound *bindings);
void descriptors_free_views(struct gpu_queue *queue, size_t batch);
void descriptors_free_samplers(struct gpu *gpu);

// Whether the driver really takes the pages of a memfd: some have the extension and refuse them.
bool memory_can_import(struct gpu *gpu);

// A thread that sleeps on a timeline semaphore, so that the engine's loop need not.
enum status waiter_create(VkDevice device, VkSemaphore timeline, void (*wake)(void *context),
                          void *context, struct waiter **result, struct error *error);
void waiter_destroy(struct waiter *waiter);
void waiter_watch(struct waiter *waiter, uint64_t value);
