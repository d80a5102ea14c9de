// The daemon's log, on standard error.
#pragma once

#include "proto/error.h"

// Writes one line. Control characters become spaces, so a client's text cannot forge another.
void log_line(const char *format, ...) PRINTF_LIKE(1);
