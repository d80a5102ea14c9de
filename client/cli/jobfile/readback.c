// A job file's `read` steps: from bytes that came back to an array, and on to a file.
#include "client/cli/jobfile/readback.h"

#include <inttypes.h>
#include <stdlib.h>

#include "client/cli/array/layout.h"
#include "client/cli/formats/exr_write.h"
#include "client/cli/jobfile/destination.h"
#include "client/cli/jobfile/resource.h"

static void read_range(const struct node *node, struct picture_range *range, struct error *error)
{
    if (node_is(node, JSON_STRING) && strcmp(node_text(node, error), "auto") == 0) {
        range->kind = RANGE_AUTO;
    } else if (node_is(node, JSON_ARRAY) && node->count == 2) {
        *range = (struct picture_range){RANGE_GIVEN, node_real(&node->children[0], 0, error),
                                        node_real(&node->children[1], 1, error)};
        if (range->low == range->high) {
            node_fail(node, error, "black and white need different values");
        }
    } else if (node) {
        node_expected(node, "[low, high] or \"auto\"", error);
    }
}

enum status readback_parse(struct plan *plan, struct step *step)
{
    struct error *error = plan->error;
    const struct node *node = step->node;
    struct readback *readback = step->readback = plan_allocate(plan, 1, sizeof *readback);
    if (!readback) {
        return error->status;
    }
    read_range(node_member(node, "range"), &readback->picture.range, error);
    readback->picture.flip = node_flag(node_member(node, "flip"), error);
    readback->picture.alpha = node_flag(node_member(node, "alpha"), error);

    uint32_t sizes[LIMIT_SHAPE_AXES - 1] = {0};
    readback->shape.axes =
        node_sizes(node_member(node, "shape"), 1, COUNT_OF(sizes), 1, sizes, error);
    for (uint32_t axis = 0; axis < readback->shape.axes; axis++) {
        readback->shape.size[axis] = sizes[axis];
    }
    readback->cropped = node_sizes(node_member(node, "crop"), 4, 4, 0, sizes, error) > 0;
    memcpy(readback->origin, (uint32_t[]){sizes[0], sizes[1], 0}, sizeof readback->origin);
    memcpy(readback->extent, (uint32_t[]){sizes[2], sizes[3], 1}, sizeof readback->extent);
    return destination_parse(plan, step);
}

static enum status refuse_keys(const struct step *step, const char *keys, const char *owner,
                               struct error *error)
{
    const struct node *key = node_one_of(step->node, keys, &(struct error){0});
    return key ? node_fail(key, error, "only %s takes '%s'", owner, key->key) : error->status;
}

static enum status check_crop(const struct step *step, uint64_t width, uint64_t height,
                              struct error *error)
{
    const struct readback *readback = step->readback;
    const uint64_t sizes[] = {width, height};
    for (size_t axis = 0; readback->cropped && axis < COUNT_OF(sizes); axis++) {
        uint64_t extent = readback->extent[axis];
        if (extent == 0 || readback->origin[axis] + extent > sizes[axis]) {
            return node_fail(node_member(step->node, "crop"), error,
                             "[x, y, width, height] must be a part of %" PRIu64 "x%" PRIu64, width,
                             height);
        }
    }
    return error->status;
}

static enum status complete_texture(struct plan *plan, struct step *step,
                                    const kiln_buffer_desc *source)
{
    struct error *error = plan->error;
    struct readback *readback = step->readback;
    if (source->texture != KILN_TEXTURE_2D) {
        refuse_keys(step, "crop size format", "a 2D texture", error);
    }
    refuse_keys(step, "shape", "a buffer", error);
    check_crop(step, source->extent[0], source->extent[1], error);
    kiln_buffer_desc desc = KILN_DESC(kiln_buffer_desc, .texture = KILN_TEXTURE_2D);
    memcpy(desc.extent, readback->cropped ? readback->extent : source->extent, sizeof desc.extent);
    bool resized = node_sizes(node_member(step->node, "size"), 2, 2, 1, desc.extent, error) > 0;
    const kiln_format *format = resource_format(node_member(step->node, "format"), error);
    if (error->status || !(resized || format)) {
        return error->status;
    }
    desc.format = format ? format->name : source->format;
    return plan_check(plan, step->node,
                      kiln_buffer_create(plan->call->client, &desc, &readback->converted));
}

static enum status complete_buffer(struct plan *plan, struct step *step)
{
    struct error *error = plan->error;
    struct readback *readback = step->readback;
    const struct resource *resource = step->from.resource;
    if (step->from.counter) {
        readback->element = resource_plain_element(plan, KILN_UINT32, 1);
        readback->count = 1;
    } else {
        readback->element = resource->element;
        readback->count = resource->count;
        readback->appended = resource->appended;
        readback->shape = readback->shape.axes ? readback->shape : resource->shape;
    }
    refuse_keys(step, "size format", "a 2D texture", error);
    if (readback->appended) {
        refuse_keys(step, "shape", "a buffer that is not appended to", error);
    }
    if (readback->shape.axes < 2) {
        return refuse_keys(step, "crop", "a 2D texture, or a buffer with a 2D 'shape',", error);
    }
    return check_crop(step, readback->shape.size[1], readback->shape.size[0], error);
}

static enum status reshape(struct ndarray *array, struct shape shape, struct error *error)
{
    uint64_t count = shape_count(&shape);
    if (count == array->shape.size[0] && array->shape.axes == 2) {
        shape.size[shape.axes++] = array->shape.size[1];
    } else if (count != shape_count(&array->shape)) {
        char texts[2][SHAPE_TEXT_BYTES];
        return error_set(error, STATUS_INVALID, "the shape %s does not fit the buffer's %s",
                         shape_text(&shape, texts[0]), shape_text(&array->shape, texts[1]));
    }
    array->shape = shape;
    return STATUS_OK;
}

static void crop_in_place(struct ndarray *array, const struct readback *readback)
{
    uint64_t *size = array->shape.size;
    size_t cell = ndarray_bytes(array) / size[0] / size[1];
    size_t row = readback->extent[0] * cell;
    for (size_t y = 0; y < readback->extent[1]; y++) {
        size_t first = (readback->origin[1] + y) * size[1] + readback->origin[0];
        memmove(array->data + y * row, array->data + first * cell, row);
    }
    size[0] = readback->extent[1];
    size[1] = readback->extent[0];
}

static enum status unpack(const struct readback *readback, uint8_t *data, uint64_t count,
                          struct ndarray *array, struct error *error)
{
    const kiln_resource *element = readback->element;
    if (!layout_decode(element, data + element->header, count, array, error) &&
        readback->shape.axes && !reshape(array, readback->shape, error) && readback->cropped) {
        crop_in_place(array, readback);
    }
    return error->status;
}

// The texture's array, with no data.
static enum status texel_array(const struct step *step, struct ndarray *array, struct error *error)
{
    const struct readback *readback = step->readback;
    if (readback->converted) {
        return texture_array(kiln_buffer_describe(readback->converted), NULL, array, error);
    }
    return texture_array(reference_describe(step->from),
                         readback->cropped ? readback->extent : NULL, array, error);
}

// Gives the output its array, which may refer to `data`.
static enum status fill_output(const struct step *step, uint8_t *data, uint64_t count,
                               struct output *output, struct error *error)
{
    const struct readback *readback = step->readback;
    const kiln_resource *element = readback->element;
    if (!element) {
        texel_array(step, &output->array, error);
    } else if (output->format == &format_raw && !readback->cropped) {
        struct shape bytes = {1, {element->header + count * element->stride}};
        ndarray_init(&output->array, SCALAR_UINT8, bytes, error);
    } else {
        return unpack(readback, data, count, &output->array, error);
    }
    output->array.data = data;
    return error->status;
}

static enum status check_format(const struct readback *readback, const struct output *output,
                                struct error *error)
{
    if (output->format == &format_png) {
        if (readback->element && readback->shape.axes < 2) {
            return error_set(error, STATUS_INVALID,
                             "a picture of a buffer needs a 'shape', as [height, width]");
        }
        return picture_check(&output->array, error);
    }
    if (output->format == &format_exr) {
        return exr_check(&output->array, error);
    }
    FILE *sink = output->format == &format_ply ? fopen("/dev/null", "wbe") : NULL;
    if (sink) {
        format_ply.write(&output->array, sink, error);
        fclose(sink);
    }
    return error->status;
}

// Converts a readback of zeros without writing it, so that mistakes show before any frame runs.
static enum status dry_run(struct plan *plan, const struct step *step)
{
    struct error *error = plan->error;
    const struct readback *readback = step->readback;
    char path[PATH_MAX];
    struct output output = {0};
    uint8_t *zeros = calloc(readback->bytes + 1, 1);
    if (!zeros) {
        return error_no_memory(error);
    }
    if (destination_plan(plan, step, 0, path, &output) ||
        fill_output(step, zeros, readback->count, &output, error) ||
        check_format(readback, &output, error)) {
        node_locate_error(step->node, error);
    } else if (output.format == &format_exr) {
        refuse_keys(step, "range", "a PNG file", error);
    } else if (output.format != &format_png) {
        refuse_keys(step, "range flip alpha", "a PNG file", error);
    }
    ndarray_free(&output.array);
    free(zeros);
    return error->status;
}

enum status readback_complete(struct plan *plan, struct step *step)
{
    struct error *error = plan->error;
    struct readback *readback = step->readback;
    const kiln_buffer_desc *desc = reference_describe(step->from);
    readback->bytes = step->from.counter ? sizeof(uint32_t) : desc->size;
    if (!desc->texture || step->from.counter) {
        complete_buffer(plan, step);
    } else if (complete_texture(plan, step, desc) == STATUS_OK) {
        struct ndarray array = {0};
        texel_array(step, &array, error);
        node_locate_error(step->node, error);
        readback->bytes = ndarray_bytes(&array);
        ndarray_free(&array);
    }
    if (readback->bytes > LIMIT_BULK_BYTES) {
        node_fail(step->node, error, "%zu bytes are past the limit of %d MiB for a frame's reads",
                  readback->bytes, LIMIT_BULK_BYTES >> 20);
    }
    return error->status ? error->status : dry_run(plan, step);
}

enum status readback_write(struct plan *plan, const struct step *step, uint64_t frame,
                           uint8_t *data, uint32_t counter)
{
    const struct readback *readback = step->readback;
    uint64_t count = readback->appended ? counter : readback->count;
    if (count > readback->count) {
        return node_fail(step->node, plan->error,
                         "in frame %" PRIu64 ", %" PRIu64
                         " elements were appended, and there is room for %" PRIu64
                         ": raise the count, or fill the counter with 0 in each frame",
                         frame, count, readback->count);
    }
    char path[PATH_MAX];
    struct output output = {0};
    if (destination_plan(plan, step, frame, path, &output) == STATUS_OK) {
        fill_output(step, data, count, &output, plan->error);
    }
    return output_finish(&output, 1, plan->error);
}
