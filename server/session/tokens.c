// Makes, lists and revokes tokens. A change is made to a copy of the table, which takes the table's
// place once it is on disk.
#include "server/session/tokens.h"

#include <inttypes.h>
#include <sodium.h>
#include <sys/param.h>
#include <time.h>

#include "server/base/log.h"
#include "server/base/name.h"

enum {
    MAX_TOKENS = 1024,
    // Timers do not follow the calendar's clock when it is set, so none runs for longer.
    LONGEST_WAIT_S = 10,
};

struct change {
    struct task task;
    struct client *client;
    uint32_t tag;
    struct token_table *table;
    char name[LIMIT_TOKEN_NAME_BYTES + 1];
    struct error error; // not the task's, which would refuse the requests that wait their turn
};

static bool has_expired(const struct token_entry *entry)
{
    return entry->expires && entry->expires <= (uint64_t)time(NULL);
}

const struct token_entry *tokens_find(const struct tokens *tokens, uint64_t id, struct error *error)
{
    const struct token_entry *entry = tokens->table ? token_table_by_id(tokens->table, id) : NULL;
    if (!tokens->table) {
        error_set(error, STATUS_DENIED, "the file of tokens cannot be read");
    } else if (!entry) {
        error_set(error, STATUS_DENIED, "the token is revoked or unknown");
    } else if (has_expired(entry)) {
        error_set(error, STATUS_DENIED, "the token '%s' has expired", entry->name);
    }
    return error->status ? NULL : entry;
}

// Closes the connections whose tokens are gone, and waits for the next to expire.
static void enforce(uv_timer_t *timer)
{
    struct tokens *tokens = container_of(timer, struct tokens, expiry);
    uint64_t now = (uint64_t)time(NULL);
    list_for_each (struct client, client, &tokens->server->clients, link) {
        struct error error = {0};
        if (client->peer.token && !tokens_find(tokens, client->peer.token, &error)) {
            connection_abort(&client->connection, &error);
        }
    }
    uint64_t next = UINT64_MAX;
    for (size_t i = 0; i < tokens->table->count; i++) {
        uint64_t expires = tokens->table->entries[i].expires;
        next = expires > now ? MIN(next, expires) : next;
    }
    if (next != UINT64_MAX) {
        uv_timer_start(timer, enforce, MIN(next - now, LONGEST_WAIT_S) * 1000, 0);
    }
}

static enum status load(struct tokens *tokens, struct error *error)
{
    tokens->table = token_table_load(tokens->server->store, error);
    if (tokens->table) {
        enforce(&tokens->expiry);
    }
    return error->status;
}

void tokens_init(struct tokens *tokens, struct server *server)
{
    *tokens = (struct tokens){server};
    server->tokens = tokens;
    uv_timer_init(server->device.tasks.loop, &tokens->expiry);
    struct error error = {0};
    if (load(tokens, &error)) {
        log_error("%s", error.message);
    }
}

void tokens_free(struct tokens *tokens)
{
    token_table_free(tokens->table);
}

// The table, once no change to it is under way. A file that could not be read gets another try.
static const struct token_table *settled_table(const struct request *request, struct error *error)
{
    struct tokens *tokens = request->client->server->tokens;
    if (tokens->saving) {
        list_append(&tokens->saving->waiters, &request->client->waiter.link);
        task_busy(error);
    } else if (!tokens->table) {
        load(tokens, error);
    }
    return error->status ? NULL : tokens->table;
}

static void save(struct task *task)
{
    struct change *change = container_of(task, struct change, task);
    token_table_save(change->table, change->client->server->store, &change->error);
}

// `made` is NULL for a revocation.
static void reply(const struct change *change, const struct token_entry *made)
{
    struct connection *connection = &change->client->connection;
    if (connection->closing) {
        return;
    }
    if (change->error.status) {
        connection_refuse(connection, change->tag, &change->error);
        return;
    }
    size_t start;
    struct writer *writer = connection_begin_done(connection, &start);
    if (made) {
        char text[TOKEN_TEXT_BYTES];
        token_format(&made->token, text);
        writer_string(writer, text);
        explicit_bzero(text, sizeof text);
    } else {
        writer_nil(writer);
    }
    connection_end_done(connection, start, change->tag);
}

static void on_saved(struct task *task)
{
    struct change *change = container_of(task, struct change, task);
    struct tokens *tokens = change->client->server->tokens;
    const struct token_entry *made = token_table_by_name(change->table, change->name);
    const char *verb = made ? "made" : "revoked";
    error_within(&change->error, "the token '%s' was not %s", change->name, verb);
    reply(change, made);
    if (change->error.status) {
        log_error("%s", change->error.message);
        token_table_free(change->table);
    } else {
        log_line("%s %s the token '%s'", change->client->peer.owner, verb, change->name);
        token_table_free(tokens->table);
        tokens->table = change->table;
        enforce(&tokens->expiry);
    }
    tokens->saving = NULL;
    client_release(change->client);
    task_end(task);
}

// Takes the table, which is NULL if memory ran out, and replies once it is on disk.
static enum status commit(const struct request *request, struct token_table *table,
                          const char *name, struct error *error)
{
    struct client *client = request->client;
    struct change *change = table ? task_create(&client->server->device.tasks,
                                                (struct task_key){"tokens"}, sizeof *change)
                                  : NULL;
    if (!change) {
        token_table_free(table);
        return error_no_memory(error);
    }
    client->references++;
    change->client = client;
    change->tag = request->frame->header.tag;
    change->table = table;
    snprintf(change->name, sizeof change->name, "%s", name);
    change->task.uses_disk = true;
    client->server->tokens->saving = &change->task;
    task_run(&change->task, save, on_saved);
    return STATUS_OK;
}

enum status tokens_create_request(const struct request *request, struct error *error)
{
    struct token_entry entry = {0};
    const struct token_table *table = settled_table(request, error);
    if (!table || token_entry_read(request->message, &entry, error)) {
        return error->status;
    }
    if (token_table_by_name(table, entry.name)) {
        return error_set(error, STATUS_INVALID,
                         "there is a token named '%s' already; revoke it first", entry.name);
    }
    if (has_expired(&entry)) {
        return error_set(error, STATUS_INVALID,
                         "the expiry, %" PRIu64 " seconds after 1970 began, is in the past",
                         entry.expires);
    }
    if (table->count >= MAX_TOKENS) {
        return error_set(error, STATUS_OVER_LIMIT, "there are %d tokens already; revoke one first",
                         MAX_TOKENS);
    }
    while (entry.token.id == 0 || token_table_by_id(table, entry.token.id)) {
        randombytes_buf(&entry.token, sizeof entry.token);
    }
    commit(request, token_table_with(table, &entry), entry.name, error);
    explicit_bzero(&entry, sizeof entry);
    return error->status;
}

enum status tokens_list_request(const struct request *request, struct error *error)
{
    const struct token_table *table = settled_table(request, error);
    if (!table) {
        return error->status;
    }
    size_t start;
    struct writer *writer = request_begin_reply(request, &start);
    writer_array(writer, table->count);
    for (size_t i = 0; i < table->count; i++) {
        writer_map(writer, TOKEN_ENTRY_FIELDS);
        token_entry_write(&table->entries[i], writer);
    }
    return request_end_reply(request, start);
}

enum status tokens_revoke_request(const struct request *request, struct error *error)
{
    char name[LIMIT_TOKEN_NAME_BYTES + 1];
    struct text text = value_text(message_field(request->message, "name"), error);
    const struct token_table *table = error->status ? NULL : settled_table(request, error);
    if (!table || name_read(text, LIMIT_TOKEN_NAME_BYTES, name, error)) {
        return error->status;
    }
    const struct token_entry *entry = token_table_by_name(table, name);
    if (!entry) {
        return error_set(error, STATUS_NOT_FOUND, "no token is named '%s'", name);
    }
    return commit(request, token_table_without(table, entry), name, error);
}
