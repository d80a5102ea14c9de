// Who else may use a named object.
#include "server/named/grants.h"

#include "server/base/name.h"

static const char *const access_names[] = {"none", "read", "write"};

enum permission grants_find(const struct grants *grants, const struct owner *owner)
{
    enum permission access = PERMISSION_NONE;
    for (size_t i = 0; i < grants->count; i++) {
        const struct grant *grant = &grants->items[i];
        if (grant->access > access &&
            (strcmp(grant->with, owner->name) == 0 || strcmp(grant->with, "everyone") == 0)) {
            access = grant->access;
        }
    }
    return access;
}

enum status grants_copy(struct grants *to, const struct grants *from, struct error *error)
{
    return array_copy(to, from) ? STATUS_OK : error_no_memory(error);
}

static enum permission read_access(struct value value, struct error *error)
{
    struct text name = value_text(value, error);
    for (enum permission access = PERMISSION_NONE; access <= PERMISSION_WRITE; access++) {
        if (text_is(name, access_names[access])) {
            return access;
        }
    }
    error_set(error, STATUS_INVALID, "access is none, read or write, not '%.*s'",
              TEXT_ARGUMENTS(name));
    return PERMISSION_NONE;
}

enum status grants_set(struct grants *grants, struct text with, struct value access,
                       struct error *error)
{
    struct grant grant = {"everyone", read_access(access, error)};
    if (error->status || (!text_is(with, grant.with) && name_read_owner(with, grant.with, error))) {
        return error->status;
    }
    size_t kept = 0;
    for (size_t i = 0; i < grants->count; i++) {
        if (strcmp(grants->items[i].with, grant.with) != 0) {
            grants->items[kept++] = grants->items[i];
        }
    }
    grants->count = kept;
    if (!grant.access) {
        return STATUS_OK;
    }
    if (kept == LIMIT_GRANTS) {
        return error_set(error, STATUS_OVER_LIMIT, "an object may be shared with %d others",
                         LIMIT_GRANTS);
    }
    if (!array_reserve(grants, 1)) {
        return error_no_memory(error);
    }
    grants->items[grants->count++] = grant;
    return STATUS_OK;
}

void grants_write(const struct grants *grants, struct writer *writer)
{
    writer_map(writer, grants->count);
    for (size_t i = 0; i < grants->count; i++) {
        writer_field_string(writer, grants->items[i].with, access_names[grants->items[i].access]);
    }
}
