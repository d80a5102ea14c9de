// Cuts text into rows, and those into cells, by libcsv.
#include "client/cli/text/cells.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "client/cli/text/numeral.h"

#define BLANKS " \t\r\n"
#define DIGITS "0123456789"
#define NO_BREAK_SPACE "\xc2\xa0"

static bool skip(const char **next, const char *word)
{
    bool found = strncasecmp(*next, word, strlen(word)) == 0;
    *next += found ? strlen(word) : 0;
    return found;
}

static struct text trim(struct text text)
{
    for (size_t before = 0; before != text.size;) {
        before = text.size;
        size_t head = text.size >= 2 && memcmp(text.data, NO_BREAK_SPACE, 2) == 0
                          ? 2
                          : text.size && isspace((unsigned char)text.data[0]);
        text = (struct text){text.data + head, text.size - head};
        text.size -= text.size >= 2 && memcmp(text.data + text.size - 2, NO_BREAK_SPACE, 2) == 0
                         ? 2
                         : text.size && isspace((unsigned char)text.data[text.size - 1]);
    }
    return text;
}

static bool begins_with_number(const char *next)
{
    next += *next == '"';
    char *end = (char *)next;
    if (!isspace((unsigned char)*next)) {
        (void)strtod(next, &end);
    }
    return skip(&next, UNICODE_MINUS) || (end > next && !isalpha((unsigned char)*end));
}

// A spreadsheet's errors differ by language, but all are in capitals, as #N/A and #WERT! are.
static enum comment classify(const char *next)
{
    if (*next != '#') {
        return COMMENT_NONE;
    }
    next += strspn(next, "#");
    if (strchr(BLANKS, *next)) {
        return COMMENT_PLAIN;
    }
    bool is_error = (isupper((unsigned char)*next) || *next & 0x80) &&
                    !islower((unsigned char)next[strcspn(next, "abcdfghijklmnopqrstuvwxyz\r\n")]);
    return is_error ? COMMENT_NONE : COMMENT_POSSIBLE;
}

// ---- Lines

static void advance(struct cells_place *place, size_t size)
{
    for (const char *end = place->next + size; place->next < end; place->next++) {
        place->line += *place->next == '\n' || (*place->next == '\r' && place->next[1] != '\n');
    }
}

// Gives the line without its end.
static struct text take_line(struct cells_place *place)
{
    struct text line = {place->next, strcspn(place->next, "\r\n")};
    place->next += line.size;
    place->line +=
        skip(&place->next, "\r\n") || skip(&place->next, "\r") || skip(&place->next, "\n");
    return line;
}

// The length of the "[1] " that R prints before each line of a vector, or 0.
static size_t index_length(const char *line)
{
    size_t size = strspn(line, " ");
    if (line[size] != '[') {
        return 0;
    }
    size += 1 + strspn(line + size + 1, DIGITS);
    bool is_index = strncmp(line + size, "] ", 2) == 0 &&
                    begins_with_number(line + size + 1 + strspn(line + size + 1, " "));
    return is_index ? size + 2 : 0;
}

// Leaves out that index, and a comment after numbers.
static struct text keep_numbers(const struct cells *cells, struct text line)
{
    size_t index = cells->options->column ? 0 : index_length(line.data);
    line = (struct text){line.data + index, line.size - index};
    size_t numbers = strspn(line.data, DIGITS "+-.eE nNaAiIfF\t,;|\"" UNICODE_MINUS);
    const char *rest = line.data + numbers;
    bool may_be_cell =
        cells->options->column && isdigit((unsigned char)rest[strcspn(rest, DIGITS "\r\n")]);
    if (numbers > strspn(line.data, " \t") && line.data[numbers - 1] == ' ' &&
        classify(rest) >= (may_be_cell ? COMMENT_PLAIN : COMMENT_POSSIBLE)) {
        line.size = numbers;
    }
    return line;
}

// The later one in this list wins, since a cell may hold the earlier ones.
static const char separators[] = " ,\t;";

static size_t rank_separator(struct text line, bool decimal_comma)
{
    size_t rank = 0;
    bool is_quoted = false;
    for (size_t i = 1; i <= line.size; i++) {
        char letter = line.data[i - 1];
        is_quoted ^= letter == '"';
        const char *found = is_quoted ? NULL : strchr(separators, letter);
        bool is_padding = letter == '\t' && strchr(",\t", line.data[i - 2]);
        if (found && !is_padding && !(letter == ',' && decimal_comma) &&
            (size_t)(found - separators) > rank) {
            rank = (size_t)(found - separators);
        }
    }
    return rank;
}

// Titles may hold any punctuation, so only the last line and those that begin with a number count.
static char find_separator(const struct cells *cells)
{
    size_t best = 0;
    size_t last = 0;
    bool is_in_quotes = false;
    for (struct cells_place place = cells->place; *place.next;) {
        struct text line = trim(keep_numbers(cells, take_line(&place)));
        enum comment comment = classify(line.data);
        bool has_column = cells->options->column;
        if (line.size && !is_in_quotes &&
            (!comment || (comment == COMMENT_POSSIBLE && !last && has_column))) {
            size_t rank = rank_separator(line, cells->options->decimal_comma);
            bool is_numbers = begins_with_number(line.data);
            bool is_lone_word = !is_numbers && !rank && !memchr(line.data, ' ', line.size);
            last = has_column && is_lone_word ? last : rank;
            best = is_numbers && rank > best ? rank : best;
        }
        for (size_t i = 0; i < line.size && !comment; i++) {
            bool opens = i == 0 || strchr(separators, line.data[i - 1]) || line.data[i - 1] == '"';
            is_in_quotes ^= line.data[i] == '"' && (is_in_quotes || opens);
        }
    }
    return separators[best > last ? best : last];
}

// Whether the text, after any comments, is a list as NumPy, PyTorch, MATLAB or JSON print it.
static bool find_brackets(struct cells_place *start)
{
    struct cells_place place = *start;
    for (advance(&place, strspn(place.next, BLANKS)); classify(place.next);) {
        take_line(&place);
        advance(&place, strspn(place.next, BLANKS));
    }
    (void)(skip(&place.next, "array(") || skip(&place.next, "tensor("));
    const char *inside = place.next + strspn(place.next, "[" BLANKS);
    if (*place.next != '[' || index_length(place.next) ||
        !(*inside == ']' || begins_with_number(inside))) {
        return false;
    }
    *start = place;
    return true;
}

void cells_open(struct cells *cells, const char *text, const struct sheet_options *options,
                struct error *error)
{
    *cells = (struct cells){options, error, options->separator, .place = {text, 1}};
    csv_init(&cells->parser, 0);
    skip(&cells->place.next, "\xef\xbb\xbf");
    const char *next = cells->place.next;
    if ((skip(&next, "sep=") || skip(&next, "\"sep=")) && *next) {
        cells->separator = *next;
        take_line(&cells->place);
    }
    cells->is_bracketed = find_brackets(&cells->place);
    if (!cells->separator && !cells->is_bracketed) {
        cells->separator = find_separator(cells);
    }
}

void cells_close(struct cells *cells)
{
    csv_free(&cells->parser);
    free(cells->starts.items);
    free(cells->bytes.items);
    free(cells->scratch.items);
}

// ---- Cells

static void on_cell(void *data, size_t size, void *user)
{
    struct cells *cells = user;
    struct text cell = trim((struct text){size ? data : "", size});
    if (cell.size >= 2 && cell.data[0] == '\'' && cell.data[cell.size - 1] == '\'') {
        cell = trim((struct text){cell.data + 1, cell.size - 2});
    }
    if (cell.size == 0 && cells->separator == ' ' && !cells->parser.quoted) {
        return;
    }
    if (!array_reserve(&cells->starts, 1) || !array_reserve(&cells->bytes, cell.size + 1)) {
        error_no_memory(cells->error);
        return;
    }
    cells->starts.items[cells->starts.count++] = cells->bytes.count;
    memcpy(cells->bytes.items + cells->bytes.count, cell.data, cell.size);
    cells->bytes.count += cell.size;
    cells->bytes.items[cells->bytes.count++] = '\0';
    cells->filled = cell.size ? cells->starts.count : cells->filled;
}

static void on_row(int end, void *user)
{
    (void)end;
    ((struct cells *)user)->has_ended = true;
}

// Parses the text, and a line end after it. Returns whether that went well.
static bool feed(struct cells *cells, struct text text)
{
    if (!array_reserve(&cells->scratch, text.size + 1)) {
        return !error_no_memory(cells->error);
    }
    bool joins_blanks = cells->separator == ' ' || cells->is_bracketed;
    for (size_t i = 0; i < text.size; i++) {
        cells->scratch.items[i] =
            (char)(joins_blanks && isspace((unsigned char)text.data[i]) ? ' ' : text.data[i]);
    }
    cells->scratch.items[text.size] = '\n';
    csv_set_delim(&cells->parser, (unsigned char)cells->separator);
    csv_set_blk_size(&cells->parser, csv_get_buffer_size(&cells->parser) + text.size + 1);
    return csv_parse(&cells->parser, cells->scratch.items, text.size + 1, on_cell, on_row, cells) >
           text.size;
}

static bool has_open_quote(struct text line)
{
    bool is_open = false;
    for (size_t i = 0; i < line.size; i++) {
        is_open ^= line.data[i] == '"';
    }
    return is_open;
}

// Stray quotes are forgiven within a line. A cell that runs over lines must be quoted to the
// letter, or it could swallow rows.
static void split_row(struct cells *cells)
{
    cells->has_ended = false;
    csv_set_opts(&cells->parser, CSV_REPALL_NL);
    bool is_sound = feed(cells, cells->row.text);
    if (!cells->has_ended && !cells->comment && !cells->is_bracketed &&
        has_open_quote(cells->row.text)) {
        csv_set_opts(&cells->parser, CSV_REPALL_NL | CSV_STRICT);
        while (is_sound && !cells->has_ended) {
            is_sound = *cells->place.next && feed(cells, take_line(&cells->place));
        }
    }
    csv_fini(&cells->parser, on_cell, NULL, cells);
    if (!is_sound) {
        error_set(cells->error, STATUS_INVALID, "line %zu: a quote opens, and is not closed",
                  cells->row.line);
    }
}

static void take_bracketed(struct cells *cells)
{
    struct cells_place *place = &cells->place;
    for (; *place->next && strchr("[]),;" BLANKS, *place->next); advance(place, 1)) {
        place->depth += (size_t)(*place->next == '[') - (size_t)(*place->next == ']');
    }
    struct text row = {place->next, strcspn(place->next, "[];")};
    cells->row = (struct excerpt){row, place->line};
    advance(place, row.size);
    bool has_commas = memchr(row.data, ',', row.size) && !cells->options->decimal_comma;
    cells->separator = has_commas ? ',' : ' ';
    size_t deepest = cells->options->wanted == SHEET_LIST ? SIZE_MAX / 2 : 2;
    if (place->depth > deepest || (place->depth && !*place->next)) {
        error_set(cells->error, STATUS_INVALID,
                  "its brackets do not close, or lie more than two deep; use numpy.save");
    } else if (!place->depth && memchr(row.data, '=', row.size)) {
        cells->row.text.size = 0; // such as "dtype=float32)"
    } else if (!place->depth && row.size) {
        error_set(cells->error, STATUS_INVALID, "line %zu: something stands outside the brackets",
                  cells->row.line);
    }
}

bool cells_next_row(struct cells *cells)
{
    cells->follows_blank = false;
    for (; *cells->place.next && !cells->error->status; cells->follows_blank = true) {
        cells->starts.count = cells->bytes.count = cells->filled = 0;
        if (cells->is_bracketed) {
            take_bracketed(cells);
        } else {
            cells->row.line = cells->place.line;
            cells->is_indexed = index_length(cells->place.next);
            cells->row.text = keep_numbers(cells, take_line(&cells->place));
            cells->comment = classify(cells->row.text.data + strspn(cells->row.text.data, " "));
        }
        split_row(cells);
        // A lone "" is how pandas writes a missing value, so it is no blank row.
        cells->filled += text_is(cells->row.text, "\"\"");
        if (cells->filled) {
            return !cells->error->status;
        }
    }
    cells->filled = 0;
    return false;
}

const char *cells_at(const struct cells *cells, size_t index)
{
    return index < cells->starts.count ? cells->bytes.items + cells->starts.items[index] : "";
}
