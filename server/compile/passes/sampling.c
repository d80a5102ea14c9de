// Describes how a kernel reads its textures, so that each step can check what it binds.
#include "server/compile/passes/passes.h"
#include "server/compile/reflect/declaration.h"
#include "server/spirv/flow.h"

// The resources that a value may refer to, with a bit for each.
struct sources {
    uint32_t images;
    uint32_t samplers;
};

static bool merge(struct sources *target, struct sources more)
{
    bool grows = (more.images & ~target->images) || (more.samplers & ~target->samplers);
    target->images |= more.images;
    target->samplers |= more.samplers;
    return grows;
}

static const struct sources *trace_sources(const struct compilation *compilation)
{
    const struct module *module = &compilation->module;
    struct sources *sources = arena_allocate(module->arena, module->ids.count, sizeof *sources);
    for (size_t i = 0; i < compilation->interface.resources.count; i++) {
        const struct resource *resource = &compilation->interface.resources.items[i];
        bool samples = resource->kind == RESOURCE_SAMPLER || resource->is_combined;
        for (size_t j = 0; j < resource->variables.count; j++) {
            sources[resource->variables.items[j]->id] =
                (struct sources){resource->texture ? 1U << i : 0, samples ? 1U << i : 0};
        }
    }
    flow_list flows = flow_find(module);
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = flows.count; i-- > 0;) {
            const struct instruction *result = flows.items[i].result;
            struct sources more = sources[flows.items[i].source->id];
            if (result->op == SpvOpSampledImage) {
                more.samplers = sources[result->operands[1]].samplers;
            }
            changed |= merge(&sources[result->id], more);
        }
    }
    return sources;
}

// Errs towards no: `Load(id)` takes its level from a vector, which is nearly always 0 there.
static bool names_other_level(const struct module *module, uint32_t id)
{
    const struct instruction *level = module_definition(module, id);
    uint64_t bits;
    if (level->op != SpvOpCompositeExtract) {
        return !module_constant_bits(module, id, 0, &bits) || bits != 0;
    }
    const struct instruction *vector = module_definition(module, level->operands[0]);
    if (module_constant_bits(module, vector->id, level->operands[1], &bits)) {
        return bits != 0;
    }
    if (vector->op != SpvOpCompositeConstruct) {
        return false;
    }
    uint32_t last = vector->operands[vector->count - 1];
    return module_type_of(module, last)->op == SpvOpTypeInt && names_other_level(module, last);
}

static void describe_use(struct compilation *compilation, const struct instruction *use,
                         struct sources sources)
{
    uint32_t options = use->count > 2 ? use->operands[2] : 0;
    for (size_t i = 0; i < compilation->interface.resources.count; i++) {
        struct resource *resource = &compilation->interface.resources.items[i];
        if (use->op == SpvOpImageFetch) {
            resource->loads_mips |= sources.images >> i & 1 && options & SpvImageOperandsLodMask &&
                                    names_other_level(&compilation->module, use->operands[3]);
        } else if (sources.samplers >> i & 1) {
            resource->filters |= sources.images;
            resource->takes_gradients |= (options & SpvImageOperandsGradMask) != 0;
        }
    }
}

enum status pass_describe_sampling(struct compilation *compilation, struct error *error)
{
    (void)error;
    const struct module *module = &compilation->module;
    const struct sources *sources = trace_sources(compilation);
    for (const struct instruction *item = module->first; item; item = item->next) {
        if (item->op == SpvOpImageFetch || item->op == SpvOpImageSampleExplicitLod ||
            item->op == SpvOpImageSampleProjExplicitLod) {
            describe_use(compilation, item, sources[item->operands[0]]);
        }
    }
    for (size_t i = 0; i < compilation->interface.resources.count; i++) {
        struct resource *resource = &compilation->interface.resources.items[i];
        resource->loads_formatless =
            resource->is_storage && resource->access & ACCESS_READ &&
            module_pointee(module, resource->variables.items[0])->operands[IMAGE_FORMAT] ==
                SpvImageFormatUnknown;
    }
    return STATUS_OK;
}
