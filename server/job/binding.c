// Checks what a step binds against what its kernel takes.
#include "server/job/binding.h"

#include <inttypes.h>

#include "server/job/sampling.h"

const struct argument_rule *binding_rule(const struct kernel_resource *resource)
{
    static const struct argument_rule buffer = {.kind = ARGUMENT_RANGE};
    static const struct argument_rule texture = {.kind = ARGUMENT_TEXTURE};
    static const struct argument_rule sampler = {.kind = ARGUMENT_SAMPLER};
    if (resource->kind == GPU_SAMPLER) {
        return &sampler;
    }
    return resource->texture ? &texture : &buffer;
}

static void check_elements(const struct kernel_resource *resource, struct range range,
                           struct error *error)
{
    uint32_t stride = range.buffer->resource.stride;
    if (stride && resource->stride && stride != resource->stride && !resource->header) {
        error_set(error, STATUS_INVALID,
                  "the buffer's elements of %u bytes do not fit the kernel's (%u bytes)", stride,
                  resource->stride);
    } else if (range.size < resource->header) {
        error_set(error, STATUS_INVALID,
                  "%" PRIu64 " bytes do not hold the %u that come before the kernel's elements",
                  range.size, resource->header);
    } else if (resource->stride && (range.size - resource->header) % resource->stride) {
        error_set(error, STATUS_INVALID,
                  "%" PRIu64 " bytes are not a whole number of the kernel's elements (%u bytes)",
                  range.size - resource->header, resource->stride);
    }
}

static struct range bind_uniforms(struct job *job, const struct kernel_resource *resource,
                                  const struct argument *argument, bool has_parameters,
                                  const uint8_t *constants)
{
    if (!argument->given) {
        return job_uniforms(job, constants + resource->constants_offset, resource->stride);
    }
    if (has_parameters) {
        error_set(job->error, STATUS_INVALID, "either bind the block or set its members, not both");
    } else if (argument->range.size < resource->stride) {
        error_set(job->error, STATUS_INVALID, "%" PRIu64 " bytes do not fill the block (%u bytes)",
                  argument->range.size, resource->stride);
    }
    return range_part(argument->range, 0, resource->stride);
}

enum status binding_check_format(const struct job *job, enum texel_format format, enum scalar type,
                                 enum gpu_ability ability)
{
    const struct texel_info *info = texel_info(format);
    if (info->shader_type != type) {
        return error_set(job->error, STATUS_INVALID,
                         "the format %s holds %s, but the kernel works on %s", info->name,
                         scalar_name(info->shader_type), scalar_name(type));
    }
    if (!(job->device->info->abilities[format] & ability)) {
        return error_set(
            job->error, STATUS_UNSUPPORTED, "on this device a kernel cannot %s %s of %s",
            ability & (GPU_STORE_IMAGE | GPU_STORE_TEXELS) ? "write" : "read",
            ability & (GPU_FETCH_TEXELS | GPU_STORE_TEXELS) ? "typed buffers" : "textures",
            info->name);
    }
    return STATUS_OK;
}

static enum status check_format(const struct job *job, const struct kernel_resource *resource,
                                enum texel_format format, enum gpu_ability ability)
{
    if (resource->format && format != resource->format) {
        return error_set(job->error, STATUS_INVALID, "the kernel takes the format %s, not %s",
                         texel_info(resource->format)->name, texel_info(format)->name);
    }
    if (!binding_check_format(job, format, resource->type, ability) && resource->loads_formatless &&
        !(job->device->info->abilities[format] & GPU_LOAD_FORMATLESS)) {
        error_set(job->error, STATUS_UNSUPPORTED,
                  "on this device a kernel cannot read %s through a read-write variable with no "
                  "format: use a format of 32 bits a channel, or read it through a second variable",
                  texel_info(format)->name);
    }
    return job->error->status;
}

static void bind_typed(const struct job *job, const struct kernel_resource *resource,
                       struct use *use)
{
    enum texel_format format = use->range.buffer->format;
    if (!format) {
        format = resource->format ? resource->format
                                  : texel_format_holding(resource->type, resource->components);
    }
    if (check_format(job, resource, format,
                     resource->kind == GPU_STORAGE_TEXELS ? GPU_STORE_TEXELS : GPU_FETCH_TEXELS)) {
        return;
    }
    use->view.format = (uint8_t)format;
    check_elements(&(struct kernel_resource){.stride = texel_size(format)}, use->range, job->error);
    uint32_t most = job->device->info->typed_elements;
    if (use->range.size / texel_size(format) > most) {
        error_set(job->error, STATUS_OVER_LIMIT,
                  "a typed buffer may have %u elements on this device", most);
    }
}

static bool serves_as(enum texture_kind kind, enum texture_kind wanted)
{
    return kind == wanted || (kind >= TEXTURE_CUBE && wanted == TEXTURE_2D_ARRAY) ||
           (kind == TEXTURE_CUBE && wanted == TEXTURE_CUBE_ARRAY);
}

static void bind_texture(const struct job *job, const struct kernel_resource *resource,
                         const struct argument *argument, struct use *use)
{
    const struct texture *texture = argument->texture;
    enum texture_kind kind = texture->desc.kind;
    if (resource->kind != GPU_STORAGE_IMAGE) {
        *use = argument_use_mips(argument, false);
    }
    use->view.kind = (uint8_t)resource->texture;
    if (!serves_as(kind, resource->texture)) {
        error_set(job->error, STATUS_INVALID, "the kernel takes a %s texture, not a %s one",
                  texture_kind_name(resource->texture), texture_kind_name(kind));
    }
    if (!argument_fills_mip(argument)) {
        error_set(job->error, STATUS_INVALID, "a kernel takes a whole texture, not a box of one");
    }
    check_format(job, resource, texture->desc.format,
                 resource->kind == GPU_STORAGE_IMAGE ? GPU_STORE_IMAGE : GPU_SAMPLE_IMAGE);
}

static struct use bind_resource(struct job *job, const struct interface *interface,
                                uint32_t set_blocks, uint32_t index,
                                const struct argument *arguments, const uint8_t *constants)
{
    const struct kernel_resource *resource = &interface->resources[index];
    const struct argument *argument = &arguments[index];
    struct use use = argument_use(argument, resource->writable);
    if (resource->kind == GPU_SAMPLER) {
        use.range = job_upload(job, 0); // it has no memory
    } else if (resource->holds_comparisons) {
        use.range = sampling_comparisons(job, interface, index, arguments);
    } else if (resource->kind == GPU_UNIFORM_BUFFER) {
        use.range = bind_uniforms(job, resource, argument, set_blocks >> index & 1, constants);
    } else if (!argument->given) {
        error_set(job->error, STATUS_INVALID, "the kernel uses it, but nothing is bound to it");
    } else if (resource->kind == GPU_STORAGE_BUFFER) {
        check_elements(resource, use.range, job->error);
    } else if (resource->texture) {
        bind_texture(job, resource, argument, &use);
    } else {
        bind_typed(job, resource, &use);
    }
    if (resource->kind == GPU_SAMPLER || resource->kind == GPU_COMBINED_IMAGE) {
        use.view.sampler = sampling_choose(job, interface, index, arguments);
    }
    if (!job->error->status && !resource->texture && resource->kind != GPU_SAMPLER) {
        job_check_binding(job, use.range);
    }
    return use;
}

enum status binding_resolve(struct job *job, const struct interface *interface, uint32_t set_blocks,
                            const struct argument *arguments, const uint8_t *constants,
                            struct use *uses)
{
    struct use *counters = uses + interface->resource_count;
    for (uint32_t i = 0; i < interface->resource_count; i++) {
        const struct kernel_resource *resource = &interface->resources[i];
        uses[i] = bind_resource(job, interface, set_blocks, i, arguments, constants);
        if (resource->counted && !job->error->status) {
            struct buffer *counter = buffer_counter(uses[i].range.buffer, job->waiter, job->error);
            *counters++ = (struct use){{counter, 0, sizeof(uint32_t)}, true};
        }
        if (job->error->status) {
            return error_within(job->error, "'%.*s'", TEXT_ARGUMENTS(resource->name));
        }
    }
    return STATUS_OK;
}
