// Runs a built-in, and checks the ranges that it is given.
#include "server/ops/builtin.h"

#include <inttypes.h>

const struct element_rule float_elements = {(const char *const[]){"float32", NULL}};
const struct element_rule count_elements = {(const char *const[]){"uint32", "int32", NULL}};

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

// Clients do not fetch an argument that is described as an input, so a built-in that wrote to one
// would leave them with stale bytes. An input may still share its bytes with an output.
static void check_write(const struct builtin *builtin, const struct argument *arguments,
                        const struct use *written, struct error *error)
{
    const char *input = NULL;
    for (uint32_t i = 0; i < builtin->rule_count; i++) {
        if (written->texture ? written->texture == arguments[i].texture
                             : range_overlaps(written->range, arguments[i].range)) {
            if (builtin->rules[i].direction != ARGUMENT_IN) {
                return;
            }
            input = builtin->rules[i].name;
        }
    }
    if (input) {
        error_set(error, STATUS_SYSTEM, "a bug in kilnd: the step would write its input '%s'",
                  input);
    }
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
    size_t first_use = job->arrays.uses.count;
    builtin->expand(job, arguments);
    for (size_t i = first_use; i < job->arrays.uses.count; i++) {
        const struct use *use = &job->arrays.uses.items[i];
        if (use->writes) {
            check_write(builtin, arguments, use, job->error);
        }
    }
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
    return take(job, name, range, size, job->device->info->binding_alignment);
}

struct range builtin_take_unaligned(struct job *job, const char *name, struct range range,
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
