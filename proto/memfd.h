// Memory that a client shares with the daemon. It is sealed, or the client could cut it short under
// the daemon's mapping.
#pragma once

#include <stdint.h>

#include "proto/error.h"

// The descriptor, or -1.
int memfd_make(uint64_t size, struct error *error);

enum status memfd_check(int memfd, uint64_t size, struct error *error);
