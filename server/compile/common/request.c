// Reads and checks the compiler's input.
#include "server/compile/common/request.h"

#include <ctype.h>
#include <stdlib.h>

#include "proto/checks.h"
#include "proto/protocol.h"

struct text request_text(const msgpack_object *string)
{
    return value_text((struct value){string, ""}, &(struct error){0});
}

static msgpack_object_map read_named_values(struct value value, struct error *error)
{
    msgpack_object_map map = value_map(value, error);
    for (size_t i = 0; i < map.size; i++) {
        if (request_text(&map.ptr[i].key).size == 0) {
            error_set(error, STATUS_INVALID, "each key of '%s' must be a name", value.name);
        }
    }
    return map;
}

static void read_files(struct value value, struct arena *arena, struct request *request,
                       struct error *error)
{
    msgpack_object_array files = value_array(value, LIMIT_KERNEL_FILES, error);
    if (files.size == 0) {
        error_set(error, STATUS_INVALID, "'files' must hold the shader");
    }
    for (size_t i = 0; i < files.size; i++) {
        struct source_file *file = arena_push(arena, &request->files);
        struct text name = value_text_or(message_field(&files.ptr[i], "name"), "shader", error);
        file->name = arena_print(arena, "%.*s", TEXT_ARGUMENTS(name));
        file->text = value_text(message_field(&files.ptr[i], "text"), error);
        file->includes = read_named_values(message_field(&files.ptr[i], "includes"), error);
        for (size_t j = 0; j < file->includes.size; j++) {
            const msgpack_object *index = &file->includes.ptr[j].val;
            if (index->type != MSGPACK_OBJECT_POSITIVE_INTEGER || index->via.u64 >= files.size) {
                error_set(error, STATUS_INVALID,
                          "%s: each value of 'includes' must be an index into the %u files",
                          file->name, files.size);
            }
        }
    }
}

static bool is_identifier(struct text name)
{
    for (size_t i = 0; i < name.size; i++) {
        unsigned char letter = (unsigned char)name.data[i];
        if (letter != '_' && !(i ? isalnum(letter) : isalpha(letter))) {
            return false;
        }
    }
    return true;
}

// A definition becomes a #define line, so its text must not be able to start another line.
static void check_define(const msgpack_object_kv *define, struct error *error)
{
    struct text name = request_text(&define->key);
    struct text text = value_text((struct value){&define->val, "a macro's text"}, error);
    if (!is_identifier(name)) {
        error_set(error, STATUS_INVALID, "'%.*s' cannot be a macro's name", TEXT_ARGUMENTS(name));
    }
    if (text.size && (memchr(text.data, '\n', text.size) || memchr(text.data, '\r', text.size) ||
                      memchr(text.data, '\0', text.size) || text.data[text.size - 1] == '\\')) {
        error_set(error, STATUS_INVALID, "the text of macro '%.*s' must be one line",
                  TEXT_ARGUMENTS(name));
    }
}

enum status request_read(const msgpack_object *message, struct arena *arena,
                         struct request *request, struct error *error)
{
    struct text language = value_text(message_field(message, "language"), error);
    if (text_is(language, "glsl")) {
        request->language = LANGUAGE_GLSL;
    } else if (text_is(language, "hlsl")) {
        request->language = LANGUAGE_HLSL;
    } else if (text_is(language, "spirv")) {
        request->language = LANGUAGE_SPIRV;
    } else {
        error_set(error, STATUS_UNSUPPORTED, "the language '%.*s' is not glsl, hlsl or spirv",
                  TEXT_ARGUMENTS(language));
    }
    read_files(message_field(message, "files"), arena, request, error);
    request->entry = value_text_or(message_field(message, "entry"), "", error);
    request->checks =
        checks_parse(value_text_or(message_field(message, "sanitize"), "", error), error);
    request->constants = read_named_values(message_field(message, "constants"), error);
    request->defines = read_named_values(message_field(message, "defines"), error);
    for (size_t i = 0; i < request->defines.size; i++) {
        check_define(&request->defines.ptr[i], error);
    }
    return error->status;
}

enum status request_source_text(const struct source_file *file, struct text *source,
                                struct error *error)
{
    static const char mark[] = {'\xef', '\xbb', '\xbf'};
    *source = file->text;
    if (source->size >= sizeof mark && memcmp(source->data, mark, sizeof mark) == 0) {
        *source = (struct text){source->data + sizeof mark, source->size - sizeof mark};
    }
    if (memchr(source->data, '\0', source->size)) {
        return error_set(error, STATUS_BAD_SHADER,
                         "%s has zero bytes in it, so it is UTF-16 or not text: save it as UTF-8",
                         file->name);
    }
    return STATUS_OK;
}

const struct source_file *request_include(const struct request *request,
                                          const struct source_file *includer, const char *path)
{
    for (size_t i = 0; i < includer->includes.size; i++) {
        if (text_is(request_text(&includer->includes.ptr[i].key), path)) {
            return &request->files.items[includer->includes.ptr[i].val.via.u64];
        }
    }
    return NULL;
}

const struct source_file *request_take_label(const struct request *request, const char **string)
{
    const char *digits = after_prefix(*string, REQUEST_LABEL);
    if (!digits) {
        return NULL;
    }
    char *end;
    size_t index = strtoul(digits, &end, 10);
    if (index >= request->files.count) {
        return NULL;
    }
    *string = end;
    return &request->files.items[index];
}

enum status request_choose_kernel(const struct request *request, struct arena *arena,
                                  const string_list *names, size_t *chosen, struct error *error)
{
    const char *all = "";
    size_t matches = 0;
    for (size_t i = 0; i < names->count; i++) {
        if (strlen(all) < sizeof error->message) {
            all = arena_print(arena, "%s%s%s", all, *all ? ", " : "", names->items[i]);
        }
        if (request->entry.size == 0 || text_is(request->entry, names->items[i])) {
            *chosen = i;
            matches++;
        }
    }
    if (matches > 1) {
        return error_set(error, STATUS_INVALID, "it has several kernels, so name one of: %s", all);
    }
    if (matches == 0) {
        return error_set(error, STATUS_NOT_FOUND, "it has no kernel '%.*s', only: %s",
                         TEXT_ARGUMENTS(request->entry), all);
    }
    return STATUS_OK;
}

static uint32_t read_limit(struct value value, struct error *error)
{
    return (uint32_t)value_uint(value, UINT32_MAX, error);
}

static uint32_t read_optional_limit(struct value value, struct error *error)
{
    return (uint32_t)value_uint_or(value, UINT32_MAX, UINT32_MAX, error);
}

enum status target_read(const msgpack_object *message, struct target *target, struct error *error)
{
    const msgpack_object *group_size = message_field(message, "group_size").object;
    for (size_t axis = 0; axis < 3; axis++) {
        target->group_size[axis] = read_limit(message_item(group_size, axis, "group_size"), error);
    }
    target->group_threads = read_limit(message_field(message, "group_threads"), error);
    target->group_memory = read_limit(message_field(message, "group_memory"), error);
    target->push_size = read_limit(message_field(message, "push_size"), error);
    target->uniform_size = read_limit(message_field(message, "uniform_size"), error);
    target->uniform_blocks = read_limit(message_field(message, "uniform_blocks"), error);
    target->storage_buffers = read_limit(message_field(message, "storage_buffers"), error);
    target->sampled_images = read_optional_limit(message_field(message, "sampled_images"), error);
    target->storage_images = read_optional_limit(message_field(message, "storage_images"), error);
    target->samplers = read_optional_limit(message_field(message, "samplers"), error);
    target->loop_limit = read_limit(message_field(message, "loop_limit"), error);
    target->loop_checks =
        value_uint_or(message_field(message, "loop_checks"), WHEN_AUTO, WHEN_NEVER, error);
    target->bundle_width =
        value_uint_or(message_field(message, "bundle_width"), 0, UINT32_MAX, error);
    target->features = value_array(message_field(message, "features"), SIZE_MAX, error);
    return error_within(error, "the compiler's target");
}

bool target_has(const struct target *target, const char *feature)
{
    for (size_t i = 0; i < target->features.size; i++) {
        if (text_is(request_text(&target->features.ptr[i]), feature)) {
            return true;
        }
    }
    return false;
}
