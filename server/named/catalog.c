// Owners, the objects that they have named, and who else may use those.
#include "server/named/catalog.h"

#include <sodium.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "server/base/name.h"

void catalog_init(struct catalog *catalog, struct scheduler *scheduler)
{
    *catalog = (struct catalog){scheduler, .store = -1, .folder = -1};
    list_init(&catalog->directories);
    list_init(&catalog->subscriptions);
    list_init(&catalog->commits);
}

struct owner *catalog_find_owner(struct catalog *catalog, const char *name)
{
    list_for_each (struct directory, directory, &catalog->directories, link) {
        if (strcmp(directory->owner.name, name) == 0) {
            return &directory->owner;
        }
    }
    return NULL;
}

void catalog_set_weights(struct catalog *catalog)
{
    list_for_each (struct directory, directory, &catalog->directories, link) {
        directory->owner.share.weight =
            limits_weight(catalog->scheduler->desc.limits, directory->owner.name);
    }
}

struct owner *catalog_owner(struct catalog *catalog, const char *name)
{
    struct owner *owner = catalog_find_owner(catalog, name);
    if (owner) {
        return owner;
    }
    const struct limits *limits = catalog->scheduler->desc.limits;
    struct directory *directory = calloc(1, sizeof *directory);
    struct account *total = account_create(NULL, &limits->owner_memory);
    struct account *named = total ? account_create(total, &limits->client_memory) : NULL;
    object_release(total); // its child keeps it
    if (!directory || !named) {
        object_release(named);
        free(directory);
        return NULL;
    }
    owner = &directory->owner;
    *owner = (struct owner){
        .total = named->parent, .account = named, .share.weight = limits_weight(limits, name)};
    snprintf(owner->name, sizeof owner->name, "%s", name);
    uint64_t hash[2];
    crypto_generichash((uint8_t *)hash, sizeof hash, (const uint8_t *)name, strlen(name), NULL, 0);
    owner->hash = hash[0];
    directory->catalog = catalog;
    list_init(&directory->link);
    list_append(&catalog->directories, &directory->link);
    return owner;
}

static int compare(const struct place *a, const struct place *b)
{
    return a->kind != b->kind ? (int)a->kind - (int)b->kind : strcmp(a->name, b->name);
}

// The index of the owner's first entry that is not before the place.
static size_t index_of(const struct place *place)
{
    const struct directory *directory = directory_of(place->owner);
    size_t low = 0;
    for (size_t high = directory->entries.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (compare(&directory->entries.items[middle]->place, place) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

struct named *catalog_at(const struct place *place)
{
    const struct directory *directory = directory_of(place->owner);
    size_t index = index_of(place);
    struct named *named = index < directory->entries.count ? directory->entries.items[index] : NULL;
    return named && compare(&named->place, place) == 0 ? named : NULL;
}

static bool is_shared_with(const struct place *place, const struct owner *owner)
{
    const struct named *named = place->owner ? catalog_at(place) : NULL;
    return named && named_permission(named, owner);
}

static struct lost_name *find_lost(const struct place *place)
{
    const struct directory *directory = directory_of(place->owner);
    for (size_t i = 0; place->kind == OBJECT_RESOURCE && i < directory->lost.count; i++) {
        if (strcmp(directory->lost.items[i].text, place->name) == 0) {
            return &directory->lost.items[i];
        }
    }
    return NULL;
}

bool catalog_is_lost(const struct place *place)
{
    return find_lost(place) != NULL;
}

void catalog_forget_lost(const struct place *place)
{
    struct directory *directory = directory_of(place->owner);
    struct lost_name *lost = find_lost(place);
    if (lost) {
        *lost = directory->lost.items[--directory->lost.count];
    }
}

static enum status find_shared(struct catalog *catalog, struct place *place, struct error *error)
{
    const struct owner *asker = place->owner;
    struct place other = *place;
    list_for_each (struct directory, directory, &catalog->directories, link) {
        struct owner *owner = &directory->owner;
        other.owner = owner;
        if (!is_shared_with(&other, asker)) {
            continue;
        }
        if (place->owner == asker && catalog_is_lost(place)) {
            return error_set(error, STATUS_LOST,
                             "your buffer '%s' was lost when the engine restarted: put it again, "
                             "remove the name, or say %s/%s for the one that is shared",
                             place->name, owner->name, place->name);
        }
        if (catalog->scheduler->desc.limits->qualified_names) {
            return error_set(error, STATUS_NOT_FOUND,
                             "no %s of yours is named '%s'; say %s/%s for the one that is shared "
                             "(kilnd --qualified-names)",
                             object_kind_name(place->kind), place->name, owner->name, place->name);
        }
        if (place->owner != asker) {
            return error_set(error, STATUS_INVALID, "'%s' could be %s/%s or %s/%s: say which",
                             place->name, place->owner->name, place->name, owner->name,
                             place->name);
        }
        place->owner = owner;
    }
    return STATUS_OK;
}

enum status catalog_resolve(struct catalog *catalog, struct owner *owner, enum object_kind kind,
                            struct text name, struct place *place, struct error *error)
{
    *place = (struct place){owner, kind};
    if (name.size == 0 || !memchr(name.data, '/', name.size)) {
        bool settled = name_read(name, LIMIT_NAME_BYTES, place->name, error) || catalog_at(place);
        return settled ? error->status : find_shared(catalog, place, error);
    }
    char other[OWNER_BYTES];
    if (name_read_qualified(name, other, place->name, error)) {
        return error->status;
    }
    place->owner = catalog_find_owner(catalog, other);
    // What is private and what does not exist must look the same.
    if (place->owner != owner && !is_shared_with(place, owner)) {
        error_set(error, STATUS_NOT_FOUND, "%s shares no %s named '%s' with %s", other,
                  object_kind_name(kind), place->name, owner->name);
    }
    return error->status;
}

enum status catalog_reserve(struct owner *owner, struct error *error)
{
    struct directory *directory = directory_of(owner);
    if (!array_reserve(&directory->entries, directory->reserved + 1)) {
        return error_no_memory(error);
    }
    directory->reserved++;
    return STATUS_OK;
}

void catalog_add(struct named *named)
{
    struct directory *directory = directory_of(named->place.owner);
    struct named *old = catalog_at(&named->place);
    if (old) {
        catalog_remove(old);
    }
    struct named **entry = &directory->entries.items[index_of(&named->place)];
    memmove(entry + 1, entry,
            (directory->entries.items + directory->entries.count++ - entry) * sizeof(void *));
    *entry = named;
    named->listed = true;
    object_retain(named);
}

static void close_memfd(struct named *named)
{
    if (named->memfd >= 0) {
        close(named->memfd);
        named->memfd = -1;
    }
}

void catalog_remove(struct named *named)
{
    struct directory *directory = directory_of(named->place.owner);
    struct named **entry = &directory->entries.items[index_of(&named->place)];
    memmove(entry, entry + 1,
            (directory->entries.items + --directory->entries.count - entry) * sizeof(void *));
    named->listed = false;
    close_memfd(named);
    named_hold(named, NULL);
    object_release(named);
}

struct task_key catalog_key(const struct place *place)
{
    struct task_key key = {"name", {(uintptr_t)place->owner, place->kind}};
    crypto_generichash((uint8_t *)&key.words[2], crypto_generichash_BYTES,
                       (const uint8_t *)place->name, strlen(place->name), NULL, 0);
    return key;
}

bool catalog_has_residents(const struct catalog *catalog)
{
    list_for_each (struct directory, directory, &catalog->directories, link) {
        for (size_t i = 0; i < directory->entries.count; i++) {
            if (!directory->entries.items[i]->durable) {
                return true;
            }
        }
    }
    return false;
}

void catalog_free(struct catalog *catalog)
{
    list_for_each (struct directory, directory, &catalog->directories, link) {
        while (directory->entries.count) {
            catalog_remove(directory->entries.items[directory->entries.count - 1]);
        }
        free(directory->entries.items);
        free(directory->lost.items);
        object_release(directory->owner.account);
        free(directory);
    }
}

static void destroy(struct object *object)
{
    struct named *named = (struct named *)object;
    close_memfd(named);
    free(named->grants.items);
    writer_free(&named->label);
    free(named->damage);
    free(named->source);
    free(named);
}

struct named *named_create(const struct place *place, struct error *error)
{
    struct named *named = calloc(1, sizeof *named);
    if (!named) {
        error_no_memory(error);
        return NULL;
    }
    named->object = (struct object){OBJECT_INTERNAL, 1, destroy};
    named->catalog = directory_of(place->owner)->catalog;
    named->place = *place;
    named->memfd = -1;
    list_init(&named->subscriptions);
    list_init(&named->write_locks);
    return named;
}

void named_hold(struct named *named, struct resource *resource)
{
    struct account *account = named->place.owner->account;
    account_charge(account, -named->charge);
    named->charge = named->listed && !resource ? named->size : 0;
    account_charge(account, named->charge);

    struct resource *old = named->resource;
    named->resource = object_retain(resource);
    if (resource) {
        struct buffer *counter = resource->is_texture ? NULL : buffer_of(resource)->counter;
        resource->name = object_retain(named);
        if (counter) {
            counter->resource.name = object_retain(named);
        }
        resource_charge(resource, account, resource->charge);
    }
    object_release(old);
}

void named_set_version(struct named *named, uint64_t version)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    named->version = version;
    named->changed_ns = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

void named_lock(struct named *named, struct write_lock *lock, const struct context *context)
{
    lock->context = context;
    list_init(&lock->link);
    list_append(&named->write_locks, &lock->link);
}

void named_unlock(struct named *named, struct write_lock *lock)
{
    list_remove(&lock->link);
    catalog_wake_jobs(named->catalog);
}

enum permission named_permission(const struct named *named, const struct owner *owner)
{
    return named->place.owner == owner ? PERMISSION_WRITE : grants_find(&named->grants, owner);
}
