// The state of a sheet that is being read, which sheet.c and sheet_headings.c share.
#pragma once

#include <regex.h>

#include "client/cli/text/cells.h"
#include "client/cli/text/numeral.h"

enum pattern {
    ONE_NUMBER,
    HUNDREDS,
    JOINED,
    GROUPED,
    VALUE,
    INDEX,
    PATTERN_COUNT
};

// How many cells a row has.
struct width {
    size_t cells;
    size_t filled; // up to the last that is not empty
};

struct sheet {
    const char *name;
    struct sheet_options options;
    const char *elsewhere; // follows the advice to give an option
    struct error *error;
    struct cells cells;
    regex_t patterns[PATTERN_COUNT];

    size_t column;        // from 1, or 0 for all
    struct width header;  // zero if there is none
    struct excerpt index; // the header, if its first column seems to number the rows
    struct width first;   // of the first row of numbers

    ARRAY(union {
        int64_t integer;
        double real;
    })
    numbers;
    bool has_reals;
    size_t rows, columns;
    bool is_ragged;

    bool has_text;          // in the other columns
    struct excerpt comment; // the first below the header

    // The first row or cell that has two readings, and whether anything has ruled one out.
    struct doubt {
        struct excerpt first;
        bool is_settled;
    } separators, points;
};

bool sheet_matches(const struct sheet *sheet, enum pattern pattern, struct text text);
bool sheet_is_number(const struct sheet *sheet, const char *cell);

// These two are about the present row. One that begins with '#' is no comment if it has a number in
// the column that was asked for.
bool sheet_is_comment(const struct sheet *sheet);
bool sheet_has_text(const struct sheet *sheet);

enum status sheet_refuse(struct sheet *sheet, struct excerpt excerpt, const char *why);
void sheet_note(const struct sheet *sheet, struct excerpt excerpt, const char *what);

// Passes the titles and the header. Returns whether it has come to a row of numbers.
bool sheet_skip_headings(struct sheet *sheet);

// Whether the row's cells, from `first` on, are 0, 1, 2 and so on, as pandas heads unnamed columns.
bool sheet_counts_from_zero(const struct sheet *sheet, size_t first);
