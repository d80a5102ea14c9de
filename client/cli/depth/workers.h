// Works through many depth files, or a stream of raw frames, on several threads.
//
// Each worker takes the next frame, prepares it, and waits for its turn to finish it. So reading,
// the GPU and writing overlap, frames finish in order, memory is one frame a worker, and a failure
// leaves exactly the frames before it finished.
#pragma once

#include "client/cli/depth/convert.h"
#include "client/cli/depth/stream.h"

struct workers;

struct worker {
    struct workers *all;
    uint64_t number;  // of its frame
    const char *path; // of the input that has the frame
    struct depth_converter converter;
    struct model cloud; // for its user; freed after each frame
    struct error error;

    pthread_t thread;
    uint64_t ticket;      // its place in the order of finishing
    struct depth_map map; // of a file
};

// Set the members down to `shares_client`, and zero the rest.
struct workers {
    struct invocation *call; // its settings begin with a struct depth_settings
    void *user;
    // These report a failure in the worker's error. The first runs on many threads at once.
    void (*prepare)(struct worker *worker);
    void (*finish)(struct worker *worker);
    // The workers all use the invocation's connection, and so run jobs only in `finish`. Otherwise
    // each has its own.
    bool shares_client;

    uint64_t frames; // 0 if only the end of the input will tell
    uint64_t finished;

    bool is_raw;
    struct depth_stream stream;
    struct depth_map raw; // the type and shape of its frames
    bool shows_progress;
    uint64_t progress_shown_at;

    pthread_mutex_t client_lock;
    pthread_mutex_t input_lock;
    uint64_t next_ticket;
    atomic_bool over;          // no more frames are to be taken
    pthread_mutex_t turn_lock; // guards the next, `finished` and the invocation's error
    uint64_t next_to_finish;
    pthread_cond_t turn_changed;
};

// Opens a raw input, and counts the frames. Close the workers in any case.
enum status workers_open(struct workers *workers);

// Blocks until all the frames have finished, or one has failed. The invocation must be connected.
// A terminal shows progress.
enum status workers_run(struct workers *workers);

void workers_close(struct workers *workers);

// For `prepare`: loads the worker's frame into its converter, with a picture unless that is NULL.
enum status worker_load(struct worker *worker, const char *picture);
