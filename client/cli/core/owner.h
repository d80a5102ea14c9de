// Owners as people write them, and as the daemon does: "user:UID" or "token:NAME".
#pragma once

#include "client/cli/core/command.h"

enum {
    OWNER_TEXT_BYTES = 128
};

// Takes a user's name or number, with or without "user:".
enum status owner_of_user(struct invocation *call, const char *user, char owner[OWNER_TEXT_BYTES]);

// Takes the same, or "token:NAME".
enum status owner_parse(struct invocation *call, const char *who, char owner[OWNER_TEXT_BYTES]);

// Gives "user:NAME" in `text` where the name is known, and else `owner` itself.
const char *owner_show(const struct invocation *call, const char *owner,
                       char text[OWNER_TEXT_BYTES]);
