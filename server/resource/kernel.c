// Clients' kernels, and the cache that lets equal requests share one.
#include "server/resource/kernel.h"

#include <stdlib.h>

enum {
    // How many kernels stay compiled while nobody holds them. Each costs tens of kilobytes.
    CACHED_KERNELS = 512,
    // Lavapipe compiles a lighter kernel within about 0.1 s, and precompiling takes 0.02 s more.
    PRECOMPILED_WEIGHT = 300,
};

static void destroy(struct object *object)
{
    struct kernel *kernel = (struct kernel *)object;
    list_remove(&kernel->link);
    program_free(&kernel->program);
    free(kernel->code);
    instrumentation_free(&kernel->instrumentation);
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

static enum status create_pipeline(struct kernel *kernel, const struct device *device,
                                   struct error *error)
{
    interface_read(&kernel->interface, kernel->result, device->info, error);
    instrumentation_read(&kernel->instrumentation, message_field(kernel->result, "debug").object,
                         &kernel->interface, error);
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
    program_create(&kernel->program, device->gpu, &desc, error);
    instrumentation_create_variant(&kernel->instrumentation, &kernel->interface, device->gpu, desc,
                                   error);
    kernel->needs_precompiling =
        device->info->is_cpu && value_uint_or(message_field(kernel->result, "weight"), 0,
                                              UINT64_MAX, error) >= PRECOMPILED_WEIGHT;
    struct program *program = &kernel->program;
    const msgpack_object *batched = message_field(kernel->result, "batched").object;
    program->code_owner = &kernel->object;
    program->batched_code = value_text_or(message_field(batched, "spirv"), "", error);
    program->refusal = value_text_or(message_field(batched, "refusal"), "", error);
    if (!program->batched_code.size && !program->refusal.size) {
        program->width = 0;
    }
    return error->status;
}

struct kernel *kernel_create(const struct device *device, const void *reply, size_t size,
                             struct error *error)
{
    struct kernel *kernel = calloc(1, sizeof *kernel);
    if (!kernel) {
        error_no_memory(error);
        return NULL;
    }
    kernel->object = (struct object){OBJECT_KERNEL, 1, destroy};
    list_init(&kernel->link);
    kernel->size = sizeof *kernel + 2 * size;
    kernel->reply = malloc(size);
    kernel->zone = msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE);
    if (!kernel->reply || !kernel->zone) {
        error_no_memory(error);
        goto fail;
    }
    memcpy(kernel->reply, reply, size);
    if (read_reply(kernel, size, error) || (!message_field(kernel->result, "entries").object &&
                                            create_pipeline(kernel, device, error))) {
        goto fail;
    }
    return kernel;
fail:
    destroy(&kernel->object);
    return NULL;
}

void kernel_cache_add(struct device *device, struct kernel *kernel)
{
    struct link *cache = &device->kernels;
    size_t unheld = 0;
    list_for_each (struct kernel, other, cache, link) {
        unheld += other->object.references == 1;
    }
    list_for_each (struct kernel, other, cache, link) {
        if (unheld >= CACHED_KERNELS && other->object.references == 1) {
            object_release(other);
            unheld--;
        }
    }
    list_append(cache, &kernel->link);
}

void kernel_cache_free(struct device *device)
{
    list_for_each (struct kernel, kernel, &device->kernels, link) {
        object_release(kernel);
    }
}

struct kernel *kernel_cache_find(struct device *device, const struct task_key *key)
{
    struct link *cache = &device->kernels;
    for (struct link *link = cache->previous; link != cache; link = link->previous) {
        struct kernel *kernel = container_of(link, struct kernel, link);
        if (memcmp(&kernel->key, key, sizeof *key) == 0) {
            list_append(cache, &kernel->link);
            return kernel;
        }
    }
    return NULL;
}
