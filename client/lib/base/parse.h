// Turns msgpack into the public header's lists and strings, which live as long as the zone.
#pragma once

#include "client/lib/base/zone.h"

struct parser {
    msgpack_zone *zone;
    struct error *error;
};

typedef const void *parse_fn(const struct parser *parser, const msgpack_object *object);

// Gives a list that ends in NULL. With a NULL `key`, `map` is itself the array.
const void *parse_list(const struct parser *parser, const msgpack_object *map, const char *key,
                       parse_fn *parse_item);
const void *parse_string(const struct parser *parser, const msgpack_object *object);
uint32_t parse_number(const struct parser *parser, const msgpack_object *map, const char *key,
                      uint32_t fallback);
