// Reads the number in a cell of text.
#pragma once

#define UNICODE_MINUS "\xe2\x88\x92"

enum numeral {
    NUMERAL_NONE,
    NUMERAL_TOO_LARGE,
    NUMERAL_INTEGER,
    NUMERAL_REAL,
};

// `mark` is the decimal mark. A long double holds every int64 and every double exactly.
enum numeral numeral_read(const char *cell, char mark, long double *number);
