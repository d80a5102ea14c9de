// Reads the results of blocking requests.
#include "client/lib/core/reply.h"

const char *reply_string(kiln_client *client, struct value value, struct error *error)
{
    struct text text = value_text_or(value, "", error);
    return text.size ? zone_string(client->inbox.zone, text, error) : NULL;
}

const char *reply_text(kiln_client *client, struct value value, struct error *error)
{
    return zone_string(client->inbox.zone, value_text(value, error), error);
}

uint64_t reply_number(const msgpack_object *map, const char *key, uint64_t maximum,
                      struct error *error)
{
    return value_uint_or(message_field(map, key), 0, maximum, error);
}

size_t reply_choice(struct value value, const char *const *words, size_t count, struct error *error)
{
    struct text text = value_text_or(value, "", error);
    for (size_t i = 0; i < count; i++) {
        if (text_is(text, words[i])) {
            return i;
        }
    }
    error_set(error, STATUS_UNSUPPORTED, "the %s '%.*s' needs a later release of libkiln than %s",
              value.name, TEXT_ARGUMENTS(text), KILN_RELEASE);
    return 0;
}

static enum status parse_listing(void *subject, const msgpack_object *result, struct error *error)
{
    const struct listing *listing = subject;
    msgpack_object_array entries = value_array((struct value){result, "result"}, SIZE_MAX, error);
    for (size_t i = 0; i < entries.size && !error->status; i++) {
        listing->take(listing, &entries.ptr[i], error);
    }
    return error->status;
}

enum status reply_list(kiln_client *client, struct request *request, struct listing listing,
                       struct error *error)
{
    listing.client = client;
    request->parse = listing.take ? parse_listing : NULL;
    request->subject = &listing;
    return call_finish(client, request, error);
}
