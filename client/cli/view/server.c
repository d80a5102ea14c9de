// Serves the page and answers its requests, with libevent's HTTP server.
#include "client/cli/view/server.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/http.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <sodium.h>
#include <stdlib.h>

enum {
    LONGEST_HEADERS = 32 << 10,
    LONGEST_BODY = 64 << 10,
    IDLE_SECONDS = 30,
    LARGEST_WRITE = 16 << 20, // libevent's own limit would take a turn of the loop for each 16 KiB
    DATA_ALIGNMENT = 8,       // so that the page can see the bytes as an array of any type
};

static const struct {
    const char *name;
    const char *text;
} page_files[] = {
#include "page.inc"
};

// The policy lets the page load and contact nothing but this server.
static const char *const fixed_headers[][2] = {
    {"Content-Security-Policy", "default-src 'self'; img-src data:; frame-ancestors 'none'"},
    {"Referrer-Policy", "no-referrer"},
    {"X-Content-Type-Options", "nosniff"},
    {"Cache-Control", "no-store"},
};

// Sends what is in the request's output buffer.
static void send_reply(struct evhttp_request *request, int code, const char *type)
{
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    for (size_t i = 0; i < COUNT_OF(fixed_headers); i++) {
        evhttp_add_header(headers, fixed_headers[i][0], fixed_headers[i][1]);
    }
    evhttp_add_header(headers, "Content-Type", type);
    bufferevent_set_max_single_write(
        evhttp_connection_get_bufferevent(evhttp_request_get_connection(request)), LARGEST_WRITE);
    evhttp_send_reply(request, code, NULL, NULL);
}

static void send_text(struct evhttp_request *request, int code, const char *type, const char *text)
{
    evbuffer_add(evhttp_request_get_output_buffer(request), text, strlen(text));
    send_reply(request, code, type);
}

static void refuse(struct evhttp_request *request, int code, const char *reason)
{
    send_text(request, code, "text/plain", reason);
}

static void send_file(struct evhttp_request *request, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(page_files); i++) {
        if (strcmp(page_files[i].name, name) == 0) {
            const char *type = strstr(name, ".js")    ? "text/javascript"
                               : strstr(name, ".css") ? "text/css"
                                                      : "text/html";
            send_text(request, HTTP_OK, type, page_files[i].text);
            return;
        }
    }
    refuse(request, HTTP_NOTFOUND, "There is no such file.\n");
}

static void free_data(const void *data, size_t size, void *block)
{
    (void)data, (void)size;
    free(block);
}

static void send_frame(struct scene *scene, struct evhttp_request *request, json_t *body)
{
    const json_t *after = json_object_get(body, "after");
    if (after && (uint64_t)json_integer_value(after) == scene->revision) {
        send_reply(request, HTTP_NOCONTENT, "text/plain");
        return;
    }
    struct reply reply = {0};
    json_t *state = scene_show(scene, body, &reply);
    char *text = json_dumps(state, JSON_COMPACT);
    struct evbuffer *output = evhttp_request_get_output_buffer(request);
    uint32_t length = text ? (uint32_t)strlen(text) : 0;
    length += (DATA_ALIGNMENT - (length + sizeof length) % DATA_ALIGNMENT) % DATA_ALIGNMENT;
    if (text && evbuffer_add(output, &length, sizeof length) == 0 &&
        evbuffer_add_printf(output, "%-*s", (int)length, text) >= 0 &&
        evbuffer_add_reference(output, reply.data, reply.size, free_data, reply.data) == 0) {
        send_reply(request, HTTP_OK, "application/octet-stream");
    } else {
        free(reply.data);
        evhttp_send_error(request, HTTP_INTERNAL, "Out of memory");
    }
    free(text);
    json_decref(state);
}

// Returns whether there is such a command.
static bool obey(struct scene *scene, json_t *body)
{
    const char *action = "";
    const char *control = "";
    json_t *value = NULL;
    json_unpack(body, "{ss s?s s?o}", "action", &action, "control", &control, "value", &value);
    if (strcmp(action, "play") == 0 || strcmp(action, "pause") == 0) {
        scene->is_paused = strcmp(action, "pause") == 0;
        scene->has_failed &= scene->is_paused;
    } else if (strcmp(action, "step") == 0) {
        scene->is_paused = true;
        scene_advance(scene);
    } else if (strcmp(action, "reset") == 0) {
        scene_load(scene, false);
    } else if (strcmp(action, "set") == 0 && value) {
        scene_set(scene, control, value);
    } else if (strcmp(action, "rate") == 0 && json_number_value(value) > 0) {
        scene->rate = json_number_value(value);
    } else {
        return false;
    }
    scene->revision++;
    return true;
}

static void take_post(struct scene *scene, struct evhttp_request *request, const char *name)
{
    struct evbuffer *input = evhttp_request_get_input_buffer(request);
    json_t *body =
        json_loadb((const char *)evbuffer_pullup(input, -1), evbuffer_get_length(input), 0, NULL);
    if (json_is_object(body) && strcmp(name, "frame") == 0) {
        send_frame(scene, request, body);
    } else if (strcmp(name, "command") == 0 && obey(scene, body)) {
        send_reply(request, HTTP_NOCONTENT, "text/plain");
    } else {
        refuse(request, HTTP_BADREQUEST, "That is not one of the page's requests.\n");
    }
    json_decref(body);
}

static void on_request(struct evhttp_request *request, void *user)
{
    struct server *server = user;
    const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
    if (!path || strlen(path) < SERVER_TOKEN_DIGITS + 2 || path[SERVER_TOKEN_DIGITS + 1] != '/' ||
        sodium_memcmp(path + 1, server->token, SERVER_TOKEN_DIGITS) != 0) {
        refuse(request, HTTP_NOTFOUND, "Open the whole URL that kiln view printed.\n");
        return;
    }
    const char *name = path + SERVER_TOKEN_DIGITS + 2;
    if (evhttp_request_get_command(request) == EVHTTP_REQ_POST) {
        take_post(server->scene, request, name);
    } else {
        send_file(request, name[0] ? name : "index.html");
    }
}

static void announce(const struct server *server, int listener, struct error *error)
{
    struct sockaddr_storage bound = {0};
    socklen_t size = sizeof bound;
    char host[NI_MAXHOST];
    char port[NI_MAXSERV];
    if (getsockname(listener, (struct sockaddr *)&bound, &size) != 0 ||
        getnameinfo((struct sockaddr *)&bound, size, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0) {
        error_errno(error, STATUS_SYSTEM, "cannot tell where the page is");
        return;
    }
    if (strncmp(host, "127.", 4) != 0 && strcmp(host, "::1") != 0) {
        diagnostic_print("warning: other machines can reach the page, and it is not encrypted");
    }
    bool is_six = bound.ss_family == AF_INET6;
    printf("http://%s%s%s:%s/%s/\n", is_six ? "[" : "", host, is_six ? "]" : "", port,
           server->token);
    fflush(stdout);
}

static enum status listen_on(struct server *server, const char *address)
{
    struct invocation *call = server->scene->call;
    const char *colon = strrchr(address, ':');
    uint64_t port;
    if (!colon || colon == address ||
        parse_whole(colon + 1, 0, UINT16_MAX, &port, &(struct error){0})) {
        return command_misused(call, "--listen takes HOST:PORT, not '%s'", address);
    }
    int brackets = address[0] == '[' && colon[-1] == ']';
    char host[NI_MAXHOST];
    snprintf(host, sizeof host, "%.*s", (int)(colon - address) - 2 * brackets, address + brackets);
    errno = EADDRNOTAVAIL; // libevent sets none for a name that it cannot find
    struct evhttp_bound_socket *bound =
        evhttp_bind_socket_with_handle(server->http, host, (uint16_t)port);
    if (!bound) {
        return error_errno(&call->error, STATUS_SYSTEM, "cannot listen on %s", address);
    }
    int listener = evhttp_bound_socket_get_fd(bound);
    setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    announce(server, listener, &call->error);
    return call->error.status;
}

enum status server_open(struct server *server, struct event_base *loop, struct scene *scene,
                        const char *address)
{
    *server = (struct server){scene, evhttp_new(loop)};
    if (!server->http || sodium_init() < 0) {
        return error_no_memory(&scene->call->error);
    }
    uint8_t secret[SERVER_TOKEN_DIGITS / 2];
    randombytes_buf(secret, sizeof secret);
    sodium_bin2hex(server->token, sizeof server->token, secret, sizeof secret);
    evhttp_set_allowed_methods(server->http, EVHTTP_REQ_GET | EVHTTP_REQ_POST);
    evhttp_set_max_headers_size(server->http, LONGEST_HEADERS);
    evhttp_set_max_body_size(server->http, LONGEST_BODY);
    evhttp_set_timeout(server->http, IDLE_SECONDS);
    evhttp_set_gencb(server->http, on_request, server);
    return listen_on(server, address);
}

void server_close(struct server *server)
{
    if (server->http) {
        evhttp_free(server->http);
    }
}
