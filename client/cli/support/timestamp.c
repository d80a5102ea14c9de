// Reads and writes moments in time.
#include "client/cli/support/timestamp.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

// About 31 years. A number past this is more likely a moment in seconds since 1970.
#define LONGEST_SECONDS 1e9

static bool take_duration(const char *text, double *seconds)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"", 1}, {"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86400}, {"w", 7 * 86400}};
    char *unit;
    double count = strtod(text, &unit);
    bool is_decimal = isdigit((unsigned char)*text) && unit == text + strspn(text, "0123456789.");
    for (size_t i = 0; i < COUNT_OF(units) && is_decimal; i++) {
        if (strcmp(unit, units[i].name) == 0) {
            *seconds = count * units[i].seconds;
            return true;
        }
    }
    return false;
}

static bool take_date(const char *text, time_t *moment)
{
    struct tm given = {.tm_isdst = -1};
    const char *next = strptime(text, "%Y-%m-%d", &given);
    if (next && (*next == 'T' || *next == ' ')) {
        next = strptime(next + 1, "%H:%M", &given);
        next = next && *next == ':' ? strptime(next + 1, "%S", &given) : next;
        next = next && *next == '.' ? next + 1 + strspn(next + 1, "0123456789") : next;
    }
    bool has_zone = next && *next;
    next = has_zone ? strptime(next, "%z", &given) : next;
    if (!next || *next) {
        return false;
    }
    struct tm normal = given;
    *moment = has_zone ? timegm(&normal) - given.tm_gmtoff : mktime(&normal);
    return normal.tm_mday == given.tm_mday; // not so for 30 February
}

enum status timestamp_parse(const char *text, void *target, struct error *error)
{
    time_t now = time(NULL);
    time_t moment;
    double seconds;
    if (take_duration(text, &seconds)) {
        if (seconds <= 0 || seconds > LONGEST_SECONDS) {
            return error_set(error, STATUS_INVALID,
                             "%s is not a duration above 0 and up to 31 years; a moment is "
                             "written as 2031-05-17T18:00",
                             text);
        }
        moment = now + 1 + (time_t)ceil(seconds); // the present second is partly gone
    } else if (!take_date(text, &moment)) {
        return error_set(error, STATUS_INVALID,
                         "'%s' is neither a duration such as 90s, 10m, 12h or 30d, nor a date "
                         "such as 2031-05-17 or 2031-05-17T18:00Z",
                         text);
    }
    if (moment <= now) {
        return error_set(error, STATUS_INVALID, "%s is in the past", text);
    }
    *(uint64_t *)target = (uint64_t)moment;
    return STATUS_OK;
}

const char *timestamp_text(uint64_t moment, char text[TIMESTAMP_TEXT_BYTES])
{
    struct tm local;
    if (moment > INT64_MAX || !localtime_r(&(time_t){(time_t)moment}, &local) ||
        !strftime(text, TIMESTAMP_TEXT_BYTES, "%FT%T%z", &local)) {
        snprintf(text, TIMESTAMP_TEXT_BYTES, "%" PRIu64 " s after 1970", moment);
    }
    return text;
}
