// Pushes a dispatch's descriptors, and makes the samplers and views that they need.
#include "server/gpu/private.h"

static void note_result(struct gpu_queue *queue, VkResult result)
{
    if (result != VK_SUCCESS) {
        queue->failure = result;
    }
}

static VkSampler sampler_for(struct gpu_queue *queue, struct gpu_sampler wanted)
{
    static const VkSamplerAddressMode modes[] = {
        [GPU_CLAMP] = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
        [GPU_REPEAT] = VK_SAMPLER_ADDRESS_MODE_REPEAT,
        [GPU_MIRROR] = VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT,
        [GPU_MIRROR_ONCE] = VK_SAMPLER_ADDRESS_MODE_MIRROR_CLAMP_TO_EDGE,
        [GPU_BORDER] = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER,
    };
    VkSampler *sampler = &queue->gpu->samplers[wanted.filter][wanted.log_anisotropy][wanted.wrap[0]]
                                              [wanted.wrap[1]][wanted.wrap[2]];
    if (!*sampler) {
        VkFilter filter = wanted.filter == GPU_POINT ? VK_FILTER_NEAREST : VK_FILTER_LINEAR;
        const VkSamplerCreateInfo info = {
            .sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
            .magFilter = filter,
            .minFilter = filter,
            .mipmapMode = wanted.filter == GPU_TRILINEAR ? VK_SAMPLER_MIPMAP_MODE_LINEAR
                                                         : VK_SAMPLER_MIPMAP_MODE_NEAREST,
            .addressModeU = modes[wanted.wrap[0]],
            .addressModeV = modes[wanted.wrap[1]],
            .addressModeW = modes[wanted.wrap[2]],
            .anisotropyEnable = wanted.log_anisotropy > 0 && !queue->gpu->avoids_anisotropy,
            .maxAnisotropy = (float)(1 << wanted.log_anisotropy),
            .maxLod = VK_LOD_CLAMP_NONE,
        };
        note_result(queue, vkCreateSampler(queue->gpu->device, &info, NULL, sampler));
    }
    return *sampler;
}

void descriptors_free_samplers(struct gpu *gpu)
{
    const VkSampler *samplers = (const VkSampler *)gpu->samplers;
    for (size_t i = 0; i < sizeof gpu->samplers / sizeof(VkSampler); i++) {
        vkDestroySampler(gpu->device, samplers[i], NULL);
    }
}

static VkBufferView texel_view_for(struct gpu_queue *queue, const struct gpu_bound *bound,
                                   bool storage)
{
    if (bound->span.size == 0) {
        return VK_NULL_HANDLE;
    }
    VkBufferView *view = array_push(&queue_open_batch(queue)->texel_views);
    if (!view) {
        note_result(queue, VK_ERROR_OUT_OF_HOST_MEMORY);
        return VK_NULL_HANDLE;
    }
    const VkBufferViewCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_VIEW_CREATE_INFO,
        .buffer = storage ? bound->span.block->buffer : bound->span.block->fetch_buffer,
        .format = format_to_vulkan(bound->view.format),
        .offset = bound->span.offset,
        .range = bound->span.size,
    };
    *view = VK_NULL_HANDLE;
    note_result(queue, vkCreateBufferView(queue->gpu->device, &info, NULL, view));
    return *view;
}

void descriptors_free_views(struct gpu *gpu, struct gpu_batch *batch)
{
    while (batch->texel_views.count) {
        vkDestroyBufferView(gpu->device, batch->texel_views.items[--batch->texel_views.count],
                            NULL);
    }
}

union descriptor {
    VkDescriptorBufferInfo buffer;
    VkDescriptorImageInfo image;
    VkBufferView texels;
};

static void describe(struct gpu_queue *queue, const struct gpu_bound *bound,
                     VkWriteDescriptorSet *write, union descriptor *descriptor)
{
    switch (write->descriptorType) {
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER:
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER:
        descriptor->buffer = descriptor_of_span(bound->span);
        write->pBufferInfo = &descriptor->buffer;
        return;
    case VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER:
    case VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER:
        descriptor->texels = texel_view_for(
            queue, bound, write->descriptorType == VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER);
        write->pTexelBufferView = &descriptor->texels;
        return;
    default:
        descriptor->image = (VkDescriptorImageInfo){
            .sampler = sampler_for(queue, bound->view.sampler),
            .imageLayout = VK_IMAGE_LAYOUT_GENERAL,
        };
        if (bound->image) {
            descriptor->image.imageView = image_view(bound->image, bound->view, &queue->failure);
        }
        write->pImageInfo = &descriptor->image;
    }
}

void descriptors_push(struct gpu_queue *queue, const struct gpu_pipeline *pipeline,
                      const struct gpu_bound *bindings)
{
    union descriptor descriptors[LIMIT_KERNEL_RESOURCES];
    VkWriteDescriptorSet writes[LIMIT_KERNEL_RESOURCES];
    for (uint32_t i = 0; i < pipeline->binding_count; i++) {
        writes[i] = (VkWriteDescriptorSet){
            .sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
            .dstBinding = i,
            .descriptorCount = 1,
            .descriptorType = pipeline->bindings[i],
        };
        describe(queue, &bindings[i], &writes[i], &descriptors[i]);
    }
    if (pipeline->binding_count && !queue->failure) {
        queue->gpu->push_descriptors(queue->commands, pipeline->bind_point, pipeline->layout, 0,
                                     pipeline->binding_count, writes);
    }
}
