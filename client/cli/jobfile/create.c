// Makes a job file's buffers and textures, with their first contents.
#include <inttypes.h>

#include "client/cli/formats/format.h"
#include "client/cli/jobfile/contents.h"
#include "client/cli/jobfile/drawn.h"
#include "client/cli/jobfile/resource.h"
#include "client/cli/resources/binding.h"
#include "client/cli/resources/named.h"
#include "client/cli/resources/named_array.h"
#include "client/cli/resources/transfer.h"

// Reads or works out what the resource starts with. Free `array` in any case.
static enum status make_contents(struct plan *plan, const struct resource *resource,
                                 const kiln_resource *element, uint64_t count,
                                 struct ndarray *array)
{
    const struct node *node = resource->contents;
    struct error *error = plan->error;
    if (strcmp(node->key, "values") == 0) {
        return contents_values(node, element, array, error);
    }
    if (strcmp(node->key, "fill") == 0) {
        return contents_fill(node, element, count, array, error);
    }
    uint64_t seed = node_whole(node_member(resource->node, "seed"), 0, INT64_MAX,
                               contents_seed(plan->seed, resource->node->key), error);
    return error->status ? error->status
                         : contents_random(node, element, count, seed, array, error);
}

static enum status run_once(struct plan *plan, const struct node *node, kiln_job *job)
{
    plan_check(plan, node, kiln_job_run(job));
    kiln_job_destroy(job);
    return plan->error->status;
}

void resource_clear(kiln_job *job, kiln_buffer *texture, const double colour[4])
{
    static const char *const channels[] = {"r", "g", "b", "a"};
    kiln_step *step = kiln_job_builtin(job, "clear");
    kiln_step_bind(step, "to", texture);
    for (size_t i = 0; i < COUNT_OF(channels); i++) {
        kiln_step_set_number(step, channels[i], colour[i]);
    }
}

// Replaces an empty texture, which has fixed the shape and the format, with one that holds the
// contents.
static enum status paint_texture(struct plan *plan, struct resource *resource)
{
    const struct node *node = resource->contents;
    struct error *error = plan->error;
    kiln_buffer *blank = resource->buffer;
    const kiln_buffer_desc *desc = kiln_buffer_describe(blank);
    const kiln_format *format = resource->choice.format = kiln_format_find(desc->format);
    bool packed = format->type == KILN_UINT32;
    const kiln_resource *texel = resource_plain_element(
        plan, packed ? format->type : format->shader_type, format->components);
    struct ndarray model = {0};
    struct ndarray array = {0};
    if (!texel || texture_array(desc, NULL, &model, error)) {
        goto done;
    }
    uint64_t scalars = shape_count(&model.shape);
    if (make_contents(plan, resource, texel, scalars / format->components, &array)) {
        goto done;
    }
    if (shape_count(&array.shape) != scalars) {
        node_fail(node, error, "%" PRIu64 " numbers do not fit %" PRIu64 " texels of %s",
                  shape_count(&array.shape), scalars / format->components, format->name);
        goto done;
    }
    array.shape = model.shape;
    kiln_buffer_destroy(blank);
    resource->buffer = NULL;
    texture_upload(plan->call, resource->variable, &resource->choice, &array, &resource->buffer);
    node_locate_error(node, error);
done:
    ndarray_free(&model);
    ndarray_free(&array);
    return error->status;
}

static enum status make_texture(struct plan *plan, struct resource *resource, const char *path)
{
    struct error *error = plan->error;
    const struct node *contents = resource->contents;
    if (path) {
        texture_load(plan->call, resource->variable, &resource->choice, path, &resource->buffer);
        return node_locate_error(contents, error);
    }
    if (!node_required(resource->node, "size", error)) {
        return error->status;
    }
    if (texture_create(plan->call, resource->variable, &resource->choice, &resource->buffer) ||
        !contents) {
        return node_locate_error(resource->node, error);
    }
    if (strcmp(contents->key, "fill") != 0) {
        return paint_texture(plan, resource);
    }
    double colour[4] = {0};
    if (resource_colour(contents, colour, error)) {
        return error->status;
    }
    kiln_job *job = kiln_job_create(plan->call->client);
    resource_clear(job, resource->buffer, colour);
    return run_once(plan, contents, job);
}

// `model` is the array that the buffer is made from, or NULL.
static enum status choose_element(struct plan *plan, struct resource *resource,
                                  const struct ndarray *model)
{
    const kiln_resource *variable = resource->variable;
    const kiln_format *format = resource->choice.format;
    if (resource->element) {
        return STATUS_OK;
    }
    if (!format && variable && variable->kind == KILN_TYPED_BUFFER) {
        format = resource->choice.format = texture_default_format(variable);
    }
    if (format) {
        resource->element = resource_plain_element(plan, format->type, format->components);
    } else if (variable) {
        resource->element = variable;
    } else if (!model) {
        kiln_type type = resource->counts ? KILN_UINT32 : KILN_FLOAT32;
        resource->element = resource_plain_element(plan, type, 1);
    } else if (element_is_record(&model->element)) {
        node_fail(resource->node, plan->error, "it holds records, and no kernel gives it a struct");
    } else {
        resource->element = resource_plain_element(plan, (kiln_type)ndarray_type(model), 1);
        resource->shape = model->shape;
    }
    return plan->error->status;
}

// Moves the contents to a buffer that has the stated count and format, if theirs has not.
static enum status widen(struct plan *plan, struct resource *resource, uint64_t held)
{
    const struct node *stated = node_member(resource->node, "count");
    const kiln_format *format = resource->choice.format;
    uint64_t count = stated ? resource->count : held;
    if (count < held) {
        return node_fail(stated, plan->error, "'%s' holds more: %" PRIu64 " elements",
                         resource->contents->key, held);
    }
    if (count == held && !format) {
        return STATUS_OK;
    }
    kiln_client *client = plan->call->client;
    kiln_buffer *narrow = resource->buffer;
    uint64_t size = kiln_buffer_describe(narrow)->size;
    kiln_buffer_desc desc =
        KILN_DESC(kiln_buffer_desc, .size = size + (count - held) * resource->element->stride,
                  .format = format ? format->name : NULL);
    if (plan_check(plan, resource->node, kiln_buffer_create(client, &desc, &resource->buffer))) {
        return plan->error->status;
    }
    kiln_job *job = kiln_job_create(client);
    kiln_job_copy(job, resource->buffer, 0, narrow, 0, size);
    run_once(plan, resource->node, job);
    kiln_buffer_destroy(narrow);
    resource->shape.axes = 0;
    return plan->error->status;
}

// Whether the kernel's elements lie just as the array's do.
static bool is_laid_out_as(const kiln_resource *element, const struct ndarray *array, uint64_t size)
{
    bool is_alike = !element->raw && ndarray_bytes(array) == size;
    for (const kiln_field *const *field = element->fields; *field && is_alike; field++) {
        is_alike = (*field)->rows == 1 &&
                   (field == element->fields || field[-1]->offset < (*field)->offset);
    }
    return is_alike;
}

// Gives a buffer that is to be published the type and shape that its readers need, if it has any.
static enum status label(struct plan *plan, struct resource *resource)
{
    const kiln_buffer_desc *desc = kiln_buffer_describe(resource->buffer);
    struct ndarray array = {0};
    if (node_member(resource->node, "publish") && !desc->format &&
        !binding_download(plan->call, resource->element, resource->buffer, &array) &&
        is_laid_out_as(resource->element, &array, desc->size)) {
        array.shape =
            shape_count(&resource->shape) == shape_count(&array.shape) && resource->shape.axes
                ? resource->shape
                : array.shape;
        kiln_buffer_destroy(resource->buffer);
        resource->buffer = NULL;
        resource->buffer = NULL;
        transfer_upload(plan->call, &array, &resource->buffer);
    }
    ndarray_free(&array);
    return node_locate_error(resource->node, plan->error);
}

static enum status start_counter(struct plan *plan, const struct resource *resource, uint64_t held)
{
    const struct node *stated = node_member(resource->node, "counter");
    bool stocked = resource->consumed && resource->contents && !node_member(resource->node, "fill");
    uint64_t start = node_whole(stated, 0, UINT32_MAX, stocked ? held : 0, plan->error);
    if (plan->error->status || start == 0) {
        return plan->error->status;
    }
    return binding_set_counter(plan->call, resource->buffer, (uint32_t)start);
}

// Refuses a buffer that is too large for the daemon, before time is spent on its contents.
static enum status check_room(struct plan *plan, const struct resource *resource)
{
    const struct node *stated = node_member(resource->node, "count");
    const kiln_info *info;
    if (!stated || plan_check(plan, stated, kiln_get_info(plan->call->client, &info))) {
        return plan->error->status;
    }
    uint32_t stride = resource->element->stride;
    if (stride && resource->count > info->memory_limit / stride) {
        return node_fail(stated, plan->error,
                         "so many elements of %" PRIu32
                         " bytes are past this client's limit of %" PRIu64 " MiB",
                         stride, info->memory_limit >> 20);
    }
    return STATUS_OK;
}

static enum status make_buffer(struct plan *plan, struct resource *resource, const char *path)
{
    struct error *error = plan->error;
    const struct node *contents = resource->contents;
    struct ndarray array = {0};
    bool may_be_model = resource->drawn && !resource->element && !resource->variable;
    if (path && (may_be_model ? drawn_read(plan, resource, path, &array)
                              : format_read_file(path, &array, error))) {
        node_locate_error(contents, error);
        goto done;
    }
    if (choose_element(plan, resource, path ? &array : NULL) || check_room(plan, resource) ||
        (contents && !path &&
         make_contents(plan, resource, resource->element, resource->count, &array))) {
        goto done;
    }
    if (contents
            ? binding_upload(plan->call, resource->element, &array, &resource->buffer)
            : binding_create(plan->call, resource->element, resource->count, &resource->buffer)) {
        node_locate_error(contents ? contents : resource->node, error);
        goto done;
    }
    uint64_t held = binding_capacity(resource->element, resource->buffer);
    if (widen(plan, resource, held) == STATUS_OK && label(plan, resource) == STATUS_OK) {
        start_counter(plan, resource, held);
    }
done:
    ndarray_free(&array);
    return error->status;
}

static enum status open_named(struct plan *plan, struct resource *resource)
{
    const struct node *node = resource->contents;
    struct error *error = plan->error;
    const char *name = node_text(node, error);
    if (named_open(plan->call, name, &resource->buffer)) {
        return node_locate_error(node, error);
    }
    const kiln_buffer_desc *desc = kiln_buffer_describe(resource->buffer);
    if (desc->texture) {
        resource->element = NULL;
        return STATUS_OK;
    }
    resource->choice.format = desc->format ? kiln_format_find(desc->format) : NULL;
    struct ndarray label;
    if (transfer_label(desc, &label, error)) {
        node_locate_error(node, error);
    } else if (choose_element(plan, resource, &label) == STATUS_OK) {
        // Now that the type is known, open it in the way that checks the label against it.
        kiln_buffer_destroy(resource->buffer);
        binding_open(plan->call, resource->element, name, &resource->buffer);
        node_locate_error(node, error);
    }
    ndarray_free(&label);
    return error->status;
}

static bool is_texture(const struct resource *resource, const char *path)
{
    const struct texture_choice *choice = &resource->choice;
    if (resource->variable) {
        return texture_is_wanted(resource->variable);
    }
    if (resource->element || node_member(resource->node, "count")) {
        return false;
    }
    return choice->size.axes || choice->kind || choice->sampler || choice->mips ||
           (path && (choice->format || format_names_picture(path)));
}

static enum status make(struct plan *plan, struct resource *resource)
{
    const struct node *file = node_member(resource->node, "file");
    const char *path = file ? plan_path(plan, NULL, file) : NULL;
    if (plan->error->status) {
        return plan->error->status;
    }
    if (node_member(resource->node, "named")) {
        open_named(plan, resource);
    } else if (is_texture(resource, path)) {
        make_texture(plan, resource, path);
    } else {
        make_buffer(plan, resource, path);
    }
    if (!plan->error->status && resource->element) {
        resource->count = binding_capacity(resource->element, resource->buffer);
    }
    return plan->error->status;
}

enum status resources_publish(struct plan *plan)
{
    for (size_t i = 0; i < plan->resource_count && !plan->error->status; i++) {
        const struct resource *resource = &plan->resources[i];
        const struct node *node = node_member(resource->node, "publish");
        const char *name = node ? node_text(node, plan->error) : NULL;
        if (name && resource->used && !plan->error->status && !plan->options->check) {
            named_array_publish(plan->call, resource->buffer, name, false);
            node_locate_error(node, plan->error);
        }
    }
    return plan->error->status;
}

enum status resources_create(struct plan *plan)
{
    for (size_t i = 0; i < plan->resource_count && !plan->error->status; i++) {
        struct resource *resource = &plan->resources[i];
        if (resource->used) {
            make(plan, resource);
        } else {
            diagnostic_print("no step uses the resource '%s'", resource->node->key);
        }
    }
    return plan->error->status;
}
