// A job as the GPU will run it: checked commands, and the memory that they use.
//
// The functions that add to a job record a failure in job->error and then do nothing, so a step can
// make all its calls and leave the checking to its caller.
#pragma once

#include "proto/array.h"
#include "server/job/context.h"
#include "server/resource/texture.h"

struct job;
struct kernel;
struct plan;
struct program;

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
    return to.buffer->resource.on_host || from.buffer->resource.on_host;
}

// A command's use of a range of a buffer, or of mip levels of a texture.
struct use {
    struct range range; // a texture's has no buffer: it places the levels, for finding hazards
    bool writes;
    struct gpu_view view;
    struct texture *texture;
};

static inline struct resource *use_resource(const struct use *use)
{
    return use->texture ? &use->texture->resource : &use->range.buffer->resource;
}

static inline uint64_t use_size(const struct use *use)
{
    return use->range.size;
}

enum command_kind {
    COMMAND_FILL,
    COMMAND_CLEAR,
    COMMAND_COPY, // its uses are its target and its source
    COMMAND_COPY_TEXELS,
    COMMAND_DISPATCH,          // its uses are its bindings
    COMMAND_DISPATCH_INDIRECT, // and then its counts
    COMMAND_DRAW,              // its uses are its render target, and then its bindings
};

struct command {
    enum command_kind kind;
    uint32_t first_use;
    uint32_t use_count;
    uint32_t payload; // where its value, boxes or push constants start
    uint32_t groups[3];
    struct program *program;
    struct kernel *kernel; // if it is a client's
    float bytes; // that it uses, with those on the host weighted by how much slower they are
    struct gpu_table_entry table_entry;

    // While its batch is recorded.
    const struct job *job;
    bool is_in_table;
    struct command *next_in_level;
};

struct readback {
    uint64_t offset;
    uint64_t size;
    size_t commands; // how many of the job's commands must have run
};

// A durable resource that the job may write, and where the job leaves a copy of it.
struct snapshot {
    struct object *name;
    struct range copy;
};

// See job/failure_flag.h.
struct failure_flag {
    uint64_t offset; // in the readback area
    const struct error *failure;
};

// How the scheduler deals with whoever submitted a job. Only `complete` and `released` are
// required.
struct job_operations {
    // Asked each time that the job is first in its context's queue.
    bool (*may_start)(const struct job *job);
    void (*started)(struct job *job);
    // The job's first `commands` commands have run.
    void (*progress)(struct job *job, size_t commands);
    // Called exactly once; `failure` is NULL for a success. It gets the scheduler's reference.
    void (*complete)(struct job *job, const struct error *failure);
    // Called in place of `complete` when the engine is about to exit with the job on the GPU.
    void (*abandon)(struct job *job, const struct error *failure);
    // The last reference has gone. The job is then discarded, unless it belongs to a plan.
    void (*released)(struct job *job);
};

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
    struct device *device;
    struct context *context;
    struct waiter *waiter; // these two serve while the job is built
    struct error *error;

    const struct job_operations *operations;
    const struct job_operations *wrapped; // the submitter's, if others have been put around them
    void *submitter;
    struct plan *plan;     // that keeps it between runs, if any: see session/plans.h
    struct object *report; // if it prints, is sanitized or is profiled: see debug/report.h
    uint32_t tag;          // of the request that it answers
    uint64_t frame;        // its number in a stream
    uint32_t references;   // the scheduler's, and one for each readback that is being sent
    uint64_t bytes;        // the memory that it holds

    // Rough costs, from its sizes alone.
    double cost_ns;
    double bus_ns;   // for all the bytes that it binds on the host
    double clear_ns; // besides, for the resources that it is the first to use
    // The scheduler's estimate, and its count of measurements at the time.
    double estimate_ns;
    uint64_t estimate_epoch;

    bool is_single_use; // it cannot be a plan's
    bool has_loops;     // with checks, in a client's kernel: its values decide how long it runs
    bool is_stopped;    // through those checks, so it will fail
    bool is_repeat;     // it has run before with just these values
    bool replies_with_record;
    bool has_memory;       // its areas have theirs
    bool has_new_uniforms; // they have yet to be copied to their area
    bool bulk;             // it takes the bulk queue, whatever its cost
    bool draws;
    bool wants_time;   // its client asked for the GPU's time
    bool timed;        // on the bulk queue, timestamps always measure it
    bool uses_named;   // it uses a resource that has a name
    bool uses_shared;  // it uses memory that a client can write meanwhile
    bool has_suspects; // the quarantine knows one of its kernels
    bool isolated;     // it has the GPU to itself, one kernel at a time
    uint64_t admitted_at;
    uint64_t deadline; // for its start
    uint64_t queue_ns;
    uint64_t gpu_ns;
    uint64_t reported_ns; // besides, in its running batch: see schedule/time_limit.h
    uint64_t reported_at;
    size_t commands_submitted;
    size_t commands_skipped; // the last of those, since it was stopped
    size_t readbacks_sent;

    uint64_t scratch_used;

    // These are not cleared from one job to the next, and the arrays keep their memory.
    struct job_arrays {
        ARRAY(struct command) commands;
        ARRAY(struct use) uses;
        ARRAY(struct readback) readbacks;
        ARRAY(struct snapshot) snapshots;
        ARRAY(struct failure_flag) failure_flags;
        ARRAY(uint32_t) payloads;
        ARRAY(uint8_t) uniforms;
    } arrays;
    struct buffer areas[JOB_AREAS];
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
struct job *job_create(struct context *context, struct waiter *waiter, struct error *error);

// Readies a job that has ended to be submitted again.
void job_reset(struct job *job);

// For a job that was never submitted, or is a plan's.
void job_discard(struct job *job);

// Gives up a reference to a submitted job. It takes a void pointer, to serve as a callback.
void job_release(void *job);

void job_fill(struct job *job, struct range to, uint32_t value);
void job_copy(struct job *job, struct range to, struct range from);
void job_clear(struct job *job, struct use to, const uint32_t color[4]);
void job_copy_texels(struct job *job, const struct use sides[2], const struct gpu_box boxes[2]);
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

// Gives the job's areas their memory, all but the upload, and charges its account. May return
// STATUS_BUSY, or STATUS_NO_MEMORY until others of the account's jobs have been released.
enum status job_allocate(struct job *job);

// Lets go of the objects that the job's commands use.
void job_release_objects(struct job *job);

void job_free_spares(struct device *device);
