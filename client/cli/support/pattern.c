// Paths that stand for one file of each frame.
#include "client/cli/support/pattern.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    FEWEST_DIGITS = 4
};

int pattern_digits(uint64_t frames)
{
    int digits = snprintf(NULL, 0, "%" PRIu64, frames ? frames - 1 : 0);
    return digits > FEWEST_DIGITS ? digits : FEWEST_DIGITS;
}

static bool has_mark(const struct pattern *pattern, const char *at, const char *mark)
{
    return at >= pattern->text + pattern->literal && strncmp(at, mark, strlen(mark)) == 0;
}

enum status pattern_fill(const struct pattern *pattern, uint64_t frame, char path[PATH_MAX],
                         struct error *error)
{
    const char *number_mark = pattern->number_mark ? pattern->number_mark : FRAME_MARK;
    size_t length = 0;
    for (const char *next = pattern->text; *next && length < PATH_MAX;) {
        if (pattern->name.data && has_mark(pattern, next, NAME_MARK)) {
            length += snprintf(path + length, PATH_MAX - length, "%.*s", (int)pattern->name.size,
                               pattern->name.data);
            next += strlen(NAME_MARK);
        } else if (has_mark(pattern, next, number_mark)) {
            length +=
                snprintf(path + length, PATH_MAX - length, "%0*" PRIu64, pattern->digits, frame);
            next += strlen(number_mark);
        } else {
            path[length++] = *next++;
        }
    }
    if (length >= PATH_MAX) {
        return error_set(error, STATUS_INVALID, "the path for frame %" PRIu64 " is too long",
                         frame);
    }
    path[length] = '\0';
    return STATUS_OK;
}
