// Has the daemon make, list and revoke the tokens that let clients in over TCP.
#include "client/lib/base/descriptor.h"
#include "client/lib/core/reply.h"

static const char *const scopes[] = {[KILN_SCOPE_LOAD] = "load", [KILN_SCOPE_RUN] = "run"};

static enum status check_desc(const kiln_token_desc *desc, struct error *error)
{
    if (!desc->name) {
        return error_set(error, STATUS_INVALID, "the token's name is NULL");
    }
    if ((unsigned)desc->scope >= COUNT_OF(scopes)) {
        return error_set(error, STATUS_INVALID, "%d is not a kiln_scope", (int)desc->scope);
    }
    return STATUS_OK;
}

static enum status parse_token(void *subject, const msgpack_object *result, struct error *error)
{
    struct text text = value_text((struct value){result, "token"}, error);
    if (!text.size || text.size >= KILN_TOKEN_BYTES) {
        return error_set(error, STATUS_MALFORMED, "no token has %zu bytes", text.size);
    }
    char *token = memcpy(subject, text.data, text.size);
    token[text.size] = '\0';
    return STATUS_OK;
}

kiln_status kiln_token_create(kiln_client *client, const kiln_token_desc *desc,
                              char token[KILN_TOKEN_BYTES])
{
    struct error error = {0};
    kiln_token_desc copy = {0};
    token[0] = '\0';
    if (descriptor_copy(&copy, sizeof copy, desc, &error) || check_desc(&copy, &error)) {
        return client_report(client, &error);
    }
    struct request *request = call_begin(client, FRAME_TOKEN, &error);
    if (request) {
        request->parse = parse_token;
        request->subject = token;
        writer_map(request->writer, copy.owner ? 4 : 3);
        writer_field_string(request->writer, "name", copy.name);
        writer_field_string(request->writer, "scope", scopes[copy.scope]);
        writer_field_uint(request->writer, "expires", copy.expires);
        if (copy.owner) {
            writer_field_string(request->writer, "owner", copy.owner);
        }
        call_finish(client, request, &error);
    }
    return client_report(client, &error);
}

static void take_token(const struct listing *listing, const msgpack_object *entry,
                       struct error *error)
{
    kiln_token_desc token = {
        .struct_size = sizeof token,
        .name = reply_text(listing->client, message_field(entry, "name"), error),
        .owner = reply_text(listing->client, message_field(entry, "owner"), error),
        .scope = (kiln_scope)reply_choice(message_field(entry, "scope"), scopes, COUNT_OF(scopes),
                                          error),
        .expires = reply_number(entry, "expires", UINT64_MAX, error),
    };
    if (!error->status) {
        listing->visit.token(listing->user, &token);
    }
}

kiln_status kiln_token_list(kiln_client *client, kiln_token_fn *visit, void *user)
{
    struct error error = {0};
    struct request *request = call_begin(client, FRAME_TOKENS, &error);
    if (request) {
        struct listing listing = {
            .take = visit ? take_token : NULL, .visit.token = visit, .user = user};
        writer_map(request->writer, 0);
        reply_list(client, request, listing, &error);
    }
    return client_report(client, &error);
}

kiln_status kiln_token_revoke(kiln_client *client, const char *name)
{
    struct error error = {0};
    if (!name) {
        error_set(&error, STATUS_INVALID, "the token's name is NULL");
        return client_report(client, &error);
    }
    struct request *request = call_begin(client, FRAME_REVOKE, &error);
    if (request) {
        writer_map(request->writer, 1);
        writer_field_string(request->writer, "name", name);
        call_finish(client, request, &error);
    }
    return client_report(client, &error);
}
