// What names and owners may look like. Both are safe in a file's name and in a log.
#pragma once

#include "proto/message.h"
#include "server/base/owner.h"

// Copies a name of up to `longest` bytes, and ends it with a NUL.
enum status name_read(struct text text, size_t longest, char *name, struct error *error);

// The same for "user:UID" or "token:NAME".
enum status name_read_owner(struct text text, char owner[OWNER_BYTES], struct error *error);

// Splits OWNER/NAME. The text has a slash.
enum status name_read_qualified(struct text text, char owner[OWNER_BYTES],
                                char name[LIMIT_NAME_BYTES + 1], struct error *error);

// One of the kinds of object that can have a name.
enum object_kind name_read_kind(struct text text, struct error *error);
