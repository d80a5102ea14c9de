// Render targets, and the headless graphics pass that draws with them.
#include <stdlib.h>
#include <string.h>

#include "server/gpu/private.h"

#define DEPTH_FORMAT VK_FORMAT_D32_SFLOAT

struct gpu_render_target {
    struct gpu_pipeline *pipeline;
    struct gpu_image color;
    struct gpu_image depth;
    VkRect2D area;
};

static enum status create_attachment(const struct gpu_render_target *render_target,
                                     struct gpu_image *image, VkFormat format, struct error *error)
{
    bool is_depth = format == DEPTH_FORMAT;
    const VkImageCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
        .imageType = VK_IMAGE_TYPE_2D,
        .format = format,
        .extent = {render_target->area.extent.width, render_target->area.extent.height, 1},
        .mipLevels = 1,
        .arrayLayers = 1,
        .samples = image->gpu->info.samples,
        .usage = is_depth ? VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT
                          : VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT,
    };
    VkImageFormatProperties most;
    if (vkGetPhysicalDeviceImageFormatProperties(image->gpu->physical, format, info.imageType,
                                                 info.tiling, info.usage, 0, &most) ||
        !(most.sampleCounts & info.samples)) {
        return error_set(error, STATUS_UNSUPPORTED,
                         "this device cannot draw in that format; try rgba8");
    }
    return image_build(image, &info,
                       is_depth ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_COLOR_BIT, error);
}

static enum status compile(struct gpu_render_target *render_target, const VkShaderModule modules[2],
                           VkFormat format, struct error *error)
{
    const struct gpu *gpu = render_target->pipeline->gpu;
    const VkPipelineShaderStageCreateInfo stages[] = {
        {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, .stage = VK_SHADER_STAGE_VERTEX_BIT,
         modules[0], "main"},
        {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, .stage = VK_SHADER_STAGE_FRAGMENT_BIT,
         modules[1], "main"},
    };
    const VkViewport viewport = {
        0, 0, (float)render_target->area.extent.width, (float)render_target->area.extent.height,
        0, 1};
    const VkPipelineRenderingCreateInfo formats = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
        .colorAttachmentCount = 1,
        .pColorAttachmentFormats = &format,
        .depthAttachmentFormat = DEPTH_FORMAT,
    };
    const VkPipelineVertexInputStateCreateInfo no_input = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO};
    const VkPipelineInputAssemblyStateCreateInfo triangles = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
        .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST,
    };
    const VkPipelineViewportStateCreateInfo view = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO,
        .viewportCount = 1,
        .pViewports = &viewport,
        .scissorCount = 1,
        .pScissors = &render_target->area,
    };
    const VkPipelineRasterizationStateCreateInfo raster = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
    const VkPipelineMultisampleStateCreateInfo samples = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
        .rasterizationSamples = gpu->info.samples,
    };
    const VkPipelineDepthStencilStateCreateInfo depth = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO,
        .depthTestEnable = VK_TRUE,
        .depthWriteEnable = VK_TRUE,
        .depthCompareOp = VK_COMPARE_OP_GREATER,
    };
    const VkPipelineColorBlendStateCreateInfo opaque = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
        .attachmentCount = 1,
        .pAttachments = &(VkPipelineColorBlendAttachmentState){.colorWriteMask = 0xf},
    };
    const VkGraphicsPipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
        .pNext = &formats,
        .stageCount = COUNT_OF(stages),
        .pStages = stages,
        .pVertexInputState = &no_input,
        .pInputAssemblyState = &triangles,
        .pViewportState = &view,
        .pRasterizationState = &raster,
        .pMultisampleState = &samples,
        .pDepthStencilState = &depth,
        .pColorBlendState = &opaque,
        .layout = render_target->pipeline->layout,
    };
    return vulkan_check(vkCreateGraphicsPipelines(gpu->device, gpu->cache, 1, &info, NULL,
                                                  &render_target->pipeline->pipeline),
                        "compile the drawing pipeline", error);
}

enum status gpu_render_target_create(struct gpu *gpu, const struct gpu_render_target_desc *desc,
                                     struct gpu_render_target **result, struct error *error)
{
    struct gpu_render_target *render_target = calloc(1, sizeof *render_target);
    if (!render_target) {
        return error_no_memory(error);
    }
    render_target->color = render_target->depth = (struct gpu_image){gpu, TEXTURE_2D};
    render_target->area.extent = (VkExtent2D){desc->target.extent[0], desc->target.extent[1]};
    VkFormat format = format_to_vulkan(desc->target.format);
    VkShaderModule modules[2] = {0};
    if (create_attachment(render_target, &render_target->color, format, error) ||
        create_attachment(render_target, &render_target->depth, DEPTH_FORMAT, error) ||
        pipeline_prepare(gpu, &desc->vertex, VK_SHADER_STAGE_VERTEX_BIT, &render_target->pipeline,
                         error) ||
        pipeline_load_module(gpu, desc->vertex.code, desc->vertex.code_size, &modules[0], error) ||
        pipeline_load_module(gpu, desc->fragment_code, desc->fragment_code_size, &modules[1],
                             error) ||
        compile(render_target, modules, format, error)) {
        gpu_render_target_destroy(render_target);
    } else {
        *result = render_target;
    }
    vkDestroyShaderModule(gpu->device, modules[0], NULL);
    vkDestroyShaderModule(gpu->device, modules[1], NULL);
    return error->status;
}

void gpu_render_target_destroy(struct gpu_render_target *render_target)
{
    if (render_target) {
        gpu_pipeline_destroy(render_target->pipeline);
        image_release(&render_target->color);
        image_release(&render_target->depth);
        free(render_target);
    }
}

// The barriers between levels leave the graphics stages out, as a compute queue has none. So a pass
// has a full one on each side, which also changes its images' layouts.
static void full_barrier(struct gpu_queue *queue, const VkImageMemoryBarrier *images,
                         uint32_t count)
{
    const VkMemoryBarrier memory = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
    };
    vkCmdPipelineBarrier(queue->commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                         VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 1, &memory, 0, NULL, count, images);
}

static VkImageMemoryBarrier transition(const struct gpu_image *image, VkImageAspectFlags aspect,
                                       VkImageLayout from, VkImageLayout to)
{
    return (VkImageMemoryBarrier){
        .sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
        .oldLayout = from,
        .newLayout = to,
        .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .image = image->image,
        .subresourceRange = {aspect, 0, 1, 0, 1},
    };
}

void gpu_record_draw(struct gpu_queue *queue, const struct gpu_render_target *render_target,
                     const struct gpu_image *target, const struct gpu_bound *bindings,
                     const void *push)
{
    VkRenderingAttachmentInfo color = {
        .sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
        .imageView = render_target->color.view,
        .imageLayout = VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL,
        .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
        .storeOp = VK_ATTACHMENT_STORE_OP_STORE,
    };
    memcpy(&color.clearValue.color, push, sizeof color.clearValue.color);
    const VkRenderingAttachmentInfo depth = {
        .sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
        .imageView = render_target->depth.view,
        .imageLayout = VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL,
        .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
        .storeOp = VK_ATTACHMENT_STORE_OP_DONT_CARE,
    };
    const VkRenderingInfo rendering = {
        .sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
        .renderArea = render_target->area,
        .layerCount = 1,
        .colorAttachmentCount = 1,
        .pColorAttachments = &color,
        .pDepthAttachment = &depth,
    };
    const VkImageMemoryBarrier before[] = {
        transition(&render_target->color, VK_IMAGE_ASPECT_COLOR_BIT, VK_IMAGE_LAYOUT_UNDEFINED,
                   color.imageLayout),
        transition(&render_target->depth, VK_IMAGE_ASPECT_DEPTH_BIT, VK_IMAGE_LAYOUT_UNDEFINED,
                   depth.imageLayout),
    };
    full_barrier(queue, before, COUNT_OF(before));
    vkCmdBeginRendering(queue->commands, &rendering);
    gpu_record_arguments(queue, render_target->pipeline, bindings, push);
    vkCmdDrawIndirect(queue->commands, bindings->span.block->buffer, bindings->span.offset, 1, 0);
    vkCmdEndRendering(queue->commands);

    const VkImageMemoryBarrier after =
        transition(&render_target->color, VK_IMAGE_ASPECT_COLOR_BIT, color.imageLayout,
                   VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL);
    full_barrier(queue, &after, 1);
    const VkImageSubresourceLayers layer = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1};
    const VkImageResolve whole = {
        .srcSubresource = layer,
        .dstSubresource = layer,
        .extent = {render_target->area.extent.width, render_target->area.extent.height, 1},
    };
    vkCmdResolveImage(queue->commands, render_target->color.image, after.newLayout, target->image,
                      VK_IMAGE_LAYOUT_GENERAL, 1, &whole);
}
