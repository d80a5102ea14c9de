// The syntax of the settings file. inih parses it, from lines that are checked here first: left to
// itself it would cut a long line in two, and join an indented one to the line before.
#include "server/daemon/settings_file.h"

#include <ctype.h>
#include <ini.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum {
    LINE_BYTES = 4096 // for a comment: inih has less room for a setting
};

static const char byte_order_mark[] = "\xEF\xBB\xBF";
static const char blanks[] = " \t";

struct reading {
    FILE *file;
    int line;
    bool awaits_setting; // inih has a line that should turn out to be one
    settings_line_fn *take;
    void *context;
    struct error *error;
};

static bool starts_comment(char letter)
{
    return letter == '#' || letter == ';';
}

// Lines end in LF, CRLF or CR. False at the end of the file, and after a failure.
static bool read_line(struct reading *reading, char line[LINE_BYTES])
{
    size_t length = 0;
    int letter;
    reading->line++;
    while ((letter = getc(reading->file)) != EOF && letter != '\n' && letter != '\r') {
        if (letter == '\0') {
            error_set(reading->error, STATUS_INVALID, "there is a NUL: save the file as UTF-8");
            return false;
        }
        if (length == LINE_BYTES - 1) {
            error_set(reading->error, STATUS_INVALID, "the line is too long");
            return false;
        }
        line[length++] = (char)letter;
    }
    line[length] = '\0';
    if (letter == '\r' && (letter = getc(reading->file)) != '\n') {
        ungetc(letter, reading->file);
    }
    if (ferror(reading->file)) {
        error_errno(reading->error, STATUS_INVALID, "cannot be read");
        return false;
    }
    return letter != EOF || length > 0;
}

// Hands inih the next line that is not blank or a comment.
static char *next_setting(char *target, int size, void *context)
{
    struct reading *reading = context;
    if (reading->awaits_setting) {
        error_set(reading->error, STATUS_INVALID, "expected NAME = VALUE (there are no sections)");
    }
    char line[LINE_BYTES] = "";
    while (!reading->error->status && read_line(reading, line)) {
        const char *start = line;
        if (strncmp(start, byte_order_mark, strlen(byte_order_mark)) == 0) {
            start += strlen(byte_order_mark);
        }
        start += strspn(start, blanks);
        if (!*start || starts_comment(*start)) {
            continue;
        }
        if (snprintf(target, (size_t)size, "%s\n", start) < size) {
            reading->awaits_setting = true;
            return target;
        }
        error_set(reading->error, STATUS_INVALID,
                  "the line is too long: give a setting of over %d bytes as a flag", size - 2);
    }
    return NULL;
}

// Strips the quotes and the comment, in place. NULL if the quotes do not enclose the whole value.
static const char *bare_value(char *value)
{
    if (*value == '"' || *value == '\'') {
        char *end = strchr(value + 1, *value);
        if (!end) {
            return NULL;
        }
        *end++ = '\0';
        end += strspn(end, blanks);
        return !*end || starts_comment(*end) ? value + 1 : NULL;
    }
    char *end = value;
    while (*end && !(starts_comment(*end) && (end == value || isblank((unsigned char)end[-1])))) {
        end++;
    }
    while (end > value && isblank((unsigned char)end[-1])) {
        end--;
    }
    *end = '\0';
    return value;
}

static int on_setting(void *context, const char *section, const char *name, const char *written)
{
    (void)section;
    struct reading *reading = context;
    reading->awaits_setting = false;
    char copy[LINE_BYTES];
    snprintf(copy, sizeof copy, "%s", written);
    const char *value = bare_value(copy);
    if (!value) {
        error_set(reading->error, STATUS_INVALID,
                  "the quotes of %s must enclose its whole value, which cannot contain ' ;'", name);
        return false;
    }
    return !reading->take(reading->context, name, value, reading->error);
}

enum status settings_file_read(const char *path, settings_line_fn *take, void *context,
                               struct error *error)
{
    struct reading reading = {fopen(path, "re"), .take = take, .context = context, .error = error};
    if (!reading.file) {
        return error_errno(error, STATUS_INVALID, "cannot open %s", path);
    }
    if (ini_parse_stream(next_setting, &reading, on_setting, &reading) < 0) {
        error_no_memory(error);
    }
    fclose(reading.file);
    return error_within(error, "%s:%d", path, reading.line);
}
