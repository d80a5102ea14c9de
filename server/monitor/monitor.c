// The engine's answers to those who watch it. All come from the loop that serves the clients, so
// none is given once that has stopped turning.
#include "server/monitor/monitor.h"

#include <signal.h>
#include <stdlib.h>

#include "server/base/control.h"
#include "server/base/log.h"
#include "server/monitor/metrics.h"

static void tell_supervisor(const struct server *server, char message)
{
    send(server->supervisor, &message, 1, MSG_NOSIGNAL);
}

static void on_control(uv_poll_t *poll, int status, int events)
{
    (void)events;
    struct server *server = container_of(poll, struct monitor, pings)->server;
    struct control_limits received;
    ssize_t size = status == 0 ? recv(server->supervisor, &received, sizeof received, 0) : 0;
    if (size == 1) {
        tell_supervisor(server, CONTROL_PING);
    } else if (size == sizeof received) {
        server_set_limits(server, &received.limits);
    }
}

static void on_terminate(uv_signal_t *handle, int number)
{
    (void)number;
    tell_supervisor(container_of(handle, struct monitor, terminate)->server, CONTROL_TERMINATED);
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
        char *page = metrics_render(monitor->server);
        http_answer(exchange, page ? HTTP_OK : HTTP_UNAVAILABLE, page ? page : "out of memory\n");
        free(page);
    } else if (!text_is(path, "/healthz")) {
        http_answer(exchange, HTTP_NOT_FOUND, "there are /metrics and /healthz\n");
    } else if (monitor->server->stopping) {
        answer_stopping(monitor);
    } else {
        health_check(&monitor->health);
    }
}

enum status monitor_open(struct monitor *monitor, struct server *server, int socket,
                         struct error *error)
{
    monitor->server = server;
    int failure = uv_poll_init(server->device.tasks.loop, &monitor->pings, server->supervisor);
    if (failure) {
        return error_set(error, STATUS_SYSTEM, "cannot watch a socket: %s", uv_strerror(failure));
    }
    uv_poll_start(&monitor->pings, UV_READABLE, on_control);
    uv_signal_init(server->device.tasks.loop, &monitor->terminate);
    uv_signal_start(&monitor->terminate, on_terminate, SIGTERM);

    monitor->serves_http = socket >= 0;
    if (!monitor->serves_http) {
        return STATUS_OK;
    }
    health_init(&monitor->health, server, on_judged, monitor);
    return http_start(&monitor->http, server->device.tasks.loop, socket, on_requested, monitor,
                      error);
}

void monitor_stop(struct monitor *monitor)
{
    tell_supervisor(monitor->server, CONTROL_LEAVING);
    if (monitor->serves_http) {
        answer_stopping(monitor);
    }
}

void monitor_free(struct monitor *monitor)
{
    if (monitor->serves_http) {
        http_free(&monitor->http);
    }
}
