// Where daemons listen.
#pragma once

#include <netdb.h>
#include <stdbool.h>
#include <sys/un.h>

#include "proto/error.h"

#define ADDRESS_SYSTEM "unix:/run/kiln/kiln.sock"

enum {
    ADDRESS_BYTES = 256
};

bool address_is_tcp(const char *address);

// Checks the form of an address of either kind, without looking anything up.
enum status address_check(const char *address, struct error *error);

// For unix:PATH.
enum status address_parse(const char *address, struct sockaddr_un *socket_address,
                          struct error *error);

// For tcp:HOST:PORT, where HOST is a name, an IPv4 address, or an IPv6 address in brackets. It may
// block on a name, and gives STATUS_UNREACHABLE for an unknown one. Free with freeaddrinfo.
enum status address_resolve(const char *address, struct addrinfo **found, struct error *error);

// The address of this user's own daemon: in $XDG_RUNTIME_DIR, or else in /tmp/kiln-UID. Anybody can
// make the second folder first, so a daemon checks whose it is, and a client checks who answers.
void address_of_user(char address[ADDRESS_BYTES]);
