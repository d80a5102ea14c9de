// A connection's objects, by id.
#include "server/base/id_table.h"

#include <stdlib.h>

#include "proto/protocol.h"
#include "server/base/append.h"

static struct object *object_at(const struct id_table *table, uint64_t id)
{
    return id < table->objects.count ? table->objects.items[id] : NULL;
}

uint32_t id_table_reserve(struct id_table *table, struct value id, uint32_t limit,
                          struct error *error)
{
    uint32_t number = value_uint(id, LIMIT_OBJECT_ID, error);
    if (number == 0) {
        error_set(error, STATUS_INVALID, "ids start at 1");
    } else if (object_at(table, number)) {
        error_set(error, STATUS_INVALID, "id %u is in use; release it first", number);
    } else if (table->count >= limit) {
        error_set(error, STATUS_OVER_LIMIT, "a client may have %u objects (kilnd --client-objects)",
                  limit);
    }
    while (!error->status && table->objects.count <= number) {
        array_add(&table->objects, NULL, error);
    }
    return number;
}

void id_table_put(struct id_table *table, uint32_t id, struct object *object)
{
    table->count++;
    table->objects.items[id] = object_retain(object);
}

void *id_table_get(const struct id_table *table, uint32_t number, enum object_kind kind,
                   struct error *error)
{
    struct object *object = object_at(table, number);
    if (!object) {
        error_set(error, STATUS_NOT_FOUND, "no %s has id %u", object_kind_name(kind), number);
    } else if (object->kind != kind) {
        error_set(error, STATUS_NOT_FOUND, "id %u is a %s, not a %s", number,
                  object_kind_name(object->kind), object_kind_name(kind));
    }
    return error->status ? NULL : object;
}

void *id_table_find(const struct id_table *table, struct value id, enum object_kind kind,
                    struct error *error)
{
    return id_table_get(table, value_uint(id, UINT32_MAX, error), kind, error);
}

struct object *id_table_take(struct id_table *table, uint32_t id)
{
    struct object *object = object_at(table, id);
    if (object) {
        table->objects.items[id] = NULL;
        table->count--;
    }
    return object;
}

void id_table_free(struct id_table *table)
{
    for (size_t id = 0; id < table->objects.count; id++) {
        object_release(table->objects.items[id]);
    }
    free(table->objects.items);
    *table = (struct id_table){0};
}
