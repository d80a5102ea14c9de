// The daemon's settings. One table drives the flags, the file, the defaults and the help.
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "proto/address.h"
#include "server/base/limits.h"
#include "server/base/when.h"

enum {
    SETTINGS_MAX_ADDRESSES = 8
};

// The table in settings.c says what each means.
struct settings {
    char config[PATH_MAX];

    struct addresses {
        char items[SETTINGS_MAX_ADDRESSES][ADDRESS_BYTES];
        size_t count;
    } listen;
    char socket_group[PATH_MAX]; // empty to leave it
    uint32_t socket_mode;        // 0 for the default
    char metrics[ADDRESS_BYTES]; // "tcp:HOST:PORT", or empty

    char state_dir[PATH_MAX];
    char device[PATH_MAX];

    double engine_timeout;
    double idle_exit; // 0 for never

    enum when loop_checks;
    enum when bundling;
    enum when polling;
    enum when overlap;
    bool no_graphics;
    bool no_shared_memory;
    bool validate;

    bool check_config;
    bool help;
    bool version;

    int word_count; // the command line
    char **words;

    struct limits limits; // last, as only these can change while the daemon runs
};

// Reads the command line, and then the file that it names with --config, if any.
enum status settings_parse(struct settings *settings, int count, char **words, struct error *error);

// Reads them again, and takes over the limits. A failure changes nothing. `*unapplied` is the name
// of another setting that has changed, or NULL.
enum status settings_reload(struct settings *settings, const char **unapplied, struct error *error);

void settings_print_help(FILE *stream);
