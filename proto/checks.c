// The kinds of mistake that the sanitizer looks for.
#include "proto/checks.h"

const char *check_name(enum check check)
{
    static const char *const names[CHECKS] = {
        "out_of_range", "race", "barrier", "uninitialized", "not_finite", "unset", "assert",
    };
    return names[check];
}

static unsigned parse_one(struct text name, struct error *error)
{
    if (text_is(name, "all")) {
        return (1U << CHECKS) - 1;
    }
    for (enum check check = 0; check < CHECKS; check++) {
        if (text_is(name, check_name(check))) {
            return 1U << check;
        }
    }
    error_set(error, STATUS_INVALID,
              "the sanitizer has no check '%.*s': give all, or some of out_of_range, race, "
              "barrier, uninitialized, not_finite, unset and assert",
              TEXT_ARGUMENTS(name));
    return 0;
}

unsigned checks_parse(struct text text, struct error *error)
{
    unsigned checks = 0;
    for (size_t start = 0, end = 0; text.size && end <= text.size; end++) {
        if (end == text.size || text.data[end] == ',') {
            checks |= parse_one((struct text){text.data + start, end - start}, error);
            start = end + 1;
        }
    }
    return checks;
}
