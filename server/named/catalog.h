// Owners, the objects that they have named, and who else may use those.
#pragma once

#include "proto/message.h"
#include "proto/writer.h"
#include "server/schedule/scheduler.h"

enum permission {
    PERMISSION_NONE,
    PERMISSION_READ,
    PERMISSION_WRITE
};

struct grant {
    char with[OWNER_BYTES]; // an owner, or "everyone"
    enum permission access;
};

struct grants {
    struct grant *items;
    size_t count;
    size_t capacity;
};

struct catalog {
    struct scheduler *scheduler; // for the jobs that load and save
    uint64_t owner_memory;       // the limit on each owner's named objects
    struct link directories;

    // The object store's.
    int folder;
    struct link commits; // the first is being written
};

// An owner, with its named objects.
struct directory {
    struct owner owner;
    struct link link;
    struct catalog *catalog;
    ARRAY(struct named *) entries; // in order of kind, then name
    size_t reserved;
};

static inline struct directory *directory_of(const struct owner *owner)
{
    return container_of(owner, struct directory, owner);
}

static inline struct device *catalog_device(const struct catalog *catalog)
{
    return catalog->scheduler->desc.device;
}

// Where a named object is, or would be.
struct place {
    struct owner *owner;
    enum object_kind kind;
    char name[LIMIT_NAME_BYTES + 1];
};

// A resource keeps its entry even after the name has gone, for the entry says who may use it.
struct named {
    struct object object;
    struct catalog *catalog;
    struct place place;
    bool listed; // the name is still this entry's
    bool durable;
    bool unsaved; // a job that writes it has started, and its result is not yet on disk
    struct grants grants;
    struct writer label; // a buffer's description, or the name of a kernel's file
    uint64_t size;       // of its data on disk
    uint64_t charge;     // to its owner, while no loaded resource is charged in its place
    char *damage;        // why it could not be read

    // One of these, once it has been loaded.
    struct resource *resource;
    void *source;
};

void catalog_init(struct catalog *catalog, struct scheduler *scheduler, uint64_t owner_memory);

// Finds the owner, or adds it. NULL when out of memory.
struct owner *catalog_owner(struct catalog *catalog, const char *name);

// NULL if nothing is there.
struct named *catalog_at(const struct place *place);

// The place that an owner means by NAME or OWNER/NAME. It is the owner's own, or holds something
// that is shared with it.
enum status catalog_resolve(struct catalog *catalog, struct owner *owner, enum object_kind kind,
                            struct text name, struct place *place, struct error *error);

// Makes sure that one catalog_add cannot fail. Whoever reserved counts `reserved` down again.
enum status catalog_reserve(struct owner *owner, struct error *error);

// Takes a reference, and replaces whatever is at the entry's place.
void catalog_add(struct named *named);
void catalog_remove(struct named *named);

// The key of the task that loads or changes what is at a place.
struct task_key catalog_key(const struct place *place);

// Whether a restart would lose something.
bool catalog_has_residents(const struct catalog *catalog);
void catalog_free(struct catalog *catalog);

// The caller gets one reference, or NULL.
struct named *named_create(const struct place *place, struct error *error);

// NULL if the resource has never had a name.
static inline struct named *named_of(const struct resource *resource)
{
    return (struct named *)resource->name;
}

// Sets the resource that an entry holds, which may be NULL, and charges the owner for either.
void named_hold(struct named *named, struct resource *resource);

enum permission named_permission(const struct named *named, const struct owner *owner);

enum status grants_copy(struct grants *to, const struct grants *from, struct error *error);
enum status grants_set(struct grants *grants, struct text with, struct value access,
                       struct error *error);
void grants_write(const struct grants *grants, struct writer *writer);
