// Records commands into a queue's open batch.
#include "server/gpu/private.h"

void gpu_record_barrier(struct gpu_queue *queue)
{
    const VkPipelineStageFlags stages =
        VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
    const VkMemoryBarrier barrier = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
    };
    vkCmdPipelineBarrier(queue->commands, stages, stages, 0, 1, &barrier, 0, NULL, 0, NULL);
}

void gpu_record_fill(struct gpu_queue *queue, struct gpu_span to, uint32_t value)
{
    vkCmdFillBuffer(queue->commands, to.block->buffer, to.offset, to.size, value);
}

void gpu_record_copy(struct gpu_queue *queue, struct gpu_span to, struct gpu_span from)
{
    const VkBufferCopy region = {from.offset, to.offset, from.size};
    vkCmdCopyBuffer(queue->commands, from.block->buffer, to.block->buffer, 1, &region);
}

static void record_bindings(struct gpu_queue *queue, const struct gpu_pipeline *pipeline,
                            const struct gpu_span *spans)
{
    VkDescriptorBufferInfo buffers[LIMIT_KERNEL_RESOURCES];
    VkWriteDescriptorSet writes[LIMIT_KERNEL_RESOURCES];
    for (uint32_t i = 0; i < pipeline->binding_count; i++) {
        // Vulkan has no empty range, but a null descriptor behaves as one.
        buffers[i] = spans[i].size ? (VkDescriptorBufferInfo){spans[i].block->buffer,
                                                              spans[i].offset, spans[i].size}
                                   : (VkDescriptorBufferInfo){.range = VK_WHOLE_SIZE};
        writes[i] = (VkWriteDescriptorSet){
            .sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
            .dstBinding = i,
            .descriptorCount = 1,
            .descriptorType = pipeline->bindings[i],
            .pBufferInfo = &buffers[i],
        };
    }
    queue->gpu->push_descriptors(queue->commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline->layout,
                                 0, pipeline->binding_count, writes);
}

void gpu_record_dispatch(struct gpu_queue *queue, const struct gpu_pipeline *pipeline,
                         const struct gpu_span *bindings, const void *push,
                         const uint32_t groups[3])
{
    if (queue->bound != pipeline) {
        vkCmdBindPipeline(queue->commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline->pipeline);
        queue->bound = pipeline;
    }
    if (pipeline->binding_count) {
        record_bindings(queue, pipeline, bindings);
    }
    if (pipeline->push_size) {
        vkCmdPushConstants(queue->commands, pipeline->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                           pipeline->push_size, push);
    }
    vkCmdDispatch(queue->commands, groups[0], groups[1], groups[2]);
}
