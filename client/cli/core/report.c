// Prints what the daemon says, for people and as JSON.
#include "client/cli/core/report.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

const struct command_option report_options[] = {
    {"json", NULL, parse_flag, offsetof(struct report_settings, json), "print JSON"},
    {0},
};

json_t *report_string(const char *text)
{
    json_t *string = text ? json_string(text) : json_null();
    char *ascii = string || !text ? NULL : strdup(text);
    for (char *next = ascii; next && *next; next++) {
        *next = (char)(*next & 0x80 ? '?' : *next);
    }
    string = string ? string : json_string(ascii);
    free(ascii);
    return string;
}

json_t *report_integer(uint64_t number)
{
    return json_integer(number < INT64_MAX ? (json_int_t)number : INT64_MAX);
}

void report_set(json_t *object, const char *key, json_t *value, struct error *error)
{
    if (json_object_set_new(object, key, value) != 0) {
        error_no_memory(error);
    }
}

void report_append(json_t *array, json_t *value, struct error *error)
{
    if (json_array_append_new(array, value) != 0) {
        error_no_memory(error);
    }
}

enum status report_json(json_t *root, struct error *error)
{
    if (!root) {
        return error_no_memory(error);
    }
    if (!error->status &&
        (json_dumpf(root, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(7)) || puts("") == EOF)) {
        error_errno(error, STATUS_SYSTEM, "cannot write to standard output");
    }
    json_decref(root);
    return error->status;
}

void report_text(const char *text)
{
    for (const unsigned char *next = (const unsigned char *)text; *next; next++) {
        bool is_wide_control = next[0] == 0xc2 && next[1] >= 0x80 && next[1] < 0xa0; // in UTF-8
        next += is_wide_control;
        putchar(is_wide_control || iscntrl(*next) ? '?' : *next);
    }
}

double report_mebibytes(uint64_t bytes)
{
    return (double)bytes / (1 << 20);
}
