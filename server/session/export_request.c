// Hands a local client a buffer's memory: the memfd of a named shared buffer, or else device memory
// that other programs can import.
//
// A plain buffer lies in a slab with its neighbours. So it first moves to an allocation of its own,
// which is cleared to its end.
#include "server/session/export_request.h"

#include <fcntl.h>
#include <unistd.h>

#include "proto/socket.h"
#include "server/base/arithmetic.h"
#include "server/named/catalog.h"
#include "server/schedule/internal_job.h"

// A driver may hand out whole pages of this size, so an export is cleared and charged as they are.
enum {
    EXPORT_ALIGNMENT = 2 << 20
};

struct move {
    struct task task;
    struct scheduler *scheduler;
    struct buffer *buffer;
    struct buffer *target;
};

static void swap_memory(struct buffer *buffer, struct buffer *target)
{
    const struct slot old = buffer->slot;
    buffer->slot = target->slot;
    target->slot = old;
    buffer->resource.dedicated = target->resource.dedicated;
    target->resource.dedicated = NULL;
    buffer->resource.is_exported = true;
    buffer->resource.device->resource_epoch++;
    resource_charge(&target->resource, NULL, 0);
    resource_charge(&buffer->resource, buffer->resource.account, buffer->slot.span.size);
}

static void end_move(void *argument, const void *readback, const struct error *failure)
{
    (void)readback;
    struct move *move = argument;
    if (failure) {
        move->task.error = *failure;
    } else {
        swap_memory(move->buffer, move->target);
    }
    move->buffer->resource.is_moving = false;
    move->scheduler->ready.changed = true;
    object_release(move->target);
    object_release(move->buffer);
    task_end(&move->task);
}

// Jobs that have started come before the copy, and the others wait while the buffer is moving.
static enum status start_move(struct client *client, struct buffer *buffer, struct buffer *target,
                              struct task_key key, struct error *error)
{
    struct move *move = task_create(client->waiter.tasks, key, sizeof *move);
    if (!move) {
        return error_no_memory(error);
    }
    move->scheduler = &client->server->scheduler;
    move->buffer = object_retain(buffer);
    move->target = object_retain(target);
    buffer->resource.is_moving = true;
    struct job *job = internal_job_create(move->scheduler, &client->waiter, error);
    if (job) {
        job_copy(job, range_part(range_whole(target), 0, buffer->resource.size),
                 range_whole(buffer));
        internal_job_submit(job, end_move, move);
    }
    if (error->status) {
        end_move(move, NULL, error);
    }
    return task_join(&client->waiter, key, error);
}

static enum status require_own_memory(struct client *client, struct buffer *buffer,
                                      struct error *error)
{
    struct resource *resource = &buffer->resource;
    const struct task_key key = {"export", {(uintptr_t)buffer}};
    if (task_follow(&client->waiter, key, error) || resource->is_exported) {
        return error->status;
    }
    uint64_t size = round_up(resource->size, EXPORT_ALIGNMENT);
    struct buffer *target =
        resource_check_dedicated(resource->device, resource->account, size, error)
            ? NULL
            : buffer_create_exportable(resource->device, &client->waiter, size, error);
    if (target) {
        resource_charge(&target->resource, resource->account, size);
        start_move(client, buffer, target, key, error);
    }
    object_release(target);
    return error->status;
}

static enum status check_exportable(const struct resource *resource, enum permission access,
                                    struct error *error)
{
    const struct named *named = named_of(resource);
    if (resource->is_texture || resource->size == 0) {
        error_set(error, STATUS_INVALID, "only a buffer with some bytes can be exported");
    } else if (named && named->durable) {
        error_set(error, STATUS_INVALID,
                  "a durable buffer cannot be exported, since changes to it could not be saved");
    } else if (access < PERMISSION_WRITE) {
        error_set(error, STATUS_FORBIDDEN,
                  "exported memory can be written, and the buffer is shared only for reading");
    } else if (!resource->device->info->can_export) {
        error_set(error, STATUS_UNSUPPORTED, "%s cannot export its memory",
                  resource->device->info->name);
    }
    return error->status;
}

// Takes the descriptor.
static enum status hand_over(const struct request *request, int descriptor, struct error *error)
{
    if (!socket_hand_over(request->frame->descriptor, descriptor)) {
        error_errno(error, STATUS_INVALID, "cannot send a descriptor through the request's socket");
    }
    close(descriptor);
    return error->status;
}

static enum status export_device_memory(const struct request *request, struct resource *resource,
                                        enum permission access, struct error *error)
{
    struct buffer *buffer = buffer_of(resource);
    struct gpu_export export;
    if (check_exportable(resource, access, error) ||
        require_own_memory(request->client, buffer, error) ||
        gpu_block_export(buffer->slot.span.block, &export, error) ||
        hand_over(request, export.descriptor, error)) {
        return error->status;
    }
    size_t start;
    struct writer *reply = request_begin_reply(request, &start);
    writer_map(reply, 5);
    writer_field_uint(reply, "size", buffer->slot.span.size);
    writer_field_bool(reply, "writable", true);
    writer_field_uint(reply, "memory_type", export.memory_type);
    writer_string(reply, "device_uuid");
    writer_binary(reply, export.device_uuid, sizeof export.device_uuid);
    writer_string(reply, "driver_uuid");
    writer_binary(reply, export.driver_uuid, sizeof export.driver_uuid);
    return request_end_reply(request, start);
}

static int open_for_reading(int memfd)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", memfd);
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

static enum status export_shared_memory(const struct request *request,
                                        const struct resource *resource, enum permission access,
                                        struct error *error)
{
    const struct named *named = named_of(resource);
    if (!resource->on_host || !named) {
        return error_set(error, STATUS_INVALID, "only a named shared buffer can be mapped");
    }
    if (!named->listed) {
        return error_set(error, STATUS_LOST, "buffer '%s' was replaced or removed: open it again",
                         named->place.name);
    }
    bool is_writable = access == PERMISSION_WRITE;
    int descriptor =
        is_writable ? fcntl(named->memfd, F_DUPFD_CLOEXEC, 0) : open_for_reading(named->memfd);
    if (descriptor < 0) {
        return error_errno(error, STATUS_SYSTEM, "cannot pass on the shared memory");
    }
    if (hand_over(request, descriptor, error)) {
        return error->status;
    }
    size_t start;
    struct writer *reply = request_begin_reply(request, &start);
    writer_map(reply, 2);
    writer_field_uint(reply, "size", resource->size);
    writer_field_bool(reply, "writable", is_writable);
    return request_end_reply(request, start);
}

enum status export_request(const struct request *request, struct error *error)
{
    struct client *client = request->client;
    bool wants_mapping = value_flag(message_field(request->message, "map"), error);
    struct resource *resource =
        id_table_find(&client->ids, message_field(request->message, "id"), OBJECT_RESOURCE, error);
    if (!resource || error->status) {
        return error->status;
    }
    const struct named *named = named_of(resource);
    enum permission access =
        named ? named_permission(named, client->context.owner) : PERMISSION_WRITE;
    if (request->frame->descriptor < 0) {
        return error_set(error, STATUS_INVALID, "export needs a socket to send the descriptor to");
    }
    if (!access) {
        return error_set(error, STATUS_FORBIDDEN, "the buffer is no longer shared");
    }
    if (client->job_count) {
        return task_busy(error); // whoever imports the memory must find what these jobs wrote
    }
    if (wants_mapping) {
        return export_shared_memory(request, resource, access, error);
    }
    return resource->on_host
               ? error_set(error, STATUS_INVALID, "a shared buffer is mapped, not exported")
               : export_device_memory(request, resource, access, error);
}
