// The kinds of mistake that the sanitizer looks for.
#pragma once

#include "proto/error.h"
#include "proto/text.h"

enum check {
    CHECK_OUT_OF_RANGE,
    CHECK_RACE,
    CHECK_BARRIER,
    CHECK_UNINITIALIZED,
    CHECK_NOT_FINITE,
    CHECK_UNSET,
    CHECK_ASSERT,
    CHECKS
};

const char *check_name(enum check check);

// Reads "all", or names with commas between them, as a bit for each check. No text is no checks.
unsigned checks_parse(struct text text, struct error *error);
