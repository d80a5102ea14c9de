// Named objects, which belong to a user and outlive connections.
#include "server/engine/names.h"

#include <stdlib.h>

#include "server/engine/buffer.h"

enum {
    MAX_NAMES = 2048
};

struct entry {
    char name[LIMIT_NAME_BYTES + 1];
    struct buffer *buffer;
};

struct user {
    struct link link;
    uid_t id;
    struct account account;
    ARRAY(struct entry) entries; // in order of name
};

// Where a name is, or would go.
struct place {
    struct user *user;
    size_t index;
    bool taken;
    char name[LIMIT_NAME_BYTES + 1];
};

static struct user *user_of(const struct client *client, struct error *error)
{
    struct engine *engine = client->engine;
    list_for_each (struct user, known, &engine->users, link) {
        if (known->id == client->user) {
            return known;
        }
    }
    struct user *user = calloc(1, sizeof *user);
    if (!user) {
        error_no_memory(error);
        return NULL;
    }
    user->id = client->user;
    user->account.limit = engine->memory_limit;
    list_init(&user->link);
    list_append(&engine->users, &user->link);
    return user;
}

static enum status read_name(const struct request *request, char *name, struct error *error)
{
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.";
    struct text text = value_text(message_field(request->message, "name"), error);
    if (text.size > LIMIT_NAME_BYTES) {
        return error_set(error, STATUS_OVER_LIMIT, "the name '%.*s' is longer than %d bytes",
                         TEXT_ARGUMENTS(text), LIMIT_NAME_BYTES);
    }
    *(char *)mempcpy(name, text.data, text.size) = '\0';
    if (text.size == 0 || strspn(name, allowed) != text.size) {
        return error_set(error, STATUS_INVALID,
                         "'%s' is not a name: use letters, digits, '_', '-' and '.'", name);
    }
    return error->status;
}

static bool locate(const struct request *request, struct place *place, struct error *error)
{
    *place = (struct place){.user = user_of(request->client, error)};
    if (!place->user || read_name(request, place->name, error)) {
        return false;
    }
    for (; place->index < place->user->entries.count; place->index++) {
        int order = strcmp(place->user->entries.items[place->index].name, place->name);
        if (order >= 0) {
            place->taken = order == 0;
            break;
        }
    }
    return true;
}

static enum status check_kind(const struct request *request, struct error *error)
{
    struct text kind = value_text(message_field(request->message, "kind"), error);
    if (!text_is(kind, "buffer")) {
        error_set(error, STATUS_UNSUPPORTED, "there are no named objects of the kind '%.*s'",
                  TEXT_ARGUMENTS(kind));
    }
    return error->status;
}

static struct entry *find(const struct request *request, struct place *place, struct error *error)
{
    if (check_kind(request, error) || !locate(request, place, error)) {
        return NULL;
    }
    if (!place->taken) {
        error_set(error, STATUS_NOT_FOUND, "no buffer is named '%s'", place->name);
        return NULL;
    }
    return &place->user->entries.items[place->index];
}

enum status names_publish_request(const struct request *request, struct error *error)
{
    struct buffer *buffer =
        client_find(request->client, message_field(request->message, "id"), OBJECT_BUFFER, error);
    struct place place;
    if (!buffer || !locate(request, &place, error)) {
        return error->status;
    }
    struct user *user = place.user;
    if (buffer->on_host) {
        return error_set(error, STATUS_INVALID,
                         "a shared buffer cannot be named; copy it into a plain one");
    }
    // Whoever opens the name must find what this client's earlier jobs wrote.
    if (request->client->job_count) {
        return client_wait(error);
    }
    if (!place.taken && user->entries.count == MAX_NAMES) {
        return error_set(error, STATUS_OVER_LIMIT, "a user may have %d named objects", MAX_NAMES);
    }
    if (!array_reserve(&user->entries, 1)) {
        return error_no_memory(error);
    }
    if (buffer_transfer(buffer, &user->account, error)) {
        return error_within(error, "named buffer '%s'", place.name);
    }
    struct entry *entry = &user->entries.items[place.index];
    object_retain(&buffer->object);
    if (place.taken) {
        object_release(&entry->buffer->object);
    } else {
        memmove(entry + 1, entry, (user->entries.count++ - place.index) * sizeof *entry);
        memcpy(entry->name, place.name, sizeof entry->name);
    }
    entry->buffer = buffer;
    return request_succeed(request);
}

enum status names_open_request(const struct request *request, struct error *error)
{
    uint32_t id = client_claim_id(request, error);
    struct place place;
    const struct entry *entry = find(request, &place, error);
    if (!entry) {
        return error->status;
    }
    client_adopt(request->client, id, &entry->buffer->object);
    size_t start;
    buffer_describe(entry->buffer, entry->name, request_begin_reply(request, &start));
    return request_end_reply(request, start);
}

enum status names_remove_request(const struct request *request, struct error *error)
{
    struct place place;
    struct entry *entry = find(request, &place, error);
    if (!entry) {
        return error->status;
    }
    object_release(&entry->buffer->object);
    memmove(entry, entry + 1, (--place.user->entries.count - place.index) * sizeof *entry);
    return request_succeed(request);
}

enum status names_list_request(const struct request *request, struct error *error)
{
    const struct user *user = user_of(request->client, error);
    if (!user || check_kind(request, error)) {
        return error->status;
    }
    size_t start;
    struct writer *reply = request_begin_reply(request, &start);
    writer_array(reply, user->entries.count);
    for (size_t i = 0; i < user->entries.count; i++) {
        buffer_describe(user->entries.items[i].buffer, user->entries.items[i].name, reply);
    }
    return request_end_reply(request, start);
}

bool names_are_empty(const struct engine *engine)
{
    list_for_each (struct user, user, &engine->users, link) {
        if (user->entries.count) {
            return false;
        }
    }
    return true;
}

void names_free(struct engine *engine)
{
    list_for_each (struct user, user, &engine->users, link) {
        for (size_t i = 0; i < user->entries.count; i++) {
            object_release(&user->entries.items[i].buffer->object);
        }
        free(user->entries.items);
        free(user);
    }
}
