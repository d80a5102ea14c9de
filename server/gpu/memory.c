// Blocks of memory, with Vulkan buffers over the whole of each.
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "server/gpu/private.h"

#define HOST_POINTER VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT
#define MAPPABLE (VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT)

// Drivers list their memory types best first. Returns -1 if none will do.
static int find_type(const struct gpu *gpu, uint32_t allowed, VkMemoryPropertyFlags flags)
{
    for (uint32_t i = 0; i < gpu->memory.memoryTypeCount; i++) {
        if (allowed & 1U << i && (gpu->memory.memoryTypes[i].propertyFlags & flags) == flags) {
            return (int)i;
        }
    }
    return -1;
}

static int choose_type(const struct gpu *gpu, uint32_t allowed, enum gpu_place place)
{
    if (place == GPU_DEVICE) {
        return find_type(gpu, allowed, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    }
    int mapped = find_type(gpu, allowed, MAPPABLE | VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    if (place == GPU_MAPPED && mapped >= 0) {
        return mapped;
    }
    // The CPU reads results from here, and reading uncached memory is a hundred times slower.
    int cached = find_type(gpu, allowed, MAPPABLE | VK_MEMORY_PROPERTY_HOST_CACHED_BIT);
    return cached >= 0 ? cached : find_type(gpu, allowed, MAPPABLE);
}

enum status memory_allocate(const struct gpu *gpu, VkMemoryRequirements needs, enum gpu_place place,
                            const void *import, VkDeviceMemory *memory, struct error *error)
{
    int type = choose_type(gpu, needs.memoryTypeBits, place);
    if (type < 0) {
        return error_set(error, STATUS_UNSUPPORTED, "the device has no suitable type of memory");
    }
    const VkMemoryAllocateInfo allocation = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
        .pNext = import,
        .allocationSize = needs.size,
        .memoryTypeIndex = (uint32_t)type,
    };
    VkResult result = vkAllocateMemory(gpu->device, &allocation, NULL, memory);
    // Some devices show the CPU only 256 MiB of their memory.
    if (place == GPU_MAPPED && result == VK_ERROR_OUT_OF_DEVICE_MEMORY) {
        return memory_allocate(gpu, needs, GPU_HOST, import, memory, error);
    }
    return vulkan_check(result, "allocate", error);
}

static enum status create_buffers(struct gpu_block *block, uint64_t size, struct error *error)
{
    const struct gpu *gpu = block->gpu;
    const VkExternalMemoryBufferCreateInfo external = {
        .sType = VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO,
        .handleTypes = block->is_exportable ? OPAQUE_DESCRIPTOR : HOST_POINTER,
    };
    VkBufferCreateInfo buffer = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .pNext = block->imported_size || block->is_exportable ? &external : NULL,
        .size = size,
        .usage = BLOCK_USAGE,
        SHARED_BY_QUEUES(gpu),
    };
    vulkan_check(vkCreateBuffer(gpu->device, &buffer, NULL, &block->buffer), "make a buffer",
                 error);
    buffer.usage = VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT;
    vulkan_check(vkCreateBuffer(gpu->device, &buffer, NULL, &block->fetch_buffer), "make a buffer",
                 error);
    return error->status;
}

// Gives the block its buffer and its memory, which is the mapping at block->data if there is one.
static enum status bind_memory(struct gpu_block *block, enum gpu_place place, uint64_t size,
                               uint32_t allowed_types, struct error *error)
{
    VkDevice device = block->gpu->device;
    if (create_buffers(block, size, error)) {
        return error->status;
    }
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(device, block->fetch_buffer, &needs);
    allowed_types &= needs.memoryTypeBits;
    vkGetBufferMemoryRequirements(device, block->buffer, &needs);
    needs.memoryTypeBits &= allowed_types;
    // An importer must name the allocation's exact size, and sizes are multiples of any alignment.
    needs.size = block->imported_size || block->is_exportable ? size : needs.size;
    const VkImportMemoryHostPointerInfoEXT import = {
        .sType = VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT,
        .handleType = HOST_POINTER,
        .pHostPointer = block->data,
    };
    const VkExportMemoryAllocateInfo export = {
        .sType = VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO,
        .handleTypes = OPAQUE_DESCRIPTOR,
    };
    const void *external = block->is_exportable   ? (const void *)&export
                           : block->imported_size ? &import
                                                  : NULL;
    block->memory_type = (uint32_t)choose_type(block->gpu, needs.memoryTypeBits, place);
    if (memory_allocate(block->gpu, needs, place, external, &block->memory, error)) {
        return error->status;
    }
    vulkan_check(vkBindBufferMemory(device, block->buffer, block->memory, 0), "bind memory", error);
    vulkan_check(vkBindBufferMemory(device, block->fetch_buffer, block->memory, 0), "bind memory",
                 error);
    return error->status;
}

enum status gpu_block_create(struct gpu *gpu, enum gpu_place place, uint64_t size,
                             struct gpu_block **result, struct error *error)
{
    struct gpu_block *block = calloc(1, sizeof *block);
    if (!block) {
        return error_no_memory(error);
    }
    block->gpu = gpu;
    if (bind_memory(block, place, size, UINT32_MAX, error) ||
        (place != GPU_DEVICE &&
         vulkan_check(vkMapMemory(gpu->device, block->memory, 0, VK_WHOLE_SIZE, 0, &block->data),
                      "map memory", error))) {
        gpu_block_destroy(block);
        return error->status;
    }
    *result = block;
    return STATUS_OK;
}

enum status gpu_block_create_exportable(struct gpu *gpu, uint64_t size, struct gpu_block **result,
                                        struct error *error)
{
    struct gpu_block *block = calloc(1, sizeof *block);
    if (!block) {
        return error_no_memory(error);
    }
    block->gpu = gpu;
    block->is_exportable = true;
    if (bind_memory(block, GPU_DEVICE, size, UINT32_MAX, error)) {
        gpu_block_destroy(block);
        return error->status;
    }
    *result = block;
    return STATUS_OK;
}

enum status gpu_block_import(struct gpu *gpu, int memfd, uint64_t size, struct gpu_block **result,
                             struct error *error)
{
    struct gpu_block *block = calloc(1, sizeof *block);
    if (!block) {
        return error_no_memory(error);
    }
    block->gpu = gpu;
    block->data = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, memfd, 0);
    if (block->data == MAP_FAILED) {
        error_errno(error, STATUS_INVALID, "cannot map the shared memory for writing");
        goto fail;
    }
    block->imported_size = size;

    VkMemoryHostPointerPropertiesEXT pointer = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_HOST_POINTER_PROPERTIES_EXT,
    };
    if (vulkan_check(gpu->host_pointer_properties(gpu->device, HOST_POINTER, block->data, &pointer),
                     "import shared memory", error) ||
        bind_memory(block, GPU_HOST, size, pointer.memoryTypeBits, error)) {
        goto fail;
    }
    *result = block;
    return STATUS_OK;
fail:
    gpu_block_destroy(block);
    return error->status;
}

void gpu_block_destroy(struct gpu_block *block)
{
    if (!block) {
        return;
    }
    vkDestroyBuffer(block->gpu->device, block->buffer, NULL);
    vkDestroyBuffer(block->gpu->device, block->fetch_buffer, NULL);
    vkFreeMemory(block->gpu->device, block->memory, NULL);
    if (block->imported_size) {
        munmap(block->data, block->imported_size);
    }
    free(block);
}

void *gpu_span_data(struct gpu_span span)
{
    return (char *)span.block->data + span.offset;
}

bool memory_can_import(struct gpu *gpu)
{
    int memfd = gpu->host_pointer_properties ? memfd_create("kiln-probe", MFD_CLOEXEC) : -1;
    if (memfd < 0) {
        return false;
    }
    struct gpu_block *block = NULL;
    bool works = ftruncate(memfd, GPU_IMPORT_ALIGNMENT) == 0 &&
                 !gpu_block_import(gpu, memfd, GPU_IMPORT_ALIGNMENT, &block, &(struct error){0});
    gpu_block_destroy(block);
    close(memfd);
    return works;
}
