// The requests about named objects.
#include "server/session/named_requests.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "proto/memfd.h"
#include "server/base/name.h"
#include "server/named/change.h"
#include "server/named/durable.h"
#include "server/named/load.h"
#include "server/named/scrub.h"
#include "server/resource/description.h"
#include "server/resource/source.h"
#include "server/session/stream.h"

enum {
    MAX_NAMES = 2048,
    MAX_SHARED_NAMES = 64, // each takes one of the engine's descriptors
};

static enum object_kind kind_of(const struct request *request, struct error *error)
{
    return name_read_kind(value_text(message_field(request->message, "kind"), error), error);
}

static struct text name_of(const struct request *request, struct error *error)
{
    return value_text(message_field(request->message, "name"), error);
}

// NULL after a failure, which is STATUS_BUSY while the entry is being loaded or changed.
static struct named *find(struct client *client, enum object_kind kind, struct text name,
                          struct error *error)
{
    struct place place;
    if (error->status ||
        catalog_resolve(&client->server->catalog, client->context.owner, kind, name, &place,
                        error) ||
        task_follow(&client->waiter, catalog_key(&place), error)) {
        return NULL;
    }
    struct named *named = catalog_at(&place);
    if (!named) {
        error_set(error, STATUS_NOT_FOUND, "no %s is named '%s'%s", object_kind_name(kind),
                  place.name,
                  catalog_is_lost(&place) ? ": it was lost when the engine restarted" : "");
    }
    return named;
}

static struct named *find_to_change(const struct request *request, struct error *error)
{
    struct client *client = request->client;
    enum object_kind kind = kind_of(request, error);
    if (kind == OBJECT_KERNEL) {
        client_check_may_load(client, error);
    }
    struct named *named = find(client, kind, name_of(request, error), error);
    if (named && named->place.owner != client->context.owner) {
        error_set(error, STATUS_FORBIDDEN, "%s '%s' belongs to %s", object_kind_name(kind),
                  named->place.name, named->place.owner->name);
    }
    return error->status ? NULL : named;
}

// Keeps the memfd that came with the request, to hand it to those who map the buffer.
static enum status keep_memfd(struct named *named, int memfd, uint64_t size, struct error *error)
{
    const struct directory *directory = directory_of(named->place.owner);
    size_t others = 0;
    for (size_t i = 0; i < directory->entries.count; i++) {
        const struct named *entry = directory->entries.items[i];
        others += entry->memfd >= 0 && !place_equals(&entry->place, &named->place);
    }
    if (others >= MAX_SHARED_NAMES) {
        return error_set(error, STATUS_OVER_LIMIT, "a user may have %d named shared buffers",
                         MAX_SHARED_NAMES);
    }
    if (memfd_check(memfd, size, error)) {
        return error->status;
    }
    // Otherwise a reader could open its own descriptor again, through /proc, for writing.
    struct stat about;
    if (fstat(memfd, &about) != 0 || about.st_mode & (S_IWGRP | S_IWOTH)) {
        return error_set(error, STATUS_INVALID, "the memfd of a named buffer needs the mode 0444");
    }
    named->memfd = fcntl(memfd, F_DUPFD_CLOEXEC, 0);
    return named->memfd < 0 ? error_errno(error, STATUS_SYSTEM, "cannot keep the shared memory")
                            : STATUS_OK;
}

static enum status describe_resource(const struct request *request, struct named *named,
                                     struct resource *resource, struct error *error)
{
    named->durable = value_flag(message_field(request->message, "durable"), error);
    int memfd = request->frame->descriptor;
    if (resource->on_host != (memfd >= 0)) {
        error_set(error, STATUS_INVALID,
                  "a shared buffer cannot be named without its memfd, nor another with one");
    } else if (named->durable && (resource->on_host || resource->is_exported)) {
        error_set(error, STATUS_INVALID,
                  "a buffer that is shared or exported changes without a job, so it cannot be "
                  "durable; copy it into a plain one");
    } else if (resource->name) {
        error_set(error, STATUS_INVALID, "the buffer has been named '%s' already; publish a copy",
                  named_of(resource)->place.name);
    } else if (named->durable && stream_count_writers(request->client)) {
        error_set(error, STATUS_INVALID,
                  "stop this client's streams before making a buffer durable");
    } else if (request->client->job_count) {
        // Whoever opens the name must find what this client's earlier jobs wrote.
        task_busy(error);
    } else if (resource->on_host) {
        keep_memfd(named, memfd, resource->size, error);
    }
    named->size = durable_size(resource);
    description_write(resource, &named->label);
    return error->status;
}

static enum status describe_kernel(const struct request *request, struct named *named,
                                   const msgpack_object *message, struct error *error)
{
    struct source source;
    if (client_check_may_load(request->client, error) || source_read(&source, message, error)) {
        return error->status;
    }
    struct writer packed = {0};
    source_write(&source, &packed);
    named->durable = true;
    named->source = packed.bytes.items;
    named->size = packed.bytes.count;
    writer_text(&named->label, source_file_name(&source));
    return packed.failed ? error_no_memory(error) : STATUS_OK;
}

static enum status check_room(const struct named *named, uint64_t size, struct error *error)
{
    const struct owner *owner = named->place.owner;
    const struct named *old = catalog_at(&named->place);
    if (!old && directory_of(owner)->entries.count + directory_of(owner)->reserved >= MAX_NAMES) {
        return error_set(error, STATUS_OVER_LIMIT, "a user may have %d named objects", MAX_NAMES);
    }
    if (named->label.failed) {
        return error_no_memory(error);
    }
    // What it replaces goes at once, unless somebody has that open.
    uint64_t freed = 0;
    if (old) {
        bool goes = old->resource && old->resource->object.references == 1;
        freed = goes ? old->resource->charge : old->charge;
    }
    // A buffer's bytes move from a connection's account, and a kernel's source is new to its owner.
    if (!account_check_move(owner->account, size, freed, error) &&
        named->place.kind == OBJECT_KERNEL) {
        account_check_move(owner->total, size, freed, error);
    }
    return error_within(error, "named %s '%s'", object_kind_name(named->place.kind),
                        named->place.name);
}

enum status named_publish_request(const struct request *request, struct error *error)
{
    struct client *client = request->client;
    const msgpack_object *source = message_field(request->message, "source").object;
    struct place place = {client->context.owner, source ? OBJECT_KERNEL : OBJECT_RESOURCE};
    struct resource *resource =
        source ? NULL
               : id_table_find(&client->ids, message_field(request->message, "id"), OBJECT_RESOURCE,
                               error);
    if (name_read(name_of(request, error), LIMIT_NAME_BYTES, place.name, error) ||
        task_follow(&client->waiter, catalog_key(&place), error)) {
        return error->status;
    }
    struct named *named = named_create(&place, error);
    if (named &&
        !(resource ? describe_resource(request, named, resource, error)
                   : describe_kernel(request, named, source, error)) &&
        !check_room(named, resource ? resource->charge : named->size, error)) {
        change_publish(&client->waiter, named, resource, error);
    }
    object_release(named);
    return error->status ? error->status : request_succeed(request);
}

enum status named_open_request(const struct request *request, struct error *error)
{
    struct client *client = request->client;
    uint32_t id = client_claim_id(request, error);
    if (kind_of(request, error) != OBJECT_RESOURCE) {
        error_set(error, STATUS_INVALID, "a named kernel is loaded by the request 'kernel'");
    }
    struct named *named = find(client, OBJECT_RESOURCE, name_of(request, error), error);
    if (!named || load_require(named, &client->waiter, error)) {
        return error->status;
    }
    client_adopt(client, id, &named->resource->object);
    size_t start;
    description_write(named->resource, request_begin_reply(request, &start));
    return request_end_reply(request, start);
}

enum status named_source(const struct request *request, struct text name, msgpack_object *source,
                         struct error *error)
{
    struct client *client = request->client;
    struct named *named = find(client, OBJECT_KERNEL, name, error);
    if (!named || load_require(named, &client->waiter, error)) {
        return error->status;
    }
    return message_unpack(named->source, named->size, &client->zone, source, error);
}

// An entry for the client's own place, which is not listed. NULL after a failure.
static struct named *create_lost(const struct request *request, struct error *error)
{
    struct client *client = request->client;
    struct place place = {client->context.owner, OBJECT_RESOURCE};
    if (name_read(name_of(request, error), LIMIT_NAME_BYTES, place.name, error) ||
        task_follow(&client->waiter, catalog_key(&place), error)) {
        return NULL;
    }
    return named_create(&place, error);
}

enum status named_remove_request(const struct request *request, struct error *error)
{
    struct named *named = object_retain(find_to_change(request, error));
    if (error->status == STATUS_LOST) {
        error->status = STATUS_OK;
        named = create_lost(request, error);
    }
    if (named) {
        change_remove(&request->client->waiter, named, error);
    }
    object_release(named);
    return error->status ? error->status : request_succeed(request);
}

enum status named_share_request(const struct request *request, struct error *error)
{
    struct named *named = find_to_change(request, error);
    if (!named) {
        return error->status;
    }
    struct grants grants = {0};
    struct text with = value_text(message_field(request->message, "with"), error);
    if (named->label.bytes.count == 0) {
        error_set(error, STATUS_STORAGE, "'%s' is damaged", named->place.name);
    } else if (!grants_copy(&grants, &named->grants, error) &&
               !grants_set(&grants, with, message_field(request->message, "access"), error)) {
        change_share(&request->client->waiter, named, &grants, error);
    }
    free(grants.items);
    return error->status ? error->status : request_succeed(request);
}

static void write_entry(const struct named *named, bool is_own, struct writer *writer)
{
    const struct writer *label = &named->label;
    writer_map(writer, 8 + (named->damage != NULL) + (label->bytes.count != 0));
    writer_field_string(writer, "name", named->place.name);
    writer_field_string(writer, "owner", named->place.owner->name);
    writer_field_bool(writer, "durable", named->durable);
    writer_field_uint(writer, "version", named->version);
    writer_field_uint(writer, "changed", named->changed_ns);
    writer_field_bool(writer, "replaced", !named->listed);
    writer_field_bool(writer, "mappable", named->memfd >= 0);
    writer_string(writer, "grants");
    grants_write(is_own ? &named->grants : &(struct grants){0}, writer);
    if (named->damage) {
        writer_field_string(writer, "damage", named->damage);
    }
    if (label->bytes.count) {
        writer_string(writer, named->place.kind == OBJECT_KERNEL ? "file" : "buffer");
        writer_raw(writer, label->bytes.items, label->bytes.count);
    }
}

// Counts the owner's entries of a kind that the asker may see, and writes them unless `writer` is
// NULL.
static size_t list_owner(const struct owner *owner, const struct owner *asker,
                         enum object_kind kind, struct writer *writer)
{
    size_t count = 0;
    for (size_t i = 0; i < directory_of(owner)->entries.count; i++) {
        const struct named *named = directory_of(owner)->entries.items[i];
        if (named->place.kind == kind && named_permission(named, asker)) {
            count++;
            if (writer) {
                write_entry(named, owner == asker, writer);
            }
        }
    }
    return count;
}

static size_t list_all(const struct client *client, enum object_kind kind, struct writer *writer)
{
    size_t count = list_owner(client->context.owner, client->context.owner, kind, writer);
    list_for_each (struct directory, directory, &client->server->catalog.directories, link) {
        const struct owner *owner = &directory->owner;
        count += owner == client->context.owner
                     ? 0
                     : list_owner(owner, client->context.owner, kind, writer);
    }
    return count;
}

enum status named_list_request(const struct request *request, struct error *error)
{
    enum object_kind kind = kind_of(request, error);
    if (scrub_await(&request->client->server->catalog, &request->client->waiter, error)) {
        return error->status;
    }
    size_t start;
    struct writer *reply = request_begin_reply(request, &start);
    writer_array(reply, list_all(request->client, kind, NULL));
    list_all(request->client, kind, reply);
    return request_end_reply(request, start);
}

enum status named_stat_request(const struct request *request, struct error *error)
{
    const struct client *client = request->client;
    const struct resource *resource =
        id_table_find(&client->ids, message_field(request->message, "id"), OBJECT_RESOURCE, error);
    if (!resource) {
        return error->status;
    }
    const struct named *named = named_of(resource);
    if (!named) {
        return error_set(error, STATUS_NOT_FOUND, "the buffer has no name");
    }
    if (!named_permission(named, client->context.owner)) {
        return error_set(error, STATUS_FORBIDDEN, "buffer '%s/%s' is no longer shared",
                         named->place.owner->name, named->place.name);
    }
    if (client->job_count) {
        return task_busy(error); // the version counts this client's earlier jobs
    }
    size_t start;
    write_entry(named, named->place.owner == client->context.owner,
                request_begin_reply(request, &start));
    return request_end_reply(request, start);
}
