// Reads the descriptor structs of kiln.h, which begin with their own size.
#pragma once

#include <kiln/kiln.h>

#include "proto/error.h"

// Copies a caller's descriptor, which may be from an older or a newer header than ours.
enum status descriptor_copy(void *target, size_t size, const void *given, struct error *error);
