// A job as the caller describes it: steps, and their arguments.
#pragma once

#include "client/lib/base/numbers.h"
#include "client/lib/base/texture.h"
#include "client/lib/core/client.h"
#include "client/lib/resource/buffer.h"
#include "client/lib/resource/kernel.h"

enum argument_kind {
    ARGUMENT_RANGE,
    ARGUMENT_VALUE,
};

struct kiln_argument {
    kiln_step *step;
    size_t index; // in the step
    enum argument_kind kind;
    bool changed; // since the job was prepared, so every run must send it
    bool rebound; // more than the range's offset has changed

    kiln_buffer *buffer; // a range
    uint64_t offset;
    uint64_t size; // may be KILN_REST
    bool cropped;
    struct box box;

    ARRAY(struct number) numbers; // or a value: these, unless it has a text
    struct writer text;           // as msgpack
    const char *clock;            // the protocol's name for what it follows in a stream, or NULL
    char name[];
};

enum step_kind {
    STEP_WRITE,
    STEP_READ,
    STEP_FILL,
    STEP_COPY,
    STEP_DISPATCH,
    STEP_BUILTIN,
};

struct kiln_step {
    kiln_job *job;
    size_t index; // in the job
    enum step_kind kind;
    kiln_kernel *kernel;
    ARRAY(kiln_argument *) arguments; // the first of a write or a read is its range

    void *data; // the caller's side of a write or a read
    uint64_t data_size;
    kiln_data_fn *receive;
    char op[];
};

struct kiln_job {
    kiln_client *client;
    LIST_ENTRY(kiln_job) link;
    ARRAY(kiln_step *) steps;
    uint64_t number; // unlike its address, never that of an earlier job
    bool timed;
    bool profiled;
    uint64_t deadline_us;
    struct object *prepared;
    ARRAY(kiln_argument *) changed;
    ARRAY(kiln_argument *) clock_arguments; // those that follow a stream's clock
    struct error error;                     // the first mistake in describing the job
};

// Records a mistake unless `object` exists and is this job's client's. `role` names it.
enum status job_check_object(kiln_job *job, const struct object *object, const char *role);
