// The engine's process: its start, the turn of its loop, and its exit.
#include "server/engine/lifecycle.h"

#include <inttypes.h>
#include <signal.h>
#include <sodium.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "server/engine/blame.h"
#include "server/engine/client.h"
#include "server/engine/crash.h"
#include "server/engine/entrance.h"
#include "server/engine/job.h"
#include "server/engine/kernel.h"
#include "server/engine/store.h"
#include "server/engine/stream.h"
#include "server/engine/supply.h"
#include "server/log.h"
#include "server/monitor/monitor.h"
#include "server/ops/probe.h"
#include "server/ops/shader.h"
#include "server/supervisor.h"

enum {
    // Spare memory goes back to the driver after one to two of these. Sooner would make a client
    // with a slow frame rate pay for an allocation in each frame.
    TRIM_MS = 3000,
    // When stopping, how long clients get to read the last results.
    FAREWELL_MS = 2000,
};

static const char pipeline_cache_name[] = "pipelines";

struct process {
    struct engine engine;
    uv_prepare_t turn;
    uv_idle_t spin;
    uv_timer_t trim;
    uv_timer_t leave;
    uv_signal_t terminate;
};

static void stop(struct process *process)
{
    process->engine.stopping = true;
    list_for_each (struct client, client, &process->engine.clients, link) {
        stream_end_all(client);
    }
    uv_timer_stop(&process->leave);
    entrance_stop(&process->engine);
    monitor_stop(&process->engine);
}

static void on_terminate(uv_signal_t *handle, int number)
{
    (void)number;
    stop(container_of(handle, struct process, terminate));
}

static void on_long_idle(uv_timer_t *timer)
{
    log_line("idle and holding nothing; leaving");
    stop(container_of(timer, struct process, leave));
}

static void close_clients(struct engine *engine, bool even_unflushed)
{
    list_for_each (struct client, client, &engine->clients, link) {
        if (even_unflushed || outbox_is_empty(&client->connection.outbox)) {
            connection_close(&client->connection);
        }
    }
}

static void on_farewell_over(uv_timer_t *timer)
{
    close_clients(&container_of(timer, struct process, leave)->engine, true);
}

static void on_trim(uv_timer_t *timer)
{
    supply_trim(&container_of(timer, struct process, trim)->engine);
}

static void keep_timer(uv_timer_t *timer, bool wanted, uv_timer_cb expire, uint64_t milliseconds)
{
    if (!wanted) {
        uv_timer_stop(timer);
    } else if (!uv_is_active((uv_handle_t *)timer)) {
        uv_timer_start(timer, expire, milliseconds, 0);
    }
}

static void wind_down(struct process *process)
{
    struct engine *engine = &process->engine;
    if (!scheduler_is_idle(&engine->scheduler) || chore_any_on_disk(engine)) {
        return;
    }
    close_clients(engine, false);
    keep_timer(&process->leave, true, on_farewell_over, FAREWELL_MS);
    if (engine->client_count == 0 && list_is_empty(&engine->chores) &&
        list_is_empty(&engine->woken_streams)) {
        uv_stop(&engine->loop);
    }
}

static void keep_house(struct process *process)
{
    struct engine *engine = &process->engine;
    list_for_each (struct client, client, &engine->dismissed, link) {
        connection_close(&client->connection);
    }
    if (engine->stopping) {
        uv_timer_stop(&process->trim);
        wind_down(process);
        return;
    }
    keep_timer(&process->trim, engine->pool.spare_count > 0, on_trim, TRIM_MS);
    double idle_exit = engine->start->settings->idle_exit;
    keep_timer(&process->leave,
               idle_exit > 0 && !engine->client_count && !catalog_has_residents(engine),
               on_long_idle, (uint64_t)(idle_exit * 1000));
}

// While this handle is active, the loop looks at its sockets without sleeping.
static void on_spin(uv_idle_t *spin)
{
    (void)spin;
}

static void serve(struct engine *engine)
{
    struct error error = {0};
    if (!crash_check(&error) && !scheduler_retire(&engine->scheduler, &error)) {
        net_digest(&engine->net);
        stream_advance_all(engine);
        scheduler_submit(&engine->scheduler, &error);
    }
    if (error.status) {
        // Tearing Vulkan down would wait for the very work that has gone wrong.
        log_error("%s", error.message);
        scheduler_abandon(&engine->scheduler, &error);
        net_flush(&engine->net);
        _exit(EXIT_FAILURE);
    }
    net_flush(&engine->net);
}

static bool may_sleep(struct engine *engine)
{
    if (!net_is_settled(&engine->net) || !list_is_empty(&engine->woken_streams) ||
        !scheduler_rest(&engine->scheduler)) {
        return false;
    }
    net_look_away(&engine->net);
    return net_is_settled(&engine->net);
}

// Runs just before the loop looks at its sockets, so whatever the last look brought in, from all
// clients, goes to the GPU together, and each client's replies leave in one write.
static void on_turn(uv_prepare_t *turn)
{
    struct process *process = container_of(turn, struct process, turn);
    struct engine *engine = &process->engine;
    serve(engine);
    keep_house(process);
    if (may_sleep(engine)) {
        uv_idle_stop(&process->spin);
    } else {
        uv_idle_start(&process->spin, on_spin);
    }
}

static void load_pipeline_cache(struct engine *engine)
{
    struct error error = {0};
    void *data = NULL;
    size_t size = 0;
    if (store_read(engine->start->store, pipeline_cache_name, &data, &size, &error) &&
        error.status != STATUS_NOT_FOUND) {
        log_warning("%s; kernels will be compiled afresh", error.message);
    }
    gpu_cache_load(engine->gpu, data, data ? size : 0);
    free(data);
}

static void save_pipeline_cache(struct engine *engine)
{
    struct error error = {0};
    size_t size;
    void *data = gpu_cache_save(engine->gpu, &size);
    if (data && store_write(engine->start->store, pipeline_cache_name, data, size, &error)) {
        log_error("%s", error.message);
    }
    free(data);
}

static bool is_on(enum when when, const struct gpu_info *device)
{
    return when == WHEN_ALWAYS || (when == WHEN_AUTO && !device->is_cpu);
}

static enum status open_device(struct engine *engine, struct error *error)
{
    const struct settings *settings = engine->start->settings;
    const struct gpu_desc desc = {settings->device, settings->validate,
                                  !settings->no_shared_memory};
    if (gpu_create(&desc, &engine->gpu, error)) {
        return error->status;
    }
    const struct gpu_info *device = gpu_info(engine->gpu);
    if (engine->start->ledger->has_had_gpu && device->is_cpu) {
        return error_set(error, STATUS_SYSTEM,
                         "the GPU has gone; restart kilnd to use the CPU instead");
    }
    engine->start->ledger->has_had_gpu = !device->is_cpu;
    engine->device = device;
    engine->memory_limit = settings->client_memory ? settings->client_memory : device->memory;
    // Polling would take a core from a CPU device, which also compiles twins in the middle of a
    // batch.
    engine->polls = is_on(settings->polling, device);
    engine->bundles = is_on(settings->bundling, device);
    load_pipeline_cache(engine);
    if (probe_loop_limit(engine->gpu, &engine->loop_limit, error)) {
        return error->status;
    }
    log_line("generation %" PRIu64 " runs on %s (%s), driver %s", engine->start->generation,
             device->name, device->is_cpu ? "the CPU, not a GPU" : device->type, device->driver);
    if (!device->can_import) {
        log_line("no shared memory: clients' data will be copied through the socket");
    }
    return scheduler_init(&engine->scheduler, engine, error);
}

static enum status open_loop(struct process *process, struct error *error)
{
    struct engine *engine = &process->engine;
    if (entrance_open(engine, error) || monitor_open(engine, error)) {
        return error->status;
    }
    uv_prepare_init(&engine->loop, &process->turn);
    uv_prepare_start(&process->turn, on_turn);
    uv_idle_init(&engine->loop, &process->spin);
    uv_timer_init(&engine->loop, &process->trim);
    uv_timer_init(&engine->loop, &process->leave);
    uv_signal_init(&engine->loop, &process->terminate);
    uv_signal_start(&process->terminate, on_terminate, SIGTERM);

    // Blocked since the fork, so one that came during the start is delivered now.
    sigset_t terminate;
    sigemptyset(&terminate);
    sigaddset(&terminate, SIGTERM);
    pthread_sigmask(SIG_UNBLOCK, &terminate, NULL);
    return STATUS_OK;
}

static enum status start_up(struct process *process, struct error *error)
{
    struct engine *engine = &process->engine;
    struct link *lists[] = {&engine->clients,    &engine->owners,       &engine->dismissed,
                            &engine->chores,     &engine->kernels,      &engine->shaders,
                            &engine->spare_jobs, &engine->woken_streams};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        list_init(lists[i]);
    }
    pool_init(&engine->pool);
    net_init(&engine->net, &engine->loop);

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
    blame_judge(engine->start->ledger);
    if (open_device(engine, error) || vault_open(engine, error) || open_loop(process, error)) {
        return error->status;
    }
    crash_watch(engine);
    send(engine->start->supervisor, &(char){SUPERVISOR_READY}, 1, 0);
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
    save_pipeline_cache(engine);
    scheduler_free(&engine->scheduler);
    catalog_free(engine);
    close(engine->vault.folder);
    kernel_free_cache(engine);
    shader_free_all(engine);
    job_free_spares(engine);
    uv_walk(&engine->loop, close_handle, NULL);
    signal(SIGTERM, SIG_IGN); // closing restored the default action, and a second one may yet come
    uv_run(&engine->loop, UV_RUN_DEFAULT);
    uv_loop_close(&engine->loop);
    entrance_free(engine);
    monitor_free(engine);

    struct link slabs;
    list_init(&slabs);
    pool_evict(&engine->pool, true, &slabs);
    slab_destroy_all(&slabs);
    gpu_destroy(engine->gpu);
}

int engine_main(const struct engine_start *start)
{
    struct process process = {.engine.start = start};
    struct error error = {0};
    if (start_up(&process, &error)) {
        log_error("%s", error.message);
        _exit(EXIT_FAILURE);
    }
    uv_run(&process.engine.loop, UV_RUN_DEFAULT);
    shut_down(&process.engine);
    return EXIT_SUCCESS;
}
