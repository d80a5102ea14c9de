// A queue with a ring of command buffers, which retire by the value of a timeline semaphore.
#include <stdlib.h>

#include "server/gpu/private.h"

// Each batch of the ring has two timestamps: its start and its end.
enum {
    QUERY_COUNT = 2 * GPU_QUEUE_DEPTH
};

static uint32_t first_query(uint64_t serial)
{
    return (uint32_t)(serial % GPU_QUEUE_DEPTH) * 2;
}

static enum status create_ring(VkDevice device, struct ring *ring, uint32_t family, uint32_t index,
                               struct error *error)
{
    vkGetDeviceQueue(device, family, index, &ring->queue);
    const VkCommandPoolCreateInfo pool = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
        .flags = VK_COMMAND_POOL_CREATE_TRANSIENT_BIT,
        .queueFamilyIndex = family,
    };
    for (int i = 0; i < GPU_QUEUE_DEPTH; i++) {
        if (vulkan_check(vkCreateCommandPool(device, &pool, NULL, &ring->pools[i]),
                         "make a command pool", error)) {
            return error->status;
        }
        const VkCommandBufferAllocateInfo buffer = {
            .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
            .commandPool = ring->pools[i],
            .commandBufferCount = 1,
        };
        if (vulkan_check(vkAllocateCommandBuffers(device, &buffer, &ring->buffers[i]),
                         "make a command buffer", error)) {
            return error->status;
        }
    }
    return STATUS_OK;
}

static void destroy_ring(VkDevice device, const struct ring *ring)
{
    if (ring->queue) {
        vkQueueWaitIdle(ring->queue);
    }
    for (int i = 0; i < GPU_QUEUE_DEPTH; i++) {
        vkDestroyCommandPool(device, ring->pools[i], NULL);
    }
}

enum status gpu_queue_create(struct gpu *gpu, enum gpu_queue_kind kind, void (*wake)(void *context),
                             void *context, struct gpu_queue **result, struct error *error)
{
    struct gpu_queue *queue = calloc(1, sizeof *queue);
    if (!queue) {
        return error_no_memory(error);
    }
    queue->gpu = gpu;
    queue->ring = &queue->computing;
    bool has_general = gpu->drawing_family != gpu->families[kind];

    const VkSemaphoreTypeCreateInfo timeline = {
        .sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
        .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE,
    };
    const VkSemaphoreCreateInfo semaphore = {
        .sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO,
        .pNext = &timeline,
    };
    const VkQueryPoolCreateInfo queries = {
        .sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
        .queryType = VK_QUERY_TYPE_TIMESTAMP,
        .queryCount = QUERY_COUNT,
    };
    if (create_ring(gpu->device, &queue->computing, gpu->families[kind], gpu->queue_indices[kind],
                    error) ||
        (has_general && create_ring(gpu->device, &queue->general, gpu->drawing_family, 0, error)) ||
        vulkan_check(vkCreateSemaphore(gpu->device, &semaphore, NULL, &queue->timeline),
                     "make a semaphore", error) ||
        vulkan_check(vkCreateQueryPool(gpu->device, &queries, NULL, &queue->queries),
                     "make a query pool", error) ||
        gpu_block_create(gpu, GPU_HOST, QUERY_COUNT * sizeof(uint64_t), &queue->timestamps,
                         error) ||
        (gpu->can_bundle && bundles_create(queue, error)) ||
        watcher_create(gpu->device, queue->timeline, wake, context, &queue->watcher, error)) {
        gpu_queue_destroy(queue);
        return error->status;
    }
    *result = queue;
    return STATUS_OK;
}

void gpu_queue_destroy(struct gpu_queue *queue)
{
    if (!queue) {
        return;
    }
    VkDevice device = queue->gpu->device;
    watcher_destroy(queue->watcher);
    destroy_ring(device, &queue->computing);
    destroy_ring(device, &queue->general);
    bundles_destroy(queue);
    gpu_block_destroy(queue->timestamps);
    vkDestroyQueryPool(device, queue->queries, NULL);
    vkDestroySemaphore(device, queue->timeline, NULL);
    for (int i = 0; i < GPU_QUEUE_DEPTH; i++) {
        descriptors_free_views(queue, i);
        free(queue->texel_views[i].items);
    }
    free(queue);
}

enum status gpu_queue_begin(struct gpu_queue *queue, unsigned flags, struct error *error)
{
    uint64_t serial = queue->submitted + 1;
    const struct ring *ring = flags & (GPU_DRAWS | GPU_URGENT) && queue->general.queue
                                  ? &queue->general
                                  : &queue->computing;
    queue->changed_ring = ring != queue->ring;
    queue->ring = ring;
    queue->commands = ring->buffers[serial % GPU_QUEUE_DEPTH];
    queue->bound = NULL;
    queue->timed = flags & GPU_TIMED;
    descriptors_free_views(queue, serial % GPU_QUEUE_DEPTH);
    bundles_reset(queue, serial % GPU_QUEUE_DEPTH);
    const VkCommandBufferBeginInfo begin = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
        .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT,
    };
    VkCommandPool pool = ring->pools[serial % GPU_QUEUE_DEPTH];
    if (vulkan_check(vkResetCommandPool(queue->gpu->device, pool, 0), "reuse a batch", error) ||
        vulkan_check(vkBeginCommandBuffer(queue->commands, &begin), "begin a batch", error)) {
        return error->status;
    }
    if (queue->timed) {
        vkCmdResetQueryPool(queue->commands, queue->queries, first_query(serial), 2);
        vkCmdWriteTimestamp(queue->commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, queue->queries,
                            first_query(serial));
    }
    return STATUS_OK;
}

static void record_ending(struct gpu_queue *queue)
{
    if (queue->timed) {
        // vkGetQueryPoolResults blocks on lavapipe, so the batch delivers its own timestamps.
        uint32_t first = first_query(queue->submitted + 1);
        vkCmdWriteTimestamp(queue->commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, queue->queries,
                            first + 1);
        vkCmdCopyQueryPoolResults(queue->commands, queue->queries, first, 2,
                                  queue->timestamps->buffer, first * sizeof(uint64_t),
                                  sizeof(uint64_t),
                                  VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
    }
    // One barrier shows the batch's writes both to the CPU and to later batches.
    const VkMemoryBarrier barrier = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
        .dstAccessMask =
            VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT | VK_ACCESS_HOST_READ_BIT,
    };
    vkCmdPipelineBarrier(queue->commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                         VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                         &barrier, 0, NULL, 0, NULL);
}

enum status gpu_queue_submit(struct gpu_queue *queue, const struct gpu_queue *after,
                             uint64_t serial, struct error *error)
{
    record_ending(queue);
    if (vulkan_check(queue->failure, "bind a resource", error) ||
        vulkan_check(vkEndCommandBuffer(queue->commands), "record a batch", error)) {
        return error->status;
    }
    // Two Vulkan queues keep no order between them, so a batch on the other waits for the last one.
    const VkSemaphore awaited[] = {queue->timeline, after ? after->timeline : VK_NULL_HANDLE};
    const uint64_t awaited_values[] = {queue->submitted++, serial};
    const VkPipelineStageFlags stages[] = {VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                                           VK_PIPELINE_STAGE_ALL_COMMANDS_BIT};
    size_t first = !queue->changed_ring;
    uint32_t count = queue->changed_ring + (after != NULL);
    const VkTimelineSemaphoreSubmitInfo values = {
        .sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
        .waitSemaphoreValueCount = count,
        .pWaitSemaphoreValues = awaited_values + first,
        .signalSemaphoreValueCount = 1,
        .pSignalSemaphoreValues = &queue->submitted,
    };
    const VkSubmitInfo submit = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
        .pNext = &values,
        .waitSemaphoreCount = count,
        .pWaitSemaphores = awaited + first,
        .pWaitDstStageMask = stages,
        .commandBufferCount = 1,
        .pCommandBuffers = &queue->commands,
        .signalSemaphoreCount = 1,
        .pSignalSemaphores = &queue->timeline,
    };
    return vulkan_check(vkQueueSubmit(queue->ring->queue, 1, &submit, VK_NULL_HANDLE),
                        "submit a batch", error);
}

enum status gpu_queue_poll(struct gpu_queue *queue, uint64_t *serial, struct error *error)
{
    VkResult result = vkGetSemaphoreCounterValue(queue->gpu->device, queue->timeline, serial);
    // Some drivers release every watcher of a lost device by setting the highest value.
    if (result == VK_SUCCESS && *serial > queue->submitted) {
        result = VK_ERROR_DEVICE_LOST;
    }
    return vulkan_check(result, "finish a batch", error);
}

void gpu_queue_watch(struct gpu_queue *queue, uint64_t serial)
{
    watcher_watch(queue->watcher, serial);
}

uint64_t gpu_queue_duration_ns(const struct gpu_queue *queue, uint64_t serial)
{
    const uint64_t *stamps = (const uint64_t *)queue->timestamps->data + first_query(serial);
    uint64_t ticks = (stamps[1] - stamps[0]) & UINT64_MAX >> (64 - queue->gpu->timestamp_bits);
    return (uint64_t)((double)ticks * queue->gpu->timestamp_ns);
}
