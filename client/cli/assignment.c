// The NAME=VALUE options of a dispatch, from the command line to the step's arguments.
#include "client/cli/assignment.h"

#include <inttypes.h>
#include <stdlib.h>

#include "client/cli/binding.h"
#include "client/cli/formats/format.h"
#include "client/cli/interface.h"

static const struct {
    const char *option;
    const char *form;
} kinds[] = {
    [ASSIGNMENT_SET] = {"--set", "NAME=VALUE"},
    [ASSIGNMENT_IN] = {"--in", "NAME=FILE or NAME=@BUFFER"},
    [ASSIGNMENT_NEW] = {"--new", "NAME=COUNT"},
    [ASSIGNMENT_OUT] = {"--out", "NAME=FILE"},
};

static enum status blame(const struct assignment *assignment, struct error *error)
{
    return error_within(error, "%s %s=%.200s", kinds[assignment->kind].option, assignment->name,
                        assignment->text);
}

static enum status parse_one(struct assignments *all, enum assignment_kind kind, const char *word,
                             struct error *error)
{
    const char *equals = strchr(word, '=');
    if (!equals || equals == word || !equals[1]) {
        return error_set(error, STATUS_INVALID, "%s takes %s, not '%s'", kinds[kind].option,
                         kinds[kind].form, word);
    }
    struct assignment *assignment = array_push(&all->list);
    if (!assignment) {
        return error_no_memory(error);
    }
    *assignment = (struct assignment){kind, strndup(word, (size_t)(equals - word)), equals + 1};
    if (!assignment->name) {
        return error_no_memory(error);
    }
    if (kind == ASSIGNMENT_SET) {
        values_parse(assignment->text, &assignment->values, error);
    } else if (kind == ASSIGNMENT_NEW) {
        parse_whole(assignment->text, 0, INT64_MAX, &assignment->count, error);
    }
    return error_within(error, "%s %s", kinds[kind].option, assignment->name);
}

enum status assignments_parse(struct invocation *call, struct assignments *all,
                              enum assignment_kind kind, const struct words *words)
{
    for (size_t i = 0; i < words->list.count; i++) {
        if (parse_one(all, kind, words->list.items[i], &call->error)) {
            call->failure = EXIT_USAGE;
            break;
        }
    }
    return call->error.status;
}

static enum status add_constant(struct words *constants, const char *name,
                                const struct values *values, struct error *error)
{
    if (values->numbers.count != 1) {
        return error_set(error, STATUS_INVALID, "a specialisation constant takes one number");
    }
    for (size_t i = 0; i < constants->list.count; i++) {
        const char *earlier = constants->list.items[i];
        if (text_is((struct text){earlier, strcspn(earlier, "=")}, name)) {
            return error_set(error, STATUS_INVALID, "'%s' is given twice", name);
        }
    }
    if (!array_reserve(&constants->list, 1)) {
        return error_no_memory(error);
    }
    union number number = values->numbers.items[0];
    char *text;
    int length;
    if (values->type == KILN_UINT64) {
        length = asprintf(&text, "%s=%" PRIu64, name, number.natural);
    } else if (values->type == KILN_INT64) {
        length = asprintf(&text, "%s=%" PRId64, name, number.integer);
    } else {
        length = asprintf(&text, "%s=%.17g", name, number.real);
    }
    return length < 0 ? error_no_memory(error) : parse_list(text, constants, error);
}

enum status assignments_find_constants(struct assignments *all, const kiln_interface *interface,
                                       struct words *constants, struct error *error)
{
    for (size_t i = 0; i < all->list.count; i++) {
        struct assignment *each = &all->list.items[i];
        const kiln_field *constant = interface_field(interface->constants, each->name);
        if (each->kind != ASSIGNMENT_SET || !constant) {
            continue;
        }
        each->constant = true;
        if (add_constant(constants, constant->name, &each->values, error)) {
            return blame(each, error);
        }
    }
    return STATUS_OK;
}

const struct assignment *assignments_source(const struct assignments *all,
                                            const struct assignment *wanted)
{
    for (size_t i = 0; i < all->list.count; i++) {
        const struct assignment *each = &all->list.items[i];
        bool same_sort = (each->kind == ASSIGNMENT_SET) == (wanted->kind == ASSIGNMENT_SET);
        if (each->kind != ASSIGNMENT_OUT && same_sort && each->resource == wanted->resource &&
            each->parameter == wanted->parameter &&
            (each->resource || each->parameter || strcmp(each->name, wanted->name) == 0)) {
            return each;
        }
    }
    return NULL;
}

static enum status resolve_name(struct assignment *assignment, const kiln_interface *interface,
                                struct error *error)
{
    const char *name = assignment->name;
    bool is_set = assignment->kind == ASSIGNMENT_SET;
    if (!is_set) {
        assignment->resource = interface_resource(interface, name);
    } else if (!assignment->constant) {
        assignment->parameter = interface_field(interface->parameters, name);
    }
    if (assignment->resource || assignment->parameter || assignment->constant ||
        interface_ignores(interface, name)) {
        return STATUS_OK;
    }
    return interface_unknown(interface, is_set ? "parameter" : "resource", name, error);
}

static enum status check_source(const struct assignments *all, const struct assignment *assignment,
                                struct error *error)
{
    const struct assignment *source = assignments_source(all, assignment);
    const char *name = assignment->name;
    if (!source) {
        return error_set(error, STATUS_INVALID,
                         "'%s' has no data to write; add --new %s=COUNT or --in %s=FILE", name,
                         name, name);
    }
    if (assignment->kind != ASSIGNMENT_OUT && source != assignment) {
        return error_set(error, STATUS_INVALID, "'%s' is given twice, first by %s %s", name,
                         kinds[source->kind].option, source->name);
    }
    if (assignment->kind == ASSIGNMENT_OUT && source->kind == ASSIGNMENT_NEW && !source->resource) {
        return error_set(error, STATUS_INVALID,
                         "the kernel does not use '%s', so it has nothing to write", name);
    }
    return STATUS_OK;
}

enum status assignments_resolve(struct assignments *all, const kiln_interface *interface,
                                struct error *error)
{
    for (size_t i = 0; i < all->list.count && !error->status; i++) {
        resolve_name(&all->list.items[i], interface, error);
    }
    for (size_t i = 0; i < all->list.count && !error->status; i++) {
        check_source(all, &all->list.items[i], error);
    }
    for (const kiln_resource *const *each = interface->resources; *each; each++) {
        const char *name = (*each)->name;
        struct assignment wanted = {ASSIGNMENT_IN, (char *)name, .resource = *each};
        if ((*each)->kind != KILN_UNIFORM_BLOCK && !assignments_source(all, &wanted)) {
            error_set(error, STATUS_INVALID,
                      "the kernel uses '%s', which is not bound; add --in %s=FILE or --new "
                      "%s=COUNT",
                      name, name, name);
        }
    }
    return error->status;
}

static enum status make_buffer(struct invocation *call, struct assignment *assignment)
{
    const kiln_resource *resource = assignment->resource;
    struct ndarray array = {0};
    if (assignment->kind == ASSIGNMENT_NEW) {
        binding_create(call, resource, assignment->count, &assignment->buffer);
    } else if (assignment->text[0] == '@') {
        binding_open(call, resource, assignment->text + 1, &assignment->buffer);
    } else if (format_read_file(assignment->text, &array, &call->error) == STATUS_OK) {
        binding_upload(call, resource, &array, &assignment->buffer);
    } else {
        ndarray_free(&array);
        return call->error.status; // which names the file already
    }
    ndarray_free(&array);
    return blame(assignment, &call->error);
}

enum status assignments_apply(struct invocation *call, struct assignments *all, kiln_step *step)
{
    for (size_t i = 0; i < all->list.count && !call->error.status; i++) {
        struct assignment *each = &all->list.items[i];
        if (each->parameter) {
            kiln_step_set(step, each->parameter->name, each->values.type,
                          each->values.numbers.items, each->values.numbers.count);
        } else if (each->resource && each->kind != ASSIGNMENT_OUT &&
                   make_buffer(call, each) == STATUS_OK) {
            kiln_step_bind(step, each->resource->name, each->buffer);
        }
    }
    return call->error.status;
}

void assignments_free(struct assignments *all)
{
    for (size_t i = 0; i < all->list.count; i++) {
        free(all->list.items[i].name);
        free(all->list.items[i].values.numbers.items);
    }
    free(all->list.items);
}
