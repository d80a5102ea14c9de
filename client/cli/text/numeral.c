// Reads the number in a cell of text.
#include "client/cli/text/numeral.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_NUMERAL = 400 // the largest double, written out, has 309 digits
};

enum numeral numeral_read(const char *cell, char mark, long double *number)
{
    char text[LONGEST_NUMERAL + 1];
    size_t size = 0;
    for (const char *next = cell; *next; next++) {
        if (size == LONGEST_NUMERAL || (*next != mark && strchr(".xX(", *next))) {
            return NUMERAL_NONE; // strtod would take more than decimal numbers
        }
        if (strncmp(next, UNICODE_MINUS, strlen(UNICODE_MINUS)) == 0) {
            next += strlen(UNICODE_MINUS) - 1;
            text[size++] = '-';
        } else {
            text[size++] = (char)(*next == mark ? '.' : *next);
        }
    }
    text[size] = '\0';
    char *end;
    errno = 0;
    long long integer = strtoll(text, &end, 10);
    if (size && !*end) {
        *number = (long double)integer;
        return errno ? NUMERAL_TOO_LARGE : NUMERAL_INTEGER;
    }
    errno = 0;
    *number = strtod(text, &end);
    if (!size || *end) {
        return NUMERAL_NONE;
    }
    return errno && isinf(*number) ? NUMERAL_TOO_LARGE : NUMERAL_REAL;
}
