// Records commands from many jobs into one batch, in waves.
#pragma once

#include <stddef.h>

#include "server/engine/waves.h"
#include "server/gpu/gpu.h"

struct command;

// More commands in a batch would save few submits, and make the first of them wait longer.
enum {
    RECORDER_COMMANDS = 4096
};

struct recorder {
    struct gpu_queue *queue;
    bool launches_nothing; // each dispatch gets no groups
    struct waves waves;
    size_t command_count;
    uint32_t last_wave;
    struct command *in_wave[RECORDER_COMMANDS + 1];
};

void recorder_begin(struct recorder *recorder, struct gpu_queue *queue);

// The command takes effect after all that were added before it.
void recorder_add(struct recorder *recorder, struct command *command);

void recorder_end(struct recorder *recorder);
