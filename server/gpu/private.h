// What the files of gpu/ share.
#pragma once

#include <pthread.h>
#include <vulkan/vulkan.h>

#include "proto/array.h"
#include "server/gpu/gpu.h"
#include "server/gpu/vulkan_matrices.h"

// Each gpu_queue spreads its batches over several Vulkan queues, which the driver may run side by
// side. On a device that has too few, they share.
enum engine {
    ENGINE_COMPUTE,
    ENGINE_SECOND_COMPUTE, // the latency queue borrows the bulk queue's first
    ENGINE_GENERAL,        // it can draw
    ENGINE_UPLOAD,
    ENGINE_DOWNLOAD,
    ENGINES
};

struct queue_address {
    uint32_t family;
    uint32_t index;
};

enum {
    MOST_USED_FAMILIES = 3
};

struct gpu {
    struct gpu_info info;
    bool is_spare;
    VkInstance instance;
    VkDebugUtilsMessengerEXT messenger;
    VkPhysicalDevice physical;
    VkPhysicalDeviceMemoryProperties memory;
    VkDevice device;
    VkPipelineCache cache;
    struct queue_address engines[GPU_QUEUES][ENGINES];
    uint32_t used_families[MOST_USED_FAMILIES];
    uint32_t used_queue_counts[MOST_USED_FAMILIES];
    uint32_t used_family_count;
    uint32_t timestamp_bits; // on the bulk queue
    double timestamp_ns;
    bool avoids_anisotropy;
    bool miscompiles_loops;
    struct tables *tables; // NULL if the device cannot bundle
    bool in_bundled_level; // of the batch that is being recorded
    bool binds_partly;     // elements of an array that are not used need no descriptor
    // Each is made when it is first used.
    VkSampler samplers[GPU_FILTERS][GPU_ANISOTROPIES][GPU_WRAPS][GPU_WRAPS][GPU_WRAPS];
    PFN_vkCmdPushDescriptorSetKHR push_descriptors;
    PFN_vkGetMemoryHostPointerPropertiesEXT host_pointer_properties;
    PFN_vkGetMemoryFdKHR memory_descriptor;
};

#define OPAQUE_DESCRIPTOR VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT
#define BLOCK_USAGE                                                                                \
    (VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |                         \
     VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |                     \
     VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT | VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT)

struct gpu_block {
    struct gpu *gpu;
    VkBuffer buffer;
    // The same bytes. A view may have a format that cannot be stored only if its buffer cannot be.
    VkBuffer fetch_buffer;
    VkDeviceMemory memory;
    void *data;
    size_t imported_size; // of the mapping at `data`, if it is a client's
    bool is_exportable;
    uint32_t memory_type;
};

struct gpu_image {
    struct gpu *gpu;
    enum texture_kind kind;
    VkImage image;
    VkDeviceMemory memory;
    VkImageView view; // of all its levels, as its own kind
    VkFormat format;
    uint32_t mips;
    VkImageView *other_views; // each is made when it is first used
};

struct gpu_pipeline {
    struct gpu *gpu;
    VkPipelineBindPoint bind_point;
    VkShaderStageFlags stage; // the one that has bindings and push constants
    VkDescriptorSetLayout set_layout;
    VkPipelineLayout layout;
    VkPipeline pipeline;
    VkDescriptorType bindings[LIMIT_KERNEL_RESOURCES];
    uint32_t binding_count;
    uint32_t push_size;
    bool is_batched; // its layout is then the tables', and not its own
};

// One of a gpu_queue's Vulkan queues. Its semaphore takes the numbers of the batches that it ends.
struct engine_queue {
    VkQueue queue;
    VkSemaphore timeline;
    uint64_t reached; // as last read
    uint32_t family;  // its place in used_families
};

enum {
    CONFIRMING_SLOT = GPU_QUEUE_DEPTH, // its commands never change: see gpu_queue_confirm
    COMMAND_SLOTS
};

// For one family. A batch takes the lowest slot that is free, so that few are ever used.
struct command_buffers {
    VkCommandPool pools[COMMAND_SLOTS];
    VkCommandBuffer buffers[COMMAND_SLOTS];
};

struct gpu_batch {
    enum engine engine;
    uint32_t slot;                   // of its command buffer
    struct table *table;             // once it has needed one
    ARRAY(VkBufferView) texel_views; // each lives as long as the batch
};

struct gpu_queue {
    struct gpu *gpu;
    struct engine_queue engines[ENGINES];
    struct command_buffers command_buffers[MOST_USED_FAMILIES];
    struct gpu_batch batches[GPU_QUEUE_DEPTH]; // by serial
    uint64_t submitted;
    uint64_t finished;
    uint64_t last_computed;   // the latest batch of either compute engine,
    enum engine last_compute; // and which that was
    uint32_t busy_slots;      // a bit for each
    uint32_t begun_slot;      // its compute command buffer is begun ahead; GPU_QUEUE_DEPTH for none
    VkQueryPool queries;
    struct gpu_block *timestamps;
    struct watcher *watcher;

    // The batch that is being recorded.
    VkCommandBuffer commands;
    const struct gpu_pipeline *bound;
    bool timed;
    VkResult failure; // reported when it is submitted
};

static inline struct gpu_batch *queue_open_batch(struct gpu_queue *queue)
{
    return &queue->batches[(queue->submitted + 1) % GPU_QUEUE_DEPTH];
}

// Turns a result into a status. `action` completes the sentence "the driver could not ...".
enum status vulkan_check(VkResult result, const char *action, struct error *error);

enum status instance_create(struct gpu *gpu, bool validate, struct error *error);
void instance_destroy(struct gpu *gpu);

// Sets gpu->physical.
enum status selection_choose(struct gpu *gpu, const char *wanted, struct error *error);
bool selection_has_extension(VkPhysicalDevice physical, const char *name);

// Sets gpu->engines, and what follows from them.
enum status engines_choose(struct gpu *gpu, const struct gpu_desc *desc, struct error *error);

// Every feature that the daemon asks about, as one chain.
struct features {
    VkPhysicalDeviceFeatures2 core;
    VkPhysicalDeviceVulkan11Features v11;
    VkPhysicalDeviceVulkan12Features v12;
    VkPhysicalDeviceVulkan13Features v13;
    VkPhysicalDeviceRobustness2FeaturesEXT robustness;
    VkPhysicalDeviceShaderAtomicFloatFeaturesEXT atomic_float;
    struct matrix_features matrices;
    const char *extensions[16];
    uint32_t extension_count;
};

// Works out what to switch on, and lists the optional part of it in `info`. Returns the name of
// something needed that the device lacks, or NULL.
const char *features_choose(VkPhysicalDevice physical, struct features *chosen,
                            struct gpu_info *info);

// Switches on an extension, with its structure of features, which has its type already.
void features_add(struct features *features, const char *extension, void *structure);

// Adds to the chosen features, and to gpu->info.
void matrices_enable(struct gpu *gpu, struct features *features);

VkFormat format_to_vulkan(enum texel_format format);
void format_list_abilities(struct gpu *gpu);

// Sets the members by which a buffer or an image is shared between the queues.
#define SHARED_BY_QUEUES(gpu)                                                                      \
    .sharingMode =                                                                                 \
        (gpu)->used_family_count > 1 ? VK_SHARING_MODE_CONCURRENT : VK_SHARING_MODE_EXCLUSIVE,     \
    .queueFamilyIndexCount = (gpu)->used_family_count, .pQueueFamilyIndices = (gpu)->used_families

// `import` is the head of a chain for VkMemoryAllocateInfo, or NULL.
enum status memory_allocate(const struct gpu *gpu, VkMemoryRequirements needs, enum gpu_place place,
                            const void *import, VkDeviceMemory *memory, struct error *error);

// Makes all of a pipeline but the VkPipeline itself.
enum status pipeline_prepare(struct gpu *gpu, const struct gpu_pipeline_desc *desc,
                             VkShaderStageFlags stage, struct gpu_pipeline **result,
                             struct error *error);
enum status pipeline_load_module(const struct gpu *gpu, const uint32_t *code, size_t size,
                                 VkShaderModule *module, struct error *error);

// Makes a Vulkan image with its memory and its view. The caller destroys it, even after a failure.
enum status image_build(struct gpu_image *image, const VkImageCreateInfo *info,
                        VkImageAspectFlags aspect, struct error *error);
void image_release(struct gpu_image *image);

// The layers and levels that a view covers.
VkImageSubresourceRange image_range(struct gpu_view view);

// The result belongs to the image. A failure is left in `*failure`.
VkImageView image_view(const struct gpu_image *image, struct gpu_view view, VkResult *failure);

void record_pipeline(struct gpu_queue *queue, const struct gpu_pipeline *pipeline);

enum status tables_create(struct gpu *gpu, struct error *error);
void tables_destroy(struct gpu *gpu);
VkPipelineLayout tables_layout(const struct gpu *gpu);
void table_release(struct table *table);

// Vulkan has no empty range, but a null descriptor behaves as one.
static inline VkDescriptorBufferInfo descriptor_of_span(struct gpu_span span)
{
    return span.size ? (VkDescriptorBufferInfo){span.block->buffer, span.offset, span.size}
                     : (VkDescriptorBufferInfo){.range = VK_WHOLE_SIZE};
}

void descriptors_push(struct gpu_queue *queue, const struct gpu_pipeline *pipeline,
                      const struct gpu_bound *bindings);
void descriptors_free_views(struct gpu *gpu, struct gpu_batch *batch);
void descriptors_free_samplers(struct gpu *gpu);

// Whether the driver really takes the pages of a memfd: some have the extension and refuse them.
bool memory_can_import(struct gpu *gpu);

// Whether blocks can be exported. Also looks up the function that does it.
bool export_is_supported(struct gpu *gpu);

// A thread that sleeps on a timeline semaphore, so that the engine's loop need not.
enum status watcher_create(VkDevice device, void (*wake)(void *context), void *context,
                           struct watcher **result, struct error *error);
void watcher_destroy(struct watcher *watcher);
void watcher_watch(struct watcher *watcher, VkSemaphore timeline, uint64_t value);
