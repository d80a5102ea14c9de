// Reads the results of blocking requests. Strings live as long as the reply.
#pragma once

#include "client/lib/base/zone.h"
#include "client/lib/core/wait.h"

const char *reply_text(kiln_client *client, struct value value, struct error *error);

// The same, but NULL if it is missing or empty.
const char *reply_string(kiln_client *client, struct value value, struct error *error);

// A field of a map that is 0 if it is missing.
uint64_t reply_number(const msgpack_object *map, const char *key, uint64_t maximum,
                      struct error *error);

// The index of a word among `count` of them. A missing word is the empty one.
size_t reply_choice(struct value value, const char *const *words, size_t count,
                    struct error *error);

// A result that is an array, and who is shown its entries.
struct listing {
    kiln_client *client;
    void (*take)(const struct listing *listing, const msgpack_object *entry, struct error *error);
    union {
        kiln_name_fn *name;
        kiln_named_fn *named;
        kiln_peer_fn *peer;
        kiln_token_fn *token;
    } visit;
    void *user;
};

// As call_finish, with `take`, unless it is NULL, called for each entry of the result.
enum status reply_list(kiln_client *client, struct request *request, struct listing listing,
                       struct error *error);
