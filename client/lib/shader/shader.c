// Encodes what a kernel's descriptor asks for: its files or its name, and its options.
#include "client/lib/shader/shader.h"

#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <strings.h>

#include "client/lib/base/descriptor.h"
#include "client/lib/shader/source.h"
#include "proto/message.h"

static const struct language languages[] = {
    [KILN_GLSL] = {"glsl", {".comp", ".glsl"}, true},
    [KILN_SPIRV] = {"spirv", {".spv"}, false},
    [KILN_HLSL] = {"hlsl", {".compute", ".hlsl"}, true},
};

const struct language *shader_language(const kiln_kernel_desc *desc, struct error *error)
{
    if ((unsigned)desc->language >= COUNT_OF(languages)) {
        error_set(error, STATUS_INVALID, "%d is not a kiln_language", (int)desc->language);
        return NULL;
    }
    if (desc->language != KILN_BY_EXTENSION || !desc->path) {
        return &languages[desc->language ? desc->language : KILN_GLSL];
    }
    const char *extension = strrchr(desc->path, '.');
    for (size_t i = 0; extension && i < COUNT_OF(languages); i++) {
        for (const char *const *known = languages[i].extensions; *known; known++) {
            if (strcasecmp(extension, *known) == 0) {
                return &languages[i];
            }
        }
    }
    error_set(error, STATUS_INVALID,
              "cannot tell the language of '%s': HLSL ends in .compute or .hlsl, GLSL in .comp or "
              ".glsl, and SPIR-V in .spv",
              desc->path);
    return NULL;
}

static size_t count_strings(const char *const *list)
{
    size_t count = 0;
    while (list && list[count]) {
        count++;
    }
    return count;
}

// Writes the NAME of "NAME=TEXT". Returns the TEXT, or NULL if there is no '='.
static const char *write_name(struct writer *writer, const char *setting)
{
    size_t size = strcspn(setting, "=");
    writer_text(writer, (struct text){setting, size});
    return setting[size] ? setting + size + 1 : NULL;
}

// Returns whether the text is wholly an integer, in decimal or hexadecimal.
static bool write_integer(struct writer *writer, const char *text)
{
    text += strspn(text, " \t\n\v\f\r"); // all that strtoull skips, which would hide a minus
    int base = strpbrk(text, "xX") ? 16 : 10;
    char *end = NULL;
    errno = 0;
    int64_t negative = text[0] == '-' ? strtoll(text, &end, base) : 0;
    uint64_t positive = text[0] == '-' ? 0 : strtoull(text, &end, base);
    if (errno || !end || end == text || *end) {
        return false;
    }
    if (negative) {
        writer_int(writer, negative);
    } else {
        writer_uint(writer, positive);
    }
    return true;
}

// The decimal point is '.', whatever locale the program has chosen.
static bool write_real(struct writer *writer, const char *text, struct error *error)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    if (!plain) {
        error_no_memory(error);
        return false;
    }
    char *end;
    errno = 0;
    writer_double(writer, strtod_l(text, &end, plain));
    bool is_number = !errno && end != text && !*end;
    freelocale(plain);
    return is_number;
}

static void write_constant(struct writer *writer, const char *setting, struct error *error)
{
    const char *text = write_name(writer, setting);
    if (text && (strcmp(text, "true") == 0 || strcmp(text, "false") == 0)) {
        writer_bool(writer, text[0] == 't');
    } else if (!text || !(write_integer(writer, text) || write_real(writer, text, error))) {
        error_set(error, STATUS_INVALID, "the constant '%s' is not of the form NAME=NUMBER",
                  setting);
    }
}

static void write_files(struct writer *writer, const kiln_kernel_desc *desc,
                        const struct language *language, struct error *error)
{
    writer_field_string(writer, "language", language->name);
    writer_field_map(writer, "defines", count_strings(desc->defines));
    for (size_t i = 0; desc->defines && desc->defines[i]; i++) {
        const char *text = write_name(writer, desc->defines[i]);
        writer_string(writer, text ? text : "1"); // as a C compiler's -D does
    }
    writer_string(writer, "files");
    source_write_files(writer, desc, language->is_text, error);
}

// What write_files writes. A packed kernel is a map of these.
static const char *const file_fields[SHADER_SOURCE_FIELDS] = {"language", "defines", "files"};

static void write_packed(struct writer *writer, const kiln_kernel_desc *desc, struct error *error)
{
    if (count_strings(desc->defines) || count_strings(desc->include_paths)) {
        error_set(error, STATUS_INVALID,
                  "a packed kernel's defines and includes were fixed when it was packed");
        return;
    }
    msgpack_zone zone;
    if (!msgpack_zone_init(&zone, MSGPACK_ZONE_CHUNK_SIZE)) {
        error_no_memory(error);
        return;
    }
    msgpack_object map;
    bool is_whole = desc->source && !message_unpack(desc->source, desc->source_size, &zone, &map,
                                                    &(struct error){0});
    for (size_t i = 0; is_whole && i < COUNT_OF(file_fields); i++) {
        const msgpack_object *field = message_field(&map, file_fields[i]).object;
        is_whole = field != NULL;
        if (field) {
            writer_string(writer, file_fields[i]);
            writer_object(writer, field);
        }
    }
    if (!is_whole) {
        error_set(error, STATUS_INVALID, "the source's %zu bytes are not a packed kernel",
                  desc->source_size);
    }
    msgpack_zone_destroy(&zone);
}

void shader_write_source(struct writer *writer, const kiln_kernel_desc *desc, struct error *error)
{
    if (desc->language == KILN_PACKED) {
        write_packed(writer, desc, error);
        return;
    }
    const struct language *language = shader_language(desc, error);
    if (language) {
        write_files(writer, desc, language, error);
    }
}

static enum status check_named(const kiln_kernel_desc *desc, struct error *error)
{
    if (desc->path || desc->source || desc->language || count_strings(desc->defines) ||
        count_strings(desc->include_paths)) {
        return error_set(error, STATUS_INVALID,
                         "the named kernel '%.200s' takes only an entry and constants: its files, "
                         "language and defines were fixed when it was published",
                         desc->name);
    }
    return STATUS_OK;
}

enum status shader_gather(struct shader *shader, const kiln_kernel_desc *given, struct error *error)
{
    *shader = (struct shader){0};
    kiln_kernel_desc desc = {0};
    if (descriptor_copy(&desc, sizeof desc, given, error)) {
        return error->status;
    }
    if (!desc.name) {
        shader_write_source(&shader->fields, &desc, error);
    } else if (!check_named(&desc, error)) {
        writer_field_string(&shader->fields, "named", desc.name);
    }
    writer_field_map(&shader->fields, "constants", count_strings(desc.constants));
    for (size_t i = 0; desc.constants && desc.constants[i]; i++) {
        write_constant(&shader->fields, desc.constants[i], error);
    }
    shader->entry = desc.entry;
    shader->sanitize = desc.sanitize && *desc.sanitize ? desc.sanitize : NULL;
    shader->is_named = desc.name != NULL;
    return shader->fields.failed ? error_no_memory(error) : error->status;
}

void shader_write(struct writer *writer, const struct shader *shader, size_t extra)
{
    writer_map(writer, (shader->is_named ? 2 : 4) + (shader->entry != NULL) + extra);
    writer_raw(writer, shader->fields.bytes.items, shader->fields.bytes.count);
    if (shader->entry) {
        writer_field_string(writer, "entry", shader->entry);
    }
}

void shader_free(struct shader *shader)
{
    writer_free(&shader->fields);
}
