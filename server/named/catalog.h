// Owners, the objects that they have named, and who else may use those.
#pragma once

#include "proto/message.h"
#include "proto/writer.h"
#include "server/engine/chore.h"
#include "server/engine/object.h"
#include "server/net/peer.h"

enum access {
    ACCESS_NONE,
    ACCESS_READ,
    ACCESS_WRITE
};

struct grant {
    char with[OWNER_BYTES]; // an owner, or "everyone"
    enum access access;
};

struct grants {
    struct grant *items;
    size_t count;
    size_t capacity;
};

// Owners last as long as the engine.
struct owner {
    struct link link;
    char name[OWNER_BYTES];
    uint64_t hash;
    uint32_t clients;
    struct account account;
    ARRAY(struct named *) entries; // in order of kind, then name
    size_t reserved;
};

// Where a named object is, or would be.
struct place {
    struct owner *owner;
    enum object_kind kind;
    char name[LIMIT_NAME_BYTES + 1];
};

// A buffer keeps its entry even after the name has gone, for the entry says who may use it.
struct named {
    struct object object;
    struct place place;
    bool listed; // the name is still this entry's
    bool durable;
    bool unsaved; // a job that writes it has started, and its result is not yet on disk
    struct grants grants;
    struct writer label; // a buffer's description, or the name of a kernel's file
    uint64_t size;       // of its data on disk
    uint64_t charge;     // to its owner, beside any that `buffer` makes
    char *damage;        // why it could not be read

    // One of these, once it has been loaded.
    struct buffer *buffer;
    void *source;
};

// Finds the owner, or adds it. NULL when out of memory.
struct owner *catalog_owner(struct engine *engine, const char *name);

// NULL if nothing is there.
struct named *catalog_at(const struct place *place);

// The place that an owner means by NAME or OWNER/NAME. It is the owner's own, or holds something
// that is shared with it.
enum status catalog_resolve(struct engine *engine, struct owner *owner, enum object_kind kind,
                            struct text name, struct place *place, struct error *error);

// Makes sure that one catalog_add cannot fail. Whoever reserved counts `reserved` down again.
enum status catalog_reserve(struct owner *owner, struct error *error);

// Takes a reference, and replaces whatever is at the entry's place.
void catalog_add(struct named *named);
void catalog_remove(struct named *named);

// The key of the chore that loads or changes what is at a place.
struct chore_key catalog_key(const struct place *place);

// Whether a restart would lose something.
bool catalog_has_residents(const struct engine *engine);
void catalog_free(struct engine *engine);

// The caller gets one reference, or NULL.
struct named *named_create(struct engine *engine, const struct place *place, struct error *error);

// Sets the buffer that an entry holds, which may be NULL, and what the entry is charged instead.
void named_hold(struct named *named, struct buffer *buffer);

enum access named_access(const struct named *named, const struct owner *owner);

enum status grants_copy(struct grants *to, const struct grants *from, struct error *error);
enum status grants_set(struct grants *grants, struct text with, struct value access,
                       struct error *error);
void grants_write(const struct grants *grants, struct writer *writer);
