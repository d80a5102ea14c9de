// The steps that only move bytes: write, read, fill and copy.
#include "server/ops/transfer/transfer.h"

#include <inttypes.h>

#include "server/ops/builtin.h"

// Copies between a buffer and a texture need the buffer's side at a multiple of any texel's size.
enum {
    TEXEL_ALIGNMENT = 16
};

static struct argument buffer_argument(struct range range)
{
    return (struct argument){.range = range};
}

static bool can_copy_directly(const struct argument *to, const struct argument *from)
{
    if (to->texture && from->texture) {
        return (to->texture != from->texture || to->part.mip != from->part.mip) &&
               to->texture->desc.kind == from->texture->desc.kind;
    }
    return (to->range.offset + from->range.offset) % TEXEL_ALIGNMENT == 0;
}

void transfer_copy(struct job *job, struct argument to, struct argument from)
{
    uint64_t size = argument_bytes(&from);
    const struct gpu_box boxes[] = {to.part.box, from.part.box};
    if (size == 0 || (!to.texture && !from.texture)) {
        job_copy(job, to.range, range_part(from.range, 0, size));
    } else if (can_copy_directly(&to, &from)) {
        job_copy_texels(job, (struct use[]){argument_use(&to, true), argument_use(&from, false)},
                        boxes);
    } else {
        struct argument staging = buffer_argument(job_scratch(job, size));
        transfer_copy(job, staging, from);
        transfer_copy(job, to, staging);
    }
}

static void copy_all(struct job *job, struct resource *resource, struct range range, bool saves)
{
    struct texture *texture = texture_of(resource);
    uint64_t offset = 0;
    for (uint32_t mip = 0; mip < (texture ? texture->desc.mips : 1); mip++) {
        struct argument part = texture ? argument_mip(texture, mip) : argument_whole(resource);
        struct argument bytes = buffer_argument(range_part(range, offset, argument_bytes(&part)));
        transfer_copy(job, saves ? bytes : part, saves ? part : bytes);
        offset += bytes.range.size;
    }
}

void transfer_save(struct job *job, struct range to, struct resource *resource)
{
    copy_all(job, resource, to, true);
}

void transfer_restore(struct job *job, struct resource *resource, struct range from)
{
    copy_all(job, resource, from, false);
}

static void expand_write(struct job *job, const struct argument *to)
{
    struct range upload = job_upload(job, argument_bytes(to));
    transfer_copy(job, *to, buffer_argument(upload));
}

void transfer_read(struct job *job, struct argument from)
{
    struct range readback = job_begin_readback(job, argument_bytes(&from));
    transfer_copy(job, buffer_argument(readback), from);
    job_end_readback(job, readback);
}

static void expand_read(struct job *job, const struct argument *from)
{
    transfer_read(job, *from);
}

static void expand_fill(struct job *job, const struct argument *arguments)
{
    struct range to = arguments[0].range;
    if (to.offset % 4 || to.size % 4) {
        error_set(job->error, STATUS_INVALID,
                  "the offset (%" PRIu64 ") and the size (%" PRIu64 ") must be multiples of 4",
                  to.offset, to.size);
    }
    job_fill(job, to, arguments[1].count);
}

// Narrows the target's box to the source's.
static void fit_box(struct argument *to, const struct argument *from, struct error *error)
{
    enum texel_format target = to->texture->desc.format;
    enum texel_format source = from->texture->desc.format;
    if (target != source) {
        error_set(error, STATUS_INVALID, "'from' is %s and 'to' is %s: use convert",
                  texel_info(source)->name, texel_info(target)->name);
    }
    for (int axis = 0; axis < 3; axis++) {
        if (to->part.box.extent[axis] < from->part.box.extent[axis]) {
            error_set(error, STATUS_OUT_OF_RANGE, "'from' has %u texels along %c, and 'to' only %u",
                      from->part.box.extent[axis], 'x' + axis, to->part.box.extent[axis]);
        }
        to->part.box.extent[axis] = from->part.box.extent[axis];
    }
}

// Between whole textures of one extent, a copy takes all the mip levels that both have.
static void copy_other_mips(struct job *job, const struct argument *to, const struct argument *from)
{
    const struct gpu_image_desc *target = &to->texture->desc;
    const struct gpu_image_desc *source = &from->texture->desc;
    if (to->part.names_mip || from->part.names_mip || !argument_is_whole(from) ||
        memcmp(target->extent, source->extent, sizeof target->extent) != 0 ||
        (target->kind == TEXTURE_3D) != (source->kind == TEXTURE_3D)) {
        return;
    }
    for (uint32_t mip = 1; mip < target->mips && mip < source->mips; mip++) {
        transfer_copy(job, argument_mip(to->texture, mip), argument_mip(from->texture, mip));
    }
}

static void expand_copy(struct job *job, const struct argument *arguments)
{
    struct argument to = arguments[0];
    const struct argument *from = &arguments[1];
    uint64_t room = argument_bytes(&to);
    uint64_t size = argument_bytes(from);
    bool into_texture = to.texture;
    if (into_texture && from->texture) {
        fit_box(&to, from, job->error);
        copy_other_mips(job, &to, from);
    } else if (into_texture ? room != size : room < size) {
        error_set(job->error, STATUS_OUT_OF_RANGE,
                  "'from' has %" PRIu64 " bytes, and 'to' has %" PRIu64, size, room);
    } else if (!into_texture) {
        to.range.size = size;
        if (range_overlaps(to.range, from->range)) {
            error_set(job->error, STATUS_INVALID, "'from' and 'to' overlap");
        }
    }
    transfer_copy(job, to, *from);
}

static const struct argument_rule fill_rules[] = {{"to", ARGUMENT_RANGE, true, ARGUMENT_OUT},
                                                  {"value", ARGUMENT_COUNT}};
static const struct argument_rule copy_rules[] = {{"to", ARGUMENT_DATA, true, ARGUMENT_OUT},
                                                  {"from", ARGUMENT_DATA, true, ARGUMENT_IN}};

const struct builtin builtin_write = {"write", &copy_rules[0], 1, expand_write};
const struct builtin builtin_read = {"read", &copy_rules[1], 1, expand_read};
const struct builtin builtin_fill = {"fill", fill_rules, COUNT_OF(fill_rules), expand_fill};
const struct builtin builtin_copy = {"copy", copy_rules, COUNT_OF(copy_rules), expand_copy};
