// Where daemons listen.
#include "proto/address.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum status address_parse(const char *address, struct sockaddr_un *socket_address,
                          struct error *error)
{
    static const char scheme[] = "unix:";
    if (strncmp(address, scheme, strlen(scheme)) != 0 || !address[strlen(scheme)]) {
        return error_set(error, STATUS_INVALID, "the address '%s' is not of the form unix:PATH",
                         address);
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
