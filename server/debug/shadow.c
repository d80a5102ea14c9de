// Lays out the shadow buffer of one sanitized dispatch.
#include "server/debug/shadow.h"

#include <stdlib.h>

#include "server/base/arithmetic.h"
#include "server/compile/sanitize/layout.h"
#include "server/resource/kernel.h"

// More would check larger dispatches, and take more of the client's memory.
#define MOST_SHADOW_BYTES (UINT64_C(2) << 30)

// What an indirect dispatch gets for its groups, whose number only the GPU knows.
#define INDIRECT_GROUP_BYTES (UINT64_C(32) << 20)

// One of the kernel's resources, as it is bound.
struct bound {
    const struct kernel_resource *resource;
    const struct resource_cells *cells;
    const struct use *use;
    uint64_t element_bytes;
    uint64_t elements;
    uint32_t set; // resources with the same number share their cells
};

struct layout {
    const struct shadow_request *request;
    struct kernel *kernel;
    struct bound bound[LIMIT_KERNEL_RESOURCES];
    uint32_t count;
    uint64_t *header;
    uint64_t words, most_words;
};

static uint64_t first_site(const struct kernel *kernel)
{
    return SHADOW_FIRST_SITE(kernel->interface.parameters.count);
}

uint64_t shadow_result_bytes(const struct kernel *kernel)
{
    return (first_site(kernel) + kernel->instrumentation.sites.count * SITE_WORDS) *
           sizeof(uint64_t);
}

static struct bound describe(const struct layout *layout, uint32_t index)
{
    const struct use *use = &layout->request->launch->uses[index];
    struct bound bound = {&layout->kernel->interface.resources[index],
                          &layout->kernel->instrumentation.resources[index], use, .set = index};
    uint64_t size = use->range.size;
    if (use->texture) {
        const struct gpu_image_desc *desc = &use->texture->desc;
        bound.element_bytes = texel_size(desc->format);
        size = texture_box_bytes(desc, texture_mip_box(desc, use->view.mip));
    } else if (bound.resource->kind == GPU_STORAGE_BUFFER) {
        bound.element_bytes = bound.resource->stride;
        size -= bound.resource->header;
    } else if (use->view.format) {
        bound.element_bytes = texel_size(use->view.format);
    }
    bound.elements = bound.element_bytes ? size / bound.element_bytes : 0;
    return bound;
}

static bool overlaps(const struct use *a, const struct use *b)
{
    return use_resource(a) == use_resource(b) &&
           larger(a->range.offset, b->range.offset) <
               smaller(a->range.offset + a->range.size, b->range.offset + b->range.size);
}

// Whether the same cells can stand for the same bytes in both.
static bool can_share(const struct bound *a, const struct bound *b)
{
    if (!a->cells->shape || a->cells->shape != b->cells->shape ||
        a->element_bytes != b->element_bytes || !a->elements || !b->elements) {
        return false;
    }
    uint64_t first = a->use->range.offset;
    uint64_t second = b->use->range.offset;
    bool is_only_elements = !a->use->texture && !a->cells->header_cells;
    return first == second ||
           (is_only_elements && first % a->element_bytes == second % a->element_bytes);
}

static void join(struct layout *layout, uint32_t first, uint32_t second)
{
    uint32_t old = layout->bound[second].set;
    for (uint32_t i = 0; i < layout->count; i++) {
        struct bound *bound = &layout->bound[i];
        bound->set = bound->set == old ? layout->bound[first].set : bound->set;
    }
    layout->request->aliases[first] = (uint8_t)(second + 1);
    layout->request->aliases[second] = (uint8_t)(first + 1);
    layout->request->launch->program = &layout->kernel->instrumentation.alias_program;
}

// Finds the resources that are bound to the same memory, where at least one of them is written.
static void find_aliases(struct layout *layout)
{
    for (uint32_t i = 0; i < layout->count; i++) {
        for (uint32_t j = 0; j < i; j++) {
            const struct bound *a = &layout->bound[j];
            const struct bound *b = &layout->bound[i];
            if (!(a->resource->writable || b->resource->writable) || !overlaps(a->use, b->use)) {
                continue;
            }
            bool shares = can_share(a, b);
            if (shares) {
                join(layout, j, i);
            }
            if (!shares || a->cells->is_sampled || b->cells->is_sampled) {
                notes_add(layout->request->notes,
                          "%.*s: races between %.*s and %.*s are not checked: they are bound to "
                          "the same memory, and %s",
                          TEXT_ARGUMENTS(layout->kernel->interface.name),
                          TEXT_ARGUMENTS(a->resource->name), TEXT_ARGUMENTS(b->resource->name),
                          shares ? "one is sampled" : "see it in different ways");
            }
        }
    }
}

// How many cells lie between the start of a set and that of one of its members.
static uint64_t cells_before(const struct bound *bound, uint64_t start)
{
    return (bound->use->range.offset - start) / larger(bound->element_bytes, 1) *
           bound->cells->element_cells;
}

static void place_set(struct layout *layout, uint32_t set)
{
    const struct bound *written = NULL;
    uint64_t start = UINT64_MAX;
    for (const struct bound *bound = layout->bound; bound < layout->bound + layout->count;
         bound++) {
        if (bound->set == set) {
            written = bound->resource->writable && bound->cells->shape ? bound : written;
            start = smaller(start, bound->use->range.offset);
        }
    }
    double cells = 0; // which could overflow an integer
    for (const struct bound *bound = layout->bound; bound < layout->bound + layout->count;
         bound++) {
        double end = (double)cells_before(bound, start) + bound->cells->header_cells +
                     (double)bound->elements * bound->cells->element_cells;
        cells = bound->set == set && end > cells ? end : cells;
    }
    if (!written) {
        return;
    }
    if (cells > (double)(layout->most_words - layout->words)) {
        notes_add(
            layout->request->notes,
            "%.*s: races in %.*s are not checked: that takes %.0f MiB, and this device leaves "
            "the sanitizer %.0f MiB for a dispatch",
            TEXT_ARGUMENTS(layout->kernel->interface.name), TEXT_ARGUMENTS(written->resource->name),
            cells * sizeof(uint64_t) / (1 << 20),
            (double)layout->most_words * sizeof(uint64_t) / (1 << 20));
        return;
    }
    for (uint32_t i = 0; i < layout->count; i++) {
        if (layout->bound[i].set == set) {
            uint64_t first_cell = layout->words + cells_before(&layout->bound[i], start);
            layout->header[SHADOW_RESOURCES + i] |= first_cell << 32;
        }
    }
    layout->words += (uint64_t)cells;
}

// The groups get up to half of what is left. The kernel itself says so if that is too little.
static void place_groups(struct layout *layout)
{
    const struct launch *launch = layout->request->launch;
    uint64_t each = layout->kernel->instrumentation.group_words;
    if (each == 0) {
        return;
    }
    uint64_t wanted = launch->indirect
                          ? INDIRECT_GROUP_BYTES / sizeof(uint64_t) / each
                          : (uint64_t)launch->groups[0] * launch->groups[1] * launch->groups[2];
    uint64_t groups = smaller(wanted, (layout->most_words - layout->words) / 2 / each);
    layout->header[SHADOW_GROUPS] = layout->words << 32 | groups;
    layout->words += groups * each;
}

static void mark_unset(struct layout *layout)
{
    const struct shadow_request *request = layout->request;
    const struct interface *interface = &layout->kernel->interface;
    for (size_t i = 0; i < interface->parameters.count; i++) {
        const struct parameter *parameter = &interface->parameters.items[i];
        bool is_bound = parameter->block >= 0 && request->resources[parameter->block].given;
        if (!is_bound && !request->constants[parameter->set_flag]) {
            layout->header[SHADOW_UNSET + i / 64] |= UINT64_C(1) << i % 64;
        }
    }
}

static void lay_out(struct layout *layout)
{
    for (uint32_t i = 0; i < layout->count; i++) {
        layout->bound[i] = describe(layout, i);
        layout->header[SHADOW_RESOURCES + i] = smaller(layout->bound[i].elements, UINT32_MAX);
    }
    mark_unset(layout);
    place_groups(layout);
    if (layout->kernel->instrumentation.finds_races) {
        find_aliases(layout);
        for (uint32_t set = 0; set < layout->count; set++) {
            place_set(layout, set);
        }
    }
}

struct range shadow_create(struct job *job, const struct shadow_request *request)
{
    struct kernel *kernel = request->launch->kernel;
    uint64_t header_bytes = first_site(kernel) * sizeof(uint64_t);
    uint64_t most_bytes = smaller(job->device->info->largest_binding, MOST_SHADOW_BYTES);
    struct layout layout = {
        request,
        kernel,
        .count = kernel->interface.resource_count,
        .header = calloc(1, header_bytes),
        .words = shadow_result_bytes(kernel) / sizeof(uint64_t),
        .most_words = most_bytes / sizeof(uint64_t),
    };
    if (!layout.header) {
        error_no_memory(job->error);
        return (struct range){0};
    }
    lay_out(&layout);
    struct range shadow = job_scratch(job, layout.words * sizeof(uint64_t));
    struct range header = job_uniforms(job, layout.header, header_bytes);
    job_copy(job, range_part(shadow, 0, header_bytes), range_part(header, 0, header_bytes));
    job_fill(job, range_part(shadow, header_bytes, shadow.size - header_bytes), 0);
    free(layout.header);
    return shadow;
}
