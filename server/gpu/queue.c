// A queue of batches, which run on several Vulkan queues and retire by timeline semaphores.
#include <stdlib.h>

#include "server/gpu/private.h"

// Each batch has two timestamps: its start and its end.
enum {
    QUERY_COUNT = 2 * GPU_QUEUE_DEPTH
};

static uint32_t first_query(uint64_t serial)
{
    return (uint32_t)(serial % GPU_QUEUE_DEPTH) * 2;
}

// One barrier shows the batch's writes both to the CPU and to its Vulkan queue's later batches.
static void record_full_barrier(VkCommandBuffer commands)
{
    const VkMemoryBarrier barrier = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
        .dstAccessMask =
            VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT | VK_ACCESS_HOST_READ_BIT,
    };
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                         VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                         &barrier, 0, NULL, 0, NULL);
}

// A driver may skip the submit of a command buffer that is empty.
static enum status record_confirmation(VkCommandBuffer commands, struct error *error)
{
    const VkCommandBufferBeginInfo begin = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
        .flags = VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT,
    };
    if (vulkan_check(vkBeginCommandBuffer(commands, &begin), "begin a batch", error)) {
        return error->status;
    }
    record_full_barrier(commands);
    return vulkan_check(vkEndCommandBuffer(commands), "record a batch", error);
}

static enum status create_commands(VkDevice device, struct command_buffers *commands,
                                   uint32_t family, struct error *error)
{
    const VkCommandPoolCreateInfo pool = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
        .flags = VK_COMMAND_POOL_CREATE_TRANSIENT_BIT,
        .queueFamilyIndex = family,
    };
    for (int i = 0; i < COMMAND_SLOTS; i++) {
        if (vulkan_check(vkCreateCommandPool(device, &pool, NULL, &commands->pools[i]),
                         "make a command pool", error)) {
            return error->status;
        }
        const VkCommandBufferAllocateInfo buffer = {
            .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
            .commandPool = commands->pools[i],
            .commandBufferCount = 1,
        };
        if (vulkan_check(vkAllocateCommandBuffers(device, &buffer, &commands->buffers[i]),
                         "make a command buffer", error)) {
            return error->status;
        }
    }
    return record_confirmation(commands->buffers[CONFIRMING_SLOT], error);
}

static enum status create_engine(const struct gpu *gpu, struct engine_queue *engine,
                                 struct queue_address address, struct error *error)
{
    vkGetDeviceQueue(gpu->device, address.family, address.index, &engine->queue);
    while (gpu->used_families[engine->family] != address.family) {
        engine->family++;
    }
    const VkSemaphoreTypeCreateInfo timeline = {
        .sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
        .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE,
    };
    const VkSemaphoreCreateInfo semaphore = {
        .sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO,
        .pNext = &timeline,
    };
    return vulkan_check(vkCreateSemaphore(gpu->device, &semaphore, NULL, &engine->timeline),
                        "make a semaphore", error);
}

enum status gpu_queue_create(struct gpu *gpu, enum gpu_queue_kind kind, void (*wake)(void *context),
                             void *context, struct gpu_queue **result, struct error *error)
{
    struct gpu_queue *queue = calloc(1, sizeof *queue);
    if (!queue) {
        return error_no_memory(error);
    }
    queue->gpu = gpu;
    queue->begun_slot = GPU_QUEUE_DEPTH;
    for (int i = 0; i < ENGINES && !error->status; i++) {
        struct engine_queue *engine = &queue->engines[i];
        if (!create_engine(gpu, engine, gpu->engines[kind][i], error) &&
            !queue->command_buffers[engine->family].pools[0]) {
            create_commands(gpu->device, &queue->command_buffers[engine->family],
                            gpu->engines[kind][i].family, error);
        }
    }
    const VkQueryPoolCreateInfo queries = {
        .sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
        .queryType = VK_QUERY_TYPE_TIMESTAMP,
        .queryCount = QUERY_COUNT,
    };
    if (error->status ||
        vulkan_check(vkCreateQueryPool(gpu->device, &queries, NULL, &queue->queries),
                     "make a query pool", error) ||
        gpu_block_create(gpu, GPU_HOST, QUERY_COUNT * sizeof(uint64_t), &queue->timestamps,
                         error) ||
        watcher_create(gpu->device, wake, context, &queue->watcher, error)) {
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
    for (int i = 0; i < ENGINES && queue->engines[i].queue; i++) {
        vkQueueWaitIdle(queue->engines[i].queue);
    }
    for (int i = 0; i < ENGINES; i++) {
        vkDestroySemaphore(device, queue->engines[i].timeline, NULL);
    }
    for (int family = 0; family < MOST_USED_FAMILIES; family++) {
        for (int i = 0; i < COMMAND_SLOTS; i++) {
            vkDestroyCommandPool(device, queue->command_buffers[family].pools[i], NULL);
        }
    }
    for (int i = 0; i < GPU_QUEUE_DEPTH; i++) {
        descriptors_free_views(queue->gpu, &queue->batches[i]);
        free(queue->batches[i].texel_views.items);
    }
    gpu_block_destroy(queue->timestamps);
    vkDestroyQueryPool(device, queue->queries, NULL);
    free(queue);
}

static enum status begin_commands(const struct gpu_queue *queue, uint32_t family, uint32_t slot,
                                  struct error *error)
{
    const struct command_buffers *commands = &queue->command_buffers[family];
    const VkCommandBufferBeginInfo begin = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
        .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT,
    };
    if (!vulkan_check(vkResetCommandPool(queue->gpu->device, commands->pools[slot], 0),
                      "reuse a batch", error)) {
        vulkan_check(vkBeginCommandBuffer(commands->buffers[slot], &begin), "begin a batch", error);
    }
    return error->status;
}

// GPU_QUEUE_DEPTH if there is none.
static uint32_t lowest_free_slot(const struct gpu_queue *queue)
{
    return __builtin_ctz(~queue->busy_slots);
}

static enum engine engine_for(unsigned flags)
{
    if (flags & (GPU_UPLOADS | GPU_DOWNLOADS)) {
        return flags & GPU_UPLOADS ? ENGINE_UPLOAD : ENGINE_DOWNLOAD;
    }
    return flags & (GPU_DRAWS | GPU_URGENT) ? ENGINE_GENERAL : ENGINE_COMPUTE;
}

enum status gpu_queue_begin(struct gpu_queue *queue, unsigned flags, struct error *error)
{
    struct gpu_batch *batch = queue_open_batch(queue);
    bool is_begun = queue->begun_slot < GPU_QUEUE_DEPTH;
    batch->engine = engine_for(flags);
    batch->slot = is_begun ? queue->begun_slot : lowest_free_slot(queue);
    uint32_t family = queue->engines[batch->engine].family;
    if (!(is_begun && family == queue->engines[ENGINE_COMPUTE].family) &&
        begin_commands(queue, family, batch->slot, error)) {
        return error->status;
    }
    queue->busy_slots |= 1U << batch->slot;
    queue->commands = queue->command_buffers[family].buffers[batch->slot];
    queue->bound = NULL;
    queue->timed = flags & GPU_TIMED;
    if (queue->timed) {
        uint32_t first = first_query(queue->submitted + 1);
        vkCmdResetQueryPool(queue->commands, queue->queries, first, 2);
        vkCmdWriteTimestamp(queue->commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, queue->queries,
                            first);
        // Once anything has been drawn, lavapipe takes a timestamp only at the next barrier.
        if (queue->gpu->info.is_cpu) {
            record_full_barrier(queue->commands);
        }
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
    record_full_barrier(queue->commands);
    queue->gpu->in_bundled_level = false;
}

// The semaphores that a submit waits for: at most one for each engine of either queue.
struct waits {
    uint32_t count;
    VkSemaphore semaphores[GPU_QUEUES * ENGINES];
    uint64_t values[GPU_QUEUES * ENGINES];
    VkPipelineStageFlags stages[GPU_QUEUES * ENGINES];
};

static bool is_followed(const struct gpu_queue *queue, uint32_t follows, uint64_t serial)
{
    return follows >> (queue->submitted - serial) & 1;
}

static void add_waits(struct waits *waits, const struct gpu_queue *queue, uint32_t follows,
                      VkQueue waiter)
{
    unsigned awaited = 0;
    for (uint64_t serial = queue->submitted; serial > queue->finished; serial--) {
        enum engine which = queue->batches[serial % GPU_QUEUE_DEPTH].engine;
        if (is_followed(queue, follows, serial) && !(awaited & 1U << which) &&
            queue->engines[which].queue != waiter) {
            awaited |= 1U << which;
            waits->semaphores[waits->count] = queue->engines[which].timeline;
            waits->values[waits->count] = serial;
            waits->stages[waits->count++] = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
        }
    }
}

// A batch changes to the other compute engine only to run beside the last one.
static enum engine choose_compute_engine(struct gpu_queue *queue, struct gpu_order order)
{
    if (!order.may_borrow) {
        queue->last_compute = ENGINE_COMPUTE;
    } else if (queue->last_computed > queue->finished &&
               !is_followed(queue, order.follows, queue->last_computed)) {
        queue->last_compute =
            queue->last_compute == ENGINE_COMPUTE ? ENGINE_SECOND_COMPUTE : ENGINE_COMPUTE;
    }
    queue->last_computed = queue->submitted + 1;
    return queue->last_compute;
}

enum status gpu_queue_submit(struct gpu_queue *queue, struct gpu_order order, struct error *error)
{
    record_ending(queue);
    if (vulkan_check(queue->failure, "bind a resource", error) ||
        vulkan_check(vkEndCommandBuffer(queue->commands), "record a batch", error)) {
        return error->status;
    }
    struct gpu_batch *batch = queue_open_batch(queue);
    if (batch->engine == ENGINE_COMPUTE) {
        batch->engine = choose_compute_engine(queue, order);
    }
    const struct engine_queue *engine = &queue->engines[batch->engine];
    struct waits waits = {0};
    add_waits(&waits, queue, order.follows, engine->queue);
    if (order.other) {
        add_waits(&waits, order.other, GPU_FOLLOWS_ALL, engine->queue);
    }
    queue->submitted++;
    const VkTimelineSemaphoreSubmitInfo values = {
        .sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
        .waitSemaphoreValueCount = waits.count,
        .pWaitSemaphoreValues = waits.values,
        .signalSemaphoreValueCount = 1,
        .pSignalSemaphoreValues = &queue->submitted,
    };
    const VkSubmitInfo submit = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
        .pNext = &values,
        .waitSemaphoreCount = waits.count,
        .pWaitSemaphores = waits.semaphores,
        .pWaitDstStageMask = waits.stages,
        .commandBufferCount = 1,
        .pCommandBuffers = &queue->commands,
        .signalSemaphoreCount = 1,
        .pSignalSemaphores = &engine->timeline,
    };
    if (vulkan_check(vkQueueSubmit(engine->queue, 1, &submit, VK_NULL_HANDLE), "submit a batch",
                     error)) {
        return error->status;
    }
    // The GPU is busy now, so this costs the next job nothing.
    queue->begun_slot = lowest_free_slot(queue);
    return queue->begun_slot < GPU_QUEUE_DEPTH
               ? begin_commands(queue, queue->engines[ENGINE_COMPUTE].family, queue->begun_slot,
                                error)
               : STATUS_OK;
}

static void finish(struct gpu_queue *queue, struct gpu_batch *batch)
{
    queue->finished++;
    queue->busy_slots &= ~(1U << batch->slot);
    descriptors_free_views(queue->gpu, batch);
    if (batch->table) {
        table_release(batch->table);
        batch->table = NULL;
    }
}

enum status gpu_queue_poll(struct gpu_queue *queue, uint64_t *serial, struct error *error)
{
    VkResult result = VK_SUCCESS;
    while (queue->finished < queue->submitted) {
        struct gpu_batch *batch = &queue->batches[(queue->finished + 1) % GPU_QUEUE_DEPTH];
        struct engine_queue *engine = &queue->engines[batch->engine];
        if (engine->reached <= queue->finished) {
            result =
                vkGetSemaphoreCounterValue(queue->gpu->device, engine->timeline, &engine->reached);
        }
        // Some drivers release every watcher of a lost device by setting the highest value.
        if (result == VK_SUCCESS && engine->reached > queue->submitted) {
            result = VK_ERROR_DEVICE_LOST;
        }
        if (result != VK_SUCCESS || engine->reached <= queue->finished) {
            break;
        }
        finish(queue, batch);
    }
    *serial = queue->finished;
    return vulkan_check(result, "finish a batch", error);
}

// Linux signals a killed job's semaphore as if it had run. Intel's driver reports the loss to a
// wait, and AMD's only to the next submit of commands to the same queue.
enum status gpu_queue_confirm(struct gpu_queue *queue, uint64_t serial, struct error *error)
{
    const struct engine_queue *engine =
        &queue->engines[queue->batches[serial % GPU_QUEUE_DEPTH].engine];
    const VkSemaphoreWaitInfo wait = {
        .sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
        .semaphoreCount = 1,
        .pSemaphores = &engine->timeline,
        .pValues = &serial,
    };
    const VkSubmitInfo submit = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
        .commandBufferCount = 1,
        .pCommandBuffers = &queue->command_buffers[engine->family].buffers[CONFIRMING_SLOT],
    };
    VkResult result = vkWaitSemaphores(queue->gpu->device, &wait, 0);
    if (result >= VK_SUCCESS) {
        result = vkQueueSubmit(engine->queue, 1, &submit, VK_NULL_HANDLE);
    }
    return vulkan_check(result, "finish a batch", error);
}

void gpu_queue_watch(struct gpu_queue *queue, uint64_t serial)
{
    enum engine engine = queue->batches[serial % GPU_QUEUE_DEPTH].engine;
    watcher_watch(queue->watcher, queue->engines[engine].timeline, serial);
}

uint64_t gpu_queue_duration_ns(const struct gpu_queue *queue, uint64_t serial)
{
    const uint64_t *stamps = (const uint64_t *)queue->timestamps->data + first_query(serial);
    uint64_t ticks = (stamps[1] - stamps[0]) & UINT64_MAX >> (64 - queue->gpu->timestamp_bits);
    return (uint64_t)((double)ticks * queue->gpu->timestamp_ns);
}
