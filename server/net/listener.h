// Listening sockets. The supervisor holds them, so clients can connect while an engine restarts.
#pragma once

#include "proto/address.h"

struct listener {
    int socket;
    struct sockaddr_un address; // zero for TCP
    int lock;                   // on PATH.lock, beside a Unix socket
};

// Takes unix:PATH or tcp:HOST:PORT. Replaces a socket file that a dead daemon left, but never a
// live daemon's, nor any other file.
enum status listener_open(struct listener *listener, const char *address, struct error *error);

// Also removes a Unix socket's files.
void listener_close(struct listener *listener);

// Makes the folder of the user's own socket if it is missing, and checks that it is theirs.
enum status listener_prepare_folder(const char *address, struct error *error);
