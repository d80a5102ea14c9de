// Reads a JSON file into nodes. Jansson keeps the order of values but not their lines, so the text
// that it has accepted is walked beside its tree.
#include <stdlib.h>
#include <string.h>

#include "client/cli/jobfile/node.h"

enum {
    MOST_FILE_MIB = 16,
};

struct cursor {
    const char *next;
    size_t line;
};

// Passes a key, a scalar or an opening bracket, and returns its line.
static size_t pass_token(struct cursor *cursor)
{
    static const char between[] = " \t\r\n,:]}";
    const char *next = cursor->next;
    for (const char *token = next + strspn(next, between); next < token; next++) {
        cursor->line += *next == '\n';
    }
    if (*next == '"') {
        do {
            next += *next == '\\' ? 2 : 1;
        } while (*next != '"');
    }
    cursor->next = next + (strchr("\"[{", *next) ? 1 : strcspn(next, between));
    return cursor->line;
}

static bool grow(struct node *node, struct cursor *cursor)
{
    size_t line = pass_token(cursor);
    node->line = node->line ? node->line : line;
    size_t count = json_object_size(node->json) + json_array_size(node->json);
    if (count && !(node->children = calloc(count, sizeof *node->children))) {
        return false;
    }
    void *member = json_object_iter(node->json);
    while (node->count < count) {
        struct node *child = &node->children[node->count];
        *child = (struct node){json_array_get(node->json, node->count++), node};
        if (member) {
            child->json = json_object_iter_value(member);
            child->key = json_object_iter_key(member);
            child->line = pass_token(cursor);
            member = json_object_iter_next(node->json, member);
        }
        if (!grow(child, cursor)) {
            return false;
        }
    }
    return true;
}

static enum status parse(const char *text, size_t size, struct node *root, struct error *error)
{
    if (strncmp(text, "\xff\xfe", 2) == 0 || strncmp(text, "\xfe\xff", 2) == 0) {
        return error_set(error, STATUS_INVALID, "%s is in UTF-16; save it as UTF-8", root->key);
    }
    size_t mark = strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    if (memchr(text, '\0', size)) {
        return error_set(error, STATUS_INVALID, "%s is not text in UTF-8", root->key);
    }
    json_error_t mistake;
    root->json = json_loads(text + mark, JSON_REJECT_DUPLICATES, &mistake);
    if (!root->json) {
        return error_set(error, STATUS_INVALID, "%s:%d:%d: bad JSON: %s", root->key, mistake.line,
                         mistake.column, mistake.text);
    }
    return grow(root, &(struct cursor){text + mark, 1}) ? STATUS_OK : error_no_memory(error);
}

enum status node_load(const char *path, struct node *root, struct error *error)
{
    *root = (struct node){.key = path};
    FILE *stream = fopen(path, "rbe");
    if (!stream) {
        return error_errno(error, STATUS_NOT_FOUND, "cannot open %s", path);
    }
    size_t most = MOST_FILE_MIB << 20;
    char *text = calloc(most + 2, 1); // only the pages that are used take memory
    size_t size = text ? fread(text, 1, most + 1, stream) : 0;
    if (!text) {
        error_no_memory(error);
    } else if (ferror(stream)) {
        error_errno(error, STATUS_SYSTEM, "cannot read %s", path);
    } else if (size > most) {
        error_set(error, STATUS_OVER_LIMIT,
                  "%s is past the limit of %d MiB; put large data in .npy files", path,
                  MOST_FILE_MIB);
    } else {
        parse(text, size, root, error);
    }
    free(text);
    fclose(stream);
    return error->status;
}

static void free_children(struct node *node)
{
    for (size_t i = 0; i < node->count; i++) {
        free_children(&node->children[i]);
    }
    free(node->children);
}

void node_free(struct node *root)
{
    free_children(root);
    json_decref(root->json);
}
