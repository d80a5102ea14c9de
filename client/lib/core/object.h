// What has an id in the daemon: a buffer, a kernel or a prepared job.
//
// The caller, each job that names an object, and each pending request that uses it hold a
// reference. The id is released with the last, so it can never come to mean something else to them.
#pragma once

#include <kiln/kiln.h>

#include "proto/array.h"
#include "proto/error.h"

struct object;

// Frees what an object owns, but not the object itself.
typedef void object_clear_fn(struct object *object);

// The first member of each kind of object.
struct object {
    kiln_client *client;
    struct object_table *table;
    object_clear_fn *clear;
    struct object *parent; // of a part, such as a counter, which shares its id and references
    size_t references;
    uint32_t id;
    bool requested;        // the daemon has been asked to make it
    struct error *refusal; // why the daemon did not make it, or NULL
    bool lost;             // to a reconnection; it keeps its id, which the daemon has forgotten
};

struct object_table {
    kiln_client *client;
    enum status (*queue_release)(kiln_client *client, uint32_t id); // has the daemon free the id
    ARRAY(struct object *) by_id;                                   // at id - 1, or NULL
    ARRAY(uint32_t) free_ids;                                       // has room for every id
};

// Allocates `size` bytes of zeros that begin with an object of one reference. `clear` may be NULL.
void *object_create(struct object_table *table, size_t size, object_clear_fn *clear,
                    struct error *error);

void object_retain(struct object *object);

// Accepts NULL. It may queue a request, so do not call it while writing another.
void object_release(struct object *object);

// Notes that the daemon did not make the object, for the jobs that go on to use it.
void object_refuse(struct object *object, enum status status, const char *message);

// Fails with the reason if the object was refused or is lost.
enum status object_check(const struct object *object, struct error *error);

// Marks every object as lost, for a connection that has ended.
void object_table_lose(struct object_table *table);

// Frees every object, whoever refers to it.
void object_table_free(struct object_table *table);
