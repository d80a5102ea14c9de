// A JSON file as a tree in which each value knows its place, so that a mistake can name it.
//
// The readers take NULL for a key that is missing. On a mistake, each records an error and returns
// a neutral value, so the caller can check once after several calls.
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "client/cli/jobfile/choices.h"
#include "proto/array.h"
#include "proto/error.h"
#include "proto/scalar.h"

struct node {
    json_t *json;
    const struct node *parent;
    const char *key; // NULL in a list; the root's is the file's path
    size_t line;
    struct node *children; // of an object or a list, in the file's order
    size_t count;
};

// Free `root` in any case.
enum status node_load(const char *path, struct node *root, struct error *error);
void node_free(struct node *root);

// Records a mistake at the node.
enum status node_fail(const struct node *node, struct error *error, const char *format, ...)
    PRINTF_LIKE(3);

// Puts the node's place before a recorded failure, if there is one.
enum status node_locate_error(const struct node *node, struct error *error);

// Records that the node is not `what`, such as "a number", and says what it is.
enum status node_expected(const struct node *node, const char *what, struct error *error);

// Records that no `kind` of thing, such as "resource", has the wanted name. Suggests the nearest
// name, or else lists them all. `node` may be NULL.
enum status node_fail_unknown(const struct choices *choices, const char *kind,
                              const struct node *node, struct error *error);

bool node_is(const struct node *node, json_type type);
const struct node *node_member(const struct node *object, const char *key);
const struct node *node_required(const struct node *object, const char *key, struct error *error);

// How many children the node has, if it is of that type; otherwise 0.
size_t node_count(const struct node *node, json_type type, struct error *error);

// In these two, `keys` are words with spaces between them. The first refuses any other key but
// "comment". The second gives the one that the object has, if any, and refuses two.
enum status node_check_keys(const struct node *object, const char *keys, struct error *error);
const struct node *node_one_of(const struct node *object, const char *keys, struct error *error);

const char *node_text(const struct node *node, struct error *error); // "" if it is missing
bool node_flag(const struct node *node, struct error *error);
double node_real(const struct node *node, double fallback, struct error *error);
uint64_t node_whole(const struct node *node, uint64_t least, uint64_t most, uint64_t fallback,
                    struct error *error);

// Reads a list of `fewest` to `most` numbers, each `least` or more. Returns how many there were.
uint32_t node_sizes(const struct node *node, uint32_t fewest, uint32_t most, uint32_t least,
                    uint32_t *sizes, struct error *error);

// Stores a number or a boolean, unless it does not fit the type.
enum status node_store(const struct node *node, enum scalar type, void *target,
                       struct error *error);

// Calls `visit` for each number in nested lists, or for the node if it is no list.
typedef enum status node_scalar_fn(void *user, const struct node *scalar, struct error *error);
enum status node_each_scalar(const struct node *node, node_scalar_fn *visit, void *user,
                             struct error *error);
size_t node_scalar_count(const struct node *node);

// Flattens objects, and lists of them, into names such as "lights[2].colour" that follow `name`.
typedef enum status node_field_fn(void *user, const char *name, const struct node *value,
                                  struct error *error);
enum status node_each_field(const struct node *node, const char *name, node_field_fn *visit,
                            void *user, struct error *error);
