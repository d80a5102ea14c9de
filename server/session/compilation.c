// The task that has a compiler process, and then the driver, turn a request into a cached kernel.
#include "server/session/compilation.h"

#include <unistd.h>

#include "proto/socket.h"
#include "server/base/control.h"
#include "server/compile/compiler.h"
#include "server/resource/kernel.h"

// The supervisor runs only some at once, and the rest wait in its socket, which holds this many.
enum {
    MAX_COMPILATIONS = 256
};

struct compilation {
    struct task task;
    struct server *server;
    struct connection compiler;
    char file[256]; // its name, for messages
    uint64_t started_ms;
    struct writer reply;
    struct kernel *kernel;
};

static struct compilation *compilation_of(struct connection *connection)
{
    return container_of(connection, struct compilation, compiler);
}

static void build(struct task *task)
{
    struct compilation *compilation = (struct compilation *)task;
    compilation->kernel =
        kernel_create(&compilation->server->device, compilation->reply.bytes.items,
                      compilation->reply.bytes.count, &task->error);
}

static void finish(struct task *task)
{
    struct compilation *compilation = (struct compilation *)task;
    struct server *server = compilation->server;
    struct kernel *kernel = compilation->kernel;
    if (kernel) {
        kernel->key = task->key;
        kernel->fingerprint = task->suspect.kernel;
        kernel->suspected = quarantine_knows(&server->shared->quarantine, kernel->fingerprint);
        kernel_cache_add(&server->device, kernel);
    }
    writer_free(&compilation->reply);
    server->compilers_running--;
    task_end(task);
}

static bool discard_bulk(struct connection *connection, const struct frame *frame, void **place)
{
    (void)connection, (void)frame, (void)place;
    return true;
}

static bool take_reply(struct connection *connection, const struct frame *frame)
{
    writer_raw(&compilation_of(connection)->reply, frame->message, frame->header.message_size);
    connection_close(connection);
    return true;
}

static void on_closed(struct connection *connection)
{
    struct compilation *compilation = compilation_of(connection);
    struct task *task = &compilation->task;
    if (compilation->reply.bytes.count) {
        task_run(task, build, finish);
        return;
    }
    if (uv_now(task->tasks->loop) - compilation->started_ms >= COMPILER_SECONDS * UINT64_C(1000)) {
        error_set(&task->error, STATUS_BAD_SHADER, "%s: the compiler took more than %d s",
                  compilation->file, COMPILER_SECONDS);
    } else {
        error_set(&task->error, STATUS_BAD_SHADER,
                  "%s: the compiler crashed or ran out of memory on this file", compilation->file);
    }
    finish(task);
}

static void write_target(struct writer *writer, const struct server *server)
{
    const struct gpu_info *device = server->device.info;
    writer_map(writer, 12);
    writer_field_array(writer, "group_size", 3);
    for (int axis = 0; axis < 3; axis++) {
        writer_uint(writer, device->group_size[axis]);
    }
    writer_field_uint(writer, "group_threads", device->group_threads);
    writer_field_uint(writer, "group_memory", device->group_memory);
    writer_field_uint(writer, "push_size", device->push_size);
    writer_field_uint(writer, "uniform_size", device->uniform_size);
    writer_field_uint(writer, "uniform_blocks", device->uniform_blocks);
    writer_field_uint(writer, "storage_buffers", device->storage_buffers);
    writer_field_uint(writer, "sampled_images", device->sampled_images);
    writer_field_uint(writer, "storage_images", device->storage_images);
    writer_field_uint(writer, "samplers", device->samplers);
    writer_field_uint(writer, "loop_limit", server->device.loop_limit);
    writer_field_array(writer, "features", device->feature_count);
    for (size_t i = 0; i < device->feature_count; i++) {
        writer_string(writer, device->features[i]);
    }
}

// Forking the engine would stall its loop for tens of milliseconds, so the supervisor does it.
static enum status connect_compiler(struct compilation *compilation, struct error *error)
{
    static const struct connection_handler handler = {discard_bulk, take_reply, on_closed};
    struct server *server = compilation->server;
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) != 0) {
        return error_errno(error, STATUS_SYSTEM, "cannot start a compiler");
    }
    const struct iovec message = {&(char){CONTROL_COMPILE}, 1};
    if (socket_send(server->supervisor, &message, 1, pair[1]) < 0) {
        error_errno(error, STATUS_SYSTEM, "cannot start a compiler");
    }
    close(pair[1]);
    if (error->status ||
        connection_open(&compilation->compiler, &server->net, pair[0], &handler, error)) {
        close(pair[0]);
    }
    return error->status;
}

enum status compilation_start(const struct request *request, const struct source *source,
                              struct task_key key, struct kernel_use use, struct error *error)
{
    struct server *server = request->client->server;
    if (task_join(&request->client->waiter, key, error)) {
        return error->status;
    }
    if (server->compilers_running == MAX_COMPILATIONS) {
        return error_set(error, STATUS_OVER_LIMIT, "%d kernels are being compiled; try again later",
                         MAX_COMPILATIONS);
    }
    struct compilation *compilation = task_create(&server->device.tasks, key, sizeof *compilation);
    if (!compilation) {
        return error_no_memory(error);
    }
    compilation->server = server;
    if (connect_compiler(compilation, error)) {
        task_end(&compilation->task);
        return error->status;
    }
    snprintf(compilation->file, sizeof compilation->file, "%.*s",
             TEXT_ARGUMENTS(source_file_name(source)));
    compilation->task.suspect = use;
    compilation->started_ms = uv_now(server->device.tasks.loop);
    server->compilers_running++;
    server->compilations++;

    size_t start;
    struct writer *writer = connection_begin_frame(&compilation->compiler, &start);
    writer_array(writer, 2);
    source_write(source, writer);
    write_target(writer, server);
    connection_end_frame(&compilation->compiler, start,
                         (struct frame_header){.type = request->frame->header.type, .tag = 1});
    return task_join(&request->client->waiter, key, error);
}
