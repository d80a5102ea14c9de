// Reads numbers as people type and export them: row after row, below the headings.
#include "client/cli/formats/sheet.h"

#include <stdlib.h>

#include "client/cli/formats/sheet_private.h"
#include "client/cli/support/diagnostic.h"

// The start of a cell or a row, for "%.*s".
#define EXCERPT(text) (int)((text).size < 60 ? (text).size : 60), (text).data

#define WIDE_DIGIT "[^a-z]*\xef\xbc[\x90-\x99]"
#define WITH_COMMA "[^0-9,. ]*([0-9]+|[0-9]{1,3}([ .][0-9]{3})+)(,[0-9]+(e[-+]?[0-9]+)?)?"
#define WITH_GROUPS "[^0-9,. ]*[0-9]{1,3}([, ][0-9]{3}|,[0-9]{2},[0-9]{3})*(\\.[0-9]+)?"

static const char *const patterns[] = {
    // A row whose separators could all be decimal commas, or all thousands separators.
    [ONE_NUMBER] =
        "^ *(" WITH_COMMA "(, +" WITH_COMMA ")*|" WITH_GROUPS "(, +" WITH_GROUPS ")*)[, ]*$",
    // Such a row that is clearly a list of separate numbers.
    [HUNDREDS] = "^ *[1-9][0-9]{2}([, ][1-9][0-9]{2}){2,}[, ]*$",
    [JOINED] = "[0-9],[0-9]|(^|[^0-9.])[0-9]{1,3} [0-9]{3}",
    [GROUPED] = "^[^0-9.]*[1-9][0-9]{0,2}\\.[0-9]{3}$",
    [MISSING] = "^(" WIDE_DIGIT
                ".*|n/?a|null|none|true|false|#[a-z/0]+[!?]?|[-?]|[^a-z]*[0-9][^a-z]*|[-+.0-9][^ "
                "]*[0-9a-z])$",
    [WORDED] = "^[a-z]+:? *[ ~<>=$][-+]?[0-9]+([.,][0-9]+)?$",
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

enum status sheet_refuse(struct sheet *sheet, struct text text, const char *why)
{
    return error_set(sheet->error, STATUS_INVALID, "line %zu: '%.*s' %s%s",
                     cells_line(&sheet->cells, text.data), EXCERPT(text), why,
                     strstr(why, " --") ? sheet->elsewhere : "");
}

void sheet_note(const struct sheet *sheet, struct text text, const char *what)
{
    diagnostic_print("%s: line %zu: '%.*s' %s", sheet->name, cells_line(&sheet->cells, text.data),
                     EXCERPT(text), what);
}

enum numeral sheet_read_cell(const struct sheet *sheet, struct text cell, long double *number)
{
    return cells_number(cell, sheet->options.decimal_comma ? ',' : '.', number);
}

static enum status refuse_cell(struct sheet *sheet, struct text cell)
{
    long double number;
    if (cell.size == 0) {
        return sheet_refuse(sheet, sheet->cells.row,
                            "has an empty cell; fill in a number or nan, or pick a --column");
    }
    if (text_is(cell, "...")) {
        return sheet_refuse(sheet, cell,
                            "stands for numbers that were not printed; use numpy.save");
    }
    if (!sheet->options.decimal_comma && cells_number(cell, ',', &number) != NUMERAL_NONE) {
        return sheet_refuse(
            sheet, cell,
            "has a comma; give --decimal-comma if it is the decimal mark, or else save "
            "the numbers without thousands separators");
    }
    if (strspn(cell.data, "0123456789+-.,' _\xc2\xa0\xe2\x80\xaf") >= cell.size) {
        return sheet_refuse(
            sheet, cell,
            "is not a plain number; use one decimal mark, one kind of separator between "
            "numbers, and no thousands separators");
    }
    return sheet_refuse(sheet, cell, "is not a number; correct or remove it, or pick a --column");
}

static enum status add_number(struct sheet *sheet, struct text cell)
{
    long double number;
    enum numeral numeral = sheet_read_cell(sheet, cell, &number);
    if (numeral == NUMERAL_NONE) {
        return refuse_cell(sheet, cell);
    }
    if (numeral == NUMERAL_TOO_LARGE) {
        return sheet_refuse(sheet, cell, "is too large for 64 bits");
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
    if (!sheet->points.settled && memchr(cell.data, '.', cell.size)) {
        sheet->points.settled = !sheet_matches(sheet, GROUPED, cell);
        sheet->points.text = sheet->points.text.size ? sheet->points.text : cell;
    }
    return STATUS_OK;
}

// Hand-typed text mixes tabs with spaces.
static enum status add_words(struct sheet *sheet, struct text cell)
{
    if (!memchr(cell.data, ' ', cell.size) || sheet_matches(sheet, JOINED, cell)) {
        return add_number(sheet, cell);
    }
    const char *end = cell.data + cell.size;
    for (const char *next = cell.data; next < end && !sheet->error->status;
         next += strspn(next, " ")) {
        const char *space = memchr(next, ' ', (size_t)(end - next));
        struct text word = {next, (size_t)((space ? space : end) - next)};
        add_number(sheet, word);
        next += word.size;
    }
    return sheet->error->status;
}

static void doubt_separators(struct sheet *sheet)
{
    struct doubt *doubt = &sheet->separators;
    struct text row = sheet->cells.row;
    if (doubt->settled || sheet->cells.filled == 1) {
        return;
    }
    doubt->settled = !sheet_matches(sheet, ONE_NUMBER, row) || !sheet_matches(sheet, JOINED, row);
    if (!doubt->text.size && !sheet_matches(sheet, HUNDREDS, row)) {
        doubt->text = row;
    }
}

static enum status add_row(struct sheet *sheet)
{
    const struct cells *cells = &sheet->cells;
    size_t before = sheet->numbers.count;
    doubt_separators(sheet);
    if (!sheet->column) {
        for (size_t i = 0; i < cells->filled && !sheet->error->status; i++) {
            (cells->separator == '\t' ? add_words : add_number)(sheet, cells->list.items[i]);
        }
    } else if (sheet->column > cells->list.count) {
        sheet_refuse(sheet, cells->row, "does not reach the column that was asked for");
    } else if (sheet->rows && cells->list.count != sheet->first_cells &&
               cells->filled != sheet->headings) {
        sheet_refuse(
            sheet, cells->row,
            "has another number of cells than the rows above, so its columns cannot be told apart");
    } else {
        add_number(sheet, cells->list.items[sheet->column - 1]);
    }
    size_t width = sheet->numbers.count - before;
    if (sheet->rows++ == 0) {
        sheet->width = width;
        sheet->first_cells = cells->list.count;
    }
    if (width != sheet->width) {
        sheet->ragged = true;
        bool is_table = sheet->headings == sheet->width ||
                        (cells->list.count == sheet->first_cells && cells->separator != '\t');
        if (sheet->options.wanted != SHEET_LIST || (is_table && !sheet->separators.text.size)) {
            char why[160];
            snprintf(why, sizeof why,
                     "has %zu numbers, and the first row has %zu; fill in the empty cells%s", width,
                     sheet->width,
                     cells->separator == ','
                         ? ", or give --decimal-comma if that is what the commas are"
                         : "");
            sheet_refuse(sheet, cells->row, why);
        }
    }
    return sheet->error->status;
}

static enum status settle_doubts(struct sheet *sheet)
{
    bool is_headed = sheet->headings > 1 && sheet->headings == sheet->width && !sheet->ragged &&
                     sheet->cells.separator != ' ';
    struct text row = sheet->separators.text;
    if (row.size && !sheet->separators.settled && !is_headed) {
        if (sheet->options.wanted == SHEET_MATRIX) {
            sheet_note(sheet, row, "is taken as a row of several numbers");
        } else {
            sheet_refuse(
                sheet, row,
                "may be one number or several. For one, give --decimal-comma, or remove the "
                "thousands separators; for several, give --separator comma or space");
        }
    }
    if (sheet->points.text.size && !sheet->points.settled) {
        sheet_refuse(
            sheet, sheet->points.text,
            "may have a thousands separator, as files with semicolons often do; remove those, "
            "or give --decimal-point");
    }
    return sheet->error->status;
}

static enum status read_rows(struct sheet *sheet)
{
    struct cells *cells = &sheet->cells;
    const struct sheet_options *options = &sheet->options;
    size_t depth = 0;
    for (const char *next = cells->next; cells->bracketed && *next; next++) {
        depth += (size_t)(*next == '[') - (size_t)(*next == ']');
    }
    if (depth || (cells->bracketed && options->wanted != SHEET_LIST &&
                  strncmp(cells->next, "[[[", 3) == 0)) {
        return error_set(sheet->error, STATUS_INVALID,
                         "its brackets do not close, or lie more than two deep; use numpy.save");
    }
    if (!sheet_skip_headings(sheet)) {
        return cells->bracketed ? sheet->error->status
                                : error_set(sheet->error, STATUS_INVALID,
                                            "it has no row that begins with a number");
    }
    if (sheet->index.size && !sheet->column) {
        return sheet_refuse(
            sheet, sheet->index,
            "begins with an index column; save the table without it (index=False in "
            "pandas), or pick a --column");
    }
    bool splits_numbers =
        cells->separator == ' ' || (cells->separator == ',' && !options->decimal_comma);
    sheet->separators.settled = !splits_numbers || options->separator || cells->bracketed ||
                                (sheet->column && sheet->headings > 1);
    sheet->points.settled = cells->separator != ';' || options->decimal_point;
    struct text first = cells->row;
    bool may_be_header = !sheet->headings && !cells->bracketed && cells->filled > 1 &&
                         sheet_counts_from_zero(sheet, 0);
    while (add_row(sheet) == STATUS_OK && cells_next_row(cells, sheet->error)) {
    }
    if (!sheet->error->status && may_be_header && sheet->has_reals) {
        sheet_note(sheet, first, "is taken as numbers; --header skips it");
    }
    return sheet->error->status ? sheet->error->status : settle_doubts(sheet);
}

static struct shape shape_of(const struct sheet *sheet)
{
    bool has_two_axes = sheet->options.wanted == SHEET_MATRIX ||
                        (sheet->rows > 1 && sheet->width > 1 && !sheet->ragged);
    return has_two_axes ? (struct shape){2, {sheet->rows, sheet->width}}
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
    cells_open(&sheet.cells, text, sheet.options.separator, sheet.options.decimal_comma);
    if (compiled < PATTERN_COUNT || !array_reserve(&sheet.numbers, 1)) {
        error_no_memory(error);
    } else if (read_rows(&sheet) == STATUS_OK) {
        ndarray_init(array, sheet.has_reals ? SCALAR_FLOAT64 : SCALAR_INT64, shape_of(&sheet),
                     error);
        array->kind = NDARRAY_TEXT;
    }
    array->data = array->storage = sheet.numbers.items;
    free(sheet.cells.list.items);
    while (compiled) {
        regfree(&sheet.patterns[--compiled]);
    }
    return error->status;
}
