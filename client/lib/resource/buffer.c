// Makes plain buffers, shared buffers and textures.
#include "client/lib/resource/buffer.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/lib/base/descriptor.h"
#include "client/lib/base/texture.h"
#include "client/lib/core/wait.h"
#include "client/lib/resource/builtins.h"
#include "proto/memfd.h"
#include "proto/protocol.h"
#include "proto/texel.h"

enum {
    SHARED_GRANULE = 65536 // the protocol's, which suits every driver's import
};

void buffer_desc_free(kiln_buffer_desc *desc)
{
    free((char *)desc->type);
    free((char *)desc->format);
    free((char *)desc->sampler);
}

void buffer_close_memfd(kiln_buffer *buffer)
{
    if (buffer->has_memfd) {
        close(buffer->memfd);
        buffer->has_memfd = false;
    }
}

static void buffer_clear(struct object *object)
{
    kiln_buffer *buffer = (kiln_buffer *)object;
    if (buffer->data) {
        munmap(buffer->data, buffer->mapped_size);
    }
    buffer_close_memfd(buffer);
    buffer_desc_free(&buffer->desc);
    free(buffer->counter);
    free(buffer->mips);
}

kiln_buffer *buffer_allocate(kiln_client *client, struct error *error)
{
    return object_create(&client->objects, sizeof(kiln_buffer), buffer_clear, error);
}

static const char *copy_string(const char *string, struct error *error)
{
    const char *copy = string ? strdup(string) : NULL;
    if (string && !copy) {
        error_no_memory(error);
    }
    return copy;
}

enum status buffer_desc_copy(kiln_buffer_desc *copy, const kiln_buffer_desc *desc,
                             struct error *error)
{
    *copy = *desc;
    copy->type = copy_string(desc->type, error);
    copy->format = copy_string(desc->format, error);
    copy->sampler = copy_string(desc->sampler, error);
    return error->status ? error->status : texture_complete(copy, error);
}

enum status buffer_resolve(const kiln_buffer *buffer, uint64_t offset, uint64_t *size,
                           struct error *error)
{
    uint64_t whole = buffer->desc.size;
    if (offset > whole) {
        return error_set(error, STATUS_OUT_OF_RANGE,
                         "offset %" PRIu64 " is outside a buffer of %" PRIu64 " bytes", offset,
                         whole);
    }
    if (*size == KILN_REST) {
        *size = whole - offset;
    } else if (*size > whole - offset) {
        return error_set(error, STATUS_OUT_OF_RANGE,
                         "%" PRIu64 " bytes at offset %" PRIu64 " leave a buffer of %" PRIu64
                         " bytes",
                         *size, offset, whole);
    }
    return STATUS_OK;
}

// The mode keeps those who get a read-only descriptor from opening it again for writing.
static void keep_memfd(kiln_buffer *buffer, int memfd, struct error *error)
{
    buffer->memfd = fchmod(memfd, 0444) == 0 ? fcntl(memfd, F_DUPFD_CLOEXEC, 0) : -1;
    buffer->has_memfd = buffer->memfd >= 0;
    if (!buffer->has_memfd) {
        error_errno(error, STATUS_SYSTEM, "cannot keep the shared memory for its name");
    }
}

// The seals let the daemon map the memory without fear of SIGBUS.
// Returns the descriptor to send, or -1 if the buffer is mirrored or there is a failure.
static int map_memory(kiln_buffer *buffer, struct error *error)
{
    uint64_t size = buffer->desc.size ? buffer->desc.size : 1;
    if (size > PTRDIFF_MAX - SHARED_GRANULE) {
        error_set(error, STATUS_NO_MEMORY, "cannot share %" PRIu64 " bytes", size);
        return -1;
    }
    buffer->mapped_size = (size + SHARED_GRANULE - 1) / SHARED_GRANULE * SHARED_GRANULE;
    bool mirrored = !buffer->object.client->shared_memory;
    int memory = mirrored ? -1 : memfd_make(buffer->mapped_size, error);
    if (error->status) {
        return -1;
    }
    void *data = mmap(NULL, buffer->mapped_size, PROT_READ | PROT_WRITE,
                      mirrored ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, memory, 0);
    if (data == MAP_FAILED) {
        error_errno(error, STATUS_NO_MEMORY, "cannot map %" PRIu64 " bytes", size);
    } else {
        buffer->data = data;
    }
    if (!mirrored && buffer->desc.flags & KILN_NAMEABLE) {
        keep_memfd(buffer, memory, error);
    }
    return memory;
}

void buffer_write_triple(struct writer *writer, const char *key, const uint32_t numbers[3])
{
    writer_field_array(writer, key, 3);
    for (size_t i = 0; i < 3; i++) {
        writer_uint(writer, numbers[i]);
    }
}

static void write_string_or_nil(struct writer *writer, const char *key, const char *string)
{
    writer_string(writer, key);
    if (string) {
        writer_string(writer, string);
    } else {
        writer_nil(writer);
    }
}

static void write_desc(struct writer *writer, const kiln_buffer *buffer)
{
    const kiln_buffer_desc *desc = &buffer->desc;
    writer_map(writer, desc->texture ? 7 + TEXTURE_KIND_FIELDS : 6);
    writer_field_uint(writer, "id", buffer->object.id);
    if (desc->texture) {
        texture_kind_write(writer, (enum texture_kind)desc->texture);
        writer_field_uint(writer, "mips", desc->mips);
        buffer_write_triple(writer, "extent", desc->extent);
        write_string_or_nil(writer, "sampler", desc->sampler);
    } else {
        writer_field_uint(writer, "size", desc->size);
        writer_field_uint(writer, "stride", desc->stride);
    }
    write_string_or_nil(writer, "format", desc->format);
    write_string_or_nil(writer, "type", desc->type);
    writer_field_array(writer, "shape", desc->axes);
    for (size_t i = 0; i < desc->axes; i++) {
        writer_uint(writer, desc->shape[i]);
    }
}

static enum status check_label(const kiln_buffer_desc *desc, struct error *error)
{
    if (desc->flags & ~(uint64_t)KILN_NAMEABLE) {
        return error_set(error, STATUS_UNSUPPORTED, "libkiln " KILN_RELEASE " has no such flag");
    }
    if (desc->axes > KILN_MAX_AXES) {
        return error_set(error, STATUS_OVER_LIMIT, "a shape of %u axes is over the limit of %d",
                         desc->axes, KILN_MAX_AXES);
    }
    if (desc->type && strlen(desc->type) > LIMIT_TYPE_BYTES) {
        return error_set(error, STATUS_OVER_LIMIT, "a type of %zu bytes is over the limit of %d",
                         strlen(desc->type), LIMIT_TYPE_BYTES);
    }
    return STATUS_OK;
}

// Returns the request, still to be queued, or NULL.
static struct request *begin_create(kiln_client *client, const kiln_buffer_desc *given,
                                    kiln_buffer **buffer, struct error *error)
{
    kiln_buffer_desc desc = {0};
    if (descriptor_copy(&desc, sizeof desc, given, error) || check_label(&desc, error)) {
        return NULL;
    }
    *buffer = buffer_allocate(client, error);
    if (!*buffer || buffer_desc_copy(&(*buffer)->desc, &desc, error)) {
        return NULL;
    }
    // A 0.1.0 daemon would skip the keys that it does not know, and take every level for the first.
    if (((*buffer)->desc.mips > 1 || desc.texture == KILN_TEXTURE_CUBE_ARRAY) &&
        !client->has_mips) {
        error_set(error, STATUS_UNSUPPORTED,
                  "this daemon has no mip levels or cube arrays: upgrade it");
        return NULL;
    }
    if (desc.shared && !client->shared_memory) {
        builtins_prefetch(client); // tells job/mirror.c which ranges it need not download
    }
    struct request *request = request_begin(&client->requests, FRAME_BUFFER, error);
    if (request) {
        request_create(request, &(*buffer)->object);
        request->descriptor = desc.shared ? map_memory(*buffer, error) : -1;
        write_desc(request->writer, *buffer);
    }
    return request;
}

static kiln_status create(kiln_client *client, const kiln_buffer_desc *desc, kiln_buffer **buffer,
                          bool blocks, kiln_done_fn *done, void *user)
{
    struct error error = {0};
    *buffer = NULL;
    (blocks ? wait_may_block : client_may_queue)(client, &error);
    struct request *request = error.status ? NULL : begin_create(client, desc, buffer, &error);
    if (!request || (blocks ? call_finish(client, request, &error)
                            : request_queue(request, done, user, &error))) {
        kiln_buffer_destroy(*buffer);
        *buffer = NULL;
    }
    return client_report(client, &error);
}

kiln_status kiln_buffer_create(kiln_client *client, const kiln_buffer_desc *desc,
                               kiln_buffer **buffer)
{
    return create(client, desc, buffer, true, NULL, NULL);
}

kiln_status kiln_buffer_create_async(kiln_client *client, const kiln_buffer_desc *desc,
                                     kiln_buffer **buffer, kiln_done_fn *done, void *user)
{
    return create(client, desc, buffer, false, done, user);
}

void kiln_buffer_destroy(kiln_buffer *buffer)
{
    if (buffer && !buffer->object.parent) {
        object_release(&buffer->object);
    }
}

kiln_buffer *kiln_buffer_counter(kiln_buffer *buffer)
{
    if (!buffer || buffer->object.parent) {
        return NULL;
    }
    struct object *whole = &buffer->object;
    if (!buffer->counter && (buffer->counter = malloc(sizeof *buffer->counter))) {
        *buffer->counter = (kiln_buffer){
            .object = {.client = whole->client, .parent = whole, .id = whole->id},
            .desc = KILN_DESC(kiln_buffer_desc, .size = sizeof(uint32_t), .type = "<u4"),
        };
    }
    return buffer->counter;
}

kiln_buffer *kiln_buffer_mip(kiln_buffer *texture, uint32_t level)
{
    if (!texture || !texture->desc.texture || level >= texture->desc.mips) {
        return NULL;
    }
    if (buffer_is_mip(texture)) {
        return texture;
    }
    struct object *whole = &texture->object;
    if (!texture->mips && (texture->mips = calloc(texture->desc.mips, sizeof *texture->mips))) {
        for (uint32_t mip = 0; mip < texture->desc.mips; mip++) {
            texture->mips[mip] = (kiln_buffer){
                .object = {.client = whole->client, .parent = whole, .id = whole->id},
                .desc = texture_describe_mip(&texture->desc, mip),
                .mip = mip,
            };
        }
    }
    return texture->mips ? &texture->mips[level] : NULL;
}

const kiln_buffer_desc *kiln_buffer_describe(const kiln_buffer *buffer)
{
    return buffer ? &buffer->desc : NULL;
}

void *kiln_buffer_data(const kiln_buffer *buffer)
{
    return buffer && !buffer->object.lost ? buffer->data : NULL;
}
