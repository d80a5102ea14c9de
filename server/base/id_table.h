// A connection's objects, by the ids that the client chose for them. Zero is an empty table.
#pragma once

#include "proto/array.h"
#include "proto/message.h"
#include "server/base/object.h"

struct id_table {
    ARRAY(struct object *) objects;
    uint32_t count; // of the ids in use
};

// Checks that an id is free and makes room for it, so that id_table_put cannot fail.
uint32_t id_table_reserve(struct id_table *table, struct value id, uint32_t limit,
                          struct error *error);

// The table takes a reference of its own.
void id_table_put(struct id_table *table, uint32_t id, struct object *object);

// The object of this kind with the given id, or NULL after a failure.
void *id_table_get(const struct id_table *table, uint32_t number, enum object_kind kind,
                   struct error *error);
void *id_table_find(const struct id_table *table, struct value id, enum object_kind kind,
                    struct error *error);

// Frees the id, and gives the caller the table's reference. NULL if the id was free.
struct object *id_table_take(struct id_table *table, uint32_t id);

void id_table_free(struct id_table *table);
