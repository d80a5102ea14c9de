// Cuts text into rows, and those into cells, by libcsv. The text is never changed.
#pragma once

#include <csv.h>

#include "client/cli/text/sheet_options.h"
#include "proto/array.h"
#include "proto/message.h"

// A piece of the text, to quote in a message.
struct excerpt {
    struct text text;
    size_t line; // from 1, or 0 for no excerpt
};

// What a row that begins with '#' looks like.
enum comment {
    COMMENT_NONE,     // also for a spreadsheet's error, such as #N/A
    COMMENT_POSSIBLE, // as "#1001,10"
    COMMENT_PLAIN,    // as "# measured twice"
};

// Where reading goes on. It may be saved, and put back.
struct cells_place {
    const char *next;
    size_t line;
    size_t depth; // of brackets
};

struct cells {
    const struct sheet_options *options;
    struct error *error;
    char separator;    // ' ' stands for any run of blanks
    bool is_bracketed; // rows end at brackets, and may run over several lines
    struct cells_place place;

    // The present row.
    struct excerpt row;
    enum comment comment;
    bool follows_blank;
    bool is_indexed;      // it began with "[1] ", as R prints it
    ARRAY(size_t) starts; // of each cell in `bytes`
    ARRAY(char) bytes;
    size_t filled; // how many cells there are, up to the last one that is not empty

    struct csv_parser parser;
    bool has_ended; // the parser has come to the end of the row
    ARRAY(char) scratch;
};

// Finds how the text, which ends in a NUL, is laid out.
void cells_open(struct cells *cells, const char *text, const struct sheet_options *options,
                struct error *error);
void cells_close(struct cells *cells);

// Steps to the next row that is not blank. False at the end, or after an error.
bool cells_next_row(struct cells *cells);

// A cell without its quotes and the blanks around it, which lasts until the next row. Past the
// row's end it is empty.
const char *cells_at(const struct cells *cells, size_t index);
