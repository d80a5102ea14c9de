// Tables of descriptors, and the dispatches that run one kernel for many jobs out of them.
//
// A table cannot change while a batch uses it, so there are several, and each batch takes one. A
// job has the same position in all of them. Positions only rise, and wrap round a table, so a job
// that has not run for a long time loses its place without anyone keeping track of it.
#include <stdlib.h>

#include "server/base/arithmetic.h"
#include "server/gpu/private.h"

enum {
    TABLES = 4, // a batch that finds none free goes without bundles
    ENTRIES = 8192,
    // A table is divided into pages, each a descriptor set as large as the device allows.
    LEAST_PAGE_ENTRIES = 16,
    // Without partial binding every entry of a page is written for each batch, so pages are small.
    FULLY_BOUND_PAGE_ENTRIES = 64,
    LEAST_PUSH_STRIDE = 32,
    PENDING_WRITES = 256,
};

// What a table holds at the first of a job's entries.
struct record {
    uint64_t position;
    uint32_t revision;
    uint16_t length;
    bool is_used; // by the open batch; only kept without partial binding
};

struct table {
    bool is_taken;
    struct gpu_span pushes; // each entry has a stride of it
    VkDescriptorSet pages[ENTRIES / LEAST_PAGE_ENTRIES];
    struct record records[ENTRIES];
};

struct tables {
    uint32_t page_entries;
    uint32_t push_stride;
    VkDescriptorSetLayout set_layout;
    VkPipelineLayout layout;
    VkDescriptorPool pool;
    struct gpu_block *pushes;
    uint64_t next_position;

    // For the open batch.
    uint64_t oldest_position;
    VkDescriptorSet bound_page;
    uint32_t first_pending; // the entry of pending[0]
    uint32_t pending_count;
    VkDescriptorBufferInfo pending[PENDING_WRITES];

    struct table all[TABLES];
};

static enum status create_layouts(struct gpu *gpu, struct tables *tables, struct error *error)
{
    const VkDescriptorSetLayoutBindingFlagsCreateInfo partly = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO,
        .bindingCount = 1,
        .pBindingFlags = &(VkDescriptorBindingFlags){VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT},
    };
    const VkDescriptorSetLayoutCreateInfo set = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
        .pNext = gpu->binds_partly ? &partly : NULL,
        .bindingCount = 1,
        .pBindings =
            &(VkDescriptorSetLayoutBinding){0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                            tables->page_entries, VK_SHADER_STAGE_COMPUTE_BIT},
    };
    const VkPipelineLayoutCreateInfo layout = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
        .setLayoutCount = 1,
        .pSetLayouts = &tables->set_layout,
        .pushConstantRangeCount = 1,
        .pPushConstantRanges = &(VkPushConstantRange){VK_SHADER_STAGE_COMPUTE_BIT, 0,
                                                      GPU_BUNDLE_JOBS * sizeof(uint16_t)},
    };
    if (!vulkan_check(vkCreateDescriptorSetLayout(gpu->device, &set, NULL, &tables->set_layout),
                      "lay out a table", error)) {
        vulkan_check(vkCreatePipelineLayout(gpu->device, &layout, NULL, &tables->layout),
                     "lay out a table", error);
    }
    return error->status;
}

enum status tables_create(struct gpu *gpu, struct error *error)
{
    uint64_t most =
        smaller(gpu->info.storage_buffers, gpu->binds_partly ? ENTRIES : FULLY_BOUND_PAGE_ENTRIES);
    if (most < LEAST_PAGE_ENTRIES) {
        return STATUS_OK;
    }
    struct tables *tables = gpu->tables = calloc(1, sizeof *tables);
    if (!tables) {
        return error_no_memory(error);
    }
    tables->page_entries = 1U << (63 - __builtin_clzll(most));
    tables->push_stride = (uint32_t)larger(LEAST_PUSH_STRIDE, gpu->info.binding_alignment);
    tables->next_position = ENTRIES; // so that position 0 is long out of date
    const VkDescriptorPoolCreateInfo pool = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
        .maxSets = TABLES * ENTRIES / tables->page_entries,
        .poolSizeCount = 1,
        .pPoolSizes = &(VkDescriptorPoolSize){VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, TABLES * ENTRIES},
    };
    uint64_t push_bytes = (uint64_t)ENTRIES * tables->push_stride;
    if (create_layouts(gpu, tables, error) ||
        vulkan_check(vkCreateDescriptorPool(gpu->device, &pool, NULL, &tables->pool),
                     "make a pool of descriptors", error) ||
        gpu_block_create(gpu, GPU_MAPPED, TABLES * push_bytes, &tables->pushes, error)) {
        return error->status;
    }
    for (size_t i = 0; i < TABLES; i++) {
        tables->all[i].pushes = (struct gpu_span){tables->pushes, i * push_bytes, push_bytes};
    }
    return STATUS_OK;
}

void tables_destroy(struct gpu *gpu)
{
    struct tables *tables = gpu->tables;
    if (tables) {
        gpu_block_destroy(tables->pushes);
        vkDestroyDescriptorPool(gpu->device, tables->pool, NULL);
        vkDestroyPipelineLayout(gpu->device, tables->layout, NULL);
        vkDestroyDescriptorSetLayout(gpu->device, tables->set_layout, NULL);
        free(tables);
    }
}

VkPipelineLayout tables_layout(const struct gpu *gpu)
{
    return gpu->tables->layout;
}

// How many entries a job takes.
static uint32_t length_of(const struct tables *tables, uint32_t binding_count, uint32_t push_size)
{
    return (uint32_t)larger(larger(1, binding_count + (push_size > 0)),
                            round_up(push_size, tables->push_stride) / tables->push_stride);
}

uint32_t gpu_bundle_width(const struct gpu *gpu, const struct gpu_pipeline_desc *desc)
{
    if (!gpu->tables || desc->binding_count > GPU_BUNDLE_BINDINGS) {
        return 0;
    }
    for (uint32_t i = 0; i < desc->binding_count; i++) {
        if (desc->bindings[i] != GPU_STORAGE_BUFFER && desc->bindings[i] != GPU_UNIFORM_BUFFER) {
            return 0;
        }
    }
    return gpu->tables->page_entries;
}

// The open batch's table, or NULL. It takes the lowest that is free, as that has most jobs already.
static struct table *table_of(struct gpu_queue *queue)
{
    struct tables *tables = queue->gpu->tables;
    struct gpu_batch *batch = queue_open_batch(queue);
    for (size_t i = 0; !batch->table && i < TABLES; i++) {
        if (!tables->all[i].is_taken) {
            batch->table = &tables->all[i];
            batch->table->is_taken = true;
            tables->oldest_position = tables->next_position;
            tables->bound_page = VK_NULL_HANDLE;
        }
    }
    return batch->table;
}

void table_release(struct table *table)
{
    table->is_taken = false;
}

// A position is given up when it is halfway to being overwritten, which leaves every batch room for
// new jobs beside those that it finds.
static bool is_current(const struct tables *tables, const struct gpu_table_entry *entry)
{
    return tables->next_position - entry->position <= ENTRIES / 2;
}

static void use_record(const struct gpu *gpu, struct record *record)
{
    gpu->tables->oldest_position = smaller(gpu->tables->oldest_position, record->position);
    record->is_used = !gpu->binds_partly;
}

bool gpu_table_find(struct gpu_queue *queue, const struct gpu_table_entry *entry)
{
    struct table *table = table_of(queue);
    if (!table || !is_current(queue->gpu->tables, entry)) {
        return false;
    }
    struct record *record = &table->records[entry->position % ENTRIES];
    if (record->position != entry->position || record->revision != entry->revision) {
        return false;
    }
    use_record(queue->gpu, record);
    return true;
}

static void flush_writes(const struct gpu *gpu, const struct table *table)
{
    struct tables *tables = gpu->tables;
    if (tables->pending_count) {
        const VkWriteDescriptorSet write = {
            .sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
            .dstSet = table->pages[tables->first_pending / tables->page_entries],
            .dstArrayElement = tables->first_pending % tables->page_entries,
            .descriptorCount = tables->pending_count,
            .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
            .pBufferInfo = tables->pending,
        };
        vkUpdateDescriptorSets(gpu->device, 1, &write, 0, NULL);
        tables->pending_count = 0;
    }
}

// Consecutive entries of a page go to the driver in one call.
static void write_entry(const struct gpu *gpu, const struct table *table, uint32_t index,
                        struct gpu_span span)
{
    struct tables *tables = gpu->tables;
    if (index != tables->first_pending + tables->pending_count ||
        index % tables->page_entries == 0 || tables->pending_count == PENDING_WRITES) {
        flush_writes(gpu, table);
    }
    tables->first_pending = index - tables->pending_count;
    tables->pending[tables->pending_count++] = descriptor_of_span(span);
}

// False if the new position would overwrite a job of the open batch.
static bool assign_position(struct tables *tables, struct gpu_table_entry *entry, uint32_t length)
{
    uint64_t position = tables->next_position;
    if (position % tables->page_entries + length > tables->page_entries) {
        position = round_up(position, tables->page_entries);
    }
    if (position + length - tables->oldest_position > ENTRIES) {
        return false;
    }
    tables->next_position = position + length;
    entry->position = position;
    entry->page = position % ENTRIES / tables->page_entries;
    return true;
}

static bool require_page(const struct gpu *gpu, VkDescriptorSet *page)
{
    const VkDescriptorSetAllocateInfo order = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
        .descriptorPool = gpu->tables->pool,
        .descriptorSetCount = 1,
        .pSetLayouts = &gpu->tables->set_layout,
    };
    return *page || vkAllocateDescriptorSets(gpu->device, &order, page) == VK_SUCCESS;
}

bool gpu_table_enter(struct gpu_queue *queue, struct gpu_table_entry *entry,
                     const struct gpu_pipeline *pipeline, const struct gpu_span *spans,
                     const void *push)
{
    const struct gpu *gpu = queue->gpu;
    struct tables *tables = gpu->tables;
    struct table *table = table_of(queue);
    uint32_t length = length_of(tables, pipeline->binding_count, pipeline->push_size);
    if (!table || (!is_current(tables, entry) && !assign_position(tables, entry, length)) ||
        !require_page(gpu, &table->pages[entry->page])) {
        return false;
    }
    uint32_t first = entry->position % ENTRIES;
    const struct gpu_span pushes = {tables->pushes,
                                    table->pushes.offset + (uint64_t)first * tables->push_stride,
                                    pipeline->push_size};
    if (pushes.size) {
        memcpy(gpu_span_data(pushes), push, pushes.size);
    }
    struct record *record = &table->records[first];
    for (uint32_t i = 0; record->position != entry->position && i < length; i++) {
        write_entry(gpu, table, first + i, i < pipeline->binding_count ? spans[i] : pushes);
    }
    *record = (struct record){entry->position, entry->revision, (uint16_t)length};
    use_record(gpu, record);
    return true;
}

// Without partial binding, no entry of a bound page may name a buffer that could be destroyed.
static void evict_unused(const struct gpu *gpu, struct table *table, uint32_t page)
{
    struct record *first = &table->records[(size_t)page * gpu->tables->page_entries];
    struct record *end = first + gpu->tables->page_entries;
    struct record *record = first;
    while (record < end && !record->is_used) {
        record++;
    }
    for (record = record < end ? first : end; record < end;) {
        if (record->is_used) {
            record->is_used = false;
            record += record->length;
        } else {
            write_entry(gpu, table, (uint32_t)(record - table->records), (struct gpu_span){0});
            record++->position = 0;
        }
    }
}

void gpu_table_close(struct gpu_queue *queue)
{
    const struct gpu *gpu = queue->gpu;
    const struct tables *tables = gpu->tables;
    struct table *table = queue_open_batch(queue)->table;
    if (!table) {
        return;
    }
    for (uint64_t page = tables->oldest_position / tables->page_entries;
         !gpu->binds_partly && page * tables->page_entries < tables->next_position; page++) {
        evict_unused(gpu, table, page % (ENTRIES / tables->page_entries));
    }
    flush_writes(gpu, table);
}

void gpu_record_bundle(struct gpu_queue *queue, const struct gpu_bundle *bundle)
{
    struct tables *tables = queue->gpu->tables;
    VkDescriptorSet page = queue_open_batch(queue)->table->pages[bundle->entries[0]->page];
    uint16_t list[GPU_BUNDLE_JOBS] = {0};
    for (uint32_t job = 0; job < bundle->count; job++) {
        list[job] = bundle->entries[job]->position & (tables->page_entries - 1);
    }
    // Any other pipeline has pushed descriptors in the page's place.
    if (page != tables->bound_page || !queue->bound || !queue->bound->is_batched) {
        vkCmdBindDescriptorSets(queue->commands, VK_PIPELINE_BIND_POINT_COMPUTE, tables->layout, 0,
                                1, &page, 0, NULL);
        tables->bound_page = page;
    }
    record_pipeline(queue, bundle->pipeline);
    queue->gpu->in_bundled_level = true;
    vkCmdPushConstants(queue->commands, tables->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof list,
                       list);
    vkCmdDispatch(queue->commands, bundle->groups[0], bundle->groups[1], bundle->count);
}
