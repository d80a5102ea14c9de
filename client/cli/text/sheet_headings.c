// Finds a sheet's header and its first row of numbers. Only what is above the header is a title.
#include <strings.h>

#include "client/cli/text/sheet_private.h"

// A cell that stands for a value, even a damaged or a missing one, is no heading.
static bool is_value(const struct sheet *sheet, size_t index)
{
    const char *cell = cells_at(&sheet->cells, index);
    return sheet_is_number(sheet, cell) || sheet_matches(sheet, VALUE, text_of(cell));
}

bool sheet_counts_from_zero(const struct sheet *sheet, size_t first)
{
    for (size_t i = first; i < sheet->cells.filled; i++) {
        long double number;
        if (numeral_read(cells_at(&sheet->cells, i), '.', &number) != NUMERAL_INTEGER ||
            number != (long double)(i - first)) {
            return false;
        }
    }
    return sheet->cells.filled > 1;
}

static bool has_number(const struct sheet *sheet)
{
    for (size_t i = 0; i < sheet->cells.filled; i++) {
        if (sheet_is_number(sheet, cells_at(&sheet->cells, i))) {
            return true;
        }
    }
    return false;
}

static bool holds_values(const struct sheet *sheet)
{
    const struct cells *cells = &sheet->cells;
    bool starts_empty = !cells_at(cells, 0)[0];
    if (starts_empty && sheet_counts_from_zero(sheet, 1)) {
        return false;
    }
    if (sheet->column && sheet->column <= cells->filled) {
        return is_value(sheet, sheet->column - 1) || sheet_is_number(sheet, cells_at(cells, 0));
    }
    if (sheet->column || starts_empty) {
        return is_value(sheet, 0) || is_value(sheet, cells->filled - 1);
    }
    // Between spaces, a number may well be a word of a title.
    return is_value(sheet, 0) || (cells->separator != ' ' && has_number(sheet));
}

// How many of the row's cells are the name. `column` gets the position of the last.
static size_t count_heading(const struct cells *cells, const char *name,
                            int (*compare)(const char *, const char *), size_t *column)
{
    // numpy.savetxt writes the header as a comment.
    size_t first = cells->separator == ' ' && strcmp(cells_at(cells, 0), "#") == 0;
    size_t count = 0;
    for (size_t i = first; i < cells->filled; i++) {
        const char *cell = cells_at(cells, i);
        if (compare(cell, name) == 0 || (i == 0 && compare(cell + strspn(cell, "# "), name) == 0)) {
            *column = i + 1 - first;
            count++;
        }
    }
    return count;
}

static void take_header(struct sheet *sheet)
{
    const struct cells *cells = &sheet->cells;
    size_t mark = cells->comment && cells->separator == ' ' && !cells_at(cells, 0)[1];
    sheet->header = (struct width){cells->starts.count - mark, cells->filled - mark};
    if (cells->filled > 1 && sheet_matches(sheet, INDEX, text_of(cells_at(cells, 0)))) {
        sheet->index = cells->row;
    }
}

// A title or a comment may have the name too, so the header is the last row of words that has it.
// Reading goes on just below that.
static void find_named_header(struct sheet *sheet, const char *name)
{
    struct cells *cells = &sheet->cells;
    struct cells_place below = cells->place;
    struct excerpt header = {0};
    size_t count = 0;
    bool is_comment = true;
    while (cells_next_row(cells) && (!count || cells->comment || !has_number(sheet))) {
        size_t column = 0;
        size_t found = count_heading(cells, name, strcmp, &column);
        found = found ? found : count_heading(cells, name, strcasecmp, &column);
        if (found && (is_comment || !cells->comment)) {
            take_header(sheet);
            header = cells->row;
            sheet->column = column;
            count = found;
            is_comment = cells->comment;
            below = cells->place;
        }
    }
    cells->place = below;
    if (count == 0) {
        error_set(sheet->error, STATUS_NOT_FOUND,
                  "no column is headed '%s'; give its heading, or its position from 1", name);
    } else if (count > 1) {
        sheet_refuse(sheet, header, "has that heading twice; give the column's position from 1");
    }
}

static bool next_uncommented(struct sheet *sheet)
{
    while (cells_next_row(&sheet->cells)) {
        if (!sheet_is_comment(sheet)) {
            return true;
        }
        if (sheet->header.cells && !sheet->comment.line) {
            sheet->comment = sheet->cells.row;
        }
    }
    return false;
}

// What the rows above the numbers have shown so far.
struct headings {
    bool is_settled;         // the options say which row is the header
    bool is_found;           // there is a header
    bool has_units;          // the table could have a second row of headings
    struct excerpt doubtful; // the last row, if only an empty cell kept it from being numbers
};

// The header is the first row of words that is as wide as the table, or else the last.
static void pass_heading(struct sheet *sheet, struct headings *headings)
{
    const struct cells *cells = &sheet->cells;
    bool fits = cells->filled >= sheet->first.filled && cells->filled <= sheet->first.cells;
    fits |= sheet->column && cells->starts.count == sheet->first.cells && cells->filled > 1 &&
            cells->filled >= sheet->column;
    fits &= cells->row.text.data[cells->row.text.size - 1] != ':';
    bool starts_anew = fits && cells->follows_blank && !headings->is_settled;
    bool is_doubtful = headings->is_found && !starts_anew;
    if (is_doubtful && !(fits && headings->has_units && !has_number(sheet))) {
        sheet_refuse(sheet, cells->row,
                     "may be a heading or a value; remove the row, or name it with --column");
    } else if (headings->is_found ||
               strcspn(cells->row.text.data, "0123456789\r\n") < cells->row.text.size) {
        sheet_note(sheet, cells->row, "is taken as a heading");
    }
    if (is_doubtful) {
        return;
    }
    headings->is_found = fits;
    sheet->header = (struct width){0};
    sheet->comment = sheet->index = headings->doubtful = (struct excerpt){0};
    if (fits || (cells->separator != ' ' && cells->filled > 1)) {
        take_header(sheet);
    }
    if (sheet->column > cells->filled && cells->starts.count == sheet->first.cells) {
        headings->doubtful = cells->row;
    }
}

bool sheet_skip_headings(struct sheet *sheet)
{
    struct cells *cells = &sheet->cells;
    const char *name = sheet->options.column;
    uint64_t position = 0;
    struct headings headings = {0};
    if (name && parse_whole(name, 1, UINT32_MAX, &position, &(struct error){0})) {
        find_named_header(sheet, name);
    } else {
        sheet->column = position;
        if (sheet->options.header && next_uncommented(sheet)) {
            take_header(sheet);
        }
    }
    headings.is_settled = headings.is_found = sheet->header.cells;

    // The rows above the numbers are judged by the first of those, so they are read twice.
    const struct cells_place top = cells->place;
    size_t above = 0;
    for (; next_uncommented(sheet) && !cells->is_bracketed && !holds_values(sheet); above++) {
    }
    if (!cells->filled || sheet->error->status) {
        return false;
    }
    sheet->first = (struct width){cells->starts.count, cells->filled};
    headings.has_units = cells->filled > 1 && !sheet_has_text(sheet);
    cells->place = top;
    for (; next_uncommented(sheet) && above > 0; above--) {
        pass_heading(sheet, &headings);
    }
    if (headings.doubtful.line) {
        sheet_refuse(sheet, headings.doubtful, "has an empty cell; fill in a number or nan");
    }
    if (sheet->index.line && !sheet->column) {
        sheet_refuse(sheet, sheet->index,
                     "begins with an index column; save the table without it (index=False in "
                     "pandas), or pick a --column");
    }
    return !sheet->error->status;
}
