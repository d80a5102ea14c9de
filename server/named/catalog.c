// Owners, the objects that they have named, and who else may use those.
#include "server/named/catalog.h"

#include <sodium.h>
#include <stdlib.h>

#include "server/engine/buffer.h"
#include "server/engine/name.h"

static const char *const access_names[] = {"none", "read", "write"};

static struct owner *find_owner(struct engine *engine, const char *name)
{
    list_for_each (struct owner, owner, &engine->owners, link) {
        if (strcmp(owner->name, name) == 0) {
            return owner;
        }
    }
    return NULL;
}

struct owner *catalog_owner(struct engine *engine, const char *name)
{
    struct owner *owner = find_owner(engine, name);
    if (owner || !(owner = calloc(1, sizeof *owner))) {
        return owner;
    }
    snprintf(owner->name, sizeof owner->name, "%s", name);
    uint64_t hash[2];
    crypto_generichash((uint8_t *)hash, sizeof hash, (const uint8_t *)name, strlen(name), NULL, 0);
    owner->hash = hash[0];
    owner->account.limit = engine->memory_limit;
    list_init(&owner->link);
    list_append(&engine->owners, &owner->link);
    return owner;
}

static int compare(const struct place *a, const struct place *b)
{
    return a->kind != b->kind ? (int)a->kind - (int)b->kind : strcmp(a->name, b->name);
}

// The index of the owner's first entry that is not before the place.
static size_t index_of(const struct place *place)
{
    size_t low = 0;
    for (size_t high = place->owner->entries.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (compare(&place->owner->entries.items[middle]->place, place) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

struct named *catalog_at(const struct place *place)
{
    size_t index = index_of(place);
    struct named *named =
        index < place->owner->entries.count ? place->owner->entries.items[index] : NULL;
    return named && compare(&named->place, place) == 0 ? named : NULL;
}

static bool is_shared_with(const struct place *place, const struct owner *owner)
{
    const struct named *named = place->owner ? catalog_at(place) : NULL;
    return named && named_access(named, owner);
}

static enum status find_shared(struct engine *engine, struct place *place, struct error *error)
{
    const struct owner *asker = place->owner;
    struct place other = *place;
    list_for_each (struct owner, owner, &engine->owners, link) {
        other.owner = owner;
        if (!is_shared_with(&other, asker)) {
            continue;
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

enum status catalog_resolve(struct engine *engine, struct owner *owner, enum object_kind kind,
                            struct text name, struct place *place, struct error *error)
{
    *place = (struct place){owner, kind};
    const char *slash = name.size ? memchr(name.data, '/', name.size) : NULL;
    if (!slash) {
        bool settled = name_read(name, LIMIT_NAME_BYTES, place->name, error) || catalog_at(place);
        return settled ? error->status : find_shared(engine, place, error);
    }
    size_t split = (size_t)(slash - name.data);
    char other[OWNER_BYTES];
    if (name_read_owner((struct text){name.data, split}, other, error) ||
        name_read((struct text){slash + 1, name.size - split - 1}, LIMIT_NAME_BYTES, place->name,
                  error)) {
        return error->status;
    }
    place->owner = find_owner(engine, other);
    // What is private and what does not exist must look the same.
    if (place->owner != owner && !is_shared_with(place, owner)) {
        error_set(error, STATUS_NOT_FOUND, "%s shares no %s named '%s' with %s", other,
                  object_kind_name(kind), place->name, owner->name);
    }
    return error->status;
}

enum status catalog_reserve(struct owner *owner, struct error *error)
{
    if (!array_reserve(&owner->entries, owner->reserved + 1)) {
        return error_no_memory(error);
    }
    owner->reserved++;
    return STATUS_OK;
}

void catalog_add(struct named *named)
{
    struct owner *owner = named->place.owner;
    struct named *old = catalog_at(&named->place);
    if (old) {
        catalog_remove(old);
    }
    struct named **entry = &owner->entries.items[index_of(&named->place)];
    memmove(entry + 1, entry,
            (owner->entries.items + owner->entries.count++ - entry) * sizeof(void *));
    *entry = named;
    named->listed = true;
    object_retain(&named->object);
}

void catalog_remove(struct named *named)
{
    struct owner *owner = named->place.owner;
    struct named **entry = &owner->entries.items[index_of(&named->place)];
    memmove(entry, entry + 1,
            (owner->entries.items + --owner->entries.count - entry) * sizeof(void *));
    named->listed = false;
    named_hold(named, NULL);
    object_release(&named->object);
}

struct chore_key catalog_key(const struct place *place)
{
    struct chore_key key = {CHORE_NAME, {(uintptr_t)place->owner, place->kind}};
    crypto_generichash((uint8_t *)&key.words[2], crypto_generichash_BYTES,
                       (const uint8_t *)place->name, strlen(place->name), NULL, 0);
    return key;
}

bool catalog_has_residents(const struct engine *engine)
{
    list_for_each (struct owner, owner, &engine->owners, link) {
        for (size_t i = 0; i < owner->entries.count; i++) {
            if (!owner->entries.items[i]->durable) {
                return true;
            }
        }
    }
    return false;
}

void catalog_free(struct engine *engine)
{
    list_for_each (struct owner, owner, &engine->owners, link) {
        while (owner->entries.count) {
            catalog_remove(owner->entries.items[owner->entries.count - 1]);
        }
        free(owner->entries.items);
        free(owner);
    }
}

static void destroy(struct object *object)
{
    struct named *named = (struct named *)object;
    free(named->grants.items);
    writer_free(&named->label);
    free(named->damage);
    free(named->source);
    free(named);
}

struct named *named_create(struct engine *engine, const struct place *place, struct error *error)
{
    struct named *named = calloc(1, sizeof *named);
    if (!named) {
        error_no_memory(error);
        return NULL;
    }
    named->object = (struct object){OBJECT_NAME, 1, engine, destroy};
    named->place = *place;
    return named;
}

void named_hold(struct named *named, struct buffer *buffer)
{
    struct account *account = &named->place.owner->account;
    account->used -= named->charge;
    named->charge = named->listed && !buffer ? named->size : 0;
    account->used += named->charge;

    struct buffer *old = named->buffer;
    named->buffer = buffer;
    if (buffer) {
        object_retain(&buffer->object);
        buffer_name(buffer, named);
    }
    object_release((struct object *)old);
}

enum access named_access(const struct named *named, const struct owner *owner)
{
    enum access access = named->place.owner == owner ? ACCESS_WRITE : ACCESS_NONE;
    for (size_t i = 0; i < named->grants.count; i++) {
        const struct grant *grant = &named->grants.items[i];
        if (grant->access > access &&
            (strcmp(grant->with, owner->name) == 0 || strcmp(grant->with, "everyone") == 0)) {
            access = grant->access;
        }
    }
    return access;
}

enum status grants_copy(struct grants *to, const struct grants *from, struct error *error)
{
    return array_copy(to, from) ? STATUS_OK : error_no_memory(error);
}

static enum access read_access(struct value value, struct error *error)
{
    struct text name = value_text(value, error);
    for (enum access access = ACCESS_NONE; access <= ACCESS_WRITE; access++) {
        if (text_is(name, access_names[access])) {
            return access;
        }
    }
    error_set(error, STATUS_INVALID, "access is none, read or write, not '%.*s'",
              TEXT_ARGUMENTS(name));
    return ACCESS_NONE;
}

enum status grants_set(struct grants *grants, struct text with, struct value access,
                       struct error *error)
{
    struct grant grant = {"everyone", read_access(access, error)};
    if (error->status || (!text_is(with, grant.with) && name_read_owner(with, grant.with, error))) {
        return error->status;
    }
    size_t kept = 0;
    for (size_t i = 0; i < grants->count; i++) {
        if (strcmp(grants->items[i].with, grant.with) != 0) {
            grants->items[kept++] = grants->items[i];
        }
    }
    grants->count = kept;
    if (!grant.access) {
        return STATUS_OK;
    }
    if (kept == LIMIT_GRANTS) {
        return error_set(error, STATUS_OVER_LIMIT, "an object may be shared with %d others",
                         LIMIT_GRANTS);
    }
    if (!array_reserve(grants, 1)) {
        return error_no_memory(error);
    }
    grants->items[grants->count++] = grant;
    return STATUS_OK;
}

void grants_write(const struct grants *grants, struct writer *writer)
{
    writer_map(writer, grants->count);
    for (size_t i = 0; i < grants->count; i++) {
        writer_field_string(writer, grants->items[i].with, access_names[grants->items[i].access]);
    }
}
