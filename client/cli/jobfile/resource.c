// Reads what a job file says of its resources, and works out their types.
#include "client/cli/jobfile/resource.h"

#include <inttypes.h>

#include "proto/texel.h"

#define COUNTER_SUFFIX ".counter"

const kiln_resource *resource_plain_element(struct plan *plan, kiln_type type, uint32_t components)
{
    static const char *const no_aliases[] = {NULL};
    struct {
        kiln_resource element;
        kiln_field field;
        const kiln_field *fields[2];
    } *plain = plan_allocate(plan, 1, sizeof *plain);
    if (!plain) {
        return NULL;
    }
    uint32_t size = (uint32_t)kiln_type_size(type);
    plain->field = (kiln_field){"", no_aliases, type, 1, 1, components, .column_stride = size};
    plain->fields[0] = &plain->field;
    plain->element =
        (kiln_resource){"", no_aliases, .stride = size * components, .fields = plain->fields};
    return &plain->element;
}

// Takes NumPy's names, and HLSL's with their vectors.
static const kiln_resource *read_type(struct plan *plan, const struct node *node)
{
    static const char *const short_names[KILN_FLOAT64 + 1] = {
        [KILN_INT32] = "int",     [KILN_UINT32] = "uint",    [KILN_FLOAT16] = "half",
        [KILN_FLOAT32] = "float", [KILN_FLOAT64] = "double",
    };
    struct choices choices = {node_text(node, plan->error)};
    for (kiln_type type = KILN_INT8; type <= KILN_FLOAT64; type++) {
        for (uint32_t components = 0; components <= (short_names[type] ? 4 : 0); components++) {
            char name[16];
            snprintf(name, sizeof name, "%s%.0" PRIu32,
                     components ? short_names[type] : kiln_type_name(type),
                     components > 1 ? components : 0);
            if (strcmp(name, choices.wanted) == 0) {
                return resource_plain_element(plan, type, components ? components : 1);
            }
            choices_add(&choices, name);
        }
    }
    node_fail_unknown(&choices, "type", node, plan->error);
    return NULL;
}

const kiln_format *resource_format(const struct node *node, struct error *error)
{
    struct choices choices = {node_text(node, error)};
    const kiln_format *format = kiln_format_find(choices.wanted);
    if (node && !format) {
        for (size_t i = 0; kiln_format_at(i); i++) {
            choices_add(&choices, kiln_format_at(i)->name);
        }
        node_fail_unknown(&choices, "format", node, error);
    }
    return format;
}

static kiln_texture_kind read_kind(const struct node *node, struct error *error)
{
    struct choices choices = {node_text(node, error)};
    for (enum texture_kind kind = TEXTURE_1D; node && kind <= TEXTURE_CUBE_ARRAY; kind++) {
        if (strcmp(texture_kind_name(kind), choices.wanted) == 0) {
            return (kiln_texture_kind)kind;
        }
        choices_add(&choices, texture_kind_name(kind));
    }
    if (node) {
        node_fail_unknown(&choices, "kind of texture", node, error);
    }
    return KILN_NO_TEXTURE;
}

static uint32_t read_mips(const struct node *node, struct error *error)
{
    if (node_is(node, JSON_TRUE) || node_is(node, JSON_FALSE)) {
        return node_flag(node, error) ? KILN_ALL_MIPS : 1;
    }
    return (uint32_t)node_whole(node, 1, INT32_MAX, 0, error);
}

enum status resource_colour(const struct node *node, double colour[4], struct error *error)
{
    bool listed = node_is(node, JSON_ARRAY);
    if (listed && (node->count == 0 || node->count > 4)) {
        return node_expected(node, "a texel of 1 to 4 numbers", error);
    }
    for (size_t i = 0; i < (listed ? node->count : 4); i++) {
        colour[i] = node_real(listed ? &node->children[i] : node, 0, error);
    }
    return error->status;
}

static enum status parse_resource(struct plan *plan, struct resource *resource,
                                  const struct node *node)
{
    static const char *const exclusive[] = {
        "named count size",   "named count kind", "named count sampler",
        "named counter size", "format type",      "type size",
        "named format",       "named count mips", "type mips",
    };
    struct error *error = plan->error;
    resource->node = node;
    node_check_keys(node,
                    "count size file values random fill named publish counter type format kind "
                    "sampler mips seed",
                    error);
    resource->contents = node_one_of(node, "file values random fill named", error);
    for (size_t i = 0; i < COUNT_OF(exclusive); i++) {
        node_one_of(node, exclusive[i], error);
    }
    if (!node_member(node, "count") && !node_member(node, "size") &&
        !node_one_of(node, "file values named", error)) {
        node_fail(node, error, "a resource needs 'count', 'size', 'file', 'values' or 'named'");
    }
    resource->count = node_whole(node_member(node, "count"), 0, INT64_MAX, 0, error);
    struct texture_choice *choice = &resource->choice;
    choice->size = (struct extent){{1, 1, 1}};
    choice->size.axes = node_sizes(node_member(node, "size"), 1, 3, 1, choice->size.size, error);
    choice->format = resource_format(node_member(node, "format"), error);
    choice->kind = read_kind(node_member(node, "kind"), error);
    if (node_member(node, "sampler")) {
        choice->sampler = node_text(node_member(node, "sampler"), error);
    }
    choice->mips = read_mips(node_member(node, "mips"), error);
    if (node_member(node, "type")) {
        resource->element = read_type(plan, node_member(node, "type"));
    }
    return error->status;
}

enum status resources_parse(struct plan *plan)
{
    const struct node *all = node_member(&plan->root, "resources");
    size_t count = node_count(all, JSON_OBJECT, plan->error);
    if (count > PLAN_MOST_NAMES) {
        return node_fail(all, plan->error, "%zu are past the limit of %d", count, PLAN_MOST_NAMES);
    }
    plan->resources = plan_allocate(plan, count, sizeof *plan->resources);
    for (size_t i = 0; i < count && !plan->error->status; i++) {
        parse_resource(plan, &plan->resources[plan->resource_count++], &all->children[i]);
    }
    return plan->error->status;
}

static struct resource *find(const struct plan *plan, struct text name)
{
    for (size_t i = 0; i < plan->resource_count; i++) {
        if (text_is(name, plan->resources[i].node->key)) {
            return &plan->resources[i];
        }
    }
    return NULL;
}

struct resource *resources_find(const struct plan *plan, const char *name)
{
    return find(plan, text_of(name));
}

struct reference resources_refer(struct plan *plan, const struct node *node)
{
    const char *name = node_text(node, plan->error);
    const char *dot = strrchr(name, '.');
    struct reference reference = {resources_find(plan, name)};
    if (!reference.resource && dot && strcmp(dot, COUNTER_SUFFIX) == 0) {
        reference = (struct reference){find(plan, (struct text){name, (size_t)(dot - name)}), true};
    }
    size_t length = 0;
    if (!reference.resource && parse_mip_suffix(name, &length, &reference.mip)) {
        reference.resource = find(plan, (struct text){name, length});
        reference.names_mip = node;
    }
    if (reference.resource) {
        reference.resource->used = true;
        return reference;
    }
    struct choices choices = {name};
    for (size_t i = 0; i < plan->resource_count; i++) {
        char choice[sizeof choices.nearest];
        snprintf(choice, sizeof choice, "%s%s", plan->resources[i].node->key,
                 length ? dot
                 : dot  ? COUNTER_SUFFIX
                        : "");
        choices_add(&choices, choice);
    }
    node_fail_unknown(&choices, "resource", node, plan->error);
    return reference;
}

kiln_buffer *reference_within(struct reference reference, kiln_buffer *whole)
{
    if (reference.names_mip) {
        return kiln_buffer_mip(whole, reference.mip);
    }
    return reference.counter ? kiln_buffer_counter(whole) : whole;
}

const kiln_buffer_desc *reference_describe(struct reference reference)
{
    reference.counter = false;
    return kiln_buffer_describe(reference_within(reference, reference.resource->buffer));
}

// The key which makes the resource a texture though the variable is a buffer, or the reverse. NULL
// if there is none.
static const struct node *contradiction(const struct resource *resource,
                                        const kiln_resource *variable)
{
    const char *keys =
        texture_is_wanted(variable) ? "count type counter" : "size kind sampler mips";
    return node_one_of(resource->node, keys, &(struct error){0});
}

// Whether the element is one nameless uint32, as a byte-address buffer's is.
static bool is_plain_words(const kiln_resource *variable)
{
    const kiln_field *field = variable->fields[0];
    return variable->stride == 4 && field && field->type == KILN_UINT32 && !field->name[0];
}

static enum status check_fit(const struct resource *resource, const kiln_resource *variable,
                             const struct node *node, struct error *error)
{
    const char *name = resource->node->key;
    bool texture = texture_is_wanted(variable);
    const char *kind = texture ? "texture" : "buffer";
    const struct node *key = contradiction(resource, variable);
    const kiln_resource *first = resource->variable;
    if (key) {
        return node_fail(node, error, "the kernel's '%s' is a %s, and '%s' is not: it has '%s'",
                         variable->name, kind, name, key->key);
    }
    if (first && texture_is_wanted(first) != texture) {
        return node_fail(node, error, "the kernel's '%s' is a %s, and '%s' is not, being '%s' too",
                         variable->name, kind, name, first->name);
    }
    // The daemon knows which formats suit a variable.
    const kiln_resource *type = resource->element ? resource->element : first;
    if (!type || texture || variable->kind == KILN_TYPED_BUFFER || resource->choice.format ||
        (resource->element && is_plain_words(variable))) {
        return STATUS_OK;
    }
    if (type->stride != variable->stride) {
        return node_fail(node, error,
                         "'%s' has elements of %" PRIu32 " bytes, from %s%s, and this kernel's "
                         "'%s' has %" PRIu32,
                         name, type->stride, type == first ? "the variable " : "its type",
                         type->name, variable->name, variable->stride);
    }
    if (type->header != variable->header) {
        return node_fail(node, error,
                         "'%s' has %" PRIu32 " bytes before its elements, and this kernel's '%s' "
                         "has %" PRIu32,
                         name, type->header, variable->name, variable->header);
    }
    return STATUS_OK;
}

enum status resource_bind(struct resource *resource, const kiln_resource *variable,
                          const struct node *node, struct error *error)
{
    resource->used = true;
    if (variable->stride == 0 && variable->kind == KILN_STORAGE_BUFFER) {
        return STATUS_OK; // the kernel uses the counter alone
    }
    if (check_fit(resource, variable, node, error)) {
        return error->status;
    }
    // A texture takes its type from a variable that writes it, in preference to one that reads it.
    const kiln_resource *first = resource->variable;
    if (!first || (texture_is_wanted(variable) && variable->writable && !first->writable)) {
        resource->variable = variable;
    }
    resource->consumed |= variable->counter == KILN_CONSUME;
    resource->appended |= variable->counter == KILN_APPEND;
    return STATUS_OK;
}

bool resource_inherit(struct resource *target, const struct resource *source)
{
    if (target->variable || target->element) {
        return false;
    }
    if (source->variable && !contradiction(target, source->variable)) {
        target->variable = source->variable;
    }
    if (source->element && !target->choice.format && !contradiction(target, source->element)) {
        target->element = source->element;
    }
    return target->variable || target->element;
}
