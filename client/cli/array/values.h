// The numbers of a parameter, as people type them.
#pragma once

#include <kiln/kiln.h>

#include "proto/array.h"
#include "proto/error.h"

union number {
    int64_t integer;
    uint64_t natural;
    double real;
};

// Ready for kiln_step_set. Free `numbers.items` when done.
struct values {
    kiln_type type; // the first of uint64, int64 and float64 that holds them all
    ARRAY(union number) numbers;
};

// Reads decimal or hexadecimal numbers, `true` and `false`, with commas between them.
enum status values_parse(const char *text, struct values *values, struct error *error);
