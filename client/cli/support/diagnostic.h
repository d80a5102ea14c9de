// Tells the user something that is not a result.
#pragma once

#include "proto/error.h"

// Prints "kiln: " and a line to standard error.
void diagnostic_print(const char *format, ...) PRINTF_LIKE(1);
