// Clients' kernels, and the cache that lets equal requests share one.
#include "server/engine/kernel.h"

#include <sodium.h>
#include <stdlib.h>

#include "server/engine/compilation.h"

// How many kernels stay compiled while nobody holds them. Each costs tens of kilobytes.
enum {
    CACHED_KERNELS = 512
};

static void destroy(struct object *object)
{
    struct kernel *kernel = (struct kernel *)object;
    list_remove(&kernel->link);
    gpu_pipeline_destroy(kernel->pipeline);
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
    uint32_t *aligned = error->status ? NULL : malloc(spirv.size);
    if (!aligned) {
        return error_no_memory(error);
    }
    struct gpu_pipeline_desc desc = {
        .code = memcpy(aligned, spirv.data, spirv.size),
        .code_size = spirv.size,
        .binding_count = kernel->interface.binding_count,
        .push_size = kernel->interface.push_size,
    };
    for (uint32_t i = 0; i < kernel->interface.resource_count; i++) {
        desc.bindings[i] = kernel->interface.resources[i].kind;
    }
    gpu_pipeline_create(kernel->object.engine->gpu, &desc, &kernel->pipeline, error);
    free(aligned);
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

void kernel_cache(struct kernel *kernel, struct chore_key key)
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
    object_retain(&kernel->object);
    list_append(cache, &kernel->link);
}

void kernel_free_cache(struct engine *engine)
{
    list_for_each (struct kernel, kernel, &engine->kernels, link) {
        object_release(&kernel->object);
    }
}

static int hash_bytes(void *state, const char *data, size_t size)
{
    return crypto_generichash_update(state, (const uint8_t *)data, size);
}

// Hashes every field of the request but its id.
static struct chore_key key_of(uint8_t type, msgpack_object_map request)
{
    struct chore_key key = {CHORE_KERNEL};
    crypto_generichash_state state;
    crypto_generichash_init(&state, NULL, 0, sizeof key.words);
    msgpack_packer packer = {&state, hash_bytes};
    msgpack_pack_uint8(&packer, type);
    for (const msgpack_object_kv *field = request.ptr; field < request.ptr + request.size;
         field++) {
        if (field->key.type == MSGPACK_OBJECT_STR &&
            !text_is((struct text){field->key.via.str.ptr, field->key.via.str.size}, "id")) {
            msgpack_pack_object(&packer, field->key);
            msgpack_pack_object(&packer, field->val);
        }
    }
    crypto_generichash_final(&state, (uint8_t *)key.words, sizeof key.words);
    return key;
}

// Gives the cached answer to a request. If there is none yet, has it compiled and gives NULL.
static struct kernel *obtain(const struct request *request, struct error *error)
{
    struct link *cache = &request->client->engine->kernels;
    msgpack_object_map fields = value_map((struct value){request->message, "the message"}, error);
    if (error->status) {
        return NULL;
    }
    struct chore_key key = key_of(request->frame->header.type, fields);
    list_for_each (struct kernel, kernel, cache, link) {
        if (memcmp(&kernel->key, &key, sizeof key) == 0) {
            list_append(cache, &kernel->link);
            return kernel;
        }
    }
    compilation_start(request, key, error);
    return NULL;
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
    struct kernel *kernel = obtain(request, error);
    if (!kernel) {
        return error->status;
    }
    if (!kernel->pipeline) {
        return error_set(error, STATUS_SYSTEM, "the compiler answered another question");
    }
    client_adopt(request->client, id, &kernel->object);
    return reply_with(request, message_field(kernel->result, "interface"));
}

enum status kernel_entries_request(const struct request *request, struct error *error)
{
    const struct kernel *list = obtain(request, error);
    return list ? reply_with(request, message_field(list->result, "entries")) : error->status;
}
