// Has the daemon compile kernels, list those of a file, and keep a file under a name.
#include "client/lib/resource/kernel.h"

#include "client/lib/core/reply.h"
#include "client/lib/resource/interface.h"
#include "client/lib/shader/shader.h"

enum {
    ZONE_BYTES = 2048
};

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
static struct request *begin_compile(kiln_client *client, const struct shader *shader,
                                     kiln_kernel **kernel, struct error *error)
{
    *kernel = NULL;
    if (shader->sanitize && !client->has_reports) {
        error_set(error, STATUS_UNSUPPORTED,
                  "this daemon has no sanitizer: that needs kilnd 0.2 or later");
        return NULL;
    }
    *kernel = object_create(&client->objects, sizeof **kernel, kernel_clear, error);
    struct request *request =
        *kernel ? request_begin(&client->requests, FRAME_KERNEL, error) : NULL;
    if (request) {
        request_create(request, &(*kernel)->object);
        request->parse = parse_loaded;
        request->subject = *kernel;
        shader_write(request->writer, shader, shader->sanitize ? 2 : 1);
        if (shader->sanitize) {
            (*kernel)->is_sanitized = true;
            writer_field_string(request->writer, "sanitize", shader->sanitize);
        }
        writer_field_uint(request->writer, "id", (*kernel)->object.id);
    }
    return request;
}

static struct request *begin_load(kiln_client *client, const kiln_kernel_desc *desc,
                                  kiln_kernel **kernel, struct error *error)
{
    struct shader shader;
    struct request *request =
        shader_gather(&shader, desc, error) ? NULL : begin_compile(client, &shader, kernel, error);
    shader_free(&shader);
    return request;
}

static kiln_status load(kiln_client *client, const kiln_kernel_desc *desc, kiln_kernel **kernel,
                        bool blocks, kiln_done_fn *done, void *user)
{
    struct error error = {0};
    *kernel = NULL;
    (blocks ? wait_may_block : client_may_queue)(client, &error);
    struct request *request = error.status ? NULL : begin_load(client, desc, kernel, &error);
    if (!request || (blocks ? call_finish(client, request, &error)
                            : request_queue(request, done, user, &error))) {
        kiln_kernel_destroy(*kernel);
        *kernel = NULL;
    }
    return client_report(client, &error);
}

kiln_status kiln_kernel_load(kiln_client *client, const kiln_kernel_desc *desc,
                             kiln_kernel **kernel)
{
    return load(client, desc, kernel, true, NULL, NULL);
}

kiln_status kiln_kernel_load_async(kiln_client *client, const kiln_kernel_desc *desc,
                                   kiln_kernel **kernel, kiln_done_fn *done, void *user)
{
    return load(client, desc, kernel, false, done, user);
}

void kiln_kernel_destroy(kiln_kernel *kernel)
{
    object_release((struct object *)kernel);
}

const kiln_interface *kiln_kernel_interface(const kiln_kernel *kernel)
{
    return kernel ? kernel->interface : NULL;
}

static void take_entry(const struct listing *listing, const msgpack_object *entry,
                       struct error *error)
{
    const char *name = reply_text(listing->client, (struct value){entry, "name"}, error);
    if (!error->status) {
        listing->visit.name(listing->user, name);
    }
}

static enum status list_entries(kiln_client *client, struct shader shader, kiln_name_fn *visit,
                                void *user, struct error *error)
{
    struct request *request = request_begin(&client->requests, FRAME_ENTRIES, error);
    if (!request) {
        return error->status;
    }
    struct listing listing = {.take = visit ? take_entry : NULL, .visit.name = visit, .user = user};
    shader.entry = NULL;
    shader_write(request->writer, &shader, 0);
    return reply_list(client, request, listing, error);
}

kiln_status kiln_kernel_entries(kiln_client *client, const kiln_kernel_desc *desc,
                                kiln_name_fn *visit, void *user)
{
    struct error error = {0};
    struct shader shader = {0};
    if (!wait_may_block(client, &error) && !shader_gather(&shader, desc, &error)) {
        list_entries(client, shader, visit, user, &error);
    }
    shader_free(&shader);
    return client_report(client, &error);
}

static enum status check_entry(kiln_client *client, const struct shader *shader,
                               struct error *error)
{
    kiln_kernel *kernel;
    struct request *request = begin_compile(client, shader, &kernel, error);
    if (request) {
        call_finish(client, request, error);
    }
    kiln_kernel_destroy(kernel);
    return error->status;
}

static void append_name(void *names, const char *name)
{
    writer_raw(names, name, strlen(name) + 1);
}

static enum status check_entries(kiln_client *client, struct shader shader, struct error *error)
{
    struct writer names = {0};
    shader.sanitize = NULL;
    if (!shader.entry && !list_entries(client, shader, append_name, &names, error) &&
        names.failed) {
        error_no_memory(error);
    }
    // A file with no kernel is still sent to the compiler, whose message is the clearest.
    if (!names.bytes.count && !error->status) {
        check_entry(client, &shader, error);
    }
    for (size_t at = 0; at < names.bytes.count && !error->status; at += strlen(shader.entry) + 1) {
        shader.entry = (const char *)names.bytes.items + at;
        check_entry(client, &shader, error);
    }
    writer_free(&names);
    return error->status;
}

static enum status publish(kiln_client *client, const struct shader *shader, const char *name,
                           struct error *error)
{
    if (!name || shader->is_named) {
        return error_set(error, STATUS_INVALID,
                         "publishing a kernel takes a file or a source, and a name");
    }
    struct request *request = check_entries(client, *shader, error)
                                  ? NULL
                                  : request_begin(&client->requests, FRAME_PUBLISH, error);
    if (!request) {
        return error->status;
    }
    writer_map(request->writer, 2);
    writer_field_string(request->writer, "name", name);
    writer_string(request->writer, "source");
    shader_write(request->writer, shader, 0);
    return call_finish(client, request, error);
}

kiln_status kiln_kernel_publish(kiln_client *client, const kiln_kernel_desc *desc, const char *name)
{
    struct error error = {0};
    struct shader shader = {0};
    if (!wait_may_block(client, &error) && !shader_gather(&shader, desc, &error)) {
        publish(client, &shader, name, &error);
    }
    shader_free(&shader);
    return client_report(client, &error);
}
