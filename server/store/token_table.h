// A set of tokens, and the file in the state folder that keeps it. A table never changes, so
// another thread may save it.
#pragma once

#include "proto/message.h"
#include "proto/token.h"
#include "proto/writer.h"
#include "server/base/owner.h"

struct token_entry {
    struct token token;
    char name[LIMIT_TOKEN_NAME_BYTES + 1];
    char owner[OWNER_BYTES];
    bool may_load;
    uint64_t expires; // in seconds since 1970, or 0
};

struct token_table {
    size_t count;
    struct token_entry entries[]; // in order of name
};

// The name, owner, scope and expiry, as requests, replies and the file all give them.
enum {
    TOKEN_ENTRY_FIELDS = 4
};
enum status token_entry_read(const msgpack_object *map, struct token_entry *entry,
                             struct error *error);
void token_entry_write(const struct token_entry *entry, struct writer *writer);

// A missing file is an empty table. NULL after a failure.
struct token_table *token_table_load(int store, struct error *error);
enum status token_table_save(const struct token_table *table, int store, struct error *error);

// Each makes a copy, which is NULL when out of memory.
struct token_table *token_table_with(const struct token_table *table,
                                     const struct token_entry *entry);
struct token_table *token_table_without(const struct token_table *table,
                                        const struct token_entry *entry);

// Wipes the secrets. Takes NULL too.
void token_table_free(struct token_table *table);

const struct token_entry *token_table_by_name(const struct token_table *table, const char *name);
const struct token_entry *token_table_by_id(const struct token_table *table, uint64_t id);
