// The built-ins that redraw a whole texture: clear and convert.
#include "server/base/arithmetic.h"
#include "server/job/binding.h"
#include "server/ops/builtin.h"
#include "server/ops/shader.h"

enum {
    TO,
    FROM,
    RED = FROM
};

static void check_whole(const struct argument *to, struct error *error)
{
    if (!argument_fills_mip(to)) {
        error_set(error, STATUS_INVALID, "'to' must be a whole texture, not a box of one");
    }
}

static void expand_clear(struct job *job, const struct argument *arguments)
{
    const struct texel_info *format = texel_info(arguments[TO].texture->desc.format);
    uint32_t color[4] = {0};
    check_whole(&arguments[TO], job->error);
    for (int i = 0; i < 4; i++) {
        const msgpack_object number = {MSGPACK_OBJECT_FLOAT64, {.f64 = arguments[RED + i].number}};
        if (format->shader_type != SCALAR_FLOAT32) {
            scalar_store(format->type, &number, &color[i], job->error); // refuses what would be cut
        }
        scalar_store(format->shader_type, &number, &color[i], job->error);
    }
    job_clear(job, argument_use_mips(&arguments[TO], true), color);
}

static const struct argument_rule clear_rules[] = {
    {"to", ARGUMENT_TEXTURE, true, ARGUMENT_OUT},
    {"r", ARGUMENT_NUMBER},
    {"g", ARGUMENT_NUMBER},
    {"b", ARGUMENT_NUMBER},
    {"a", ARGUMENT_NUMBER},
};

const struct builtin builtin_clear = {"clear", clear_rules, COUNT_OF(clear_rules), expand_clear};

// GROUP_SIDE follows shaders/transfer/convert.comp. MAX_COVERED limits the source texels under one
// target texel, which keeps a thread's loops within lavapipe's iteration limit.
enum {
    GROUP_SIDE = 8,
    MAX_COVERED = 40000
};

struct push {
    uint32_t origin[2];
    uint32_t from_size[2];
    uint32_t to_size[2];
};

static const uint32_t code[] =
#include "convert.inc"
    ;

static const struct shader shader = {
    code, sizeof code, 2, sizeof(struct push), {GPU_STORAGE_IMAGE, GPU_SAMPLED_IMAGE}};

static void expand_convert(struct job *job, const struct argument *arguments)
{
    const struct gpu_image_desc *to = &arguments[TO].texture->desc;
    const struct gpu_image_desc *from = &arguments[FROM].texture->desc;
    const struct gpu_box *box = &arguments[FROM].part.box;
    const uint32_t *size = arguments[TO].part.box.extent;
    bool is_same = to == from && arguments[TO].part.mip == arguments[FROM].part.mip;
    check_whole(&arguments[TO], job->error);
    if (to->kind != TEXTURE_2D || from->kind != TEXTURE_2D || is_same ||
        argument_bytes(&arguments[FROM]) == 0) {
        error_set(job->error, STATUS_INVALID,
                  "it takes two different 2d textures, and no empty box");
    }
    if (job->error->status) {
        return;
    }
    binding_check_format(job, to->format, SCALAR_FLOAT32, GPU_STORE_IMAGE);
    binding_check_format(job, from->format, SCALAR_FLOAT32, GPU_SAMPLE_IMAGE);
    if ((box->extent[0] / size[0] + 3ULL) * (box->extent[1] / size[1] + 2) > MAX_COVERED) {
        error_set(job->error, STATUS_OVER_LIMIT,
                  "shrinking %ux%u to %ux%u is too far for one step; take two", box->extent[0],
                  box->extent[1], size[0], size[1]);
    }
    const struct push push = {
        {box->origin[0], box->origin[1]}, {box->extent[0], box->extent[1]}, {size[0], size[1]}};
    const struct use uses[] = {argument_use(&arguments[TO], true),
                               argument_use(&arguments[FROM], false)};
    shader_launch(job, (struct variant){&shader}, uses, &push, divide_up(size[0], GROUP_SIDE),
                  divide_up(size[1], GROUP_SIDE));
}

static const struct argument_rule convert_rules[] = {{"to", ARGUMENT_TEXTURE, true, ARGUMENT_OUT},
                                                     {"from", ARGUMENT_TEXTURE, true, ARGUMENT_IN}};

const struct builtin builtin_convert = {"convert", convert_rules, COUNT_OF(convert_rules),
                                        expand_convert};
