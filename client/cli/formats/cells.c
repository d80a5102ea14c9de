// Cuts text into rows and cells, and reads the number in a cell.
#include "client/cli/formats/cells.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

#define BLANKS " \t\r\n"
#define UNICODE_MINUS "\xe2\x88\x92"
#define NO_BREAK_SPACE "\xc2\xa0"

enum {
    LONGEST_NUMERAL = 400 // the largest double, written out, has 309 digits
};

static bool skip(const char **next, const char *word)
{
    size_t size = strlen(word);
    bool found = strncasecmp(*next, word, size) == 0;
    *next += found ? size : 0;
    return found;
}

static struct text trim(const char *start, const char *end)
{
    while (start < end && (isspace((unsigned char)*start) || skip(&start, NO_BREAK_SPACE))) {
        start += start < end && isspace((unsigned char)*start);
    }
    while (start < end && isspace((unsigned char)end[-1])) {
        end--;
    }
    while (end - start >= 2 && memcmp(end - 2, NO_BREAK_SPACE, 2) == 0) {
        end -= 2;
    }
    return (struct text){start, (size_t)(end - start)};
}

// A spreadsheet's errors begin with '#' too, and stand where a number should.
static bool is_comment(const char *next)
{
    static const char *const errors[] = {"#N/A",  "#DIV/0!", "#VALUE!", "#REF!",
                                         "#NUM!", "#NAME?",  "#NULL!",  "#SPILL!"};
    for (size_t i = 0; *next == '#' && i < COUNT_OF(errors); i++) {
        if (skip(&next, errors[i])) {
            return false;
        }
    }
    return *next == '#';
}

// Takes a line without its comment. Line ends within quotes belong to the cell.
static struct text take_line(const char **next)
{
    const char *start = *next;
    const char *end = start;
    for (; *end && *end != '\r' && *end != '\n'; end++) {
        if ((end == start || end[-1] == ' ') && is_comment(end)) {
            break;
        }
        if (*end == '"' && (end == start || strchr(",; \t", end[-1])) && strchr(end + 1, '"')) {
            end = strchr(end + 1, '"');
        }
    }
    *next = end + strcspn(end, "\r\n");
    *next += strspn(*next, "\r\n");
    return (struct text){start, (size_t)(end - start)};
}

static struct text take_bracketed(const char **next)
{
    do {
        *next += strspn(*next, "[]),;" BLANKS);
    } while (skip(next, "dtype=") && (*next += strcspn(*next, ")")));
    struct text row = {*next, strcspn(*next, "[];")};
    *next += row.size;
    return row;
}

static bool begins_with_number(const char *next)
{
    char *end;
    return skip(&next, UNICODE_MINUS) ||
           ((void)strtod(next, &end), end != next && !isalpha((unsigned char)*end));
}

// The later one in this list wins, since a cell may hold the earlier ones.
static const char separators[] = " ,\t;";

static size_t rank_separator(struct text line, bool decimal_comma)
{
    line = trim(line.data, line.data + line.size);
    size_t rank = 0;
    bool quoted = false;
    for (size_t i = 0; i < line.size; i++) {
        char letter = line.data[i];
        quoted ^= letter == '"';
        const char *found = quoted ? NULL : strchr(separators, letter);
        bool is_padding = letter == '\t' && strchr(",\t", line.data[i - 1]);
        if (found && !is_padding && !(letter == ',' && decimal_comma) &&
            (size_t)(found - separators) > rank) {
            rank = (size_t)(found - separators);
        }
    }
    return rank;
}

// Titles may hold any punctuation, so only the last line and those that begin with a number count.
static char find_separator(const char *next, bool decimal_comma)
{
    size_t best = 0;
    size_t last = 0;
    while (*next) {
        struct text line = take_line(&next);
        line = trim(line.data, line.data + line.size);
        if (line.size) {
            last = rank_separator(line, decimal_comma);
            best =
                last > best && begins_with_number(line.data + (line.data[0] == '"')) ? last : best;
        }
    }
    return separators[best > last ? best : last];
}

void cells_open(struct cells *cells, const char *text, char separator, bool decimal_comma)
{
    *cells = (struct cells){.start = text, .next = text, .separator = separator};
    skip(&cells->next, "\xef\xbb\xbf");
    const char *next = cells->next;
    if ((skip(&next, "sep=") || skip(&next, "\"sep=")) && *next) {
        cells->separator = *next;
        take_line(&cells->next);
    }
    for (next = cells->next; is_comment(next += strspn(next, BLANKS));) {
        take_line(&next);
    }
    (void)(skip(&next, "array(") || skip(&next, "tensor("));
    const char *inside = next + strspn(next, "[\"" BLANKS);
    if (*next == '[' && (*inside == ']' || begins_with_number(inside))) {
        cells->bracketed = true;
        cells->next = next;
        cells->separator = strchr(next, ',') && !decimal_comma ? ',' : ' ';
        const char *comma = strchr(next, ',');
        if (comma && comma > next && comma[-1] == ']') {
            cells->separator = ' '; // the commas stand between rows only
        }
    } else if (!cells->separator) {
        cells->separator = find_separator(cells->next, decimal_comma);
    }
}

static const char *find_cell_end(const char *next, const char *end, char separator)
{
    for (bool quoted = false; next < end; next++) {
        quoted ^= *next == '"';
        if (!quoted && (separator == ' ' ? isspace((unsigned char)*next) : *next == separator)) {
            break;
        }
    }
    return next;
}

static bool is_quoted(struct text cell)
{
    return cell.size >= 2 && strchr("\"'", cell.data[0]) &&
           cell.data[cell.size - 1] == cell.data[0];
}

static enum status split_row(struct cells *cells, struct error *error)
{
    const char *end = cells->row.data + cells->row.size;
    for (const char *next = cells->row.data; next <= end; next++) {
        const char *start = next;
        next = find_cell_end(start, end, cells->separator);
        struct text cell = trim(start, next);
        if (cell.size == 0 && cells->separator == ' ') {
            continue;
        }
        if (!array_reserve(&cells->list, 1)) {
            return error_no_memory(error);
        }
        cells->list.items[cells->list.count++] =
            is_quoted(cell) ? trim(cell.data + 1, cell.data + cell.size - 1) : cell;
        // A lone "" is how pandas writes a missing value, so it is no blank row.
        if (cells->list.items[cells->list.count - 1].size || cell.size == cells->row.size) {
            cells->filled = cell.size ? cells->list.count : 0;
        }
    }
    return STATUS_OK;
}

bool cells_next_row(struct cells *cells, struct error *error)
{
    cells->filled = 0;
    while (*cells->next && !cells->filled && !error->status) {
        cells->row = cells->bracketed ? take_bracketed(&cells->next) : take_line(&cells->next);
        cells->list.count = 0;
        split_row(cells, error);
    }
    return cells->filled && !error->status;
}

size_t cells_line(const struct cells *cells, const char *place)
{
    size_t line = 1;
    for (const char *next = cells->start; next < place; next++) {
        line += *next == '\n' || (*next == '\r' && next[1] != '\n');
    }
    return line;
}

enum numeral cells_number(struct text cell, char mark, long double *number)
{
    if (cell.size == 0 || cell.size > LONGEST_NUMERAL) {
        return NUMERAL_NONE;
    }
    char text[LONGEST_NUMERAL + 1];
    size_t size = 0;
    for (const char *next = cell.data; next < cell.data + cell.size;) {
        if (*next == UNICODE_MINUS[0] && skip(&next, UNICODE_MINUS)) {
            text[size++] = '-';
        } else if (*next == mark) {
            text[size++] = '.';
            next++;
        } else if (strchr(".xX(", *next)) {
            return NUMERAL_NONE; // strtod would take more than decimal numbers
        } else {
            text[size++] = *next++;
        }
    }
    text[size] = '\0';
    char *end;
    errno = 0;
    long long integer = strtoll(text, &end, 10);
    if (!*end) {
        *number = (long double)integer;
        return errno ? NUMERAL_TOO_LARGE : NUMERAL_INTEGER;
    }
    errno = 0;
    *number = strtod(text, &end);
    if (*end) {
        return NUMERAL_NONE;
    }
    return errno && isinf(*number) ? NUMERAL_TOO_LARGE : NUMERAL_REAL;
}
