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

static enum status create_ring(struct gpu_queue *queue, uint32_t family, struct error *error)
{
    VkDevice device = queue->gpu->device;
    const VkCommandPoolCreateInfo pool = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
        .flags = VK_COMMAND_POOL_CREATE_TRANSIENT_BIT,
        .queueFamilyIndex = family,
    };
    for (int i = 0; i < GPU_QUEUE_DEPTH; i++) {
        if (vulkan_check(vkCreateCommandPool(device, &pool, NULL, &queue->pools[i]),
                         "make a command pool", error)) {
            return error->status;
        }
        const VkCommandBufferAllocateInfo buffer = {
            .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
            .commandPool = queue->pools[i],
            .commandBufferCount = 1,
        };
        if (vulkan_check(vkAllocateCommandBuffers(device, &buffer, &queue->buffers[i]),
                         "make a command buffer", error)) {
            return error->status;
        }
    }
    return STATUS_OK;
}

enum status gpu_queue_create(struct gpu *gpu, enum gpu_lane lane, void (*wake)(void *context),
                             void *context, struct gpu_queue **result, struct error *error)
{
    struct gpu_queue *queue = calloc(1, sizeof *queue);
    if (!queue) {
        return error_no_memory(error);
    }
    queue->gpu = gpu;
    vkGetDeviceQueue(gpu->device, gpu->families[lane], gpu->queue_indices[lane], &queue->queue);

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
    if (create_ring(queue, gpu->families[lane], error) ||
        vulkan_check(vkCreateSemaphore(gpu->device, &semaphore, NULL, &queue->timeline),
                     "make a semaphore", error) ||
        vulkan_check(vkCreateQueryPool(gpu->device, &queries, NULL, &queue->queries),
                     "make a query pool", error) ||
        gpu_block_create(gpu, GPU_HOST, QUERY_COUNT * sizeof(uint64_t), &queue->timestamps,
                         error) ||
        waiter_create(gpu->device, queue->timeline, wake, context, &queue->waiter, error)) {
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
    waiter_destroy(queue->waiter);
    vkQueueWaitIdle(queue->queue);
    gpu_block_destroy(queue->timestamps);
    vkDestroyQueryPool(device, queue->queries, NULL);
    vkDestroySemaphore(device, queue->timeline, NULL);
    for (int i = 0; i < GPU_QUEUE_DEPTH; i++) {
        vkDestroyCommandPool(device, queue->pools[i], NULL);
        descriptors_free_views(queue, i);
        free(queue->texel_views[i].items);
    }
    free(queue);
}

enum status gpu_queue_begin(struct gpu_queue *queue, bool timed, struct error *error)
{
    uint64_t serial = queue->submitted + 1;
    queue->commands = queue->buffers[serial % GPU_QUEUE_DEPTH];
    queue->bound = NULL;
    queue->timed = timed;
    descriptors_free_views(queue, serial % GPU_QUEUE_DEPTH);
    const VkCommandBufferBeginInfo begin = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
        .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT,
    };
    VkCommandPool pool = queue->pools[serial % GPU_QUEUE_DEPTH];
    if (vulkan_check(vkResetCommandPool(queue->gpu->device, pool, 0), "reuse a batch", error) ||
        vulkan_check(vkBeginCommandBuffer(queue->commands, &begin), "begin a batch", error)) {
        return error->status;
    }
    if (timed) {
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
    queue->submitted++;
    const VkTimelineSemaphoreSubmitInfo values = {
        .sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
        .waitSemaphoreValueCount = after != NULL,
        .pWaitSemaphoreValues = &serial,
        .signalSemaphoreValueCount = 1,
        .pSignalSemaphoreValues = &queue->submitted,
    };
    const VkSubmitInfo submit = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
        .pNext = &values,
        .waitSemaphoreCount = after != NULL,
        .pWaitSemaphores = after ? &after->timeline : NULL,
        .pWaitDstStageMask = &(VkPipelineStageFlags){VK_PIPELINE_STAGE_ALL_COMMANDS_BIT},
        .commandBufferCount = 1,
        .pCommandBuffers = &queue->commands,
        .signalSemaphoreCount = 1,
        .pSignalSemaphores = &queue->timeline,
    };
    return vulkan_check(vkQueueSubmit(queue->queue, 1, &submit, VK_NULL_HANDLE), "submit a batch",
                        error);
}

enum status gpu_queue_poll(struct gpu_queue *queue, uint64_t *serial, struct error *error)
{
    VkResult result = vkGetSemaphoreCounterValue(queue->gpu->device, queue->timeline, serial);
    // Some drivers release every waiter of a lost device by setting the highest value.
    if (result == VK_SUCCESS && *serial > queue->submitted) {
        result = VK_ERROR_DEVICE_LOST;
    }
    return vulkan_check(result, "finish a batch", error);
}

void gpu_queue_watch(struct gpu_queue *queue, uint64_t serial)
{
    waiter_watch(queue->waiter, serial);
}

uint64_t gpu_queue_duration_ns(const struct gpu_queue *queue, uint64_t serial)
{
    const uint64_t *stamps = (const uint64_t *)queue->timestamps->data + first_query(serial);
    uint64_t ticks = (stamps[1] - stamps[0]) & UINT64_MAX >> (64 - queue->gpu->timestamp_bits);
    return (uint64_t)((double)ticks * queue->gpu->timestamp_ns);
}
