// Collects a compilation's warnings, and counts its bindings.
#include "server/compile/common/compilation.h"

void compilation_warn(struct compilation *compilation, const char *sentence)
{
    enum {
        MOST_WARNINGS = 32
    };
    if (compilation->interface.warnings.count < MOST_WARNINGS) {
        *arena_push(compilation->arena, &compilation->interface.warnings) = sentence;
    }
}

struct binding_count compilation_count_bindings(const struct compilation *compilation)
{
    uint32_t added = compilation->debug_bindings + (compilation->loops.count > 0);
    struct binding_count count = {added, added};
    for (size_t i = 0; i < compilation->interface.resources.count; i++) {
        const struct resource *resource = &compilation->interface.resources.items[i];
        bool has_counter = resource->counter != NULL;
        count.all += 1U + has_counter;
        count.storage_buffers += (uint32_t)(resource->kind == RESOURCE_BUFFER) + has_counter;
        count.uniform_blocks += resource->kind == RESOURCE_UNIFORMS;
    }
    return count;
}
