// The engine's answers to those who watch it. All come from the loop that serves the clients, so
// none is given once that has stopped turning.
#include "server/monitor/monitor.h"

#include <signal.h>
#include <stdlib.h>

#include "server/engine/engine.h"
#include "server/log.h"
#include "server/monitor/health.h"
#include "server/monitor/http.h"
#include "server/monitor/metrics.h"
#include "server/supervisor.h"

struct monitor {
    struct engine *engine;
    uv_poll_t pings;
    uv_signal_t terminate;
    bool serves_http;
    struct http http;
    struct health health;
    bool unwell;
};

static void tell_supervisor(const struct engine *engine, char message)
{
    send(engine->start->supervisor, &message, 1, MSG_NOSIGNAL);
}

static void on_ping(uv_poll_t *poll, int status, int events)
{
    (void)events;
    const struct engine *engine = container_of(poll, struct monitor, pings)->engine;
    char ping;
    if (status == 0 && recv(engine->start->supervisor, &ping, 1, 0) == 1) {
        tell_supervisor(engine, SUPERVISOR_PING);
    }
}

static void on_terminate(uv_signal_t *handle, int number)
{
    (void)number;
    tell_supervisor(container_of(handle, struct monitor, terminate)->engine, SUPERVISOR_TERMINATED);
}

static void on_judged(void *context, const char *failure)
{
    struct monitor *monitor = context;
    if (failure && !monitor->unwell) {
        log_warning("unhealthy: %s", failure);
    } else if (!failure && monitor->unwell) {
        log_line("healthy again");
    }
    monitor->unwell = failure != NULL;
    char body[sizeof monitor->health.error.message + 1];
    snprintf(body, sizeof body, "%s\n", failure ? failure : "ok");
    http_answer_waiting(&monitor->http, failure ? HTTP_UNAVAILABLE : HTTP_OK, body);
}

static void answer_stopping(struct monitor *monitor)
{
    http_answer_waiting(&monitor->http, HTTP_UNAVAILABLE, "the daemon is stopping\n");
}

static void on_requested(void *context, struct http_exchange *exchange, struct text path)
{
    struct monitor *monitor = context;
    if (text_is(path, "/metrics")) {
        char *page = metrics_render(monitor->engine);
        http_answer(exchange, page ? HTTP_OK : HTTP_UNAVAILABLE, page ? page : "out of memory\n");
        free(page);
    } else if (!text_is(path, "/healthz")) {
        http_answer(exchange, HTTP_NOT_FOUND, "there are /metrics and /healthz\n");
    } else if (monitor->engine->stopping) {
        answer_stopping(monitor);
    } else {
        health_check(&monitor->health);
    }
}

enum status monitor_open(struct engine *engine, struct error *error)
{
    struct monitor *monitor = calloc(1, sizeof *monitor);
    if (!monitor) {
        return error_no_memory(error);
    }
    engine->monitor = monitor;
    monitor->engine = engine;
    int failure = uv_poll_init(&engine->loop, &monitor->pings, engine->start->supervisor);
    if (failure) {
        return error_set(error, STATUS_SYSTEM, "cannot watch a socket: %s", uv_strerror(failure));
    }
    uv_poll_start(&monitor->pings, UV_READABLE, on_ping);
    uv_signal_init(&engine->loop, &monitor->terminate);
    uv_signal_start(&monitor->terminate, on_terminate, SIGTERM);

    monitor->serves_http = engine->start->metrics >= 0;
    if (!monitor->serves_http) {
        return STATUS_OK;
    }
    health_init(&monitor->health, engine, on_judged, monitor);
    return http_start(&monitor->http, &engine->loop, engine->start->metrics, on_requested, monitor,
                      error);
}

void monitor_stop(struct engine *engine)
{
    tell_supervisor(engine, SUPERVISOR_LEAVING);
    if (engine->monitor->serves_http) {
        answer_stopping(engine->monitor);
    }
}

void monitor_free(struct engine *engine)
{
    if (engine->monitor->serves_http) {
        http_free(&engine->monitor->http);
    }
    free(engine->monitor);
}
