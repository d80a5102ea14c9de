// The table of built-in operations.
#include "server/builtins/builtin.h"

#include <inttypes.h>

static const struct builtin *const builtins[] = {
    &builtin_write,
    &builtin_read,
    &builtin_fill,
    &builtin_copy,
    &builtin_clear,
    &builtin_convert,
    &builtin_sum,
    &builtin_min,
    &builtin_max,
    &builtin_scan,
    &builtin_compact,
    &builtin_sort,
    &builtin_matmul,
    &builtin_draw,
    &builtin_cubes,
    &builtin_depth_camera,
    &builtin_wave,
    &builtin_depth,
    &builtin_cloud,
    &builtin_terrain,
    &builtin_terrain_load,
    &builtin_terrain_normals,
    &builtin_terrain_picture,
    &builtin_planet,
    &builtin_planet_picture,
};

const struct builtin *builtin_find(struct text name, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(builtins); i++) {
        if (text_is(name, builtins[i]->name)) {
            return builtins[i];
        }
    }
    error_set(error, STATUS_NOT_FOUND, "kilnd " KILN_RELEASE " has no operation named '%.*s'",
              TEXT_ARGUMENTS(name));
    return NULL;
}

uint32_t builtin_resolve(const struct builtin *builtin, struct text name, struct error *error)
{
    for (uint32_t i = 0; i < builtin->rule_count; i++) {
        if (text_is(name, builtin->rules[i].name)) {
            return i;
        }
    }
    error_set(error, STATUS_NOT_FOUND, "it has no argument named '%.*s'", TEXT_ARGUMENTS(name));
    return 0;
}

void builtin_expand(const struct builtin *builtin, struct job *job,
                    const struct argument *arguments)
{
    for (uint32_t i = 0; i < builtin->rule_count; i++) {
        if (builtin->rules[i].required && !arguments[i].given) {
            error_set(job->error, STATUS_INVALID, "'%s' is missing", builtin->rules[i].name);
            return;
        }
    }
    builtin->expand(job, arguments);
}

static struct range take(struct job *job, const char *name, struct range range, uint64_t size,
                         uint32_t alignment)
{
    if (range.size < size) {
        error_set(job->error, STATUS_OUT_OF_RANGE, "'%s' has %" PRIu64 " bytes, and needs %" PRIu64,
                  name, range.size, size);
    }
    if (range.offset % alignment) {
        error_set(job->error, STATUS_INVALID,
                  "'%s' must start at a multiple of %u bytes, not at %" PRIu64, name, alignment,
                  range.offset);
    }
    return range_part(range, 0, job->error->status ? 0 : size);
}

struct range builtin_take(struct job *job, const char *name, struct range range, uint64_t size)
{
    return take(job, name, range, size, job->client->engine->device->binding_alignment);
}

struct range builtin_take_loose(struct job *job, const char *name, struct range range,
                                uint64_t size)
{
    return take(job, name, range, size, 4);
}

void builtin_check_apart(struct job *job, const char *name, struct range range,
                         const char *other_name, struct range other)
{
    if (range_overlaps(range, other)) {
        error_set(job->error, STATUS_INVALID, "'%s' and '%s' overlap", name, other_name);
    }
}
