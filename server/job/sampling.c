// Chooses the samplers of a step, and checks them against the textures that they read.
#include "server/job/sampling.h"

#include "server/spirv/comparison.h"

static bool can_filter(const struct job *job, const struct texture *texture)
{
    return job->device->info->abilities[texture->desc.format] & GPU_FILTER_IMAGE;
}

static struct sampler named_sampler(const struct job *job, const struct interface *interface,
                                    uint32_t index, const struct argument *arguments)
{
    const struct kernel_resource *resource = &interface->resources[index];
    if (resource->kind == GPU_SAMPLER && arguments[index].given) {
        return arguments[index].sampler;
    }
    int owner = resource->kind == GPU_SAMPLER ? resource->sampler_of : (int)index;
    if (owner < 0 && !resource->self_described) {
        error_set(job->error, STATUS_INVALID,
                  "the kernel uses this sampler: set it to one such as 'linear_clamp%s'",
                  resource->compares ? "_compare_less" : "");
    }
    if (owner < 0) {
        return resource->sampler;
    }
    const struct texture *texture = arguments[owner].texture;
    if (!texture) { // which is the mistake to report
        return (struct sampler){{GPU_POINT}, COMPARE_LESS};
    }
    // Integers cannot be blended, so their texture's default sampler must not try.
    struct sampler sampler = texture->sampler;
    if (!can_filter(job, texture) && !resource->compares) {
        sampler.gpu.filter = GPU_POINT;
    }
    return sampler;
}

static void check_filtered(const struct job *job, const struct interface *interface,
                           uint32_t filtered, const struct argument *arguments)
{
    for (uint32_t i = 0; i < interface->resource_count; i++) {
        const struct texture *texture = filtered >> i & 1 ? arguments[i].texture : NULL;
        if (texture && !can_filter(job, texture)) {
            const struct texel_info *format = texel_info(texture->desc.format);
            bool has_floats = format->shader_type == SCALAR_FLOAT32;
            error_set(job->error, has_floats ? STATUS_UNSUPPORTED : STATUS_INVALID,
                      "it blends the texels of '%.*s', and %s %s: use a point sampler",
                      TEXT_ARGUMENTS(interface->resources[i].name),
                      has_floats ? "this device cannot blend" : "no device blends the integers of",
                      format->name);
        }
    }
}

struct gpu_sampler sampling_choose(const struct job *job, const struct interface *interface,
                                   uint32_t index, const struct argument *arguments)
{
    const struct kernel_resource *resource = &interface->resources[index];
    struct sampler sampler = named_sampler(job, interface, index, arguments);
    if (resource->compares && !sampler.passes) {
        error_set(job->error, STATUS_INVALID,
                  "the kernel compares depths through this, so its sampler needs a comparison, as "
                  "in 'linear_clamp_compare_less'");
    }
    // An emulated comparison does its own blending, and a gather does none.
    if (resource->compares || !resource->filters) {
        sampler.gpu.filter = GPU_POINT;
    }
    if (sampler.gpu.filter != GPU_POINT) {
        check_filtered(job, interface, resource->filters, arguments);
    }
    // Anisotropy means nothing without gradients, yet lavapipe would stop blending levels for it.
    if (sampler.gpu.filter == GPU_POINT || !resource->takes_gradients) {
        sampler.gpu.log_anisotropy = 0;
    }
    uint32_t anisotropy = 1U << sampler.gpu.log_anisotropy;
    if (anisotropy > 1 && anisotropy > job->device->info->anisotropy) {
        error_set(job->error, STATUS_UNSUPPORTED, "this device has no samplers of anisotropy %u",
                  anisotropy);
    }
    return sampler.gpu;
}

static bool holds_zero_to_one(enum texel_format format)
{
    enum scalar stored = texel_info(format)->type;
    return stored == SCALAR_UINT8 || stored == SCALAR_UINT16 || format == TEXEL_rgb10a2;
}

static float flag(bool is_set)
{
    return is_set ? 1.0F : 0.0F;
}

struct range sampling_comparisons(struct job *job, const struct interface *interface,
                                  uint32_t index, const struct argument *arguments)
{
    struct comparison_state states[LIMIT_KERNEL_RESOURCES] = {0};
    for (uint32_t i = 0; i < index; i++) {
        struct comparison_state *state = &states[i];
        if (interface->resources[i].compares) {
            struct sampler sampler = named_sampler(job, interface, i, arguments);
            bool is_not_equal = sampler.passes == (COMPARE_LESS | COMPARE_GREATER);
            *state = (struct comparison_state){
                {flag(sampler.passes & COMPARE_LESS), flag(sampler.passes & COMPARE_EQUAL),
                 flag(sampler.passes & COMPARE_GREATER), flag(is_not_equal)},
                {[COMPARISON_LINEAR] = flag(sampler.gpu.filter != GPU_POINT),
                 [COMPARISON_TRILINEAR] = flag(sampler.gpu.filter == GPU_TRILINEAR)},
            };
        }
        const struct texture *texture = arguments[i].texture;
        state->options[COMPARISON_CLAMPS] =
            flag(texture && holds_zero_to_one(texture->desc.format));
    }
    return job_uniforms(job, states, index * sizeof *states);
}
