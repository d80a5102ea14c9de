// Compute pipelines, and the driver's cache of them.
#include <stdlib.h>

#include "server/gpu/private.h"

enum {
    MAX_CONSTANTS = 16
};

static enum status create_layout(struct gpu_pipeline *pipeline, struct error *error)
{
    VkDevice device = pipeline->gpu->device;
    VkDescriptorSetLayoutBinding bindings[LIMIT_KERNEL_RESOURCES];
    for (uint32_t i = 0; i < pipeline->binding_count; i++) {
        bindings[i] = (VkDescriptorSetLayoutBinding){
            .binding = i,
            .descriptorType = pipeline->bindings[i],
            .descriptorCount = 1,
            .stageFlags = pipeline->stage,
        };
    }
    const VkDescriptorSetLayoutCreateInfo set = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
        .flags = VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR,
        .bindingCount = pipeline->binding_count,
        .pBindings = bindings,
    };
    if (vulkan_check(vkCreateDescriptorSetLayout(device, &set, NULL, &pipeline->set_layout),
                     "lay out the kernel's resources", error)) {
        return error->status;
    }
    const VkPushConstantRange push = {pipeline->stage, 0, pipeline->push_size};
    const VkPipelineLayoutCreateInfo layout = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
        .setLayoutCount = 1,
        .pSetLayouts = &pipeline->set_layout,
        .pushConstantRangeCount = pipeline->push_size > 0,
        .pPushConstantRanges = &push,
    };
    return vulkan_check(vkCreatePipelineLayout(device, &layout, NULL, &pipeline->layout),
                        "lay out the kernel's parameters", error);
}

static enum status compile(struct gpu_pipeline *pipeline, const struct gpu_pipeline_desc *desc,
                           VkShaderModule module, struct error *error)
{
    VkSpecializationMapEntry entries[MAX_CONSTANTS];
    for (uint32_t i = 0; i < MAX_CONSTANTS; i++) {
        entries[i] = (VkSpecializationMapEntry){i, i * sizeof(uint32_t), sizeof(uint32_t)};
    }
    const VkSpecializationInfo constants = {
        .mapEntryCount = desc->constant_count,
        .pMapEntries = entries,
        .dataSize = desc->constant_count * sizeof(uint32_t),
        .pData = desc->constants,
    };
    const VkComputePipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
        .stage.flags =
            desc->full_subgroups ? VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT : 0,
        .stage.stage = VK_SHADER_STAGE_COMPUTE_BIT,
        .stage.module = module,
        .stage.pName = "main",
        .stage.pSpecializationInfo = desc->constant_count ? &constants : NULL,
        .layout = pipeline->layout,
    };
    const struct gpu *gpu = pipeline->gpu;
    return vulkan_check(
        vkCreateComputePipelines(gpu->device, gpu->cache, 1, &info, NULL, &pipeline->pipeline),
        "compile the kernel", error);
}

enum status pipeline_prepare(struct gpu *gpu, const struct gpu_pipeline_desc *desc,
                             VkShaderStageFlags stage, struct gpu_pipeline **result,
                             struct error *error)
{
    static const VkDescriptorType types[] = {
        [GPU_STORAGE_BUFFER] = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
        [GPU_UNIFORM_BUFFER] = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER,
        [GPU_UNIFORM_TEXELS] = VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER,
        [GPU_STORAGE_TEXELS] = VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER,
        [GPU_SAMPLED_IMAGE] = VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE,
        [GPU_STORAGE_IMAGE] = VK_DESCRIPTOR_TYPE_STORAGE_IMAGE,
        [GPU_COMBINED_IMAGE] = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER,
        [GPU_SAMPLER] = VK_DESCRIPTOR_TYPE_SAMPLER,
    };
    struct gpu_pipeline *pipeline = calloc(1, sizeof *pipeline);
    if (!pipeline) {
        return error_no_memory(error);
    }
    pipeline->gpu = gpu;
    pipeline->stage = stage;
    pipeline->bind_point = stage == VK_SHADER_STAGE_COMPUTE_BIT ? VK_PIPELINE_BIND_POINT_COMPUTE
                                                                : VK_PIPELINE_BIND_POINT_GRAPHICS;
    pipeline->push_size = desc->push_size;
    pipeline->binding_count = desc->binding_count;
    for (uint32_t i = 0; i < desc->binding_count; i++) {
        pipeline->bindings[i] = types[desc->bindings[i]];
    }
    pipeline->is_batched = desc->width > 0;
    if (pipeline->is_batched) {
        pipeline->layout = tables_layout(gpu);
    } else if (create_layout(pipeline, error)) {
        gpu_pipeline_destroy(pipeline);
        return error->status;
    }
    *result = pipeline;
    return STATUS_OK;
}

enum status pipeline_load_module(const struct gpu *gpu, const uint32_t *code, size_t size,
                                 VkShaderModule *module, struct error *error)
{
    const VkShaderModuleCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
        .codeSize = size,
        .pCode = code,
    };
    return vulkan_check(vkCreateShaderModule(gpu->device, &info, NULL, module), "load the kernel",
                        error);
}

enum status gpu_pipeline_create(struct gpu *gpu, const struct gpu_pipeline_desc *desc,
                                struct gpu_pipeline **result, struct error *error)
{
    struct gpu_pipeline *pipeline = NULL;
    VkShaderModule module = VK_NULL_HANDLE;
    pipeline_prepare(gpu, desc, VK_SHADER_STAGE_COMPUTE_BIT, &pipeline, error);
    if (!pipeline || pipeline_load_module(gpu, desc->code, desc->code_size, &module, error) ||
        compile(pipeline, desc, module, error)) {
        gpu_pipeline_destroy(pipeline);
    } else {
        *result = pipeline;
    }
    vkDestroyShaderModule(gpu->device, module, NULL);
    return error->status;
}

void gpu_pipeline_destroy(struct gpu_pipeline *pipeline)
{
    if (!pipeline) {
        return;
    }
    VkDevice device = pipeline->gpu->device;
    vkDestroyPipeline(device, pipeline->pipeline, NULL);
    if (!pipeline->is_batched) {
        vkDestroyPipelineLayout(device, pipeline->layout, NULL);
    }
    vkDestroyDescriptorSetLayout(device, pipeline->set_layout, NULL);
    free(pipeline);
}

void gpu_cache_load(struct gpu *gpu, const void *data, size_t size)
{
    const VkPipelineCacheCreateInfo cache = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
        .initialDataSize = size,
        .pInitialData = data,
    };
    if (vkCreatePipelineCache(gpu->device, &cache, NULL, &gpu->cache) != VK_SUCCESS) {
        gpu->cache = VK_NULL_HANDLE;
    }
}

void *gpu_cache_save(struct gpu *gpu, size_t *size)
{
    if (!gpu->cache || vkGetPipelineCacheData(gpu->device, gpu->cache, size, NULL) != VK_SUCCESS) {
        return NULL;
    }
    void *data = malloc(*size);
    if (data && vkGetPipelineCacheData(gpu->device, gpu->cache, size, data) != VK_SUCCESS) {
        free(data);
        return NULL;
    }
    return data;
}
