// Dispatches that run one kernel for many jobs, each with descriptors of its own.
#include "server/base/arithmetic.h"
#include "server/gpu/private.h"

// What the bundles of one batch may take. Any more are dispatched one by one.
enum {
    BATCH_SETS = 128,
    BATCH_DESCRIPTORS = 16384,
    BATCH_PUSH_BYTES = 256 << 10,
    // A bundle of fewer would gain too little.
    LEAST_WIDTH = 4,
};

uint32_t gpu_bundle_width(const struct gpu *gpu, const struct gpu_pipeline_desc *desc)
{
    uint32_t storage = desc->push_size > 0;
    uint32_t uniform = 0;
    for (uint32_t i = 0; i < desc->binding_count; i++) {
        storage += desc->bindings[i] == GPU_STORAGE_BUFFER;
        uniform += desc->bindings[i] == GPU_UNIFORM_BUFFER;
    }
    if (!gpu->can_bundle || desc->binding_count > GPU_BUNDLE_BINDINGS ||
        storage + uniform != desc->binding_count + (desc->push_size > 0)) {
        return 0;
    }
    uint64_t width =
        smaller(GPU_BUNDLE_WIDTH, smaller(gpu->info.storage_buffers / larger(storage, 1),
                                          gpu->info.uniform_blocks / larger(uniform, 1)));
    return width >= LEAST_WIDTH ? (uint32_t)width : 0;
}

enum status bundles_create(struct gpu_queue *queue, struct error *error)
{
    const VkDescriptorPoolSize sizes[] = {{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, BATCH_DESCRIPTORS},
                                          {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, BATCH_DESCRIPTORS}};
    const VkDescriptorPoolCreateInfo pool = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
        .maxSets = BATCH_SETS,
        .poolSizeCount = COUNT_OF(sizes),
        .pPoolSizes = sizes,
    };
    for (int i = 0; i < GPU_QUEUE_DEPTH && !error->status; i++) {
        vulkan_check(
            vkCreateDescriptorPool(queue->gpu->device, &pool, NULL, &queue->bundles[i].pool),
            "make a pool of descriptors", error);
    }
    return error->status ? error->status
                         : gpu_block_create(queue->gpu, GPU_HOST,
                                            (uint64_t)GPU_QUEUE_DEPTH * BATCH_PUSH_BYTES,
                                            &queue->pushes, error);
}

void bundles_destroy(struct gpu_queue *queue)
{
    for (int i = 0; i < GPU_QUEUE_DEPTH; i++) {
        vkDestroyDescriptorPool(queue->gpu->device, queue->bundles[i].pool, NULL);
    }
    gpu_block_destroy(queue->pushes);
}

void bundles_reset(struct gpu_queue *queue, size_t batch)
{
    struct bundles *bundles = &queue->bundles[batch];
    if (bundles->sets) {
        vkResetDescriptorPool(queue->gpu->device, bundles->pool, 0);
        *bundles = (struct bundles){bundles->pool};
    }
}

static VkDescriptorSet take_set(struct gpu_queue *queue, struct bundles *bundles,
                                const struct gpu_pipeline *pipeline)
{
    const VkDescriptorSetAllocateInfo order = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
        .descriptorPool = bundles->pool,
        .descriptorSetCount = 1,
        .pSetLayouts = &pipeline->set_layout,
    };
    VkDescriptorSet set = VK_NULL_HANDLE;
    bundles->descriptors += pipeline->binding_count * pipeline->width;
    if (++bundles->sets > BATCH_SETS || bundles->descriptors > BATCH_DESCRIPTORS ||
        vkAllocateDescriptorSets(queue->gpu->device, &order, &set) != VK_SUCCESS) {
        return VK_NULL_HANDLE;
    }
    return set;
}

// Neighbours often have the same push constants, and then share one copy.
static void place_pushes(struct gpu_queue *queue, size_t batch, const struct gpu_bundle *bundle,
                         VkDescriptorBufferInfo *descriptors)
{
    uint32_t size = bundle->pipeline->push_size;
    uint64_t *used = &queue->bundles[batch].push_bytes;
    for (uint32_t job = 0; job < bundle->count; job++) {
        if (job && memcmp(bundle->pushes[job], bundle->pushes[job - 1], size) == 0) {
            descriptors[job] = descriptors[job - 1];
            continue;
        }
        uint64_t offset = batch * BATCH_PUSH_BYTES + *used;
        memcpy((char *)queue->pushes->data + offset, bundle->pushes[job], size);
        descriptors[job] = (VkDescriptorBufferInfo){queue->pushes->buffer, offset, size};
        *used += round_up(size, queue->gpu->info.binding_alignment);
    }
}

static void fill_set(struct gpu_queue *queue, size_t batch, const struct gpu_bundle *bundle,
                     VkDescriptorSet set)
{
    const struct gpu_pipeline *pipeline = bundle->pipeline;
    uint32_t written = queue->gpu->binds_partly ? bundle->count : pipeline->width;
    VkDescriptorBufferInfo descriptors[GPU_BUNDLE_BINDINGS + 1][GPU_BUNDLE_WIDTH];
    VkWriteDescriptorSet writes[GPU_BUNDLE_BINDINGS + 1];
    for (uint32_t binding = 0; binding < pipeline->binding_count; binding++) {
        bool is_push = pipeline->push_size && binding == pipeline->binding_count - 1;
        if (is_push) {
            place_pushes(queue, batch, bundle, descriptors[binding]);
        }
        for (uint32_t job = is_push ? bundle->count : 0; job < written; job++) {
            descriptors[binding][job] = descriptor_of_span(
                job < bundle->count ? bundle->spans[binding][job] : (struct gpu_span){0});
        }
        writes[binding] = (VkWriteDescriptorSet){
            .sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
            .dstSet = set,
            .dstBinding = binding,
            .descriptorCount = written,
            .descriptorType = pipeline->bindings[binding],
            .pBufferInfo = descriptors[binding],
        };
    }
    vkUpdateDescriptorSets(queue->gpu->device, pipeline->binding_count, writes, 0, NULL);
}

bool gpu_record_bundle(struct gpu_queue *queue, const struct gpu_bundle *bundle)
{
    const struct gpu_pipeline *pipeline = bundle->pipeline;
    size_t batch = (queue->submitted + 1) % GPU_QUEUE_DEPTH;
    struct bundles *bundles = &queue->bundles[batch];
    if (bundles->push_bytes + (uint64_t)bundle->count * GPU_MAX_PUSH_BYTES > BATCH_PUSH_BYTES) {
        return false;
    }
    VkDescriptorSet set = take_set(queue, bundles, pipeline);
    if (!set) {
        return false;
    }
    fill_set(queue, batch, bundle, set);
    record_pipeline(queue, pipeline);
    vkCmdBindDescriptorSets(queue->commands, pipeline->bind_point, pipeline->layout, 0, 1, &set, 0,
                            NULL);
    vkCmdDispatch(queue->commands, bundle->groups[0], bundle->groups[1], bundle->count);
    return true;
}
