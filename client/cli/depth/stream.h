// Raw frames from a file or a pipe.
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "proto/error.h"

struct depth_stream {
    const char *name;
    int descriptor;
    size_t frame_bytes;
    uint64_t frames; // how many whole ones a file has; 0 for a pipe
    uint64_t frames_read;
    atomic_bool stopped;

    // While only the newest frame is wanted, a thread drains the input.
    bool draining;
    pthread_t thread;
    uint8_t *arriving;
    pthread_mutex_t lock; // guards the fields below
    pthread_cond_t changed;
    uint8_t *newest;
    uint64_t newest_number;
    bool fresh;
    bool ended;
    struct error failure;
};

// `path` may be "-". Close the stream in any case.
enum status depth_stream_open(struct depth_stream *stream, const char *path, size_t frame_bytes,
                              struct error *error);

// From now on, frames that nobody is waiting for are replaced by newer ones.
enum status depth_stream_keep_newest(struct depth_stream *stream, struct error *error);

// Blocks for a frame, and is false at the end or on failure. One thread at a time.
bool depth_stream_take(struct depth_stream *stream, void *frame, uint64_t *number,
                       struct error *error);

// Makes depth_stream_take return false shortly. Any thread may call it.
void depth_stream_stop(struct depth_stream *stream);

void depth_stream_close(struct depth_stream *stream);
