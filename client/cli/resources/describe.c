// Shows a kernel's interface, to people and to programs.
#include "client/cli/resources/describe.h"

#include <stdlib.h>
#include <string.h>

#include "client/cli/array/interface.h"
#include "client/cli/core/report.h"
#include "proto/texel.h"

enum {
    CELL_BYTES = 64
};

static const struct {
    const char *key; // as in the protocol
    const char *words;
} kinds[] = {
    [KILN_STORAGE_BUFFER] = {"buffer", "buffer"},
    [KILN_UNIFORM_BLOCK] = {"uniforms", "uniforms"},
    [KILN_TYPED_BUFFER] = {"typed_buffer", "typed buffer"},
    [KILN_SAMPLED_TEXTURE] = {"sampled_texture", "sampled texture"},
    [KILN_STORAGE_TEXTURE] = {"storage_texture", "storage texture"},
    [KILN_SAMPLER] = {"sampler", "sampler"},
};

static const char *const counters[] = {
    [KILN_NO_COUNTER] = NULL,
    [KILN_APPEND] = "append",
    [KILN_CONSUME] = "consume",
    [KILN_COUNT] = "count",
};

static const char *texture_name(const kiln_resource *resource)
{
    return resource->texture ? texture_kind_name((enum texture_kind)resource->texture) : NULL;
}

// Such as "float32", "float32 x3", "float32 4x4" or "int32 x2 [8]". Returns `text`.
static const char *type_text(const kiln_field *field, char text[CELL_BYTES])
{
    int length = sprintf(text, "%s", kiln_type_name(field->type));
    if (field->rows > 1) {
        length += sprintf(text + length, " %ux%u", field->rows, field->columns);
    } else if (field->columns > 1) {
        length += sprintf(text + length, " x%u", field->columns);
    }
    if (field->count > 1) {
        sprintf(text + length, " [%u]", field->count);
    }
    return text;
}

static int widen(int width, const char *name, size_t indent)
{
    size_t length = strlen(name);
    int needed = (int)((length < CELL_BYTES ? length : CELL_BYTES) + indent);
    return needed > width ? needed : width;
}

static int widen_for_fields(int width, const kiln_field *const *fields, size_t indent)
{
    for (; *fields; fields++) {
        width = widen(width, (*fields)->name, indent);
    }
    return width;
}

// A uniform block's fields are listed as parameters.
static bool has_members(const kiln_resource *resource)
{
    return resource->kind == KILN_STORAGE_BUFFER && resource->fields[0] &&
           resource->fields[0]->name[0];
}

static int name_width(const kiln_interface *interface)
{
    int width = widen_for_fields(widen(0, "parameter", 0), interface->parameters, 0);
    for (const kiln_resource *const *each = interface->resources; *each; each++) {
        width = widen(width, (*each)->name, 0);
        width = has_members(*each) ? widen_for_fields(width, (*each)->fields, 2) : width;
    }
    return widen_for_fields(width, interface->constants, 0);
}

static void print_resource(const kiln_resource *resource, int width)
{
    const char *sort = resource->counter ? counters[resource->counter] : texture_name(resource);
    char kind[CELL_BYTES];
    snprintf(kind, sizeof kind, "%s%s%s", sort ? sort : "", sort ? " " : "",
             kinds[resource->kind].words);
    if (resource->kind == KILN_SAMPLER) {
        printf("  %-*s  %s\n", width, resource->name, kind);
        return;
    }
    char type[CELL_BYTES] = "struct";
    if (resource->fields[0] && !resource->fields[0]->name[0]) {
        type_text(resource->fields[0], type);
    }
    printf("  %-*s  %-26s %-6s  %-18s %6u", width, resource->name, kind,
           resource->writable ? "write" : "read", type, resource->stride);
    if (resource->header) {
        printf("  after a header of %u", resource->header);
    }
    if (resource->format) {
        printf("  only %s", resource->format);
    }
    putchar('\n');
    for (size_t i = 0; has_members(resource) && resource->fields[i]; i++) {
        const kiln_field *field = resource->fields[i];
        printf("    %-*s  %-34s %-18s at %3u\n", width - 2, field->name, "", type_text(field, type),
               field->offset);
    }
}

static void print_fields(const char *title, const kiln_field *const *fields, int width)
{
    if (*fields) {
        printf("\n  %-*s  TYPE\n", width, title);
    }
    for (; *fields; fields++) {
        char type[CELL_BYTES];
        printf("  %-*s  %s\n", width, (*fields)->name, type_text(*fields, type));
    }
}

void describe_print(const kiln_interface *interface)
{
    const uint32_t *size = interface->group_size;
    printf("%s: groups of %u x %u x %u threads\n", interface->name, size[0], size[1], size[2]);
    int width = name_width(interface);
    if (interface->resources[0]) {
        printf("\n  %-*s  %-26s %-6s  %-18s %s\n", width, "RESOURCE", "KIND", "ACCESS", "ELEMENT",
               "STRIDE");
    }
    for (const kiln_resource *const *each = interface->resources; *each; each++) {
        if (interface_resource_is_declared(*each)) {
            print_resource(*each, width);
        }
    }
    print_fields("PARAMETER", interface->parameters, width);
    print_fields("CONSTANT", interface->constants, width);
}

typedef json_t *item_fn(const void *item);

// `items` is an array of pointers that ends in NULL.
static json_t *list_json(const void *items, item_fn *item_json)
{
    json_t *list = json_array();
    for (const void *const *each = items; list && *each; each++) {
        if (json_array_append_new(list, item_json(*each))) {
            json_decref(list);
            return NULL;
        }
    }
    return list;
}

static json_t *string_json(const void *item)
{
    return report_string(item);
}

static json_t *field_json(const void *item)
{
    const kiln_field *field = item;
    return json_pack("{so so ss sI sI sI sI sI sI sI}", "name", report_string(field->name),
                     "aliases", list_json(field->aliases, string_json), "type",
                     kiln_type_name(field->type), "count", (json_int_t)field->count, "rows",
                     (json_int_t)field->rows, "columns", (json_int_t)field->columns, "offset",
                     (json_int_t)field->offset, "array_stride", (json_int_t)field->array_stride,
                     "row_stride", (json_int_t)field->row_stride, "column_stride",
                     (json_int_t)field->column_stride);
}

static json_t *resource_json(const kiln_resource *resource)
{
    return json_pack(
        "{so so ss sb sI sI so ss* ss* ss*}", "name", report_string(resource->name), "aliases",
        list_json(resource->aliases, string_json), "kind", kinds[resource->kind].key, "writable",
        resource->writable, "header", (json_int_t)resource->header, "stride",
        (json_int_t)resource->stride, "fields", list_json(resource->fields, field_json), "counter",
        counters[resource->counter], "texture", texture_name(resource), "format", resource->format);
}

static json_t *resources_json(const kiln_resource *const *resources)
{
    json_t *list = json_array();
    for (; list && *resources; resources++) {
        if (interface_resource_is_declared(*resources) &&
            json_array_append_new(list, resource_json(*resources))) {
            json_decref(list);
            return NULL;
        }
    }
    return list;
}

json_t *describe_json(const kiln_interface *interface)
{
    const uint32_t *size = interface->group_size;
    return json_pack("{so s[III] so so so so so}", "name", report_string(interface->name),
                     "group_size", (json_int_t)size[0], (json_int_t)size[1], (json_int_t)size[2],
                     "resources", resources_json(interface->resources), "parameters",
                     list_json(interface->parameters, field_json), "constants",
                     list_json(interface->constants, field_json), "unused",
                     list_json(interface->unused, string_json), "warnings",
                     list_json(interface->warnings, string_json));
}
