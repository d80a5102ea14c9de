// Ids and reference counts.
#include "client/lib/core/object.h"

#include <stdlib.h>

#include "proto/protocol.h"

static uint32_t take_id(struct object_table *table, struct error *error)
{
    if (table->free_ids.count) {
        return table->free_ids.items[--table->free_ids.count];
    }
    if (table->by_id.count == LIMIT_OBJECT_ID) {
        error_set(error, STATUS_OVER_LIMIT,
                  "a client may hold %d buffers, kernels and prepared jobs: destroy some",
                  LIMIT_OBJECT_ID);
        return 0;
    }
    if (!array_reserve(&table->free_ids, table->by_id.count + 1) ||
        !array_reserve(&table->by_id, 1)) {
        error_no_memory(error);
        return 0;
    }
    return (uint32_t)++table->by_id.count;
}

void *object_create(struct object_table *table, size_t size, object_clear_fn *clear,
                    struct error *error)
{
    struct object *object = calloc(1, size);
    if (!object) {
        error_no_memory(error);
        return NULL;
    }
    uint32_t id = take_id(table, error);
    if (!id) {
        free(object);
        return NULL;
    }
    *object = (struct object){
        .client = table->client, .table = table, .clear = clear, .references = 1, .id = id};
    table->by_id.items[id - 1] = object;
    return object;
}

void object_retain(struct object *object)
{
    (object->parent ? object->parent : object)->references++;
}

static void object_free(struct object *object)
{
    if (object->clear) {
        object->clear(object);
    }
    free(object->refusal);
    free(object);
}

void object_release(struct object *object)
{
    if (object && object->parent) {
        object = object->parent;
    }
    if (!object || --object->references) {
        return;
    }
    struct object_table *table = object->table;
    table->by_id.items[object->id - 1] = NULL;
    // The daemon takes requests in order, so the id is free once its release is queued.
    if (!object->requested || object->lost || !table->queue_release(table->client, object->id)) {
        table->free_ids.items[table->free_ids.count++] = object->id;
    }
    object_free(object);
}

void object_refuse(struct object *object, enum status status, const char *message)
{
    // If the reason cannot be stored, the daemon's own refusal of the id is reported.
    object->refusal = calloc(1, sizeof *object->refusal);
    if (object->refusal) {
        error_set(object->refusal, status, "%s", message);
    }
}

enum status object_check(const struct object *object, struct error *error)
{
    if (object->parent) {
        object = object->parent;
    }
    if (object->lost) {
        return error_set(error, STATUS_LOST,
                         "uses an object from before kiln_reconnect, which is gone: destroy it, "
                         "and make or open it anew");
    }
    if (!object->refusal) {
        return STATUS_OK;
    }
    return error_set(error, object->refusal->status, "uses an object that could not be made: %s",
                     object->refusal->message);
}

void object_table_lose(struct object_table *table)
{
    // Ids whose release could not be queued are free again too.
    table->free_ids.count = 0;
    for (size_t i = 0; i < table->by_id.count; i++) {
        if (table->by_id.items[i]) {
            table->by_id.items[i]->lost = true;
        } else {
            table->free_ids.items[table->free_ids.count++] = (uint32_t)i + 1;
        }
    }
}

void object_table_free(struct object_table *table)
{
    for (size_t i = 0; i < table->by_id.count; i++) {
        if (table->by_id.items[i]) {
            object_free(table->by_id.items[i]);
        }
    }
    free(table->by_id.items);
    free(table->free_ids.items);
}
