// Where daemons listen.
#include "proto/address.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define TCP_SCHEME "tcp:"

struct endpoint {
    char host[ADDRESS_BYTES];
    const char *port;
};

bool address_is_tcp(const char *address)
{
    return strncmp(address, TCP_SCHEME, strlen(TCP_SCHEME)) == 0;
}

static bool is_port(const char *text)
{
    unsigned long number = strtoul(text, NULL, 10);
    return text[strspn(text, "0123456789")] == '\0' && number >= 1 && number <= UINT16_MAX;
}

static enum status split(const char *address, struct endpoint *endpoint, struct error *error)
{
    const char *host = address_is_tcp(address) ? address + strlen(TCP_SCHEME) : "";
    bool bracketed = host[0] == '[';
    host += bracketed;
    size_t size = strcspn(host, bracketed ? "[]" : "[]:/");
    const char *separator = bracketed ? "]:" : ":";
    if (size == 0 || size >= sizeof endpoint->host ||
        strncmp(host + size, separator, strlen(separator)) != 0 ||
        !is_port(host + size + strlen(separator))) {
        return error_set(error, STATUS_INVALID,
                         "the address '%s' is not of the form tcp:HOST:PORT or tcp:[IPV6]:PORT, "
                         "with a port from 1 to 65535",
                         address);
    }
    memcpy(endpoint->host, host, size);
    endpoint->host[size] = '\0';
    endpoint->port = host + size + strlen(separator);
    return STATUS_OK;
}

enum status address_check(const char *address, struct error *error)
{
    return address_is_tcp(address) ? split(address, &(struct endpoint){0}, error)
                                   : address_parse(address, &(struct sockaddr_un){0}, error);
}

enum status address_resolve(const char *address, struct addrinfo **found, struct error *error)
{
    struct endpoint endpoint = {0};
    if (split(address, &endpoint, error)) {
        return error->status;
    }
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    int failure = getaddrinfo(endpoint.host, endpoint.port, &hints, found);
    if (failure) {
        return error_set(error, STATUS_UNREACHABLE, "cannot find the host '%s': %s", endpoint.host,
                         gai_strerror(failure));
    }
    return STATUS_OK;
}

enum status address_parse(const char *address, struct sockaddr_un *socket_address,
                          struct error *error)
{
    static const char scheme[] = "unix:";
    if (strncmp(address, scheme, strlen(scheme)) != 0 || !address[strlen(scheme)]) {
        return error_set(error, STATUS_INVALID,
                         "the address '%s' is not of the form unix:PATH or tcp:HOST:PORT", address);
    }
    const char *path = address + strlen(scheme);
    *socket_address = (struct sockaddr_un){.sun_family = AF_UNIX};
    if (strlen(path) >= sizeof socket_address->sun_path) {
        return error_set(error, STATUS_INVALID, "a socket's path may have %zu bytes; '%s' has %zu",
                         sizeof socket_address->sun_path - 1, path, strlen(path));
    }
    memcpy(socket_address->sun_path, path, strlen(path));
    return STATUS_OK;
}

void address_of_user(char address[ADDRESS_BYTES])
{
    const char *runtime = secure_getenv("XDG_RUNTIME_DIR");
    if (runtime && runtime[0] == '/') {
        snprintf(address, ADDRESS_BYTES, "unix:%s/kiln.sock", runtime);
    } else {
        snprintf(address, ADDRESS_BYTES, "unix:/tmp/kiln-%u/kiln.sock", geteuid());
    }
}
