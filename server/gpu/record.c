// Records commands into a queue's open batch.
#include "server/gpu/private.h"

void gpu_record_barrier(struct gpu_queue *queue, bool only_dispatches)
{
    VkPipelineStageFlags stages = VK_PIPELINE_STAGE_TRANSFER_BIT;
    VkMemoryBarrier barrier = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
    };
    if (only_dispatches) {
        stages = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
        barrier.srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT;
        barrier.dstAccessMask =
            VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_UNIFORM_READ_BIT;
    } else if (queue_open_batch(queue)->engine < ENGINE_UPLOAD) {
        stages |= VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_DRAW_INDIRECT_BIT;
    }
    queue->gpu->in_bundled_level = false;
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

void gpu_record_first_use(struct gpu_queue *queue, const struct gpu_image *image)
{
    const struct gpu_bound whole = {.image = image, .view.all_mips = true};
    const VkImageMemoryBarrier barrier = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
        .dstAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
        .newLayout = VK_IMAGE_LAYOUT_GENERAL,
        .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .image = image->image,
        .subresourceRange = image_range(whole.view),
    };
    vkCmdPipelineBarrier(queue->commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT,
                         VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0, NULL, 0, NULL, 1, &barrier);
    gpu_record_clear(queue, &whole, &(VkClearColorValue){0});
}

void gpu_record_clear(struct gpu_queue *queue, const struct gpu_bound *to, const void *color)
{
    const VkImageSubresourceRange range = image_range(to->view);
    vkCmdClearColorImage(queue->commands, to->image->image, VK_IMAGE_LAYOUT_GENERAL, color, 1,
                         &range);
}

// Vulkan counts layers apart from depth.
static VkBufferImageCopy region_of(const struct gpu_bound *side, const struct gpu_box *box)
{
    bool deep = side->image->kind == TEXTURE_3D;
    return (VkBufferImageCopy){
        .imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, side->view.mip, deep ? 0 : box->origin[2],
                             deep ? 1 : box->extent[2]},
        .imageOffset = {(int32_t)box->origin[0], (int32_t)box->origin[1],
                        deep ? (int32_t)box->origin[2] : 0},
        .imageExtent = {box->extent[0], box->extent[1], deep ? box->extent[2] : 1},
    };
}

void gpu_record_copy_texels(struct gpu_queue *queue, const struct gpu_bound sides[2],
                            const struct gpu_box boxes[2])
{
    const VkImageLayout layout = VK_IMAGE_LAYOUT_GENERAL;
    const struct gpu_bound *to = &sides[0];
    const struct gpu_bound *from = &sides[1];
    VkBufferImageCopy region = to->image ? region_of(to, &boxes[0]) : region_of(from, &boxes[1]);
    if (!from->image) {
        region.bufferOffset = from->span.offset;
        vkCmdCopyBufferToImage(queue->commands, from->span.block->buffer, to->image->image, layout,
                               1, &region);
    } else if (!to->image) {
        region.bufferOffset = to->span.offset;
        vkCmdCopyImageToBuffer(queue->commands, from->image->image, layout, to->span.block->buffer,
                               1, &region);
    } else {
        VkBufferImageCopy source = region_of(from, &boxes[1]);
        const VkImageCopy copy = {source.imageSubresource, source.imageOffset,
                                  region.imageSubresource, region.imageOffset, region.imageExtent};
        vkCmdCopyImage(queue->commands, from->image->image, layout, to->image->image, layout, 1,
                       &copy);
    }
}

void record_pipeline(struct gpu_queue *queue, const struct gpu_pipeline *pipeline)
{
    if (queue->bound != pipeline) {
        vkCmdBindPipeline(queue->commands, pipeline->bind_point, pipeline->pipeline);
        queue->bound = pipeline;
    }
}

void gpu_record_arguments(struct gpu_queue *queue, const struct gpu_pipeline *pipeline,
                          const struct gpu_bound *bindings, const void *push)
{
    record_pipeline(queue, pipeline);
    descriptors_push(queue, pipeline, bindings);
    if (pipeline->push_size) {
        vkCmdPushConstants(queue->commands, pipeline->layout, pipeline->stage, 0,
                           pipeline->push_size, push);
    }
}

void gpu_record_dispatch(struct gpu_queue *queue, const uint32_t groups[3])
{
    vkCmdDispatch(queue->commands, groups[0], groups[1], groups[2]);
}

void gpu_record_dispatch_indirect(struct gpu_queue *queue, struct gpu_span groups)
{
    vkCmdDispatchIndirect(queue->commands, groups.block->buffer, groups.offset);
}
