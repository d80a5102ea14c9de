// Reads times from files' names, and finds the nearest of many.
#include "client/cli/calibration/timed_name.h"

#include <ctype.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

// In seconds this is the year 5138, and in the next finer unit it is 1973.
#define LATEST_SECONDS 1e11

enum {
    EPOCH_DIGITS = 10
};

double time_in_seconds(double stamp)
{
    for (int unit = 0; unit < 3 && stamp > LATEST_SECONDS; unit++) {
        stamp /= 1000;
    }
    return stamp;
}

double time_of_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    double time = NAN;
    for (const char *next = slash ? slash + 1 : path; *(next += strcspn(next, DIGITS));) {
        size_t length = strspn(next, DIGITS);
        bool has_point = next[length] == '.' && isdigit((unsigned char)next[length + 1]);
        length += has_point ? 1 + strspn(next + length + 1, DIGITS) : 0;
        if (has_point || (length >= EPOCH_DIGITS && next[0] != '0')) {
            char number[64]; // a copy, so that what follows cannot be read as an exponent
            snprintf(number, sizeof number, "%.*s", (int)length, next);
            time = time_in_seconds(strtod(number, NULL));
        }
        next += length;
    }
    return time;
}

static double time_at(const void *items, size_t size, size_t index)
{
    return *(const double *)((const char *)items + index * size);
}

size_t time_find_nearest(const void *items, size_t count, size_t size, double wanted)
{
    size_t low = 0;
    size_t high = count - 1;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (time_at(items, size, middle) <= wanted) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return wanted - time_at(items, size, low) <= time_at(items, size, high) - wanted ? low : high;
}

int time_compare(const void *left, const void *right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}
