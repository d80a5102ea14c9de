// Just enough of an HTTP server for a scraper.
#include "server/monitor/http.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MAX_EXCHANGES = 64,
    REQUEST_BYTES = 8192,
    EXCHANGE_MS = 10000, // from the connection to its close, the wait for an answer included
};

enum phase {
    PHASE_READING,
    PHASE_WAITING,
    PHASE_ANSWERED
};

struct http_exchange {
    uv_tcp_t socket;
    struct link link;
    struct http *http;
    uint64_t expires_at;
    enum phase phase;
    bool wants_body;
    uv_write_t write;
    char *response;
    size_t received;
    char request[REQUEST_BYTES + 1];
};

static void free_exchange(uv_handle_t *socket)
{
    struct http_exchange *exchange = container_of(socket, struct http_exchange, socket);
    free(exchange->response);
    free(exchange);
}

static void close_exchange(struct http_exchange *exchange)
{
    if (!uv_is_closing((uv_handle_t *)&exchange->socket)) {
        list_remove(&exchange->link);
        exchange->http->exchange_count--;
        uv_close((uv_handle_t *)&exchange->socket, free_exchange);
    }
}

static void lend_room(uv_handle_t *socket, size_t suggested, uv_buf_t *room)
{
    (void)suggested;
    struct http_exchange *exchange = container_of(socket, struct http_exchange, socket);
    *room = uv_buf_init(exchange->request + exchange->received, REQUEST_BYTES - exchange->received);
}

static void on_surplus(uv_stream_t *socket, ssize_t size, const uv_buf_t *room)
{
    (void)room;
    if (size < 0) {
        close_exchange(container_of(socket, struct http_exchange, socket));
    }
}

// Closing with unread input would reset the connection, and could lose the answer on its way.
static void on_written(uv_write_t *write, int failure)
{
    struct http_exchange *exchange = container_of(write, struct http_exchange, write);
    uv_os_fd_t socket;
    exchange->received = 0;
    if (failure || uv_fileno((uv_handle_t *)write->handle, &socket) || shutdown(socket, SHUT_WR) ||
        uv_read_start(write->handle, lend_room, on_surplus)) {
        close_exchange(exchange);
    }
}

void http_answer(struct http_exchange *exchange, const char *status, const char *body)
{
    exchange->phase = PHASE_ANSWERED;
    char *response;
    int size = asprintf(&response,
                        "HTTP/1.1 %s\r\n"
                        "Content-Type: text/plain; version=0.0.4; charset=utf-8\r\n"
                        "Content-Length: %zu\r\n"
                        "Cache-Control: no-store\r\n"
                        "Allow: GET, HEAD\r\n"
                        "Connection: close\r\n\r\n%s",
                        status, strlen(body), exchange->wants_body ? body : "");
    if (size < 0) {
        close_exchange(exchange);
        return;
    }
    exchange->response = response;
    uv_buf_t whole = uv_buf_init(response, (unsigned)size);
    if (uv_write(&exchange->write, (uv_stream_t *)&exchange->socket, &whole, 1, on_written)) {
        close_exchange(exchange);
    }
}

void http_answer_waiting(struct http *http, const char *status, const char *body)
{
    list_for_each (struct http_exchange, exchange, &http->exchanges, link) {
        if (exchange->phase == PHASE_WAITING) {
            http_answer(exchange, status, body);
        }
    }
}

// Only the first line matters: METHOD PATH[?QUERY] HTTP/1.x
static void take_request(struct http_exchange *exchange)
{
    char *rest = exchange->request;
    rest[strcspn(rest, "\r\n")] = '\0';
    const char *method = strsep(&rest, " ");
    const char *target = strsep(&rest, " ");
    if (!rest || (strcmp(rest, "HTTP/1.1") != 0 && strcmp(rest, "HTTP/1.0") != 0)) {
        http_answer(exchange, "400 Bad Request", "this port speaks plain HTTP/1\n");
        return;
    }
    exchange->wants_body = strcmp(method, "HEAD") != 0;
    if (exchange->wants_body && strcmp(method, "GET") != 0) {
        http_answer(exchange, "405 Method Not Allowed", "only GET and HEAD are served\n");
        return;
    }
    exchange->phase = PHASE_WAITING;
    exchange->http->requested(exchange->http->context, exchange,
                              (struct text){target, strcspn(target, "?")});
}

static bool has_blank_line(const char *data, size_t size)
{
    return memmem(data, size, "\n\r\n", 3) || memmem(data, size, "\n\n", 2);
}

static void on_received(uv_stream_t *socket, ssize_t size, const uv_buf_t *room)
{
    (void)room;
    struct http_exchange *exchange = container_of(socket, struct http_exchange, socket);
    if (size < 0) {
        close_exchange(exchange);
        return;
    }
    exchange->received += (size_t)size;
    if (has_blank_line(exchange->request, exchange->received)) {
        uv_read_stop(socket);
        take_request(exchange);
    } else if (exchange->received == REQUEST_BYTES) {
        uv_read_stop(socket);
        http_answer(exchange, "431 Request Header Fields Too Large", "the limit is 8 KiB\n");
    }
}

static void on_expiry(uv_timer_t *timer)
{
    struct http *http = container_of(timer, struct http, expiry);
    uint64_t now = uv_now(timer->loop);
    list_for_each (struct http_exchange, exchange, &http->exchanges, link) {
        if (exchange->expires_at > now) {
            uv_timer_start(timer, on_expiry, exchange->expires_at - now, 0);
            return;
        }
        close_exchange(exchange);
    }
}

// The oldest idler gives way, so that silent connections cannot lock a health check out.
static bool make_room(struct http *http)
{
    list_for_each (struct http_exchange, exchange, &http->exchanges, link) {
        if (http->exchange_count == MAX_EXCHANGES && exchange->phase != PHASE_WAITING) {
            close_exchange(exchange);
        }
    }
    return http->exchange_count < MAX_EXCHANGES;
}

static void on_accepted(void *context, int socket, const struct ucred *peer)
{
    (void)peer;
    struct http *http = context;
    uv_loop_t *loop = http->expiry.loop;
    struct http_exchange *exchange = make_room(http) ? calloc(1, sizeof *exchange) : NULL;
    if (!exchange) {
        close(socket);
        return;
    }
    exchange->http = http;
    exchange->wants_body = true;
    exchange->expires_at = uv_now(loop) + EXCHANGE_MS;
    list_init(&exchange->link);
    list_append(&http->exchanges, &exchange->link);
    http->exchange_count++;
    if (!uv_is_active((uv_handle_t *)&http->expiry)) {
        uv_timer_start(&http->expiry, on_expiry, EXCHANGE_MS, 0);
    }
    uv_tcp_init(loop, &exchange->socket);
    if (uv_tcp_open(&exchange->socket, socket)) {
        close(socket);
    }
    if (uv_read_start((uv_stream_t *)&exchange->socket, lend_room, on_received)) {
        close_exchange(exchange);
    }
}

enum status http_start(struct http *http, uv_loop_t *loop, int socket, http_fn *requested,
                       void *context, struct error *error)
{
    *http = (struct http){.requested = requested, .context = context};
    list_init(&http->exchanges);
    uv_timer_init(loop, &http->expiry);
    return acceptor_start(&http->acceptor, loop, socket, on_accepted, http, error);
}

void http_free(struct http *http)
{
    list_for_each (struct http_exchange, exchange, &http->exchanges, link) {
        free_exchange((uv_handle_t *)&exchange->socket);
    }
}
