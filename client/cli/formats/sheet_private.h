// The state of a sheet that is being read, which sheet.c and sheet_headings.c share.
#pragma once

#include <regex.h>

#include "client/cli/formats/cells.h"
#include "client/cli/formats/sheet_options.h"

enum pattern {
    ONE_NUMBER,
    HUNDREDS,
    JOINED,
    GROUPED,
    MISSING,
    WORDED,
    INDEX,
    PATTERN_COUNT
};

struct sheet {
    const char *name;
    struct sheet_options options;
    const char *elsewhere; // follows the advice to give an option
    struct error *error;
    struct cells cells;
    regex_t patterns[PATTERN_COUNT];

    size_t column;     // from 1, or 0 for all
    size_t headings;   // the cells in the last row above the numbers
    struct text index; // that row, if its first column seems to number the rows

    ARRAY(union {
        int64_t integer;
        double real;
    })
    numbers;
    bool has_reals;
    size_t rows, width, first_cells;
    bool ragged;

    // The first row or cell that has two readings, and whether anything has ruled one out.
    struct doubt {
        struct text text;
        bool settled;
    } separators, points;
};

bool sheet_matches(const struct sheet *sheet, enum pattern pattern, struct text text);
enum numeral sheet_read_cell(const struct sheet *sheet, struct text cell, long double *number);

// Both quote `text`, with its line.
enum status sheet_refuse(struct sheet *sheet, struct text text, const char *why);
void sheet_note(const struct sheet *sheet, struct text text, const char *what);

// Passes the titles and the header. Returns whether a row of numbers follows.
bool sheet_skip_headings(struct sheet *sheet);

// Whether the row's cells, from `first` on, are 0, 1, 2 and so on.
bool sheet_counts_from_zero(const struct sheet *sheet, size_t first);
