// kiln token: the secrets that let clients in over TCP.
#include <time.h>

#include "client/cli/core/owner.h"
#include "client/cli/core/report.h"
#include "client/cli/formats/output.h"
#include "client/cli/support/timestamp.h"

struct new_settings {
    const char *user;
    kiln_scope scope;
    uint64_t expires;
    const char *output;
};

struct listing {
    struct invocation *call;
    json_t *array; // with --json
};

static const char *scope_name(kiln_scope scope)
{
    return scope == KILN_SCOPE_RUN ? "run" : "load";
}

static enum status parse_scope(const char *text, void *target, struct error *error)
{
    kiln_scope *scope = target;
    *scope = strcmp(text, scope_name(KILN_SCOPE_LOAD)) == 0 ? KILN_SCOPE_LOAD : KILN_SCOPE_RUN;
    if (strcmp(text, scope_name(*scope)) != 0) {
        return error_set(error, STATUS_INVALID, "'%s' is neither run nor load", text);
    }
    return STATUS_OK;
}

static enum status write_token(struct output *output, char *token, struct error *error)
{
    size_t length = strlen(token);
    token[length++] = '\n';
    ndarray_init(&output->array, SCALAR_UINT8, (struct shape){1, {length}}, error);
    output->array.data = (uint8_t *)token;
    return output_finish(output, 1, error);
}

static enum status run_new(struct invocation *call)
{
    const struct new_settings *settings = call->settings;
    char owner[OWNER_TEXT_BYTES];
    const kiln_token_desc desc = KILN_DESC(kiln_token_desc, .name = call->operands.list.items[0],
                                           .owner = settings->user ? owner : NULL,
                                           .scope = settings->scope, .expires = settings->expires);
    struct output output;
    char token[KILN_TOKEN_BYTES];
    if ((settings->user && owner_of_user(call, settings->user, owner)) ||
        output_plan_secret(&output, settings->output ? settings->output : "-", &call->error) ||
        command_connect(call) ||
        command_check(call, kiln_token_create(call->client, &desc, token))) {
        return call->error.status;
    }
    char moment[TIMESTAMP_TEXT_BYTES];
    if (write_token(&output, token, &call->error)) {
        kiln_token_revoke(call->client, desc.name); // its secret never reached the user
    } else if (desc.expires) {
        diagnostic_print("token '%s' expires at %s", desc.name,
                         timestamp_text(desc.expires, moment));
    }
    explicit_bzero(token, sizeof token);
    return call->error.status;
}

static void print_token(void *user, const kiln_token_desc *token)
{
    const struct listing *listing = user;
    char owner[OWNER_TEXT_BYTES];
    char moment[TIMESTAMP_TEXT_BYTES];
    printf("%-24s %-24s %-5s ", token->name, owner_show(listing->call, token->owner, owner),
           scope_name(token->scope));
    if (token->expires) {
        printf("%s %s\n", token->expires > (uint64_t)time(NULL) ? "expires" : "expired",
               timestamp_text(token->expires, moment));
    } else {
        puts("never expires");
    }
}

static void describe_token(void *user, const kiln_token_desc *token)
{
    const struct listing *listing = user;
    report_append(listing->array,
                  json_pack("{ss ss ss so}", "name", token->name, "owner", token->owner, "scope",
                            scope_name(token->scope), "expires",
                            token->expires ? report_integer(token->expires) : json_null()),
                  &listing->call->error);
}

static enum status run_list(struct invocation *call)
{
    const struct report_settings *settings = call->settings;
    struct listing listing = {call};
    if (command_connect(call)) {
        return call->error.status;
    }
    if (!settings->json) {
        return command_check(call, kiln_token_list(call->client, print_token, &listing));
    }
    listing.array = json_array();
    command_check(call, kiln_token_list(call->client, describe_token, &listing));
    return report_json(listing.array, &call->error);
}

static enum status run_revoke(struct invocation *call)
{
    if (command_connect(call)) {
        return call->error.status;
    }
    return command_check(call, kiln_token_revoke(call->client, call->operands.list.items[0]));
}

static const struct command_option new_options[] = {
    {"user", "USER", parse_text, offsetof(struct new_settings, user),
     "have this user's named objects, not its own"},
    {"scope", "SCOPE", parse_scope, offsetof(struct new_settings, scope),
     "load: anything; run: named and built-in kernels only", "load"},
    {"expires", "WHEN", timestamp_parse, offsetof(struct new_settings, expires),
     "such as 90s, 10m, 12h, 30d or 2031-05-17T18:00"},
    {"output", "FILE", parse_text, offsetof(struct new_settings, output),
     "write it to a file that only you can read", .letter = 'o'},
    {0},
};

static const struct command new_command = {
    .name = "new",
    .operands = "NAME",
    .summary = "Make a token, and print it",
    .details = "The token is a secret, and is shown only this once. Its holder gives it to kiln\n"
               "with --token-file.",
    .example = "kiln token new laptop --expires 30d -o laptop.token",
    .options = new_options,
    .settings_size = sizeof(struct new_settings),
    .run = run_new,
};

static const struct command list_command = {
    .name = "list",
    .summary = "List the tokens, with their owners, scopes and expiry",
    .example = "kiln token list",
    .options = report_options,
    .settings_size = sizeof(struct report_settings),
    .run = run_list,
};

static const struct command revoke_command = {
    .name = "revoke",
    .operands = "NAME",
    .summary = "Remove a token, and close its connections",
    .example = "kiln token revoke laptop",
    .run = run_revoke,
};

static const struct command *const commands[] = {
    &new_command,
    &list_command,
    &revoke_command,
    NULL,
};

const struct command token_command = {
    .name = "token",
    .summary = "Manage the tokens that let clients in over TCP",
    .details = "This is for root and the daemon's own user, over the Unix socket.",
    .example = "kiln token new laptop -o laptop.token",
    .subcommands = commands,
};
