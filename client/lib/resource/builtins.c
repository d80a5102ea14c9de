// Fetches the daemon's description of its built-ins, and turns it into the public structs.
#include "client/lib/resource/builtins.h"

#include "client/lib/base/parse.h"
#include "client/lib/core/wait.h"

static const char *const kind_names[] = {
    [KILN_TAKES_RANGE] = "range", [KILN_TAKES_TEXTURE] = "texture", [KILN_TAKES_DATA] = "data",
    [KILN_TAKES_COUNT] = "count", [KILN_TAKES_NUMBER] = "number",   [KILN_TAKES_VECTOR] = "vector",
    [KILN_TAKES_FLAG] = "flag",   [KILN_TAKES_CHOICE] = "choice",
};

static const char *parse_optional(const struct parser *parser, const msgpack_object *map,
                                  const char *key)
{
    const char *name = parse_string(parser, message_field(map, key).object);
    return name && name[0] ? name : NULL;
}

static const void *parse_argument(const struct parser *parser, const msgpack_object *map)
{
    kiln_builtin_argument *argument =
        zone_allocate(parser->zone, 1, sizeof *argument, parser->error);
    if (!argument) {
        return NULL;
    }
    struct text kind = value_text(message_field(map, "kind"), parser->error);
    struct text direction = value_text_or(message_field(map, "direction"), "inout", parser->error);
    *argument = (kiln_builtin_argument){
        .name = parse_string(parser, message_field(map, "name").object),
        .required = value_flag(message_field(map, "required"), parser->error),
        .reads = !text_is(direction, "out"),
        .writes = !text_is(direction, "in"),
        .length = parse_number(parser, map, "length", 0),
        .choices = parse_list(parser, map, "choices", parse_string),
        .types = parse_list(parser, map, "types", parse_string),
        .chosen_by = parse_optional(parser, map, "chosen_by"),
        .like = parse_optional(parser, map, "like"),
        .unless = parse_optional(parser, map, "unless"),
    };
    for (size_t i = KILN_TAKES_RANGE; i < COUNT_OF(kind_names); i++) {
        argument->kind = text_is(kind, kind_names[i]) ? (kiln_builtin_kind)i : argument->kind;
    }
    return argument;
}

static const void *parse_builtin(const struct parser *parser, const msgpack_object *map)
{
    kiln_builtin *builtin = zone_allocate(parser->zone, 1, sizeof *builtin, parser->error);
    if (builtin) {
        builtin->name = parse_string(parser, message_field(map, "name").object);
        builtin->arguments = parse_list(parser, map, "arguments", parse_argument);
    }
    return builtin;
}

static enum status parse_builtins(void *subject, const msgpack_object *result, struct error *error)
{
    kiln_client *client = subject;
    if (!client->builtins) {
        const struct parser parser = {client->builtins_zone, error};
        const kiln_builtin *const *builtins = parse_list(&parser, result, NULL, parse_builtin);
        client->builtins = error->status ? NULL : builtins;
    }
    return error->status;
}

static struct request *begin_fetch(kiln_client *client, struct error *error)
{
    if (!client->builtins_zone &&
        !(client->builtins_zone = msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE))) {
        error_no_memory(error);
        return NULL;
    }
    struct request *request = request_begin(&client->requests, FRAME_BUILTINS, error);
    if (request) {
        request->parse = parse_builtins;
        request->subject = client;
        writer_map(request->writer, 0);
    }
    return request;
}

void builtins_prefetch(kiln_client *client)
{
    struct error error = {0};
    struct request *request = client->builtins_zone ? NULL : begin_fetch(client, &error);
    if (request) {
        request->internal = true;
        request_queue(request, NULL, NULL, &error);
    }
}

kiln_status kiln_get_builtins(kiln_client *client, const kiln_builtin *const **builtins)
{
    static const kiln_builtin *const none[] = {NULL};
    struct error error = {0};
    *builtins = none;
    if (!client) {
        return KILN_INVALID;
    }
    bool asks = !client->builtins && !wait_may_block(client, &error);
    struct request *request = asks ? begin_fetch(client, &error) : NULL;
    if (request && call_finish(client, request, &error) == STATUS_UNSUPPORTED) {
        client->builtins = none; // the daemon is 0.1.0
        error.status = STATUS_OK;
    }
    *builtins = client->builtins ? client->builtins : none;
    return client_report(client, &error);
}

bool builtins_may_write(const kiln_client *client, const char *builtin, const char *argument)
{
    for (const kiln_builtin *const *each = client->builtins; each && *each; each++) {
        bool is_wanted = strcmp((*each)->name, builtin) == 0;
        for (size_t i = 0; is_wanted && (*each)->arguments[i]; i++) {
            if (strcmp((*each)->arguments[i]->name, argument) == 0) {
                return (*each)->arguments[i]->writes;
            }
        }
    }
    return true;
}

void builtins_forget(kiln_client *client)
{
    msgpack_zone_free(client->builtins_zone);
    client->builtins_zone = NULL;
    client->builtins = NULL;
}
