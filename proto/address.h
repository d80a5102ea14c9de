// Where daemons listen.
#pragma once

#include <sys/un.h>

#include "proto/error.h"

#define ADDRESS_SYSTEM "unix:/run/kiln/kiln.sock"

enum {
    ADDRESS_BYTES = 256
};

enum status address_parse(const char *address, struct sockaddr_un *socket_address,
                          struct error *error);

// The address of this user's own daemon: in $XDG_RUNTIME_DIR, or else in /tmp/kiln-UID. Anybody can
// make the second folder first, so a daemon checks whose it is, and a client checks who answers.
void address_of_user(char address[ADDRESS_BYTES]);
