// The NAME=VALUE options of a dispatch, from the command line to the step's arguments.
#include "client/cli/resources/assignment.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "client/cli/array/interface.h"
#include "client/cli/formats/format.h"
#include "client/cli/resources/binding.h"

static const struct {
    const char *option;
    const char *form;
} kinds[] = {
    [ASSIGNMENT_SET] = {"--set", "NAME=VALUE"},
    [ASSIGNMENT_IN] = {"--in", "NAME=FILE or NAME=@BUFFER"},
    [ASSIGNMENT_NEW] = {"--new", "NAME=COUNT or NAME=WxH[xD][:FORMAT]"},
    [ASSIGNMENT_COUNTER] = {"--counter", "NAME=N"},
    [ASSIGNMENT_SAMPLER] = {"--sampler", "NAME=STATE"},
    [ASSIGNMENT_MIPS] = {"--mips", "NAME"},
    [ASSIGNMENT_OUT] = {"--out", "NAME=FILE"},
};

static enum status name_in_error(const struct assignment *assignment, struct error *error)
{
    return error_within(error, "%s %s%s%.200s", kinds[assignment->kind].option, assignment->name,
                        assignment->text[0] ? "=" : "", assignment->text);
}

// FILE[:WxH[xD]][:FORMAT], unless a file has that whole name.
static enum status parse_input(struct assignment *assignment, struct error *error)
{
    const char *text = assignment->text;
    const char *slash = strrchr(text, '/');
    const char *colon = access(text, F_OK) == 0 ? NULL : strchr(slash ? slash : text, ':');
    assignment->path = strndup(text, colon ? (size_t)(colon - text) : strlen(text));
    if (!assignment->path) {
        return error_no_memory(error);
    }
    if (!colon) {
        return STATUS_OK;
    }
    return colon[1] >= '0' && colon[1] <= '9'
               ? texture_parse(colon + 1, &assignment->texture, error)
               : texture_parse_format(colon + 1, &assignment->texture.format, error);
}

static enum status parse_one(struct assignments *all, enum assignment_kind kind, const char *word,
                             struct error *error)
{
    const char *equals = strchrnul(word, '=');
    const char *text = *equals ? equals + 1 : equals;
    if (equals == word || (kind == ASSIGNMENT_MIPS ? *equals : !*text)) {
        return error_set(error, STATUS_INVALID, "%s takes %s, not '%s'", kinds[kind].option,
                         kinds[kind].form, word);
    }
    struct assignment *assignment = array_push(&all->list);
    if (!assignment) {
        return error_no_memory(error);
    }
    *assignment = (struct assignment){kind, strndup(word, (size_t)(equals - word)), text};
    if (!assignment->name) {
        return error_no_memory(error);
    }
    if (kind == ASSIGNMENT_SET) {
        values_parse(assignment->text, &assignment->values, error);
    } else if (kind == ASSIGNMENT_IN && assignment->text[0] != '@') {
        parse_input(assignment, error);
    } else if (kind == ASSIGNMENT_NEW && strpbrk(assignment->text, "xX:,")) {
        texture_parse(assignment->text, &assignment->texture, error);
    } else if (kind == ASSIGNMENT_NEW || kind == ASSIGNMENT_COUNTER) {
        uint64_t most = kind == ASSIGNMENT_NEW ? INT64_MAX : UINT32_MAX;
        parse_whole(assignment->text, 0, most, &assignment->count, error);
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
    if (words_have_name(constants, name)) {
        return error_set(error, STATUS_INVALID, "'%s' is given twice", name);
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
            return name_in_error(each, error);
        }
    }
    return STATUS_OK;
}

static bool gives_data(const struct assignment *assignment)
{
    return (assignment->kind == ASSIGNMENT_IN && !assignment->names_mip) ||
           assignment->kind == ASSIGNMENT_NEW;
}

// The first assignment of a kind to the same thing as `wanted`. --in and --new are one kind.
static const struct assignment *find(const struct assignments *all, enum assignment_kind kind,
                                     const struct assignment *wanted)
{
    bool wants_data = gives_data(&(struct assignment){kind});
    for (size_t i = 0; i < all->list.count; i++) {
        const struct assignment *each = &all->list.items[i];
        if ((wants_data ? gives_data(each) : each->kind == kind) &&
            each->resource == wanted->resource && each->parameter == wanted->parameter &&
            (each->resource || each->parameter || strcmp(each->name, wanted->name) == 0)) {
            return each;
        }
    }
    return NULL;
}

const struct assignment *assignments_source(const struct assignments *all,
                                            const struct assignment *wanted)
{
    return find(all, wanted->kind == ASSIGNMENT_SET ? ASSIGNMENT_SET : ASSIGNMENT_IN, wanted);
}

static void resolve_mip(struct assignment *assignment, const kiln_interface *interface)
{
    size_t length;
    if ((assignment->kind != ASSIGNMENT_IN && assignment->kind != ASSIGNMENT_OUT) ||
        !parse_mip_suffix(assignment->name, &length, &assignment->mip)) {
        return;
    }
    assignment->name[length] = '\0';
    assignment->resource = interface_resource(interface, assignment->name);
    assignment->name[length] = '.';
    assignment->names_mip = assignment->resource != NULL;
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
    if (!assignment->resource) {
        resolve_mip(assignment, interface);
    }
    if (assignment->resource || assignment->parameter || assignment->constant ||
        interface_ignores(interface, name)) {
        return STATUS_OK;
    }
    return interface_unknown(interface, is_set ? "parameter" : "resource", name, error);
}

static const char *size_form(const kiln_resource *resource)
{
    if (!resource || !texture_is_wanted(resource) || resource->texture == KILN_TEXTURE_1D) {
        return "COUNT";
    }
    return resource->texture == KILN_TEXTURE_2D || resource->texture == KILN_TEXTURE_CUBE ? "WxH"
                                                                                          : "WxHxD";
}

// Refuses an option that does not suit its resource's kind.
static enum status check_kind(const struct assignment *assignment, struct error *error)
{
    const kiln_resource *resource = assignment->resource;
    const char *objection = NULL;
    if (!resource) {
        return STATUS_OK;
    }
    if (assignment->kind == ASSIGNMENT_SAMPLER) {
        if (resource->kind != KILN_SAMPLER && resource->kind != KILN_SAMPLED_TEXTURE) {
            objection = "it is neither a sampler nor a sampled texture";
        }
    } else if (resource->kind == KILN_SAMPLER) {
        objection = "it is a sampler, which takes --sampler";
    } else if ((assignment->kind == ASSIGNMENT_MIPS || assignment->names_mip) &&
               !texture_is_wanted(resource)) {
        objection = "it is a buffer, and only textures have mip levels";
    } else if (assignment->names_mip && assignment->kind == ASSIGNMENT_IN &&
               (!assignment->path || assignment->texture.size.axes || assignment->texture.format)) {
        objection = "a mip level comes from a file, and has the texture's size and format";
    } else if (assignment->kind == ASSIGNMENT_COUNTER && !resource->counter) {
        objection = "the kernel uses no counter of it";
    } else if ((assignment->texture.size.axes || assignment->texture.format) &&
               !texture_is_wanted(resource) && resource->kind != KILN_TYPED_BUFFER) {
        objection = "it is a buffer, which has a count of elements and no format";
    }
    if (objection) {
        error_set(error, STATUS_INVALID, "%s", objection);
    }
    return name_in_error(assignment, error);
}

static enum status check_source(const struct assignments *all, const struct assignment *assignment,
                                struct error *error)
{
    const struct assignment *first = find(all, assignment->kind, assignment);
    const struct assignment *source = assignments_source(all, assignment);
    const char *name = assignment->name;
    bool is_named = assignment->resource && source && source->text[0] == '@';
    if (assignment->kind == ASSIGNMENT_SAMPLER && is_named) {
        return error_set(error, STATUS_INVALID,
                         "'%s' is a named texture, whose sampler is chosen when it is put", name);
    }
    if (assignment->kind == ASSIGNMENT_MIPS && is_named) {
        return error_set(error, STATUS_INVALID,
                         "'%s' is a named texture, which gets its mip levels when it is put", name);
    }
    if (assignment->kind == ASSIGNMENT_IN && assignment->names_mip && is_named) {
        return error_set(error, STATUS_INVALID,
                         "'%s' is a level of a named texture: use 'kiln buffer put'", name);
    }
    if (assignment->names_mip) {
        return STATUS_OK; // a texture that has no data is reported as not bound
    }
    if (assignment->kind != ASSIGNMENT_OUT) {
        return first == assignment
                   ? STATUS_OK
                   : error_set(error, STATUS_INVALID, "'%s' is given twice, first by %s %s", name,
                               kinds[first->kind].option, first->name);
    }
    if (!source) {
        return error_set(error, STATUS_INVALID,
                         "'%s' has no data to write; add --new %s=%s or --in %s=FILE", name, name,
                         size_form(assignment->resource), name);
    }
    if (source->kind == ASSIGNMENT_NEW && !source->resource) {
        return error_set(error, STATUS_INVALID,
                         "the kernel does not use '%s', so it has nothing to write", name);
    }
    return STATUS_OK;
}

enum status assignments_resolve(struct assignments *all, const kiln_interface *interface,
                                struct error *error)
{
    for (size_t i = 0; i < all->list.count && !error->status; i++) {
        if (resolve_name(&all->list.items[i], interface, error) == STATUS_OK) {
            check_kind(&all->list.items[i], error);
        }
    }
    for (size_t i = 0; i < all->list.count && !error->status; i++) {
        check_source(all, &all->list.items[i], error);
    }
    for (const kiln_resource *const *each = interface->resources; *each; each++) {
        const char *name = (*each)->name;
        struct assignment wanted = {ASSIGNMENT_IN, (char *)name, .resource = *each};
        bool has_default = (*each)->kind == KILN_UNIFORM_BLOCK || (*each)->kind == KILN_SAMPLER;
        if (!has_default && !assignments_source(all, &wanted)) {
            error_set(error, STATUS_INVALID,
                      "the kernel uses '%s', which is not bound; add --in %s=FILE or --new %s=%s",
                      name, name, name, size_form(*each));
        }
    }
    return error->status;
}

// Whether the texture has --mips, or an option names one of its levels.
static bool has_mips(const struct assignments *all, const kiln_resource *resource)
{
    for (size_t i = 0; i < all->list.count; i++) {
        const struct assignment *each = &all->list.items[i];
        if (each->resource == resource && (each->kind == ASSIGNMENT_MIPS || each->names_mip)) {
            return true;
        }
    }
    return false;
}

// `array` is NULL for --new.
static enum status make_texels(struct invocation *call, const struct assignments *all,
                               struct assignment *assignment, const struct ndarray *array)
{
    const struct assignment *sampler = find(all, ASSIGNMENT_SAMPLER, assignment);
    struct texture_choice choice = assignment->texture;
    choice.sampler = sampler ? sampler->text : NULL;
    choice.mips = has_mips(all, assignment->resource) ? KILN_ALL_MIPS : 0;
    if (array) {
        return texture_upload(call, assignment->resource, &choice, array, &assignment->buffer);
    }
    if (!choice.size.axes && parse_box(assignment->text, &choice.size, &call->error)) {
        return call->error.status;
    }
    return texture_create(call, assignment->resource, &choice, &assignment->buffer);
}

static enum status make_buffer(struct invocation *call, const struct assignments *all,
                               struct assignment *assignment)
{
    const kiln_resource *resource = assignment->resource;
    struct ndarray array = {0};
    if (assignment->path && format_read_file(assignment->path, &array, &call->error)) {
        ndarray_free(&array);
        return call->error.status; // which names the file already
    }
    if (assignment->text[0] == '@') {
        binding_open(call, resource, assignment->text + 1, &assignment->buffer);
    } else if (texture_is_wanted(resource) || assignment->texture.format ||
               assignment->texture.size.axes) {
        make_texels(call, all, assignment, assignment->path ? &array : NULL);
    } else if (assignment->path) {
        binding_upload(call, resource, &array, &assignment->buffer);
    } else {
        binding_create(call, resource, assignment->count, &assignment->buffer);
    }
    ndarray_free(&array);
    return name_in_error(assignment, &call->error);
}

// A named buffer keeps its counter, so that one run can consume what another appended.
static enum status start_counter(struct invocation *call, const struct assignments *all,
                                 const struct assignment *source)
{
    const struct assignment *given = find(all, ASSIGNMENT_COUNTER, source);
    if (given) {
        return binding_set_counter(call, source->buffer, (uint32_t)given->count);
    }
    if (source->resource->counter != KILN_CONSUME || source->text[0] == '@') {
        return STATUS_OK;
    }
    uint64_t count = binding_capacity(source->resource, source->buffer);
    return binding_set_counter(call, source->buffer, (uint32_t)count);
}

static enum status write_mip(struct invocation *call, const struct assignment *assignment,
                             kiln_buffer *texture)
{
    kiln_buffer *level;
    struct ndarray array = {0};
    if (!texture_mip(texture, assignment->mip, &level, &call->error) &&
        !format_read_file(assignment->path, &array, &call->error)) {
        texture_write(call, level, &array);
    }
    ndarray_free(&array);
    return name_in_error(assignment, &call->error);
}

// Loads the levels that have files of their own.
static enum status complete_mips(struct invocation *call, const struct assignments *all,
                                 const struct assignment *source)
{
    const kiln_buffer_desc *desc = kiln_buffer_describe(source->buffer);
    bool has_files = false;
    for (size_t i = 0; i < all->list.count && !call->error.status; i++) {
        const struct assignment *each = &all->list.items[i];
        if (each->kind == ASSIGNMENT_IN && each->names_mip && each->resource == source->resource) {
            has_files = true;
            write_mip(call, each, source->buffer);
        }
    }
    if (source->path && desc->mips > 1 && !has_files &&
        kiln_format_find(desc->format)->shader_type != KILN_FLOAT32) {
        error_set(&call->error, STATUS_INVALID,
                  "the integers of %s have no mean: give each level, as in --in %s.mip1=FILE",
                  desc->format, source->name);
    }
    texture_check_mips(source->resource, source->buffer, "--mips makes the others");
    return call->error.status;
}

enum status assignments_apply(struct invocation *call, struct assignments *all, kiln_step *step)
{
    for (size_t i = 0; i < all->list.count && !call->error.status; i++) {
        struct assignment *each = &all->list.items[i];
        if (each->parameter) {
            kiln_step_set(step, each->parameter->name, each->values.type,
                          each->values.numbers.items, each->values.numbers.count);
        } else if (each->resource && each->resource->kind == KILN_SAMPLER) {
            kiln_step_set_text(step, each->resource->name, each->text);
        } else if (each->resource && gives_data(each) &&
                   make_buffer(call, all, each) == STATUS_OK) {
            kiln_step_bind(step, each->resource->name, each->buffer);
            start_counter(call, all, each);
            complete_mips(call, all, each);
        }
    }
    return call->error.status;
}

void assignments_generate_mips(const struct assignments *all, kiln_job *job)
{
    for (size_t i = 0; i < all->list.count; i++) {
        const struct assignment *each = &all->list.items[i];
        if (each->buffer && each->resource->writable && each->text[0] != '@' &&
            has_mips(all, each->resource)) {
            kiln_job_generate_mips(job, each->buffer);
        }
    }
}

enum status assignments_note_counters(struct invocation *call, const struct assignments *all)
{
    for (size_t i = 0; i < all->list.count; i++) {
        const struct assignment *each = &all->list.items[i];
        if (!each->buffer || !each->resource->counter ||
            (each->resource->counter == KILN_APPEND && find(all, ASSIGNMENT_OUT, each))) {
            continue;
        }
        uint32_t count = 0;
        if (binding_get_counter(call, each->buffer, &count)) {
            break;
        }
        if (each->resource->counter == KILN_CONSUME && count > INT32_MAX) {
            diagnostic_print("warning: the kernel consumed %" PRIu32
                             " more of '%s' than its counter "
                             "held; --counter sets that",
                             -count, each->name);
        } else {
            diagnostic_print("the counter of '%s' is now %" PRIu32, each->name, count);
        }
    }
    return call->error.status;
}

void assignments_free(struct assignments *all)
{
    for (size_t i = 0; i < all->list.count; i++) {
        free(all->list.items[i].name);
        free(all->list.items[i].path);
        free(all->list.items[i].values.numbers.items);
    }
    free(all->list.items);
}
