// Holds the caller's scalars exactly, so that the daemon can tell whether they fit a parameter.
#pragma once

#include <kiln/kiln.h>

#include "proto/record.h"
#include "proto/writer.h"

struct number {
    enum change_kind kind;
    uint64_t bits;
};

// The `index`-th of an array of scalars. `type` must be a kiln_type.
struct number number_read(kiln_type type, const void *values, size_t index);

// Writes one number as msgpack, or else an array of them.
void numbers_write(struct writer *writer, const struct number *numbers, size_t count);
