// Turns msgpack into the public header's lists and strings.
#include "client/lib/base/parse.h"

const void *parse_list(const struct parser *parser, const msgpack_object *map, const char *key,
                       parse_fn *parse_item)
{
    struct value array = key ? message_field(map, key) : (struct value){map, "result"};
    msgpack_object_array items = value_array(array, SIZE_MAX, parser->error);
    const void **list = zone_allocate(parser->zone, items.size + 1, sizeof *list, parser->error);
    for (size_t i = 0; list && i < items.size && !parser->error->status; i++) {
        list[i] = parse_item(parser, &items.ptr[i]);
    }
    return list;
}

const void *parse_string(const struct parser *parser, const msgpack_object *object)
{
    struct text text = value_text_or((struct value){object, "name"}, "", parser->error);
    return zone_string(parser->zone, text, parser->error);
}

uint32_t parse_number(const struct parser *parser, const msgpack_object *map, const char *key,
                      uint32_t fallback)
{
    return (uint32_t)value_uint_or(message_field(map, key), fallback, UINT32_MAX, parser->error);
}
