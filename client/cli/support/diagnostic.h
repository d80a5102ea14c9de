// Tells the user something that is not a result.
#pragma once

#include "proto/error.h"

// Prints "kiln: " and a line to standard error.
void diagnostic_print(const char *format, ...) PRINTF_LIKE(1);

// Prints one of a kernel's warnings, after a label that may be empty.
void diagnostic_print_kernel_warning(const char *label, const char *warning);
