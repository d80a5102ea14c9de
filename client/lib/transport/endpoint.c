// Reads a kiln_connect_desc, and the environment variables that give its defaults.
#include "client/lib/transport/endpoint.h"

#include <stdio.h>
#include <stdlib.h>

#include "client/lib/base/descriptor.h"
#include "client/lib/transport/credential.h"

enum {
    CONNECT_TIMEOUT_MS = 10000,
    TCP_READ_TIMEOUT_MS = 30000,
};

static void take_address(struct endpoint *endpoint, const char *address,
                         const kiln_connect_desc *desc)
{
    if (address_check(address, &endpoint->error)) {
        return;
    }
    if (snprintf(endpoint->address, ADDRESS_BYTES, "%s", address) >= ADDRESS_BYTES) {
        error_set(&endpoint->error, STATUS_INVALID, "an address may have %d bytes, not %zu",
                  ADDRESS_BYTES - 1, strlen(address));
    } else if (address_is_tcp(address)) {
        credential_load(desc, &endpoint->token, &endpoint->error);
        endpoint->read_timeout_ms =
            desc->read_timeout_ms ? desc->read_timeout_ms : TCP_READ_TIMEOUT_MS;
    }
}

void endpoint_init(struct endpoint *endpoint, const kiln_connect_desc *given)
{
    *endpoint = (struct endpoint){0};
    kiln_connect_desc desc = {0};
    if (given && descriptor_copy(&desc, sizeof desc, given, &endpoint->error)) {
        return;
    }
    endpoint->connect_timeout_ms =
        desc.connect_timeout_ms ? desc.connect_timeout_ms : CONNECT_TIMEOUT_MS;
    endpoint->read_timeout_ms = desc.read_timeout_ms;
    endpoint->interrupt = (struct interrupt){.ask = desc.interrupted, .user = desc.user};
    endpoint->may_start_daemon = desc.flags & KILN_START_DAEMON;
    endpoint->started = desc.started;
    if (desc.flags & ~(uint64_t)KILN_START_DAEMON) {
        error_set(&endpoint->error, STATUS_UNSUPPORTED,
                  "the descriptor sets a flag that libkiln " KILN_RELEASE " does not know");
    }
    const char *from_environment = secure_getenv("KILN_ADDR");
    if (desc.address) {
        take_address(endpoint, desc.address, &desc);
    } else if (from_environment && from_environment[0]) {
        take_address(endpoint, from_environment, &desc);
    }
}
