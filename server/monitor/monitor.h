// The engine's answers to those who watch it: the supervisor's pings, /metrics and /healthz.
#pragma once

#include "server/monitor/health.h"
#include "server/monitor/http.h"

struct monitor {
    struct server *server;
    uv_poll_t pings;
    uv_signal_t terminate;
    bool serves_http;
    struct http http;
    struct health health;
    bool unwell;
};

// `socket` is the one that HTTP is served on, or -1.
enum status monitor_open(struct monitor *monitor, struct server *server, int socket,
                         struct error *error);

// For an engine that is stopping. Handles that are still open are closed with the rest of the
// loop's.
void monitor_stop(struct monitor *monitor);

// After the loop has ended.
void monitor_free(struct monitor *monitor);
