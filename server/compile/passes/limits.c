// Checks a kernel's memory and resources against the device's limits.
#include <inttypes.h>

#include "server/base/arithmetic.h"
#include "server/compile/passes/passes.h"

enum {
    // No device states a limit on a thread's own variables, but drivers multiply them by every
    // thread that could run, or keep them on a stack. This leaves room for large look-up tables.
    MOST_THREAD_BYTES = 128 << 10
};

// Sizes saturate at this value, far over every limit, so that no sum or product overflows.
#define HUGE_SIZE ((uint64_t)1 << 40)

// A type's size and alignment under std430, the layout by which Vulkan limits workgroup memory.
struct footprint {
    uint64_t size;
    uint64_t alignment;
};

static void append(struct footprint *whole, struct footprint part)
{
    uint64_t size = round_up(whole->size, part.alignment) + part.size;
    whole->size = smaller(size, HUGE_SIZE);
    whole->alignment = larger(part.alignment, whole->alignment);
}

// `known` has the footprints of the types before this one, by id.
static struct footprint measure(const struct module *module, const struct instruction *type,
                                const struct footprint *known)
{
    struct footprint whole = {0, 1};
    uint64_t length = module_length(module, type);
    switch (type->op) {
    case SpvOpTypeBool:
        return (struct footprint){4, 4};
    case SpvOpTypeInt:
    case SpvOpTypeFloat:
        return (struct footprint){type->operands[0] / 8, type->operands[0] / 8};
    case SpvOpTypeVector:
        whole = known[type->operands[0]];
        return (struct footprint){whole.size * length, whole.size * (length == 2 ? 2 : 4)};
    case SpvOpTypeMatrix:
    case SpvOpTypeArray:
        // An empty struct takes no memory, but a driver still visits each one.
        whole = known[type->operands[0]];
        whole.size = round_up(whole.size ? whole.size : 1, whole.alignment);
        whole.size = length && length < HUGE_SIZE / whole.size ? whole.size * length : HUGE_SIZE;
        return whole;
    case SpvOpTypeStruct:
        for (uint32_t i = 0; i < type->count; i++) {
            append(&whole, known[type->operands[i]]);
        }
        whole.size = round_up(whole.size, whole.alignment);
        return whole;
    default:
        return whole;
    }
}

static enum status check(const char *what, uint64_t amount, uint32_t limit, struct error *error)
{
    if (amount >= HUGE_SIZE) {
        return error_set(error, STATUS_OVER_LIMIT,
                         "it needs a huge or unknown number of %s, and the limit is %u", what,
                         limit);
    }
    if (amount > limit) {
        return error_set(error, STATUS_OVER_LIMIT, "it needs %" PRIu64 " %s, over the limit of %u",
                         amount, what, limit);
    }
    return STATUS_OK;
}

struct memory_use limits_measure_memory(const struct module *module)
{
    struct footprint *known = arena_allocate(module->arena, module->ids.count, sizeof *known);
    struct footprint group = {0, 1};
    struct footprint thread = {0, 1};
    uint64_t largest_value = 0;
    for (struct instruction *item = module->first; item; item = item->next) {
        if (item->op == SpvOpVariable) {
            SpvStorageClass storage = item->operands[0];
            struct footprint variable = known[module_pointee(module, item)->id];
            if (storage == SpvStorageClassWorkgroup) {
                append(&group, variable);
            } else if (storage == SpvStorageClassPrivate || storage == SpvStorageClassFunction) {
                append(&thread, variable);
            }
        } else if (item->type) {
            largest_value = larger(known[item->type].size, largest_value);
        } else if (item->id) {
            known[item->id] = measure(module, item, known);
        }
    }
    return (struct memory_use){group.size, thread.size, largest_value};
}

static enum status check_memory(const struct compilation *compilation, struct error *error)
{
    struct memory_use use = limits_measure_memory(&compilation->module);
    check("bytes of shared memory", use.group, compilation->target.group_memory, error);
    check("bytes of variables in each thread", use.thread, MOST_THREAD_BYTES, error);
    check("bytes for one value", use.largest_value, MOST_THREAD_BYTES, error);
    return error->status;
}

static enum status check_resources(const struct compilation *compilation, struct error *error)
{
    const struct target *target = &compilation->target;
    size_t uniform_blocks = 0;
    size_t buffers = 0;
    size_t sampled = 0;
    size_t storage = 0;
    size_t samplers = 0;
    for (size_t i = 0; i < compilation->interface.resources.count; i++) {
        const struct resource *resource = &compilation->interface.resources.items[i];
        bool is_typed = resource->kind == RESOURCE_TYPED_BUFFER;
        bool is_sampled = resource->kind == RESOURCE_SAMPLED_TEXTURE;
        buffers += (size_t)(resource->kind == RESOURCE_BUFFER) + (resource->counter != NULL);
        sampled += is_sampled || (is_typed && !resource->is_storage);
        storage += resource->is_storage;
        samplers += resource->kind == RESOURCE_SAMPLER || (is_sampled && resource->is_combined);
        if (resource->kind == RESOURCE_UNIFORMS) {
            uniform_blocks++;
            if (check("bytes of uniforms", resource->stride, target->uniform_size, error)) {
                return error_within(error, "'%s'", resource->names.items[0]);
            }
        }
    }
    check("uniform blocks", uniform_blocks, target->uniform_blocks, error);
    check("storage buffers", buffers, target->storage_buffers, error);
    check("read-only textures and typed buffers", sampled, target->sampled_images, error);
    check("read-write textures and typed buffers", storage, target->storage_images, error);
    check("samplers", samplers, target->samplers, error);
    check("bytes of push constants", compilation->push_size, target->push_size, error);
    return error->status;
}

enum status pass_check_limits(struct compilation *compilation, struct error *error)
{
    return check_resources(compilation, error) ? error->status : check_memory(compilation, error);
}
