// Owners, the objects that they have named, and who else may use those.
#pragma once

#include "server/named/grants.h"
#include "server/schedule/scheduler.h"

struct catalog {
    struct scheduler *scheduler; // for the jobs that load and save
    struct link directories;
    struct link subscriptions;
    uint64_t searches; // for loops among those

    // The object store's.
    int store; // the state folder
    int folder;
    struct link commits; // the first is being written
    struct scrub *scrub; // while stored data is being checked
};

struct lost_name {
    char text[LIMIT_NAME_BYTES + 1];
};

// An owner, with its named objects.
struct directory {
    struct owner owner;
    struct link link;
    struct catalog *catalog;
    ARRAY(struct named *) entries; // in order of kind, then name
    size_t reserved;
    ARRAY(struct lost_name) lost; // resident buffers that went with an earlier engine
};

static inline struct directory *directory_of(const struct owner *owner)
{
    return container_of(owner, struct directory, owner);
}

static inline struct device *catalog_device(const struct catalog *catalog)
{
    return catalog->scheduler->desc.device;
}

// Has the scheduler ask again about the jobs that could not start.
static inline void catalog_wake_jobs(const struct catalog *catalog)
{
    catalog->scheduler->ready.changed = true;
}

// Where a named object is, or would be.
struct place {
    struct owner *owner;
    enum object_kind kind;
    char name[LIMIT_NAME_BYTES + 1];
};

static inline bool place_equals(const struct place *a, const struct place *b)
{
    return a->owner == b->owner && a->kind == b->kind && strcmp(a->name, b->name) == 0;
}

// While this is in an entry's list, only jobs of its context may start to write the resource.
struct write_lock {
    struct link link;
    const struct context *context; // or NULL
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
    int memfd;           // of a listed buffer in shared memory, or -1

    uint64_t version;
    uint64_t changed_ns;     // when the version began, since 1970
    uint64_t stored_version; // the one that the next engine would go on from
    bool is_changing;        // a mark, so that a job with many writes makes one version
    struct link subscriptions;
    struct link write_locks;

    // One of these, once it has been loaded.
    struct resource *resource;
    void *source;
};

void catalog_init(struct catalog *catalog, struct scheduler *scheduler);

// Gives every owner the weight that the limits now have for it.
void catalog_set_weights(struct catalog *catalog);

// Finds the owner, or adds it. NULL when out of memory.
struct owner *catalog_owner(struct catalog *catalog, const char *name);

// NULL if the owner has never connected and has nothing stored.
struct owner *catalog_find_owner(struct catalog *catalog, const char *name);

// NULL if nothing is there.
struct named *catalog_at(const struct place *place);

// The place that an owner means by NAME or OWNER/NAME. It is the owner's own, or holds something
// that is shared with it. A NAME that the owner has lost never means another's: that is
// STATUS_LOST, with the owner's own place.
enum status catalog_resolve(struct catalog *catalog, struct owner *owner, enum object_kind kind,
                            struct text name, struct place *place, struct error *error);

// Makes sure that one catalog_add cannot fail. Whoever reserved counts `reserved` down again.
enum status catalog_reserve(struct owner *owner, struct error *error);

// Takes a reference, and replaces whatever is at the entry's place.
void catalog_add(struct named *named);
void catalog_remove(struct named *named);

// Whether a resident buffer was there when an earlier engine stopped.
bool catalog_is_lost(const struct place *place);

// Notes that the owner no longer misses a name that it lost, if it has lost it.
void catalog_forget_lost(const struct place *place);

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

// The listed entry of which a use makes a new version, or NULL.
static inline struct named *named_changed_by(const struct use *use)
{
    struct named *named = named_of(use_resource(use));
    return named && named->listed && use->writes && use_size(use) ? named : NULL;
}

// Sets the resource that an entry holds, which may be NULL, and charges the owner for either.
void named_hold(struct named *named, struct resource *resource);

// Begins a version, now.
void named_set_version(struct named *named, uint64_t version);

void named_lock(struct named *named, struct write_lock *lock, const struct context *context);
void named_unlock(struct named *named, struct write_lock *lock);

enum permission named_permission(const struct named *named, const struct owner *owner);
