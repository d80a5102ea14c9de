// Reads typed values from nodes, and reports mistakes with their place.
#include "client/cli/jobfile/node.h"

#include <inttypes.h>
#include <stdarg.h>

enum {
    PATH_BYTES = 256,
    KEY_BYTES = 32,
};

// Such as "steps[0].bind.Source". Returns the root.
static const struct node *print_path(const struct node *node, char path[PATH_BYTES])
{
    if (!node->parent) {
        path[0] = '\0';
        return node;
    }
    const struct node *root = print_path(node->parent, path);
    size_t length = strlen(path);
    if (node->key) {
        snprintf(path + length, PATH_BYTES - length, "%s%s", length ? "." : "", node->key);
    } else {
        snprintf(path + length, PATH_BYTES - length, "[%td]", node - node->parent->children);
    }
    return root;
}

enum status node_locate_error(const struct node *node, struct error *error)
{
    if (!node || !error->status) {
        return error->status;
    }
    char path[PATH_BYTES];
    const struct node *root = print_path(node, path);
    return error_within(error, "%s:%zu%s%s", root->key, node->line, path[0] ? ": " : "", path);
}

enum status node_fail(const struct node *node, struct error *error, const char *format, ...)
{
    if (error->status) {
        return error->status;
    }
    error->status = STATUS_INVALID;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return node_locate_error(node, error);
}

enum status node_expected(const struct node *node, const char *what, struct error *error)
{
    if (node_is(node, JSON_ARRAY)) {
        return node_fail(node, error, "expected %s, not a list of %zu", what, node->count);
    }
    char text[100] = "";
    size_t flags = JSON_ENCODE_ANY | JSON_REAL_PRECISION(15);
    bool fits = json_dumpb(node->json, text, sizeof text - 1, flags) < sizeof text;
    const char *found = fits ? text : "a long text";
    return node_fail(node, error, "expected %s, not %s", what,
                     node_is(node, JSON_OBJECT) ? "an object" : found);
}

enum status node_fail_unknown(const struct choices *choices, const char *kind,
                              const struct node *node, struct error *error)
{
    const char *wanted = choices->wanted;
    if (!choices->all[0]) {
        return node_fail(node, error, "there is no %s '%.200s', nor any other", kind, wanted);
    }
    if (choices->distance <= (strlen(wanted) + 1) / 3) {
        return node_fail(node, error, "there is no %s '%.200s'; did you mean '%s'?", kind, wanted,
                         choices->nearest);
    }
    return node_fail(node, error, "there is no %s '%.200s'; the choices are %s", kind, wanted,
                     choices->all);
}

bool node_is(const struct node *node, json_type type)
{
    return node && json_typeof(node->json) == type;
}

const struct node *node_member(const struct node *object, const char *key)
{
    for (size_t i = 0; node_is(object, JSON_OBJECT) && i < object->count; i++) {
        if (strcmp(object->children[i].key, key) == 0) {
            return &object->children[i];
        }
    }
    return NULL;
}

const struct node *node_required(const struct node *object, const char *key, struct error *error)
{
    const struct node *member = node_member(object, key);
    if (!member) {
        node_fail(object, error, "'%s' is missing", key);
    }
    return member;
}

size_t node_count(const struct node *node, json_type type, struct error *error)
{
    if (node && !node_is(node, type)) {
        node_expected(node, type == JSON_OBJECT ? "an object" : "a list", error);
    }
    return node_is(node, type) ? node->count : 0;
}

// Takes the next word. False at the end.
static bool next_key(const char **keys, char key[KEY_BYTES])
{
    int length = (int)strcspn(*keys, " ");
    snprintf(key, KEY_BYTES, "%.*s", length, *keys);
    *keys += length + strspn(*keys + length, " ");
    return length > 0;
}

enum status node_check_keys(const struct node *object, const char *keys, struct error *error)
{
    for (size_t i = 0; i < node_count(object, JSON_OBJECT, error) && !error->status; i++) {
        struct choices choices = {object->children[i].key};
        bool known = strcmp(choices.wanted, "comment") == 0;
        char key[KEY_BYTES];
        for (const char *rest = keys; next_key(&rest, key);) {
            known |= strcmp(choices.wanted, key) == 0;
            choices_add(&choices, key);
        }
        if (!known) {
            node_fail_unknown(&choices, "key", &object->children[i], error);
        }
    }
    return error->status;
}

const struct node *node_one_of(const struct node *object, const char *keys, struct error *error)
{
    const struct node *found = NULL;
    for (char key[KEY_BYTES]; next_key(&keys, key);) {
        const struct node *member = node_member(object, key);
        if (member && found) {
            node_fail(member, error, "'%s' and '%s' do not go together", found->key, key);
        }
        found = found ? found : member;
    }
    return found;
}

const char *node_text(const struct node *node, struct error *error)
{
    if (node && json_string_length(node->json) == 0) {
        node_expected(node, "some text", error);
    }
    return node_is(node, JSON_STRING) ? json_string_value(node->json) : "";
}

bool node_flag(const struct node *node, struct error *error)
{
    if (node && !json_is_boolean(node->json)) {
        node_expected(node, "true or false", error);
    }
    return node_is(node, JSON_TRUE);
}

double node_real(const struct node *node, double fallback, struct error *error)
{
    if (node && json_is_number(node->json)) {
        return json_number_value(node->json);
    }
    if (node) {
        node_expected(node, "a number", error);
    }
    return fallback;
}

uint64_t node_whole(const struct node *node, uint64_t least, uint64_t most, uint64_t fallback,
                    struct error *error)
{
    uint64_t number;
    if (!node) {
        return fallback;
    }
    if (json_is_number(node->json) &&
        node_store(node, SCALAR_UINT64, &number, &(struct error){0}) == STATUS_OK &&
        number >= least && number <= most) {
        return number;
    }
    char what[80];
    snprintf(what, sizeof what, "a whole number from %" PRIu64 " to %" PRIu64, least, most);
    node_expected(node, what, error);
    return fallback;
}

uint32_t node_sizes(const struct node *node, uint32_t fewest, uint32_t most, uint32_t least,
                    uint32_t *sizes, struct error *error)
{
    if (!node) {
        return 0;
    }
    if (fewest == 1 && json_is_number(node->json)) {
        sizes[0] = (uint32_t)node_whole(node, least, UINT32_MAX, least, error);
        return 1;
    }
    if (!node_is(node, JSON_ARRAY) || node->count < fewest || node->count > most) {
        char what[64];
        snprintf(what, sizeof what, "a list of %s%" PRIu32 " whole numbers",
                 fewest < most ? "1 to " : "", most);
        node_expected(node, what, error);
        return 0;
    }
    for (size_t i = 0; i < node->count; i++) {
        sizes[i] = (uint32_t)node_whole(&node->children[i], least, UINT32_MAX, least, error);
    }
    return (uint32_t)node->count;
}

enum status node_store(const struct node *node, enum scalar type, void *target, struct error *error)
{
    msgpack_object number = {MSGPACK_OBJECT_BOOLEAN, {.boolean = node_is(node, JSON_TRUE)}};
    if (node_is(node, JSON_INTEGER)) {
        number.via.i64 = json_integer_value(node->json);
        number.type =
            number.via.i64 < 0 ? MSGPACK_OBJECT_NEGATIVE_INTEGER : MSGPACK_OBJECT_POSITIVE_INTEGER;
    } else if (node_is(node, JSON_REAL)) {
        number = (msgpack_object){MSGPACK_OBJECT_FLOAT64, {.f64 = json_real_value(node->json)}};
    } else if (!json_is_boolean(node->json)) {
        return node_expected(node, "a number", error);
    }
    if (error->status) {
        return error->status;
    }
    return scalar_store(type, &number, target, error) ? node_locate_error(node, error) : STATUS_OK;
}

enum status node_each_scalar(const struct node *node, node_scalar_fn *visit, void *user,
                             struct error *error)
{
    if (!node_is(node, JSON_ARRAY)) {
        return visit(user, node, error);
    }
    for (size_t i = 0; i < node->count && !error->status; i++) {
        node_each_scalar(&node->children[i], visit, user, error);
    }
    return error->status;
}

size_t node_scalar_count(const struct node *node)
{
    if (!node_is(node, JSON_ARRAY)) {
        return 1;
    }
    size_t count = 0;
    for (size_t i = 0; i < node->count; i++) {
        count += node_scalar_count(&node->children[i]);
    }
    return count;
}

static bool holds_objects(const struct node *node)
{
    while (node_is(node, JSON_ARRAY) && node->count) {
        node = node->children;
    }
    return node_is(node, JSON_OBJECT);
}

enum status node_each_field(const struct node *node, const char *name, node_field_fn *visit,
                            void *user, struct error *error)
{
    if (!holds_objects(node)) {
        return visit(user, name, node, error);
    }
    for (size_t i = 0; i < node->count && !error->status; i++) {
        const struct node *child = &node->children[i];
        char inner[PATH_BYTES];
        int length = child->key ? snprintf(inner, sizeof inner, "%s%s%s", name, name[0] ? "." : "",
                                           child->key)
                                : snprintf(inner, sizeof inner, "%s[%zu]", name, i);
        if (length >= PATH_BYTES) {
            return node_fail(child, error, "the name is longer than %d bytes", PATH_BYTES - 1);
        }
        node_each_field(child, inner, visit, user, error);
    }
    return error->status;
}
