// Prints what the daemon says, for people and as JSON.
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "client/cli/core/command.h"

// The settings of a command whose only option is --json, and its table.
struct report_settings {
    bool json;
};
extern const struct command_option report_options[];

// These give NULL when out of memory. The first takes any bytes, and gives null for NULL.
json_t *report_string(const char *text);
json_t *report_integer(uint64_t number);

// These take over `value`, which may be NULL from running out of memory.
void report_set(json_t *object, const char *key, json_t *value, struct error *error);
void report_append(json_t *array, json_t *value, struct error *error);

// Prints `root` unless there is an error, and frees it.
enum status report_json(json_t *root, struct error *error);

// Prints text that another client chose, with '?' for what could steer a terminal.
void report_text(const char *text);

double report_mebibytes(uint64_t bytes);
