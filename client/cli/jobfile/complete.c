// Checks and fills in what a job file's steps need of the resources as they were made.
#include <inttypes.h>

#include "client/cli/jobfile/builtin.h"
#include "client/cli/jobfile/contents.h"
#include "client/cli/jobfile/readback.h"
#include "client/cli/jobfile/resource.h"
#include "client/cli/jobfile/step.h"
#include "client/cli/resources/binding.h"
#include "proto/texel.h"

enum {
    DESCRIPTION_BYTES = 160,
};

// Describes a resource's size and format. Two resources can be swapped if their descriptions are
// equal.
static void describe(const struct resource *resource, char text[DESCRIPTION_BYTES])
{
    const kiln_buffer_desc *desc = kiln_buffer_describe(resource->buffer);
    const char *format = desc->format ? desc->format : "";
    if (desc->texture) {
        snprintf(text, DESCRIPTION_BYTES,
                 "%" PRIu32 "x%" PRIu32 "x%" PRIu32 " texels of %s (%s, %s, %" PRIu64
                 " mip levels)",
                 desc->extent[0], desc->extent[1], desc->extent[2], format,
                 texture_kind_name((enum texture_kind)desc->texture),
                 desc->sampler ? desc->sampler : "linear_clamp", desc->mips);
    } else {
        snprintf(text, DESCRIPTION_BYTES,
                 "%" PRIu64 " elements of %" PRIu32 " bytes%s%s, %" PRIu64 " in all",
                 resource->count, resource->element->stride, format[0] ? " in " : "", format,
                 desc->size);
    }
}

static enum status check_swap(const struct step *step, struct error *error)
{
    char texts[2][DESCRIPTION_BYTES];
    describe(step->from.resource, texts[0]);
    describe(step->to.resource, texts[1]);
    if (strcmp(texts[0], texts[1]) != 0) {
        node_fail(step->verb, error, "these must be alike, but '%s' has %s, and '%s' has %s",
                  step->from.resource->node->key, texts[0], step->to.resource->node->key, texts[1]);
    }
    return error->status;
}

static enum status size_by_resource(struct step *step, struct error *error)
{
    const struct resource *resource = step->from.resource;
    const kiln_buffer_desc *desc = reference_describe(step->from);
    if (resource->count > UINT32_MAX) {
        return node_fail(step->node, error, "an axis takes at most 2^32 - 1 threads");
    }
    step->size[0] = (uint32_t)resource->count;
    for (size_t axis = 0; desc->texture && axis < 3; axis++) {
        step->size[axis] = desc->extent[axis] ? desc->extent[axis] : 1;
    }
    return STATUS_OK;
}

// Sets step->word and returns true if filling with the element `one` repeats a single 32-bit word.
static bool find_word(struct step *step, const struct ndarray *one)
{
    const struct resource *resource = step->to.resource;
    size_t size = ndarray_bytes(one);
    if (resource->element->header || size != resource->element->stride || size % 4) {
        return false;
    }
    memcpy(&step->word, one->data, sizeof step->word);
    return memcmp(one->data, one->data + 4, size - 4) == 0;
}

static enum status complete_fill(struct plan *plan, struct step *step)
{
    struct error *error = plan->error;
    const struct resource *resource = step->to.resource;
    const struct node *value = node_member(step->node, "value");
    const kiln_buffer_desc *desc = kiln_buffer_describe(resource->buffer);
    if (step->to.counter) {
        step->word = (uint32_t)node_whole(value, 0, UINT32_MAX, 0, error);
        return error->status;
    }
    if (desc->texture) {
        return resource_colour(value, step->colour, error);
    }
    if (!value) {
        if (desc->size % 4) {
            binding_create(plan->call, resource->element, resource->count, &step->pattern);
        }
        return node_locate_error(step->node, error);
    }
    struct ndarray one = {0};
    struct ndarray all = {0};
    if (!contents_fill(value, resource->element, 1, &one, error) && !find_word(step, &one) &&
        !contents_fill(value, resource->element, resource->count, &all, error)) {
        binding_upload(plan->call, resource->element, &all, &step->pattern);
        node_locate_error(value, error);
    }
    ndarray_free(&one);
    ndarray_free(&all);
    return error->status;
}

static void check_mip(struct reference reference, struct error *error)
{
    kiln_buffer *level;
    if (reference.names_mip && !error->status &&
        texture_mip(reference.resource->buffer, reference.mip, &level, error)) {
        node_locate_error(reference.names_mip, error);
    }
}

static enum status check_mips(const struct step *step, struct error *error)
{
    check_mip(step->from, error);
    check_mip(step->to, error);
    for (size_t i = 0; i < step->bindings.count; i++) {
        const struct step_binding *binding = &step->bindings.items[i];
        struct resource *resource = binding->to.resource;
        check_mip(binding->to, error);
        if (binding->variable && !resource->lacks_mips) {
            resource->lacks_mips =
                !texture_check_mips(binding->variable, resource->buffer, "give it \"mips\": true");
        }
    }
    return error->status;
}

enum status steps_complete(struct plan *plan)
{
    for (size_t i = 0; i < plan->all_steps.count && !plan->error->status; i++) {
        struct step *step = plan->all_steps.items[i];
        if (check_mips(step, plan->error)) {
            break;
        }
        if (step->kind == STEP_RUN && step->from.resource && !step->indirect) {
            size_by_resource(step, plan->error);
        } else if (step->kind == STEP_BUILTIN) {
            builtin_check_types(plan, step);
        } else if (step->kind == STEP_SWAP) {
            check_swap(step, plan->error);
        } else if (step->kind == STEP_FILL) {
            complete_fill(plan, step);
        } else if (step->kind == STEP_READ && !plan->options->is_viewed) {
            readback_complete(plan, step);
        }
    }
    return plan->error->status;
}
