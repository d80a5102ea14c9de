// Cuts text into rows and cells, and reads the number in a cell. The text is never changed.
#pragma once

#include "proto/array.h"
#include "proto/message.h"

struct cells {
    const char *start; // of the whole text, which ends in a NUL
    const char *next;
    char separator; // ',', ';', '\t', or ' ' for any run of blanks
    bool bracketed; // rows end at brackets, and may run over several lines

    struct text row;
    ARRAY(struct text) list; // the row's cells, without quotes and the blanks around them
    size_t filled;           // how many, up to the last one that is not empty
};

// Finds how the text is laid out. A `separator` of 0 is worked out too. Free `list.items` when
// done.
void cells_open(struct cells *cells, const char *text, char separator, bool decimal_comma);

// Steps to the next row that is neither blank nor a comment. False at the end, or on an error.
bool cells_next_row(struct cells *cells, struct error *error);

// The line, from 1, that holds a place in the text.
size_t cells_line(const struct cells *cells, const char *place);

enum numeral {
    NUMERAL_NONE,
    NUMERAL_TOO_LARGE,
    NUMERAL_INTEGER,
    NUMERAL_REAL,
};

// `mark` is the decimal mark. A long double holds every int64 and every double exactly.
enum numeral cells_number(struct text cell, char mark, long double *number);
