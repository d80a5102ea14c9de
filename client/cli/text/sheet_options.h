// The options that say how to read numbers from text.
#pragma once

#include "client/cli/support/parse.h"

// Zero is the default.
struct sheet_options {
    enum {
        SHEET_TABLE,  // rows of one length. A single row or column has one axis
        SHEET_MATRIX, // the same, always with two axes
        SHEET_LIST,   // rows may differ in length
    } wanted;
    const char *column; // a heading, or a position from 1
    char separator;
    bool decimal_comma;
    bool decimal_point;
    bool header; // the first row is one, even if it holds numbers
};

parse_fn sheet_parse_separator; // char

// Rows for the option table of a command whose `settings` have these as `sheet`.
// clang-format off
#define SHEET_OPTIONS(settings) SHEET_OPTIONS_AT(offsetof(settings, sheet))
#define SHEET_OPTIONS_AT(base)                                                                     \
    {"column", "NAME|N", parse_text, (base) + offsetof(struct sheet_options, column),              \
     "of text: read this column alone, counted from 1"},                                           \
    {"header", NULL, parse_flag, (base) + offsetof(struct sheet_options, header),                  \
     "of text: the first row is a header, even of numbers"},                                       \
    {"separator", "S", sheet_parse_separator, (base) + offsetof(struct sheet_options, separator),  \
     "of text: comma, semicolon, tab, space or bar"},                                              \
    {"decimal-comma", NULL, parse_flag, (base) + offsetof(struct sheet_options, decimal_comma),    \
     "of text: 1,5 is one and a half"},                                                            \
    {"decimal-point", NULL, parse_flag, (base) + offsetof(struct sheet_options, decimal_point),    \
     "of text: 1.234 is a little over one"}
// clang-format on
