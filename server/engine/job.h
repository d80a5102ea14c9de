// A job as the GPU will run it: checked commands, and the memory that they use.
//
// The functions that add to a job record a failure in job->error and then do nothing, so a step can
// make all its calls and leave the checking to its caller.
#pragma once

#include "server/engine/buffer.h"

struct kernel;
struct program;
struct stream;

// What any command is reckoned to cost, however little it does.
enum {
    JOB_COMMAND_NS = 1000
};

// Copies over the bus are made in slices. Smaller ones would hold small jobs up less, and leave
// more gaps on the bus: these cost about a twentieth of its speed.
enum {
    JOB_SLICE_BYTES = 8 << 20
};

static inline bool job_crosses_bus(struct range to, struct range from)
{
    return to.buffer->on_host || from.buffer->on_host;
}

struct use {
    struct range range;
    bool writes;
    struct gpu_view view;
};

enum command_kind {
    COMMAND_FILL,
    COMMAND_CLEAR,
    COMMAND_COPY, // its uses are its target and its source
    COMMAND_COPY_TEXELS,
    COMMAND_DISPATCH,          // its uses are its bindings
    COMMAND_DISPATCH_INDIRECT, // and then its counts
    COMMAND_DRAW,              // its uses are its target, which has a canvas, and then its bindings
};

struct command {
    enum command_kind kind;
    uint32_t first_use;
    uint32_t use_count;
    uint32_t payload; // where its value, boxes or push constants start
    uint32_t groups[3];
    struct program *program;
    struct kernel *kernel; // if it is a client's

    // While its batch is recorded.
    const struct job *job;
    struct command *next_in_wave;
};

struct readback {
    uint64_t offset;
    uint64_t size;
    size_t commands; // how many of the job's commands must have run
};

// A durable buffer that the job may write, and where the job leaves a copy of it.
struct save {
    struct named *named;
    struct range copy;
};

// Told how an errand has ended. `readback` has the bytes of the job's reads, end to end, until this
// returns. `failure` may be NULL.
typedef void errand_fn(void *context, const void *readback, const struct error *failure);

// A job's own buffers. Their sizes add up as steps are added, and they get memory at the end.
enum job_area {
    JOB_UPLOAD,
    JOB_UNIFORMS,
    JOB_READBACK,
    JOB_SCRATCH,
    JOB_AREAS
};

struct job {
    struct link link;
    struct client *client;
    struct requester *requester;
    struct error *error;
    struct stream *stream; // if the job is a frame of one
    uint64_t frame;
    errand_fn *errand; // if the job is the daemon's own
    void *errand_context;
    uint32_t tag;
    uint32_t references; // the scheduler's, and one for each readback that is being sent
    uint64_t bytes;      // the memory that it holds

    double cost_ns; // an estimate
    bool slow;
    bool draws;
    bool wants_time;   // its client asked for that
    bool uses_named;   // buffers
    bool uses_shared;  // ones
    bool has_suspects; // among its kernels
    bool isolated;     // it has the GPU to itself, one kernel at a time
    bool timed; // by the GPU's clock, if it takes the slow lane: it asked to be, or has a client's
                // kernel
    uint64_t admitted_at;
    uint64_t deadline; // for its start
    uint64_t queue_ns;
    uint64_t gpu_ns;
    size_t commands_submitted;
    size_t readbacks_sent;

    uint64_t scratch_used;

    // These are not cleared from one job to the next, and the arrays keep their memory.
    struct buffer areas[JOB_AREAS];
    struct job_arrays {
        ARRAY(struct command) commands;
        ARRAY(struct use) uses;
        ARRAY(struct readback) readbacks;
        ARRAY(struct save) saves;
        ARRAY(uint32_t) payloads;
        ARRAY(uint8_t) uniforms;
    } arrays;
};

struct launch {
    struct program *program;
    struct kernel *kernel;
    const struct use *uses;
    uint32_t use_count;
    const void *push;
    uint32_t push_size;
    uint32_t groups[3];
    bool indirect; // the last of the uses holds the counts, within the device's limits
};

// NULL when out of memory.
struct job *job_create(struct client *client, struct requester *requester, struct error *error);

void job_discard(struct job *job);

void job_fill(struct job *job, struct range to, uint32_t value);
void job_copy(struct job *job, struct range to, struct range from);
void job_clear(struct job *job, struct range texture, const uint32_t color[4]);
void job_copy_texels(struct job *job, struct range to, struct range from,
                     const struct gpu_box boxes[2]);
void job_draw(struct job *job, const struct use *uses, uint32_t use_count, const void *push,
              size_t push_size);
void job_launch(struct job *job, const struct launch *launch);

// The next `size` bytes of the frame's bulk.
struct range job_upload(struct job *job, uint64_t size);

struct range job_uniforms(struct job *job, const void *data, size_t size);

// Device memory for the step in hand, which must write it before it reads it.
struct range job_scratch(struct job *job, uint64_t size);
void job_end_step(struct job *job);

// A readback takes two calls: copy the data into the range that the first gives.
struct range job_begin_readback(struct job *job, uint64_t size);
void job_end_readback(struct job *job, struct range readback);

// Host memory for a copy that is the daemon's, and not sent. Take it after the last readback.
struct range job_snapshot(struct job *job, uint64_t size);

// Checks that a range can be bound to a kernel.
enum status job_check_binding(const struct job *job, struct range range);

// Makes the checks that need the whole job, and gives its areas their memory, all but the upload.
// May return STATUS_BUSY.
enum status job_allocate(struct job *job);

// Lets go of the objects that the job's commands use.
void job_release_objects(struct job *job);

void job_free_spares(struct engine *engine);
