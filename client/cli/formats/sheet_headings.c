// Tells the titles and the header of a sheet from its first row of numbers.
#include "client/cli/formats/sheet_private.h"

// A cell that stands for a value, even a damaged or a missing one, is no heading.
static bool is_value(const struct sheet *sheet, struct text cell)
{
    long double number;
    return sheet_read_cell(sheet, cell, &number) != NUMERAL_NONE ||
           sheet_matches(sheet, MISSING, cell);
}

// pandas heads columns that have no names with 0, 1, 2 and so on.
bool sheet_counts_from_zero(const struct sheet *sheet, size_t first)
{
    for (size_t i = first; i < sheet->cells.filled; i++) {
        long double number;
        if (sheet_read_cell(sheet, sheet->cells.list.items[i], &number) != NUMERAL_INTEGER ||
            number != (long double)(i - first)) {
            return false;
        }
    }
    return true;
}

static bool is_heading(const struct sheet *sheet)
{
    const struct cells *cells = &sheet->cells;
    const struct text *list = cells->list.items;
    if (cells->bracketed) {
        return false;
    }
    if (cells->filled > 1 && list[0].size == 0 && sheet_counts_from_zero(sheet, 1)) {
        return true;
    }
    if (sheet->column) {
        return sheet->column > cells->filled
                   ? !is_value(sheet, list[0]) && !is_value(sheet, list[cells->filled - 1])
                   : !is_value(sheet, list[sheet->column - 1]);
    }
    // Between spaces, a number may well be a word of a title.
    long double number;
    for (size_t i = 1; i < cells->filled && cells->separator != ' '; i++) {
        if (sheet_read_cell(sheet, list[i], &number) != NUMERAL_NONE) {
            return false;
        }
    }
    return !is_value(sheet, list[0]) && (list[0].size || !is_value(sheet, list[cells->filled - 1]));
}

static size_t find_heading(const struct cells *cells, const char *name)
{
    for (size_t i = 0; i < cells->filled; i++) {
        if (text_is(cells->list.items[i], name)) {
            return i + 1;
        }
    }
    return 0;
}

bool sheet_skip_headings(struct sheet *sheet)
{
    struct cells *cells = &sheet->cells;
    const char *name = sheet->options.column;
    uint64_t position = 0;
    if (name && parse_whole(name, 1, UINT32_MAX, &position, &(struct error){0}) == STATUS_OK) {
        sheet->column = position;
    }
    struct text worded = {0}; // such as "about 1.5", between a header and the numbers
    for (bool forced = sheet->options.header; cells_next_row(cells, sheet->error); forced = false) {
        if (name && !sheet->column) {
            sheet->column = find_heading(cells, name);
        } else if (!forced && !is_heading(sheet)) {
            return !worded.size ||
                   sheet_refuse(sheet, worded,
                                "may be a heading or a value; remove the row, or its word") ==
                       STATUS_OK;
        } else if (!forced && strcspn(cells->row.data, "0123456789") < cells->row.size) {
            sheet_note(sheet, cells->row, "is taken as a heading");
        }
        bool is_worded = sheet->headings && !name && sheet_matches(sheet, WORDED, cells->row);
        worded = is_worded ? cells->row : (struct text){0};
        sheet->headings = cells->filled;
        bool has_index = cells->filled > 1 && sheet_matches(sheet, INDEX, cells->list.items[0]);
        sheet->index = has_index ? cells->row : (struct text){0};
    }
    if (name && !sheet->column) {
        error_set(sheet->error, STATUS_NOT_FOUND,
                  "no column is headed '%s'; give its exact heading, or its position from 1", name);
    }
    return false;
}
