// Finds, lists, removes and shares named buffers and named kernels.
#include "client/cli/resources/named.h"

#include <stdio.h>

#include "client/cli/core/report.h"
#include "client/cli/resources/texture.h"

enum {
    NAME_WIDTH = 24
};

struct listing {
    struct invocation *call;
    const struct named_type *type;
    const char *own; // the client's owner
    json_t *array;   // with --json
};

const char *named_parse(struct invocation *call, const char *name, char text[NAMED_TEXT_BYTES])
{
    const char *slash = strchr(name, '/');
    if (!slash) {
        return name;
    }
    char who[OWNER_TEXT_BYTES];
    char owner[OWNER_TEXT_BYTES];
    if (snprintf(who, sizeof who, "%.*s", (int)(slash - name), name) >= (int)sizeof who ||
        (owner_parse(call, who, owner) == STATUS_OK &&
         snprintf(text, NAMED_TEXT_BYTES, "%s%s", owner, slash) >= NAMED_TEXT_BYTES)) {
        error_set(&call->error, STATUS_INVALID, "it is too long");
    }
    return error_within(&call->error, "'%.200s' is taken as OWNER/NAME", name) ? NULL : text;
}

struct search {
    const char *name;
    char owner[OWNER_TEXT_BYTES]; // of the first entry that has it; the client's own come first
};

static void find_owner(void *user, const kiln_named *named)
{
    struct search *search = user;
    if (!search->owner[0] && strcmp(named->name, search->name) == 0) {
        snprintf(search->owner, sizeof search->owner, "%s", named->owner);
    }
}

void named_note_owner(struct invocation *call, kiln_named_kind kind, const char *name)
{
    static _Thread_local char noted[NAMED_TEXT_BYTES]; // a name is often opened twice running
    const kiln_info *info;
    struct search search = {name};
    if (strchr(name, '/') || strcmp(name, noted) == 0 || kiln_get_info(call->client, &info) ||
        kiln_named_list(call->client, kind, find_owner, &search) || !search.owner[0] ||
        strcmp(search.owner, info->owner) == 0) {
        return;
    }
    char text[OWNER_TEXT_BYTES];
    snprintf(noted, sizeof noted, "%s", name);
    diagnostic_print("'%s' is not yours: taking it as %s/%s", name,
                     owner_show(call, search.owner, text), name);
}

enum status named_open_mip(struct invocation *call, const char *name, kiln_buffer **level)
{
    *level = NULL;
    size_t length;
    uint32_t mip;
    if (!parse_mip_suffix(name, &length, &mip)) {
        return STATUS_OK;
    }
    char whole[NAMED_TEXT_BYTES];
    char text[NAMED_TEXT_BYTES];
    snprintf(whole, sizeof whole, "%.*s", (int)length, name);
    const char *parsed = named_parse(call, whole, text);
    kiln_buffer *texture;
    if (!parsed || kiln_buffer_open(call->client, parsed, &texture) != KILN_OK) {
        return call->error.status;
    }
    if (kiln_buffer_describe(texture)->mips <= 1) {
        kiln_buffer_destroy(texture);
        return STATUS_OK;
    }
    named_note_owner(call, KILN_NAMED_BUFFER, parsed);
    return texture_mip(texture, mip, level, &call->error);
}

enum status named_open(struct invocation *call, const char *name, kiln_buffer **buffer)
{
    if (named_open_mip(call, name, buffer) || *buffer) {
        return call->error.status;
    }
    char text[NAMED_TEXT_BYTES];
    name = named_parse(call, name, text);
    if (name && !command_check(call, kiln_buffer_open(call->client, name, buffer))) {
        named_note_owner(call, KILN_NAMED_BUFFER, name);
    }
    return call->error.status;
}

kiln_status named_load_kernel(struct invocation *call, const kiln_kernel_desc *desc,
                              kiln_kernel **kernel)
{
    kiln_status status = kiln_kernel_load(call->client, desc, kernel);
    if (status == KILN_OK && desc->name) {
        named_note_owner(call, KILN_NAMED_KERNEL, desc->name);
    }
    return status;
}

static const char *access_name(kiln_access access)
{
    return access == KILN_WRITE_ACCESS ? "write" : "read";
}

static void print_one(void *user, const kiln_named *named)
{
    const struct listing *listing = user;
    char text[OWNER_TEXT_BYTES];
    int width = 0;
    if (strcmp(named->owner, listing->own) != 0) {
        width = printf("%s/", owner_show(listing->call, named->owner, text));
    }
    printf("%-*s ", width < NAME_WIDTH ? NAME_WIDTH - width : 0, named->name);
    listing->type->print(named);
    for (const kiln_grant *const *grant = named->grants; *grant; grant++) {
        printf("%s%s%s", grant == named->grants ? "  shared with " : ", ",
               owner_show(listing->call, (*grant)->with, text),
               (*grant)->access == KILN_WRITE_ACCESS ? " (write)" : "");
    }
    if (named->damage) {
        printf("  damaged: ");
        report_text(named->damage);
    }
    putchar('\n');
}

static void describe_one(void *user, const kiln_named *named)
{
    const struct listing *listing = user;
    struct error *error = &listing->call->error;
    json_t *grants = json_object();
    for (const kiln_grant *const *grant = named->grants; *grant; grant++) {
        report_set(grants, (*grant)->with, json_string(access_name((*grant)->access)), error);
    }
    json_t *object = json_pack("{ss ss sb so so}", "name", named->name, "owner", named->owner,
                               "durable", named->lifetime == KILN_DURABLE, "grants", grants,
                               "damage", report_string(named->damage));
    listing->type->describe(named, object, error);
    report_append(listing->array, object, error);
}

enum status named_run_list(struct invocation *call)
{
    const struct named_type *type = call->command->context;
    const struct report_settings *settings = call->settings;
    const kiln_info *info;
    if (command_connect(call) || command_check(call, kiln_get_info(call->client, &info))) {
        return call->error.status;
    }
    struct listing listing = {call, type, info->owner};
    if (!settings->json) {
        return command_check(call, kiln_named_list(call->client, type->kind, print_one, &listing));
    }
    listing.array = json_array();
    command_check(call, kiln_named_list(call->client, type->kind, describe_one, &listing));
    return report_json(listing.array, &call->error);
}

enum status named_run_remove(struct invocation *call)
{
    const struct named_type *type = call->command->context;
    char text[NAMED_TEXT_BYTES];
    const char *name = named_parse(call, call->operands.list.items[0], text);
    if (!name || command_connect(call)) {
        return call->error.status;
    }
    return command_check(call, kiln_named_remove(call->client, type->kind, name));
}

enum status named_run_share(struct invocation *call)
{
    const struct named_type *type = call->command->context;
    const struct share_settings *settings = call->settings;
    if (settings->write && settings->revoke) {
        return command_misused(call, "give --write or --revoke, not both; sharing again with "
                                     "neither leaves read access");
    }
    char text[NAMED_TEXT_BYTES];
    char with[OWNER_TEXT_BYTES] = "everyone";
    const char *name = named_parse(call, call->operands.list.items[0], text);
    if (!name || (strcmp(settings->with, with) != 0 && owner_parse(call, settings->with, with)) ||
        command_connect(call)) {
        return call->error.status;
    }
    kiln_access access = settings->write ? KILN_WRITE_ACCESS : KILN_READ_ACCESS;
    return command_check(call, kiln_named_share(call->client, type->kind, name, with,
                                                settings->revoke ? KILN_NO_ACCESS : access));
}
