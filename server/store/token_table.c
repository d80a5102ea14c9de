// A set of tokens. Its file holds a msgpack array with a map for each.
#include "server/store/token_table.h"

#include <stdio.h>
#include <stdlib.h>

#include "server/base/name.h"
#include "server/store/store.h"

enum {
    PACKED_ENTRY_BYTES = 512 // more than any takes
};

static const char file_name[] = "tokens";

enum status token_entry_read(const msgpack_object *map, struct token_entry *entry,
                             struct error *error)
{
    struct text name = value_text(message_field(map, "name"), error);
    struct text owner = value_text_or(message_field(map, "owner"), "", error);
    struct text scope = value_text_or(message_field(map, "scope"), "load", error);
    entry->expires = value_uint_or(message_field(map, "expires"), 0, INT64_MAX, error);
    if (error->status || name_read(name, LIMIT_TOKEN_NAME_BYTES, entry->name, error)) {
        return error->status;
    }
    entry->may_load = text_is(scope, "load");
    if (!entry->may_load && !text_is(scope, "run")) {
        return error_set(error, STATUS_INVALID, "a token's scope is load or run, not '%.*s'",
                         TEXT_ARGUMENTS(scope));
    }
    if (owner.size) {
        return name_read_owner(owner, entry->owner, error);
    }
    snprintf(entry->owner, sizeof entry->owner, "token:%.*s", (int)name.size, name.data);
    return STATUS_OK;
}

void token_entry_write(const struct token_entry *entry, struct writer *writer)
{
    writer_field_string(writer, "name", entry->name);
    writer_field_string(writer, "owner", entry->owner);
    writer_field_string(writer, "scope", entry->may_load ? "load" : "run");
    writer_field_uint(writer, "expires", entry->expires);
}

static struct token_table *allocate(size_t count)
{
    struct token_table *table = calloc(1, sizeof *table + count * sizeof *table->entries);
    if (table) {
        table->count = count;
    }
    return table;
}

void token_table_free(struct token_table *table)
{
    if (table) {
        explicit_bzero(table->entries, table->count * sizeof *table->entries);
        free(table);
    }
}

static struct token_table *read_table(const msgpack_object *message, struct error *error)
{
    msgpack_object_array maps =
        value_array((struct value){message, "the file"}, LIMIT_MESSAGE_VALUES, error);
    struct token_table *table = allocate(maps.size);
    if (!table) {
        error_no_memory(error);
        return NULL;
    }
    for (size_t i = 0; i < maps.size && !error->status; i++) {
        struct text text = value_text(message_field(&maps.ptr[i], "token"), error);
        if (!token_entry_read(&maps.ptr[i], &table->entries[i], error)) {
            token_parse(text, &table->entries[i].token, error);
        }
    }
    if (error->status) {
        token_table_free(table);
        return NULL;
    }
    return table;
}

static struct token_table *unpack(const void *data, size_t size, struct error *error)
{
    msgpack_zone zone;
    if (!msgpack_zone_init(&zone, MSGPACK_ZONE_CHUNK_SIZE)) {
        error_no_memory(error);
        return NULL;
    }
    msgpack_object message;
    struct token_table *table =
        message_unpack(data, size, &zone, &message, error) ? NULL : read_table(&message, error);
    msgpack_zone_destroy(&zone);
    error_within(error, "cannot read '%s' in the state folder", file_name);
    return table;
}

struct token_table *token_table_load(int store, struct error *error)
{
    void *data = NULL;
    size_t size = 0;
    struct token_table *table = NULL;
    struct error failure = {0};
    if (!store_read(store, file_name, &data, &size, &failure)) {
        table = unpack(data, size, &failure);
        explicit_bzero(data, size);
        free(data);
    } else if (failure.status == STATUS_NOT_FOUND) {
        table = allocate(0);
        failure = (struct error){STATUS_NO_MEMORY, "out of memory"};
    }
    if (!table) {
        error_set(error, STATUS_STORAGE,
                  "%s. No token works until that file is restored, or removed to start afresh",
                  failure.message);
    }
    return table;
}

enum status token_table_save(const struct token_table *table, int store, struct error *error)
{
    // A buffer that grew would leave copies of the secrets behind.
    struct writer writer = {0};
    if (!array_reserve(&writer.bytes, (table->count + 1) * PACKED_ENTRY_BYTES)) {
        return error_no_memory(error);
    }
    char text[TOKEN_TEXT_BYTES];
    writer_array(&writer, table->count);
    for (size_t i = 0; i < table->count; i++) {
        writer_map(&writer, TOKEN_ENTRY_FIELDS + 1);
        token_entry_write(&table->entries[i], &writer);
        token_format(&table->entries[i].token, text);
        writer_field_string(&writer, "token", text);
    }
    store_write(store, file_name, writer.bytes.items, writer.bytes.count, error);
    explicit_bzero(text, sizeof text);
    explicit_bzero(writer.bytes.items, writer.bytes.count);
    writer_free(&writer);
    return error->status;
}

struct token_table *token_table_with(const struct token_table *table,
                                     const struct token_entry *entry)
{
    struct token_table *copy = allocate(table->count + 1);
    if (copy) {
        size_t place = 0;
        while (place < table->count && strcmp(table->entries[place].name, entry->name) < 0) {
            place++;
        }
        memcpy(copy->entries, table->entries, place * sizeof *entry);
        copy->entries[place] = *entry;
        memcpy(copy->entries + place + 1, table->entries + place,
               (table->count - place) * sizeof *entry);
    }
    return copy;
}

struct token_table *token_table_without(const struct token_table *table,
                                        const struct token_entry *entry)
{
    struct token_table *copy = allocate(table->count - 1);
    if (copy) {
        size_t place = (size_t)(entry - table->entries);
        memcpy(copy->entries, table->entries, place * sizeof *entry);
        memcpy(copy->entries + place, entry + 1, (copy->count - place) * sizeof *entry);
    }
    return copy;
}

const struct token_entry *token_table_by_name(const struct token_table *table, const char *name)
{
    for (size_t i = 0; i < table->count; i++) {
        if (strcmp(table->entries[i].name, name) == 0) {
            return &table->entries[i];
        }
    }
    return NULL;
}

const struct token_entry *token_table_by_id(const struct token_table *table, uint64_t id)
{
    for (size_t i = 0; i < table->count; i++) {
        if (table->entries[i].token.id == id) {
            return &table->entries[i];
        }
    }
    return NULL;
}
