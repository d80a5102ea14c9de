// Encodes the caller's scalars as msgpack.
#pragma once

#include <kiln/kiln.h>

#include "proto/writer.h"

// Writes one number, or else an array of them. `type` must be a kiln_type.
void numbers_write(struct writer *writer, kiln_type type, const void *values, size_t count);
