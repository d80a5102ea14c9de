// Who else may use a named object.
#pragma once

#include "proto/message.h"
#include "proto/writer.h"
#include "server/base/owner.h"

enum permission {
    PERMISSION_NONE,
    PERMISSION_READ,
    PERMISSION_WRITE
};

struct grant {
    char with[OWNER_BYTES]; // an owner, or "everyone"
    enum permission access;
};

struct grants {
    struct grant *items;
    size_t count;
    size_t capacity;
};

enum permission grants_find(const struct grants *grants, const struct owner *owner);

enum status grants_copy(struct grants *to, const struct grants *from, struct error *error);
enum status grants_set(struct grants *grants, struct text with, struct value access,
                       struct error *error);
void grants_write(const struct grants *grants, struct writer *writer);
