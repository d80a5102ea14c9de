// The built-in that makes a texture's other mip levels from its first.
//
// A compute queue cannot blit, and few devices let a shader store sRGB. So a shader writes each
// level to a typed buffer, which is then copied into the texture.
#include "server/base/arithmetic.h"
#include "server/job/binding.h"
#include "server/ops/builtin.h"
#include "server/ops/shader.h"
#include "server/ops/transfer/transfer.h"

// These follow shaders/transfer/mips.glsl.
enum {
    GROUP_THREADS = 256,
    ROW_GROUPS = 4096
};

struct push {
    uint32_t from_size[3];
    uint32_t encodes_srgb;
    uint32_t to_size[3];
};

static const uint32_t line_code[] =
#include "mips_1d.inc"
    ;
static const uint32_t layers_code[] =
#include "mips_layers.inc"
    ;
static const uint32_t volume_code[] =
#include "mips_3d.inc"
    ;

#define MIPS_SHADER(code)                                                                          \
    {                                                                                              \
        code, sizeof(code), 2, sizeof(struct push),                                                \
        {                                                                                          \
            GPU_STORAGE_TEXELS, GPU_SAMPLED_IMAGE                                                  \
        }                                                                                          \
    }

// For each kind that a texture is viewed as.
static const struct shader shaders[] = {
    [TEXTURE_1D] = MIPS_SHADER(line_code),
    [TEXTURE_3D] = MIPS_SHADER(volume_code),
    [TEXTURE_2D_ARRAY] = MIPS_SHADER(layers_code),
};

static enum texel_format stored_format(enum texel_format format)
{
    return format == TEXEL_rgba8_srgb ? TEXEL_rgba8 : format;
}

static void make_mip(struct job *job, struct texture *texture, uint32_t mip, struct range staging)
{
    enum texture_kind kind = texture->desc.kind;
    enum texel_format format = texture->desc.format;
    const struct argument from = argument_mip(texture, mip - 1);
    const struct argument to = argument_mip(texture, mip);
    staging.size = argument_bytes(&to);

    struct push push = {.encodes_srgb = format == TEXEL_rgba8_srgb};
    memcpy(push.from_size, from.part.box.extent, sizeof push.from_size);
    memcpy(push.to_size, to.part.box.extent, sizeof push.to_size);
    struct use uses[] = {{staging, true, {.format = (uint8_t)stored_format(format)}},
                         argument_use(&from, false)};
    uses[1].view.kind = kind == TEXTURE_1D || kind == TEXTURE_3D ? kind : TEXTURE_2D_ARRAY;
    uint64_t groups = divide_up(staging.size / texel_size(format), GROUP_THREADS);
    shader_launch(job, (struct variant){&shaders[uses[1].view.kind]}, uses, &push,
                  smaller(groups, ROW_GROUPS), divide_up(groups, ROW_GROUPS));
    transfer_copy(job, to, (struct argument){.range = staging});
}

static void expand_mips(struct job *job, const struct argument *argument)
{
    struct texture *texture = argument->texture;
    const struct gpu_image_desc *desc = &texture->desc;
    if (argument->part.names_mip || !argument_is_whole(argument)) {
        error_set(job->error, STATUS_INVALID, "it takes a whole texture, not a level or a box");
    }
    if (desc->mips == 1) {
        if (mip_count(desc->kind, desc->extent) > 1) {
            error_set(job->error, STATUS_INVALID,
                      "the texture has only one mip level: make it with more");
        }
        return;
    }
    if (texel_info(desc->format)->shader_type != SCALAR_FLOAT32) {
        error_set(job->error, STATUS_INVALID,
                  "the integers of %s have no mean: write each level with a kernel",
                  texel_info(desc->format)->name);
    }
    binding_check_format(job, stored_format(desc->format), SCALAR_FLOAT32, GPU_STORE_TEXELS);
    uint64_t largest = texture_box_bytes(desc, texture_mip_box(desc, 1));
    if (largest / texel_size(desc->format) > job->device->info->typed_elements) {
        error_set(job->error, STATUS_OVER_LIMIT,
                  "this device can make mip levels of up to %u texels",
                  job->device->info->typed_elements);
    }
    struct range staging = job_scratch(job, largest);
    for (uint32_t mip = 1; mip < desc->mips && !job->error->status; mip++) {
        make_mip(job, texture, mip, staging);
    }
}

static const struct argument_rule rules[] = {{"texture", ARGUMENT_TEXTURE, true, ARGUMENT_IN_OUT}};

const struct builtin builtin_mips = {"mips", rules, COUNT_OF(rules), expand_mips};
