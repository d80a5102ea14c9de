// The task that turns a request into a cached kernel. It takes the compiler's reply from the state
// folder, or else from a new compiler process, and has the driver build it.
#include "server/session/compilation.h"

#include <stdlib.h>
#include <unistd.h>

#include "proto/socket.h"
#include "server/base/control.h"
#include "server/base/log.h"
#include "server/compile/compiler.h"
#include "server/resource/kernel.h"
#include "server/store/cache.h"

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
    uint8_t request_type;
    struct writer request;
    struct cache_key cache_key;
    struct writer reply;
    struct kernel *kernel;
};

struct saving {
    struct task task;
    int store;
    uint64_t bound;
    struct cache_key key;
    struct writer reply;
};

static void write_reply(struct task *task)
{
    struct saving *saving = (struct saving *)task;
    cache_write(saving->store, &saving->key, saving->reply.bytes.items, saving->reply.bytes.count,
                saving->bound, &task->error);
}

static void end_saving(struct task *task)
{
    if (task->error.status) {
        log_warning("a compiled kernel is not kept: %s", task->error.message);
    }
    writer_free(&((struct saving *)task)->reply);
    task_end(task);
}

// A task of its own takes the reply over, so that no client waits for the disk.
static void save_reply(struct compilation *compilation)
{
    struct server *server = compilation->server;
    struct saving *saving =
        task_create(&server->device.tasks, (struct task_key){"cache"}, sizeof *saving);
    if (saving) {
        saving->store = server->store;
        saving->bound = server->limits.kernel_cache;
        saving->key = compilation->cache_key;
        saving->reply = compilation->reply;
        compilation->reply = (struct writer){0};
        task_run(&saving->task, write_reply, end_saving);
    }
}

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
    if (kernel && compilation->reply.bytes.count) {
        save_reply(compilation);
    }
    writer_free(&compilation->request);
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
    writer_map(writer, 14);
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
    writer_field_uint(writer, "loop_checks", server->device.loop_checks);
    writer_field_uint(writer, "bundle_width",
                      server->scheduler.desc.bundles
                          ? gpu_bundle_width(server->device.gpu, &(struct gpu_pipeline_desc){0})
                          : 0);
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

// An entry that is missing, damaged or refused is compiled afresh.
static void build_from_disk(struct task *task)
{
    struct compilation *compilation = (struct compilation *)task;
    const struct server *server = compilation->server;
    compilation->cache_key =
        cache_key_for(compilation->request_type, compilation->request.bytes.items,
                      compilation->request.bytes.count);
    struct error ignored = {0};
    void *reply;
    size_t size;
    if (!cache_read(server->store, &compilation->cache_key, &reply, &size, &ignored)) {
        compilation->kernel = kernel_create(&server->device, reply, size, &ignored);
        free(reply);
    }
}

static void compile_if_needed(struct task *task)
{
    struct compilation *compilation = (struct compilation *)task;
    if (compilation->kernel || connect_compiler(compilation, &task->error)) {
        finish(task);
        return;
    }
    compilation->started_ms = uv_now(task->tasks->loop);
    compilation->server->compilations++;
    size_t start;
    writer_raw(connection_begin_frame(&compilation->compiler, &start),
               compilation->request.bytes.items, compilation->request.bytes.count);
    connection_end_frame(&compilation->compiler, start,
                         (struct frame_header){.type = compilation->request_type, .tag = 1});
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
    compilation->request_type = request->frame->header.type;
    writer_array(&compilation->request, 2);
    source_write(source, &compilation->request);
    write_target(&compilation->request, server);
    if (compilation->request.failed) {
        writer_free(&compilation->request);
        task_end(&compilation->task);
        return error_no_memory(error);
    }
    snprintf(compilation->file, sizeof compilation->file, "%.*s",
             TEXT_ARGUMENTS(source_file_name(source)));
    compilation->task.suspect = use;
    server->compilers_running++;
    task_run(&compilation->task, build_from_disk, compile_if_needed);
    return task_join(&request->client->waiter, key, error);
}
