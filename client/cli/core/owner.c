// Turns users' names into numbers and back. That holds only for a daemon on this machine.
#include "client/cli/core/owner.h"

#include <inttypes.h>
#include <pwd.h>
#include <stdio.h>

static const char user_prefix[] = "user:";
static const char token_prefix[] = "token:";

// NULL if the text does not start so.
static const char *after(const char *prefix, const char *text)
{
    size_t length = strlen(prefix);
    return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

static bool take_number(const char *text, uint64_t *number)
{
    return parse_whole(text, 0, UINT32_MAX - 1, number, &(struct error){0}) == STATUS_OK;
}

static enum status find_user(struct invocation *call, const char *user, bool may_be_token,
                             char owner[OWNER_TEXT_BYTES])
{
    char hint[OWNER_TEXT_BYTES] = "";
    if (may_be_token) {
        snprintf(hint, sizeof hint, "; for a token, write %s%.64s", token_prefix, user);
    }
    uint64_t number;
    if (!take_number(user, &number)) {
        if (command_is_remote(call)) {
            return error_set(&call->error, STATUS_INVALID,
                             "over TCP a user goes by number, not as '%s': 'id -u' on the "
                             "daemon's machine tells it%s",
                             user, hint);
        }
        const struct passwd *entry = getpwnam(user);
        if (!entry) {
            return error_set(&call->error, STATUS_NOT_FOUND, "there is no user '%s'%s", user, hint);
        }
        number = entry->pw_uid;
    }
    snprintf(owner, OWNER_TEXT_BYTES, "%s%" PRIu64, user_prefix, number);
    return STATUS_OK;
}

enum status owner_of_user(struct invocation *call, const char *user, char owner[OWNER_TEXT_BYTES])
{
    const char *rest = after(user_prefix, user);
    return find_user(call, rest ? rest : user, false, owner);
}

enum status owner_parse(struct invocation *call, const char *who, char owner[OWNER_TEXT_BYTES])
{
    if (after(user_prefix, who)) {
        return owner_of_user(call, who, owner);
    }
    if (!after(token_prefix, who)) {
        return find_user(call, who, true, owner);
    }
    if (snprintf(owner, OWNER_TEXT_BYTES, "%s", who) >= OWNER_TEXT_BYTES) {
        return error_set(&call->error, STATUS_INVALID, "'%.40s...' is too long for a token's name",
                         who);
    }
    return STATUS_OK;
}

const char *owner_show(const struct invocation *call, const char *owner,
                       char text[OWNER_TEXT_BYTES])
{
    const char *user = command_is_remote(call) ? NULL : after(user_prefix, owner);
    uint64_t number;
    const struct passwd *entry =
        user && take_number(user, &number) ? getpwuid((uid_t)number) : NULL;
    if (!entry) {
        return owner;
    }
    snprintf(text, OWNER_TEXT_BYTES, "%s%s", user_prefix, entry->pw_name);
    return text;
}
