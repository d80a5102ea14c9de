// What names and owners may look like.
#include "server/base/name.h"

#include <stdlib.h>

enum status name_read(struct text text, size_t longest, char *name, struct error *error)
{
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.";
    *name = '\0';
    if (text.size > longest) {
        return error_set(error, STATUS_OVER_LIMIT, "the name '%.*s' is longer than %zu bytes",
                         TEXT_ARGUMENTS(text), longest);
    }
    *(char *)mempcpy(name, text.data, text.size) = '\0';
    if (text.size == 0 || strspn(name, allowed) != text.size) {
        return error_set(error, STATUS_INVALID,
                         "'%s' is not a name: use letters, digits, '_', '-' and '.'", name);
    }
    return error->status;
}

static bool skip_prefix(struct text *text, const char *prefix)
{
    size_t size = strlen(prefix);
    if (text->size < size || memcmp(text->data, prefix, size) != 0) {
        return false;
    }
    *text = (struct text){text->data + size, text->size - size};
    return true;
}

enum status name_read_owner(struct text text, char owner[OWNER_BYTES], struct error *error)
{
    struct text rest = text;
    if (skip_prefix(&rest, "token:")) {
        return name_read(rest, LIMIT_TOKEN_NAME_BYTES, stpcpy(owner, "token:"), error);
    }
    // Writing the number out again leaves each user one spelling.
    skip_prefix(&rest, "user:");
    char digits[256];
    snprintf(digits, sizeof digits, "%.*s", TEXT_ARGUMENTS(rest));
    snprintf(owner, OWNER_BYTES, "user:%u", (uint32_t)strtoul(digits, NULL, 10));
    if (!text_is(text, owner)) {
        return error_set(error, STATUS_INVALID, "'%.*s' is neither user:UID nor token:NAME",
                         TEXT_ARGUMENTS(text));
    }
    return error->status;
}

enum status name_read_qualified(struct text text, char owner[OWNER_BYTES],
                                char name[LIMIT_NAME_BYTES + 1], struct error *error)
{
    const char *slash = memchr(text.data, '/', text.size);
    size_t split = (size_t)(slash - text.data);
    name_read_owner((struct text){text.data, split}, owner, error);
    return name_read((struct text){slash + 1, text.size - split - 1}, LIMIT_NAME_BYTES, name,
                     error);
}

enum object_kind name_read_kind(struct text text, struct error *error)
{
    if (text_is(text, object_kind_name(OBJECT_KERNEL))) {
        return OBJECT_KERNEL;
    }
    if (!text_is(text, object_kind_name(OBJECT_RESOURCE))) {
        error_set(error, STATUS_UNSUPPORTED, "there are no named objects of the kind '%.*s'",
                  TEXT_ARGUMENTS(text));
    }
    return OBJECT_RESOURCE;
}
