// The daemon's log, on standard error.
#pragma once

#include "proto/error.h"

// Notes whether standard error is the journal, which wants a priority before each line.
void log_open(void);

// Each writes one line. Control characters become spaces, so a client's text cannot forge another.
void log_line(const char *format, ...) PRINTF_LIKE(1);    // ordinary events
void log_warning(const char *format, ...) PRINTF_LIKE(1); // a fault that the daemon works around
void log_error(const char *format, ...) PRINTF_LIKE(1);   // work was lost, or cannot be done
