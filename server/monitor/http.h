// Just enough of an HTTP server for a scraper: GET and HEAD, one request a connection, and limits
// on the connections' number, size and time.
#pragma once

#include "proto/text.h"
#include "server/base/list.h"
#include "server/net/acceptor.h"

#define HTTP_OK "200 OK"
#define HTTP_NOT_FOUND "404 Not Found"
#define HTTP_UNAVAILABLE "503 Service Unavailable"

struct http_exchange;

// Either answers at once, or leaves the exchange waiting for http_answer_waiting.
typedef void http_fn(void *context, struct http_exchange *exchange, struct text path);

struct http {
    struct acceptor acceptor;
    uv_timer_t expiry;
    struct link exchanges; // the oldest first
    size_t exchange_count;
    http_fn *requested;
    void *context;
};

enum status http_start(struct http *http, uv_loop_t *loop, int socket, http_fn *requested,
                       void *context, struct error *error);

// After the loop has closed its handles.
void http_free(struct http *http);

// The body is plain text, and is copied.
void http_answer(struct http_exchange *exchange, const char *status, const char *body);
void http_answer_waiting(struct http *http, const char *status, const char *body);
