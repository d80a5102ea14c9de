// The daemon's settings. One table drives their parsing, their defaults and the help.
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "proto/address.h"

enum {
    SETTINGS_MAX_ADDRESSES = 8
};

struct settings {
    struct addresses {
        char items[SETTINGS_MAX_ADDRESSES][ADDRESS_BYTES];
        size_t count;
    } listen;
    char state_dir[PATH_MAX];
    char device[PATH_MAX];
    double job_timeout;
    double idle_exit;       // 0 for never
    uint64_t client_memory; // 0 for all of the device's
    bool no_shared_memory;
    bool validate;
    bool help;
    bool version;
};

enum status settings_parse(struct settings *settings, int count, char **words, struct error *error);
void settings_print_help(FILE *stream);
