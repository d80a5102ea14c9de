// Loads kernels: sends a file, its includes and its options for the daemon to compile.
#include "client/lib/kernel.h"

#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <strings.h>

#include "client/lib/client.h"
#include "client/lib/source.h"

enum {
    ZONE_BYTES = 2048
};

struct language {
    const char *name;          // on the wire
    const char *extensions[3]; // ends in NULL
    bool is_text;
};

static const struct language languages[] = {
    [KILN_GLSL] = {"glsl", {".comp", ".glsl"}, true},
    [KILN_SPIRV] = {"spirv", {".spv"}, false},
    [KILN_HLSL] = {"hlsl", {".compute", ".hlsl"}, true},
};

static const struct language *language_of(const kiln_kernel_desc *desc, struct error *error)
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
    text += strspn(text, " \t");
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

// Writes the three entries that say what to compile.
static void write_shader(struct writer *writer, const kiln_kernel_desc *desc,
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

static void write_kernel(struct writer *writer, const kiln_kernel *kernel,
                         const kiln_kernel_desc *desc, const struct language *language,
                         struct error *error)
{
    writer_map(writer, desc->entry ? 6 : 5);
    writer_field_uint(writer, "id", kernel->object.id);
    if (desc->entry) {
        writer_field_string(writer, "entry", desc->entry);
    }
    writer_field_map(writer, "constants", count_strings(desc->constants));
    for (size_t i = 0; desc->constants && desc->constants[i]; i++) {
        write_constant(writer, desc->constants[i], error);
    }
    write_shader(writer, desc, language, error);
}

// Copies the caller's descriptor. Returns its language, or NULL.
static const struct language *take_desc(kiln_kernel_desc *desc, const kiln_kernel_desc *given,
                                        struct error *error)
{
    return descriptor_copy(desc, sizeof *desc, given, error) ? NULL : language_of(desc, error);
}

static enum status parse_loaded(void *subject, const msgpack_object *result, struct error *error)
{
    kiln_kernel *kernel = subject;
    kernel->zone = msgpack_zone_new(ZONE_BYTES);
    if (!kernel->zone) {
        return error_no_memory(error);
    }
    kernel->interface = interface_parse(result, kernel->zone, error);
    return error->status;
}

static void kernel_clear(struct object *object)
{
    msgpack_zone_free(((kiln_kernel *)object)->zone);
}

// Returns the request, still to be queued, or NULL.
static struct request *begin_load(kiln_client *client, const kiln_kernel_desc *given,
                                  kiln_kernel **kernel, struct error *error)
{
    kiln_kernel_desc desc = {0};
    const struct language *language = take_desc(&desc, given, error);
    *kernel = language ? object_create(client, sizeof **kernel, kernel_clear, error) : NULL;
    struct request *request = *kernel ? request_begin(client, FRAME_KERNEL, error) : NULL;
    if (request) {
        request_create(request, &(*kernel)->object);
        request->parse = parse_loaded;
        request->subject = *kernel;
        write_kernel(request->writer, *kernel, &desc, language, error);
    }
    return request;
}

static kiln_status conclude(kiln_client *client, kiln_kernel **kernel, const struct error *error)
{
    if (error->status) {
        kiln_kernel_destroy(*kernel);
        *kernel = NULL;
    }
    return client_report(client, error);
}

kiln_status kiln_kernel_load(kiln_client *client, const kiln_kernel_desc *desc,
                             kiln_kernel **kernel)
{
    struct error error = {0};
    *kernel = NULL;
    struct request *request =
        client_may_block(client, &error) ? NULL : begin_load(client, desc, kernel, &error);
    if (request) {
        request_call(request, &error);
    }
    return conclude(client, kernel, &error);
}

kiln_status kiln_kernel_load_async(kiln_client *client, const kiln_kernel_desc *desc,
                                   kiln_kernel **kernel, kiln_done_fn *done, void *user)
{
    struct error error = {0};
    *kernel = NULL;
    struct request *request =
        client_may_queue(client, &error) ? NULL : begin_load(client, desc, kernel, &error);
    if (request) {
        request_queue(request, done, user, &error);
    }
    return conclude(client, kernel, &error);
}

void kiln_kernel_destroy(kiln_kernel *kernel)
{
    object_release((struct object *)kernel);
}

const kiln_interface *kiln_kernel_interface(const kiln_kernel *kernel)
{
    return kernel ? kernel->interface : NULL;
}

struct listing {
    kiln_client *client;
    kiln_name_fn *visit;
    void *user;
};

static enum status parse_entries(void *subject, const msgpack_object *result, struct error *error)
{
    const struct listing *listing = subject;
    msgpack_object_array entries = value_array((struct value){result, "result"}, SIZE_MAX, error);
    for (size_t i = 0; i < entries.size; i++) {
        struct text text = value_text((struct value){&entries.ptr[i], "name"}, error);
        const char *name = zone_string(listing->client->inbox.zone, text, error);
        if (error->status) {
            break;
        }
        listing->visit(listing->user, name);
    }
    return error->status;
}

kiln_status kiln_kernel_list(kiln_client *client, const kiln_kernel_desc *desc, kiln_name_fn *visit,
                             void *user)
{
    struct error error = {0};
    struct listing listing = {client, visit, user};
    kiln_kernel_desc copy = {0};
    const struct language *language =
        client_may_block(client, &error) ? NULL : take_desc(&copy, desc, &error);
    struct request *request = language ? request_begin(client, FRAME_ENTRIES, &error) : NULL;
    if (request) {
        request->parse = visit ? parse_entries : NULL;
        request->subject = &listing;
        writer_map(request->writer, 3);
        write_shader(request->writer, &copy, language, &error);
        request_call(request, &error);
    }
    return client_report(client, &error);
}

kiln_status kiln_kernel_files(kiln_client *client, const kiln_kernel_desc *desc,
                              kiln_name_fn *visit, void *user)
{
    struct error error = {0};
    kiln_kernel_desc copy = {0};
    const struct language *language = take_desc(&copy, desc, &error);
    if (language) {
        source_visit_files(&copy, language->is_text, visit, user, &error);
    }
    return client_report(client, &error);
}
