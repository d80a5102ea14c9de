// Takes over the terminal on standard output, for a view that redraws itself.
#pragma once

#include "proto/error.h"

// From now on q, Ctrl-C and SIGTERM put the terminal back and exit with 0, even while the caller
// is blocked.
enum status terminal_open(struct error *error);
void terminal_close(void);

// Starts a picture, and gives the number of rows. Lines that are too long are cut.
unsigned terminal_begin(void);
