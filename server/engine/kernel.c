// Clients' kernels, and the cache that lets equal requests share one.
#include "server/engine/kernel.h"

#include <stdlib.h>

#include "server/engine/blame.h"
#include "server/engine/compilation.h"

// How many kernels stay compiled while nobody holds them. Each costs tens of kilobytes.
enum {
    CACHED_KERNELS = 512
};

static void destroy(struct object *object)
{
    struct kernel *kernel = (struct kernel *)object;
    list_remove(&kernel->link);
    program_free(&kernel->program);
    free(kernel->code);
    interface_free(&kernel->interface);
    msgpack_zone_free(kernel->zone);
    free(kernel->reply);
    free(kernel);
}

static enum status read_reply(struct kernel *kernel, size_t size, struct error *error)
{
    msgpack_object reply;
    if (message_unpack(kernel->reply, size, kernel->zone, &reply, error)) {
        return error_within(error, "the compiled kernel");
    }
    enum status status = value_uint(message_item(&reply, 0, "status"), STATUS_SYSTEM, error);
    struct text text = value_text(message_item(&reply, 1, "text"), error);
    if (status) {
        return error_set(error, status, "%.*s", (int)text.size, text.data);
    }
    kernel->result = message_item(&reply, 2, "result").object;
    return error->status;
}

static enum status create_pipeline(struct kernel *kernel, struct error *error)
{
    interface_read(&kernel->interface, kernel->result, kernel->object.engine->device, error);
    struct text spirv = value_text(message_field(kernel->result, "spirv"), error);
    kernel->code = error->status ? NULL : malloc(spirv.size);
    if (!kernel->code) {
        return error_no_memory(error);
    }
    struct gpu_pipeline_desc desc = {
        .code = memcpy(kernel->code, spirv.data, spirv.size),
        .code_size = spirv.size,
        .binding_count = kernel->interface.binding_count,
        .push_size = kernel->interface.push_size,
    };
    for (uint32_t i = 0; i < kernel->interface.resource_count; i++) {
        desc.bindings[i] = kernel->interface.resources[i].kind;
    }
    program_create(&kernel->program, kernel->object.engine->gpu, &desc, error);
    kernel->program.keeper = &kernel->object;
    if (kernel->interface.group_size[2] > 1) {
        kernel->program.width = 0;
    }
    return error->status;
}

enum status kernel_create(struct engine *engine, const void *reply, size_t size,
                          struct kernel **result, struct error *error)
{
    struct kernel *kernel = calloc(1, sizeof *kernel);
    if (!kernel) {
        return error_no_memory(error);
    }
    kernel->object = (struct object){OBJECT_KERNEL, 0, engine, destroy};
    list_init(&kernel->link);
    kernel->size = sizeof *kernel + 2 * size;
    kernel->reply = malloc(size);
    kernel->zone = msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE);
    if (!kernel->reply || !kernel->zone) {
        error_no_memory(error);
        goto fail;
    }
    memcpy(kernel->reply, reply, size);
    if (read_reply(kernel, size, error) ||
        (!message_field(kernel->result, "entries").object && create_pipeline(kernel, error))) {
        goto fail;
    }
    *result = kernel;
    return STATUS_OK;
fail:
    destroy(&kernel->object);
    return error->status;
}

void kernel_cache(struct kernel *kernel, struct chore_key key, uint64_t fingerprint)
{
    struct link *cache = &kernel->object.engine->kernels;
    size_t unheld = 0;
    list_for_each (struct kernel, other, cache, link) {
        unheld += other->object.references == 1;
    }
    list_for_each (struct kernel, other, cache, link) {
        if (unheld >= CACHED_KERNELS && other->object.references == 1) {
            object_release(&other->object);
            unheld--;
        }
    }
    kernel->key = key;
    kernel->fingerprint = fingerprint;
    kernel->suspected = blame_knows(kernel->object.engine->start->ledger, fingerprint);
    object_retain(&kernel->object);
    list_append(cache, &kernel->link);
}

void kernel_free_cache(struct engine *engine)
{
    list_for_each (struct kernel, kernel, &engine->kernels, link) {
        object_release(&kernel->object);
    }
}

static struct kernel *find_cached(struct link *cache, const struct chore_key *key)
{
    for (struct link *link = cache->previous; link != cache; link = link->previous) {
        struct kernel *kernel = container_of(link, struct kernel, link);
        if (memcmp(&kernel->key, key, sizeof *key) == 0) {
            list_append(cache, &kernel->link);
            return kernel;
        }
    }
    return NULL;
}

// Gives the cached answer to a request. If there is none yet, has it compiled and gives NULL.
static struct kernel *obtain(const struct request *request, const struct source *source,
                             struct error *error)
{
    struct engine *engine = request->client->engine;
    struct chore_key key = source_key(source, request->frame->header.type);
    struct kernel *kernel = find_cached(&engine->kernels, &key);
    struct mark mark =
        blame_mark(request->client, kernel ? kernel->fingerprint : source_fingerprint(source));
    if (request->frame->header.type == FRAME_KERNEL &&
        blame_check(engine->start->ledger, mark, source_file_name(source), error)) {
        return NULL;
    }
    if (!kernel) {
        compilation_start(request, source, key, mark, error);
    }
    return kernel;
}

static enum status reply_with(const struct request *request, struct value value)
{
    size_t start;
    writer_object(request_begin_reply(request, &start),
                  value.object ? value.object : &(msgpack_object){0});
    return request_end_reply(request, start);
}

enum status kernel_request(const struct request *request, struct error *error)
{
    uint32_t id = client_claim_id(request, error);
    struct source source;
    struct kernel *kernel = error->status || source_of_request(&source, request, error)
                                ? NULL
                                : obtain(request, &source, error);
    if (!kernel || account_check(&request->client->account, kernel->size, error)) {
        return error->status;
    }
    if (!kernel->program.pipeline) {
        return error_set(error, STATUS_SYSTEM, "the compiler answered another question");
    }
    client_adopt(request->client, id, &kernel->object);
    return reply_with(request, message_field(kernel->result, "interface"));
}

enum status kernel_entries_request(const struct request *request, struct error *error)
{
    struct source source;
    if (source_of_request(&source, request, error)) {
        return error->status;
    }
    if (source.is_named && source.fields[SOURCE_ENTRY]) {
        msgpack_object only = *source.fields[SOURCE_ENTRY];
        const msgpack_object entries = {MSGPACK_OBJECT_ARRAY, {.array = {1, &only}}};
        return reply_with(request, (struct value){&entries});
    }
    const struct kernel *list = obtain(request, &source, error);
    return list ? reply_with(request, message_field(list->result, "entries")) : error->status;
}
