// The engine's process: its start, the turn of its loop, and its exit.
#include "server/daemon/engine.h"

#include <inttypes.h>
#include <signal.h>
#include <sodium.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "server/base/control.h"
#include "server/base/log.h"
#include "server/daemon/affinity.h"
#include "server/daemon/crash.h"
#include "server/monitor/monitor.h"
#include "server/named/object_store.h"
#include "server/named/residents.h"
#include "server/named/scrub.h"
#include "server/ops/shader.h"
#include "server/resource/kernel.h"
#include "server/session/accept.h"
#include "server/session/stream.h"

enum {
    // Spare memory goes back to the driver after one to two of these. Sooner would make a client
    // with a slow frame rate pay for an allocation in each frame.
    TRIM_MS = 3000,
    // When stopping, how long clients get to read the last results.
    LINGER_MS = 2000,
    // While every busy client uses its rings, the loop looks at its sockets only this often. That
    // spares those clients a system call in each turn, and may delay another's request this much.
    SOCKET_INTERVAL_NS = 50000,
};

struct engine {
    const struct engine_start *start;
    uv_loop_t loop;
    struct server server;
    struct accept *accept;
    struct monitor monitor;
    struct affinity affinity;
    uv_prepare_t turn;
    uv_idle_t spin;
    uv_timer_t trim;
    uv_timer_t leave;
    uv_signal_t terminate;
};

static void stop(struct engine *engine)
{
    engine->server.stopping = true;
    list_for_each (struct client, client, &engine->server.clients, link) {
        stream_end_all(client);
    }
    uv_timer_stop(&engine->leave);
    scrub_stop(&engine->server.catalog);
    accept_stop(engine->accept);
    monitor_stop(&engine->monitor);
}

static void on_terminate(uv_signal_t *handle, int number)
{
    (void)number;
    stop(container_of(handle, struct engine, terminate));
}

static void on_long_idle(uv_timer_t *timer)
{
    log_line("idle and holding nothing; leaving");
    stop(container_of(timer, struct engine, leave));
}

static void close_clients(struct server *server, bool even_unflushed)
{
    list_for_each (struct client, client, &server->clients, link) {
        if (even_unflushed || outbox_is_empty(&client->connection.outbox)) {
            connection_close(&client->connection);
        }
    }
}

static void on_linger_over(uv_timer_t *timer)
{
    close_clients(&container_of(timer, struct engine, leave)->server, true);
}

static void on_trim(uv_timer_t *timer)
{
    allocator_trim(&container_of(timer, struct engine, trim)->server.device);
}

static void keep_timer(uv_timer_t *timer, bool wanted, uv_timer_cb expire, uint64_t milliseconds)
{
    if (!wanted) {
        uv_timer_stop(timer);
    } else if (!uv_is_active((uv_handle_t *)timer)) {
        uv_timer_start(timer, expire, milliseconds, 0);
    }
}

static void wind_down(struct engine *engine)
{
    struct server *server = &engine->server;
    if (!scheduler_is_idle(&server->scheduler) || tasks_use_disk(&server->device.tasks)) {
        return;
    }
    close_clients(server, false);
    keep_timer(&engine->leave, true, on_linger_over, LINGER_MS);
    if (server->client_count == 0 && list_is_empty(&server->device.tasks.running) &&
        list_is_empty(&server->woken_streams)) {
        uv_stop(&engine->loop);
    }
}

static void tend_timers(struct engine *engine)
{
    struct server *server = &engine->server;
    list_for_each (struct client, client, &server->dismissed, link) {
        connection_close(&client->connection);
    }
    if (server->stopping) {
        uv_timer_stop(&engine->trim);
        wind_down(engine);
        return;
    }
    keep_timer(&engine->trim, server->device.pool.spare_count > 0, on_trim, TRIM_MS);
    double idle_exit = engine->start->settings->idle_exit;
    keep_timer(&engine->leave,
               idle_exit > 0 && !server->client_count && !catalog_has_residents(&server->catalog),
               on_long_idle, (uint64_t)(idle_exit * 1000));
}

// While this handle is active, the loop looks at its sockets without sleeping.
static void on_spin(uv_idle_t *spin)
{
    (void)spin;
}

static void serve(struct server *server)
{
    struct error error;
    error_init(&error);
    if (!crash_check(&error) && !scheduler_retire(&server->scheduler, &error)) {
        net_process(&server->net);
        stream_advance_all(server);
        scheduler_submit(&server->scheduler, &error);
    }
    if (error.status) {
        // Tearing Vulkan down would wait for the very work that has gone wrong.
        log_error("%s", error.message);
        scheduler_abandon(&server->scheduler, &error);
        net_flush(&server->net);
        _exit(EXIT_FAILURE);
    }
    net_flush(&server->net);
}

static bool may_sleep(struct server *server)
{
    if (!net_is_idle(&server->net) || !list_is_empty(&server->woken_streams) ||
        !scheduler_rest(&server->scheduler)) {
        return false;
    }
    net_close_rings(&server->net);
    return net_is_idle(&server->net);
}

// Runs just before the loop looks at its sockets, so whatever the last look brought in, from all
// clients, goes to the GPU together, and each client's replies leave in one write.
static void on_turn(uv_prepare_t *turn)
{
    struct engine *engine = container_of(turn, struct engine, turn);
    struct server *server = &engine->server;
    uint64_t end = uv_hrtime() + SOCKET_INTERVAL_NS;
    do {
        serve(server);
    } while (net_is_all_shared(&server->net) && server->scheduler.now < end &&
             scheduler_is_polling(&server->scheduler));
    affinity_tend(&engine->affinity, &server->scheduler);
    tend_timers(engine);
    if (may_sleep(server)) {
        uv_idle_stop(&engine->spin);
    } else {
        uv_idle_start(&engine->spin, on_spin);
    }
}

static void start_stages(void *server)
{
    stream_advance_all(server);
}

static bool is_on(enum when when, const struct gpu_info *device)
{
    return when == WHEN_ALWAYS || (when == WHEN_AUTO && !device->is_cpu);
}

static enum status open_device(struct engine *engine, struct error *error)
{
    struct server *server = &engine->server;
    const struct settings *settings = engine->start->settings;
    const struct gpu_desc desc = {
        .device = settings->device,
        .validate = settings->validate,
        .import = !settings->no_shared_memory,
        .graphics = !settings->no_graphics,
        .overlap = settings->overlap != WHEN_NEVER,
        .overlap_always = settings->overlap == WHEN_ALWAYS,
        .state_folder = settings->state_dir,
    };
    if (device_open(&server->device, &desc, server->store, error)) {
        return error->status;
    }
    const struct gpu_info *info = server->device.info;
    if (server->shared->has_had_gpu && info->is_cpu) {
        return error_set(error, STATUS_SYSTEM,
                         "the GPU has gone; restart kilnd to use the CPU instead");
    }
    server->shared->has_had_gpu = !info->is_cpu;
    server->device.loop_checks = settings->loop_checks;
    log_line("generation %" PRIu64 " runs on %s (%s), driver %s", server->generation, info->name,
             info->is_cpu ? "the CPU, not a GPU" : info->type, info->driver);
    if (!info->can_import) {
        log_line("no shared memory: clients' data will be copied through the socket");
    }
    // Polling would take a core from a CPU device, which also compiles batched variants in the
    // middle of a batch.
    const struct scheduler_desc scheduling = {
        .device = &server->device,
        .quarantine = &server->shared->quarantine,
        .limits = &server->limits,
        .polls = is_on(settings->polling, info),
        .bundles = is_on(settings->bundling, info),
        .add_followers = start_stages,
        .argument = server,
        .bundles_always = settings->bundling == WHEN_ALWAYS,
    };
    catalog_init(&server->catalog, &server->scheduler);
    server_set_limits(server, &settings->limits);
    return scheduler_init(&server->scheduler, &scheduling, error);
}

static enum status open_loop(struct engine *engine, struct error *error)
{
    const struct engine_start *start = engine->start;
    engine->accept = accept_start(&engine->server, start->sockets, start->socket_count, error);
    if (error->status || monitor_open(&engine->monitor, &engine->server, start->metrics, error)) {
        return error->status;
    }
    uv_prepare_init(&engine->loop, &engine->turn);
    uv_prepare_start(&engine->turn, on_turn);
    uv_idle_init(&engine->loop, &engine->spin);
    uv_timer_init(&engine->loop, &engine->trim);
    uv_timer_init(&engine->loop, &engine->leave);
    uv_signal_init(&engine->loop, &engine->terminate);
    uv_signal_start(&engine->terminate, on_terminate, SIGTERM);

    // Blocked since the fork, so one that came during the start is delivered now.
    sigset_t terminate;
    sigemptyset(&terminate);
    sigaddset(&terminate, SIGTERM);
    pthread_sigmask(SIG_UNBLOCK, &terminate, NULL);
    return STATUS_OK;
}

static enum status start_up(struct engine *engine, struct error *error)
{
    struct server *server = &engine->server;
    server->shared = engine->start->shared;
    server->generation = engine->start->generation;
    server->supervisor = engine->start->supervisor;
    server->store = engine->start->store;
    list_init(&server->clients);
    list_init(&server->dismissed);
    list_init(&server->woken_streams);
    device_init(&server->device, &engine->loop);

    signal(SIGXFSZ, SIG_IGN); // a limit on files' sizes is just one more way for a disk to be full
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    }
    // The driver may take seconds over a kernel, and libuv's four threads would soon all be at it.
    setenv("UV_THREADPOOL_SIZE", "16", false);
    if (sodium_init() < 0 || uv_loop_init(&engine->loop) != 0) {
        return error_set(error, STATUS_SYSTEM, "cannot start the event loop");
    }
    net_init(&server->net, &engine->loop);
    quarantine_review(&server->shared->quarantine);
    if (open_device(engine, error) || object_store_open(&server->catalog, server->store, error) ||
        open_loop(engine, error)) {
        return error->status;
    }
    residents_find_lost(&server->catalog);
    scrub_start(&server->catalog);
    crash_watch(&server->scheduler);
    send(engine->start->supervisor, &(char){CONTROL_READY}, 1, 0);
    return STATUS_OK;
}

static void close_handle(uv_handle_t *handle, void *context)
{
    (void)context;
    if (!uv_is_closing(handle)) {
        uv_close(handle, NULL);
    }
}

// Frees everything, so that the sanitizers and the validation layer can tell what has leaked.
static void shut_down(struct engine *engine)
{
    struct server *server = &engine->server;
    scheduler_free(&server->scheduler);
    catalog_free(&server->catalog);
    close(server->catalog.folder);
    kernel_cache_free(&server->device);
    shader_free_all(&server->device);
    job_free_spares(&server->device);
    uv_walk(&engine->loop, close_handle, NULL);
    signal(SIGTERM, SIG_IGN); // closing restored the default action, and a second one may yet come
    uv_run(&engine->loop, UV_RUN_DEFAULT);
    uv_loop_close(&engine->loop);
    accept_free(engine->accept);
    monitor_free(&engine->monitor);
    device_close(&server->device, server->store);
}

int engine_main(const struct engine_start *start)
{
    struct engine engine = {.start = start};
    struct error error = {0};
    if (start_up(&engine, &error)) {
        log_error("%s", error.message);
        _exit(EXIT_FAILURE);
    }
    uv_run(&engine.loop, UV_RUN_DEFAULT);
    shut_down(&engine);
    return EXIT_SUCCESS;
}
