// A job as the GPU will run it: checked commands, and the memory that they use.
//
// The functions that add to a job record a failure in job->error and then do nothing, so a step can
// make all its calls and leave the checking to its caller.
#pragma once

#include "server/engine/buffer.h"

struct kernel;

// What any command is reckoned to cost, however little it does.
enum {
    JOB_COMMAND_NS = 1000
};

struct use {
    struct range range;
    bool writes;
};

struct command {
    enum {
        COMMAND_FILL,
        COMMAND_COPY,
        COMMAND_DISPATCH
    } kind;
    uint32_t first_use; // a copy's are its target and its source; a dispatch's, its bindings
    uint32_t use_count;
    uint32_t value; // what to fill with, or where the push constants start
    uint32_t groups[3];
    const struct gpu_pipeline *pipeline;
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

// A job's own buffers. Their sizes add up as steps are added, and they get memory at the end.
enum job_area {
    JOB_UPLOAD,
    JOB_UNIFORMS,
    JOB_READBACK,
    JOB_AREAS
};

struct job {
    struct link link;
    struct client *client;
    struct error *error;
    uint32_t tag;
    uint32_t references; // the scheduler's, and one for each readback that is being sent
    uint64_t credit_bytes;

    double cost_ns; // an estimate
    bool slow;
    uint64_t admitted_at;
    uint64_t queue_ns;
    uint64_t gpu_ns;
    size_t commands_submitted;
    size_t readbacks_sent;

    struct buffer areas[JOB_AREAS];

    // These keep their memory from one job to the next.
    struct job_arrays {
        ARRAY(struct command) commands;
        ARRAY(struct use) uses;
        ARRAY(struct readback) readbacks;
        ARRAY(uint8_t) push;
        ARRAY(uint8_t) uniforms;
    } arrays;
};

struct launch {
    const struct gpu_pipeline *pipeline;
    struct kernel *kernel;
    const struct use *uses;
    uint32_t use_count;
    const void *push;
    uint32_t push_size;
    uint32_t groups[3];
};

// NULL when out of memory.
struct job *job_create(struct client *client, struct error *error);

// For a job that was never admitted.
void job_discard(struct job *job);

void job_fill(struct job *job, struct range to, uint32_t value);
void job_copy(struct job *job, struct range to, struct range from);
void job_launch(struct job *job, const struct launch *launch);

// The next `size` bytes of the frame's bulk.
struct range job_upload(struct job *job, uint64_t size);

struct range job_uniforms(struct job *job, const void *data, size_t size);

// Sends the range to the client, as it is at this point of the job.
void job_read(struct job *job, struct range from);

// Checks that a range can be bound to a kernel.
enum status job_check_binding(const struct job *job, struct range range);

// Gives the job its memory and charges it to the client's credit. May return STATUS_BUSY.
enum status job_admit(struct job *job, const struct frame_header *header);

// Sends the readbacks that the first `commands` commands have made.
void job_send_readbacks(struct job *job, size_t commands);

// Sends the completion, which is a success if `failure` is NULL, and lets go of the job.
void job_complete(struct job *job, const struct error *failure);

void job_free_spares(struct engine *engine);
