// Reads numbers as people type and export them: row after row, below the headings.
// docs/formats.md has the rules.
#include "client/cli/text/sheet.h"

#include <stdlib.h>

#include "client/cli/support/diagnostic.h"
#include "client/cli/text/sheet_private.h"

// The start of a cell or a row, for "%.*s".
#define START_OF(text) (int)((text).size < 60 ? (text).size : 60), (text).data

#define WIDE_DIGIT "[^a-z]*\xef\xbc[\x90-\x99]"
#define WITH_COMMA "[^0-9,. ]*([0-9]+|[0-9]{1,3}([ .][0-9]{3})+)(,[0-9]+(e[-+]?[0-9]+)?)?"
#define WITH_GROUPS "[^0-9,. ]*[0-9]{1,3}([, ][0-9]{3}|,[0-9]{2},[0-9]{3})*(\\.[0-9]+)?"

static const char *const patterns[] = {
    // A row whose separators could all be decimal commas, or all thousands separators.
    [ONE_NUMBER] =
        "^ *(" WITH_COMMA "(, +" WITH_COMMA ")*|" WITH_GROUPS "(, +" WITH_GROUPS ")*)[, ]*$",
    // Such a row that is clearly a list of separate numbers.
    [HUNDREDS] = "^ *[1-9][0-9]{2}([, ][1-9][0-9]{2}){2,}[, ]*$",
    // Digits that a comma or a space may be joining into one number.
    [JOINED] = "[0-9],[0-9]|(^|[^0-9.])[0-9]{1,3} [0-9]{3}",
    // A number whose point may be a thousands separator.
    [GROUPED] = "^[^0-9.]*[1-9][0-9]{0,2}\\.[0-9]{3}$",
    // What stands in the place of a number: a mark for a missing one, or digits with a unit.
    [VALUE] = "^(" WIDE_DIGIT ".*|n/?a|null|none|true|false|#[^ ]+|[-?]|[^a-z]*[0-9][^a-z]*|"
              "[-+.0-9][^ ]*[0-9a-z])$",
    // The heading of a column that numbers the rows.
    [INDEX] = "^(|id|index|idx|row|no\\.?|unnamed: 0)$",
};

enum status sheet_parse_separator(const char *text, void *target, struct error *error)
{
    static const char *const names[][2] = {
        {"comma", ","}, {"semicolon", ";"}, {"tab", "\t"}, {"space", " "}, {"bar", "|"}};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strcmp(text, names[i][0]) == 0 || strcmp(text, names[i][1]) == 0) {
            *(char *)target = names[i][1][0];
            return STATUS_OK;
        }
    }
    return error_set(error, STATUS_INVALID, "'%s' is not comma, semicolon, tab, space or bar",
                     text);
}

bool sheet_matches(const struct sheet *sheet, enum pattern pattern, struct text text)
{
    char copy[256];
    return text.size < sizeof copy &&
           snprintf(copy, sizeof copy, "%.*s", TEXT_ARGUMENTS(text)) >= 0 &&
           regexec(&sheet->patterns[pattern], copy, 0, NULL, 0) == 0;
}

enum status sheet_refuse(struct sheet *sheet, struct excerpt excerpt, const char *why)
{
    return error_set(sheet->error, STATUS_INVALID, "line %zu: '%.*s' %s%s", excerpt.line,
                     START_OF(excerpt.text), why, strstr(why, " --") ? sheet->elsewhere : "");
}

void sheet_note(const struct sheet *sheet, struct excerpt excerpt, const char *what)
{
    diagnostic_print("%s: line %zu: '%.*s' %s", sheet->name, excerpt.line, START_OF(excerpt.text),
                     what);
}

static char decimal_mark(const struct sheet *sheet)
{
    return sheet->options.decimal_comma ? ',' : '.';
}

bool sheet_is_number(const struct sheet *sheet, const char *cell)
{
    long double number;
    return numeral_read(cell, decimal_mark(sheet), &number) != NUMERAL_NONE;
}

bool sheet_is_comment(const struct sheet *sheet)
{
    const struct cells *cells = &sheet->cells;
    return cells->comment == COMMENT_PLAIN ||
           (cells->comment && !(sheet->column && cells->filled > 1 &&
                                sheet_is_number(sheet, cells_at(cells, sheet->column - 1))));
}

bool sheet_has_text(const struct sheet *sheet)
{
    for (size_t i = 0; i < sheet->cells.filled; i++) {
        const char *cell = cells_at(&sheet->cells, i);
        if (cell[0] && !sheet_is_number(sheet, cell)) {
            return true;
        }
    }
    return false;
}

// ---- Cells

// The cell as it stands in the present row, or else that whole row.
static struct excerpt locate(const struct sheet *sheet, const char *cell)
{
    struct excerpt row = sheet->cells.row;
    const char *found = memmem(row.text.data, row.text.size, cell, strlen(cell));
    return found && cell[0] ? (struct excerpt){{found, strlen(cell)}, row.line} : row;
}

static const char *explain_cell(const struct sheet *sheet, const char *cell)
{
    long double number;
    if (!cell[0]) {
        return "has an empty cell; fill in a number or nan, or pick a --column";
    }
    if (strcmp(cell, "...") == 0) {
        return "stands for numbers that were not printed; use numpy.save";
    }
    if (!sheet->options.decimal_comma && numeral_read(cell, ',', &number) != NUMERAL_NONE) {
        return "has a comma; give --decimal-comma if it is the decimal mark, or else save the "
               "numbers without thousands separators";
    }
    if (!cell[strspn(cell, "0123456789+-.,' _\xc2\xa0\xe2\x80\xaf")]) {
        return "is not a plain number; use one decimal mark, one kind of separator between "
               "numbers, and no thousands separators";
    }
    return "is not a number; correct or remove it, or pick a --column";
}

static enum status add_number(struct sheet *sheet, const char *cell)
{
    long double number;
    enum numeral numeral = numeral_read(cell, decimal_mark(sheet), &number);
    if (numeral == NUMERAL_NONE || numeral == NUMERAL_TOO_LARGE) {
        return sheet_refuse(sheet, locate(sheet, cell),
                            numeral == NUMERAL_NONE ? explain_cell(sheet, cell)
                                                    : "is too large for 64 bits");
    }
    if (!array_reserve(&sheet->numbers, 1)) {
        return error_no_memory(sheet->error);
    }
    if (numeral == NUMERAL_REAL && !sheet->has_reals) {
        sheet->has_reals = true;
        for (size_t i = 0; i < sheet->numbers.count; i++) {
            sheet->numbers.items[i].real = (double)sheet->numbers.items[i].integer;
        }
    }
    if (sheet->has_reals) {
        sheet->numbers.items[sheet->numbers.count++].real = (double)number;
    } else {
        sheet->numbers.items[sheet->numbers.count++].integer = (int64_t)number;
    }
    struct doubt *doubt = &sheet->points;
    if (!doubt->is_settled && strchr(cell, '.')) {
        doubt->is_settled = !sheet_matches(sheet, GROUPED, text_of(cell));
        doubt->first = doubt->first.line ? doubt->first : locate(sheet, cell);
    }
    return STATUS_OK;
}

// Hand-typed text mixes tabs with spaces.
static enum status add_words(struct sheet *sheet, const char *cell)
{
    if (!strchr(cell, ' ') || sheet_matches(sheet, JOINED, text_of(cell))) {
        return add_number(sheet, cell);
    }
    char *copy = strdup(cell);
    char *rest = copy;
    for (char *word; rest && !sheet->error->status && (word = strtok_r(rest, " ", &rest));) {
        add_number(sheet, word);
    }
    enum status status = copy ? sheet->error->status : error_no_memory(sheet->error);
    free(copy);
    return status;
}

// ---- Rows

// A cell too many or too few would move another column's value into the one that was asked for.
static bool lines_up(const struct sheet *sheet)
{
    const struct cells *cells = &sheet->cells;
    struct width header = sheet->header.cells ? sheet->header : sheet->first;
    if (cells->separator == ' ') {
        return cells->filled == header.filled;
    }
    return (cells->starts.count == sheet->first.cells && cells->filled <= header.cells) ||
           (cells->filled == header.filled && sheet->column == header.filled);
}

static enum status add_column(struct sheet *sheet)
{
    const struct cells *cells = &sheet->cells;
    if (sheet->column > cells->starts.count) {
        return sheet_refuse(sheet, cells->row, "does not reach the column that was asked for");
    }
    if (!lines_up(sheet)) {
        return sheet_refuse(
            sheet, cells->row,
            "has another number of cells than the rows above, so its columns cannot be told apart");
    }
    sheet->has_text = sheet->has_text || sheet_has_text(sheet);
    return add_number(sheet, cells_at(cells, sheet->column - 1));
}

// A plain list may have lines of any length. A table may not.
static enum status refuse_uneven(struct sheet *sheet, size_t columns)
{
    const struct cells *cells = &sheet->cells;
    size_t headings = sheet->header.filled;
    bool is_table = headings == sheet->columns ||
                    (cells->starts.count == sheet->first.cells && cells->separator != '\t');
    bool is_list =
        (!is_table || sheet->separators.first.line) && (headings < 2 || headings != columns);
    if (sheet->options.wanted == SHEET_LIST && (is_list || cells->is_indexed)) {
        return STATUS_OK;
    }
    char why[160];
    snprintf(
        why, sizeof why, "has %zu numbers, and the first row has %zu; fill in the empty cells%s",
        columns, sheet->columns,
        cells->separator == ',' ? ", or give --decimal-comma if that is what the commas are" : "");
    return sheet_refuse(sheet, cells->row, why);
}

static void doubt_separators(struct sheet *sheet)
{
    struct doubt *doubt = &sheet->separators;
    struct excerpt row = sheet->cells.row;
    if (doubt->is_settled || sheet->cells.filled == 1) {
        return;
    }
    doubt->is_settled =
        !sheet_matches(sheet, ONE_NUMBER, row.text) || !sheet_matches(sheet, JOINED, row.text);
    if (!doubt->first.line && !sheet_matches(sheet, HUNDREDS, row.text)) {
        doubt->first = row;
    }
}

static enum status add_row(struct sheet *sheet)
{
    const struct cells *cells = &sheet->cells;
    if (sheet_is_comment(sheet)) {
        sheet->comment = sheet->comment.line ? sheet->comment : cells->row;
        if (cells->comment == COMMENT_POSSIBLE) {
            sheet_note(sheet, cells->row, "is taken as a comment");
        }
        return STATUS_OK;
    }
    size_t before = sheet->numbers.count;
    doubt_separators(sheet);
    if (sheet->column) {
        add_column(sheet);
    }
    for (size_t i = 0; i < cells->filled && !sheet->column && !sheet->error->status; i++) {
        (cells->separator == '\t' ? add_words : add_number)(sheet, cells_at(cells, i));
    }
    size_t columns = sheet->numbers.count - before;
    sheet->columns = sheet->rows++ ? sheet->columns : columns;
    sheet->is_ragged |= columns != sheet->columns;
    return columns == sheet->columns ? sheet->error->status : refuse_uneven(sheet, columns);
}

static enum status settle_doubts(struct sheet *sheet)
{
    bool is_headed = sheet->header.filled > 1 && sheet->header.filled == sheet->columns &&
                     !sheet->is_ragged && sheet->cells.separator != ' ';
    struct excerpt row = sheet->separators.first;
    if (row.line && !sheet->separators.is_settled && !is_headed) {
        if (sheet->options.wanted == SHEET_MATRIX) {
            sheet_note(sheet, row, "is taken as a row of several numbers");
        } else {
            sheet_refuse(sheet, row,
                         "may be one number or several. For one, give --decimal-comma, or remove "
                         "the thousands separators; for several, give --separator comma or space");
        }
    }
    if (sheet->points.first.line && !sheet->points.is_settled) {
        sheet_refuse(sheet, sheet->points.first,
                     "may have a thousands separator, as files with semicolons often do; remove "
                     "those, or give --decimal-point");
    }
    if (sheet->comment.line && sheet->has_text) {
        sheet_refuse(sheet, sheet->comment,
                     "may be a comment or a row, since the table has text; remove it, or put its "
                     "first cell in quotes");
    }
    return sheet->error->status;
}

static enum status read_rows(struct sheet *sheet)
{
    struct cells *cells = &sheet->cells;
    const struct sheet_options *options = &sheet->options;
    if (!sheet_skip_headings(sheet)) {
        return cells->is_bracketed ? sheet->error->status
                                   : error_set(sheet->error, STATUS_INVALID,
                                               "it has no row that begins with a number");
    }
    bool splits_numbers =
        cells->separator == ' ' || (cells->separator == ',' && !options->decimal_comma);
    sheet->separators.is_settled = !splits_numbers || options->separator || cells->is_bracketed ||
                                   cells->is_indexed || (sheet->column && sheet->header.filled > 1);
    sheet->points.is_settled = cells->separator != ';' || options->decimal_point;
    struct excerpt first = cells->row;
    bool may_be_header =
        !sheet->header.cells && !cells->is_bracketed && sheet_counts_from_zero(sheet, 0);
    while (add_row(sheet) == STATUS_OK && cells_next_row(cells)) {
    }
    if (!sheet->error->status && may_be_header && sheet->has_reals) {
        sheet_note(sheet, first, "is taken as numbers; --header skips it");
    }
    return sheet->error->status ? sheet->error->status : settle_doubts(sheet);
}

static struct shape shape_of(const struct sheet *sheet)
{
    bool has_two_axes = sheet->options.wanted == SHEET_MATRIX ||
                        (sheet->rows > 1 && sheet->columns > 1 && !sheet->is_ragged);
    return has_two_axes ? (struct shape){2, {sheet->rows, sheet->columns}}
                        : (struct shape){1, {sheet->numbers.count}};
}

enum status sheet_read(const char *name, const char *text, const struct sheet_options *options,
                       struct ndarray *array, struct error *error)
{
    struct sheet sheet = {
        .name = name,
        .options = options ? *options : (struct sheet_options){0},
        .elsewhere = options ? "" : " (an option of 'kiln buffer put')",
        .error = error,
    };
    size_t compiled = 0;
    while (compiled < PATTERN_COUNT && regcomp(&sheet.patterns[compiled], patterns[compiled],
                                               REG_EXTENDED | REG_ICASE | REG_NOSUB) == 0) {
        compiled++;
    }
    cells_open(&sheet.cells, text, &sheet.options, error);
    if (compiled < PATTERN_COUNT || !array_reserve(&sheet.numbers, 1)) {
        error_no_memory(error);
    } else if (read_rows(&sheet) == STATUS_OK) {
        ndarray_init(array, sheet.has_reals ? SCALAR_FLOAT64 : SCALAR_INT64, shape_of(&sheet),
                     error);
        array->kind = NDARRAY_TEXT;
    }
    array->data = array->storage = sheet.numbers.items;
    cells_close(&sheet.cells);
    while (compiled) {
        regfree(&sheet.patterns[--compiled]);
    }
    return error->status;
}
