// Confines a compiler process, which reads whatever clients send.
#pragma once

#include "proto/error.h"

// Limits this process's time to `seconds`, and its memory.
enum status sandbox_limit_resources(unsigned seconds, struct error *error);

// Afterwards this process can only compute, talk on `socket`, write to standard error, and exit.
// Every other system call fails with EPERM. It must have one thread.
enum status sandbox_enter(int socket, struct error *error);
