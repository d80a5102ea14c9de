// Makes the elements that a job file's `values`, `fill` or `random` describes.
#include "client/cli/jobfile/contents.h"

#include <math.h>
#include <stdlib.h>

#include "client/cli/array/interface.h"
#include "client/cli/array/layout.h"

// One scalar of an element.
struct slot {
    const kiln_field *field;
    enum scalar type;
    size_t offset;    // in a row of the array, which has no padding
    double low, high; // for `random`
};

struct span {
    size_t first;
    size_t count;
};

struct table {
    const kiln_resource *element;
    ARRAY(struct slot) slots;
    size_t row_size;
    uint8_t *data;
    size_t row;
    size_t next; // the slot that the next number goes to; past the last, it runs on into later rows
};

static enum status find_slots(struct table *table, const struct node *node, struct error *error)
{
    for (const kiln_field *const *each = table->element->fields; *each; each++) {
        const kiln_field *field = *each;
        enum scalar type = field->type == KILN_BOOL ? SCALAR_UINT32 : (enum scalar)field->type;
        size_t count = (size_t)field->count * field->rows * field->columns;
        if (!array_reserve(&table->slots, count)) {
            return error_no_memory(error);
        }
        for (size_t i = 0; i < count; i++) {
            table->slots.items[table->slots.count++] = (struct slot){field, type, table->row_size};
            table->row_size += scalar_size(type);
        }
    }
    return table->slots.count ? STATUS_OK : node_fail(node, error, "its elements hold no numbers");
}

static enum status make_rows(struct table *table, const struct node *node, uint64_t count,
                             struct ndarray *array, struct error *error)
{
    if (layout_array(table->element, count, array, error) || ndarray_allocate(array, error)) {
        return node_locate_error(node, error);
    }
    table->data = array->data;
    return STATUS_OK;
}

// The slots of the field that has the name, or all of them if the name is empty.
static struct span find_span(const struct table *table, const char *name, const struct node *node,
                             struct error *error)
{
    const kiln_field *const *fields = table->element->fields;
    const kiln_field *field = interface_field(fields, name);
    if (!name[0]) {
        return (struct span){0, table->slots.count};
    }
    struct span span = {0};
    for (size_t i = 0; i < table->slots.count; i++) {
        if (table->slots.items[i].field == field && span.count++ == 0) {
            span.first = i;
        }
    }
    if (!field) {
        struct choices choices = {name};
        for (; *fields; fields++) {
            choices_add(&choices, (*fields)->name);
        }
        node_fail_unknown(&choices, "field", node, error);
    }
    return span;
}

static enum status put_scalar(void *user, const struct node *node, struct error *error)
{
    struct table *table = user;
    const struct slot *slot = &table->slots.items[table->next % table->slots.count];
    size_t row = table->row + table->next++ / table->slots.count;
    return node_store(node, slot->type, table->data + row * table->row_size + slot->offset, error);
}

// A lone number stands for all the field's scalars.
static enum status put_field(void *user, const char *name, const struct node *node,
                             struct error *error)
{
    struct table *table = user;
    struct span span = find_span(table, name, node, error);
    size_t given = node_scalar_count(node);
    if (node_is(node, JSON_ARRAY) && given != span.count) {
        return node_fail(node, error, "expected %zu numbers, not %zu", span.count, given);
    }
    for (table->next = span.first; table->next < span.first + span.count && !error->status;) {
        node_each_scalar(node, put_scalar, table, error);
    }
    return error->status;
}

// An inner list is whole elements, unless it is a row of the one matrix that there is.
static enum status put_numbers(struct table *table, const struct node *node, struct ndarray *array,
                               struct error *error)
{
    size_t scalars = table->slots.count;
    size_t total = node_scalar_count(node);
    const struct node *misfit = total % scalars ? node : NULL;
    for (size_t i = node->count; i-- > 0 && total != scalars;) {
        const struct node *row = &node->children[i];
        misfit = node_is(row, JSON_ARRAY) && node_scalar_count(row) % scalars ? row : misfit;
    }
    if (misfit) {
        return node_fail(misfit, error, "%zu numbers do not fit elements of %zu numbers (%u bytes)",
                         node_scalar_count(misfit), scalars, table->element->stride);
    }
    if (make_rows(table, node, total / scalars, array, error)) {
        return error->status;
    }
    return node_each_scalar(node, put_scalar, table, error);
}

enum status contents_values(const struct node *node, const kiln_resource *element,
                            struct ndarray *array, struct error *error)
{
    struct table table = {element};
    bool listed = node_is(node, JSON_ARRAY);
    const struct node *rows = listed ? node->children : node;
    size_t count = listed ? node->count : 1;
    if (find_slots(&table, node, error)) {
        goto done;
    }
    if (!node_is(rows, JSON_OBJECT)) {
        put_numbers(&table, node, array, error);
        goto done;
    }
    make_rows(&table, node, count, array, error);
    for (; table.row < count && !error->status; table.row++) {
        node_each_field(&rows[table.row], "", put_field, &table, error);
    }
done:
    free(table.slots.items);
    return error->status;
}

enum status contents_fill(const struct node *node, const kiln_resource *element, uint64_t count,
                          struct ndarray *array, struct error *error)
{
    struct table table = {element};
    if (!find_slots(&table, node, error) && !make_rows(&table, node, count, array, error) &&
        count && !node_each_field(node, "", put_field, &table, error)) {
        for (size_t row = 1; row < count; row++) {
            memcpy(table.data + row * table.row_size, table.data, table.row_size);
        }
    }
    free(table.slots.items);
    return error->status;
}

// SplitMix64, which gives the same numbers on every machine.
static uint64_t next_random(uint64_t *state)
{
    uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

uint64_t contents_seed(uint64_t seed, const char *name)
{
    for (; *name; name++) {
        seed = next_random(&seed) ^ (unsigned char)*name;
    }
    return seed;
}

static enum status store_real(const struct slot *slot, double number, void *target,
                              struct error *error)
{
    msgpack_object boxed = {MSGPACK_OBJECT_FLOAT64, {.f64 = number}};
    return scalar_store(slot->type, &boxed, target, error);
}

static bool is_range(const struct node *node)
{
    return node_is(node, JSON_ARRAY) && node->count == 2 &&
           json_is_number(node->children[0].json) && json_is_number(node->children[1].json);
}

static enum status set_range(struct slot *slot, const struct node *node, struct error *error)
{
    if (is_range(node)) {
        slot->low = node_real(&node->children[0], 0, error);
        slot->high = node_real(&node->children[1], 0, error);
    } else if (json_is_number(node->json) || json_is_boolean(node->json)) {
        slot->low = slot->high = node_is(node, JSON_TRUE) ? 1 : json_number_value(node->json);
    } else {
        return node_expected(node, "a range such as [0, 1], or a number", error);
    }
    if (slot->low > slot->high) {
        return node_fail(node, error, "a range has its low end first");
    }
    bool stops_short = number_kind(slot->type) != 'f' && slot->low < slot->high;
    uint64_t scratch;
    store_real(slot, slot->low, &scratch, error);
    store_real(slot, slot->high - stops_short, &scratch, error);
    return node_locate_error(node, error);
}

static enum status set_ranges(void *user, const char *name, const struct node *node,
                              struct error *error)
{
    struct table *table = user;
    struct span span = find_span(table, name, node, error);
    bool each = node_is(node, JSON_ARRAY) && !is_range(node);
    if (each && node->count != span.count) {
        return node_fail(node, error, "expected one range, or %zu of them, not a list of %zu",
                         span.count, node->count);
    }
    for (size_t i = 0; i < span.count && !error->status; i++) {
        set_range(&table->slots.items[span.first + i], each ? &node->children[i] : node, error);
    }
    return error->status;
}

static void draw(const struct slot *slot, uint64_t *seed, void *target, struct error *error)
{
    double unit = (double)(next_random(seed) >> 11) * 0x1p-53;
    double number = slot->low + unit * (slot->high - slot->low);
    store_real(slot, number_kind(slot->type) == 'f' ? number : floor(number), target, error);
    if (number_real(slot->type, target) >= slot->high) { // by rounding
        store_real(slot, slot->low, target, error);
    }
}

enum status contents_random(const struct node *node, const kiln_resource *element, uint64_t count,
                            uint64_t seed, struct ndarray *array, struct error *error)
{
    struct table table = {element};
    if (!find_slots(&table, node, error) && !node_each_field(node, "", set_ranges, &table, error) &&
        !make_rows(&table, node, count, array, error)) {
        for (size_t row = 0; row < count; row++) {
            for (size_t i = 0; i < table.slots.count; i++) {
                const struct slot *slot = &table.slots.items[i];
                draw(slot, &seed, table.data + row * table.row_size + slot->offset, error);
            }
        }
        node_locate_error(node, error);
    }
    free(table.slots.items);
    return error->status;
}
