// libkiln's callbacks for the Python package. They are in C because Ctrl-C can raise an exception
// anywhere in Python code, and a callback that was cut short would lose a completion. Each only
// fills a struct that Python owns; kiln/_native.py declares the same structs.
#include <kiln/kiln.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "interpreter.h"

enum {
    MESSAGE_BYTES = 1024,
    READ_ALIGNMENT = 16,
};

struct outcome {
    bool pending;
    kiln_status status;
    uint64_t queue_ns;
    uint64_t gpu_ns;
    char *reads; // one after another, each at a multiple of READ_ALIGNMENT
    size_t room;
    size_t filled;
    char message[MESSAGE_BYTES];
    const kiln_report *report; // Python releases it
};

struct frame {
    struct frame *next;
    uint64_t number;
    uint64_t version;
    uint64_t missed;
    const kiln_report *report;
    char reads[];
};

// The frames of a stream that Python has not taken yet.
struct feed {
    struct outcome outcome; // first, because one `user` serves the stream and its reads
    kiln_stream *stream;
    size_t frame_size;
    size_t room; // for how many more frames
    bool drops;  // without room, the oldest frame makes way
    bool overflowed;
    struct frame *first;
    struct frame *last;
    uint64_t version;          // of a stage's frame that was taken last
    uint64_t missed;           // before all that have been taken
    const kiln_report *report; // of the frame that was taken last; Python releases it
};

struct exception {
    void *type;
    void *value;
    void *traceback;
};

void glue_receive(void *user, const void *data, size_t size)
{
    struct outcome *outcome = user;
    // Another thread may have added a read to the job while this run was being submitted.
    if (size && outcome->filled + size <= outcome->room) {
        memcpy(outcome->reads + outcome->filled, data, size);
        outcome->filled += (size + READ_ALIGNMENT - 1) / READ_ALIGNMENT * READ_ALIGNMENT;
    }
}

void glue_done(void *user, const kiln_result *result)
{
    struct outcome *outcome = user;
    outcome->status = result->status;
    outcome->report = kiln_report_retain(result->report);
    outcome->queue_ns = result->queue_ns;
    outcome->gpu_ns = result->gpu_ns;
    if (result->status) {
        snprintf(outcome->message, sizeof outcome->message, "%s", result->message);
    }
    outcome->pending = false;
}

static kiln_status note_queued(struct outcome *outcome, kiln_status status)
{
    outcome->pending = status == KILN_OK;
    return status;
}

kiln_status glue_submit(kiln_job *job, struct outcome *outcome)
{
    return note_queued(outcome, kiln_job_submit(job, glue_done, outcome));
}

kiln_status glue_create(kiln_client *client, const kiln_buffer_desc *desc, kiln_buffer **buffer,
                        struct outcome *outcome)
{
    return note_queued(outcome, kiln_buffer_create_async(client, desc, buffer, glue_done, outcome));
}

kiln_status glue_load(kiln_client *client, const kiln_kernel_desc *desc, kiln_kernel **kernel,
                      struct outcome *outcome)
{
    return note_queued(outcome, kiln_kernel_load_async(client, desc, kernel, glue_done, outcome));
}

// Removes the oldest frame, which must exist, and returns its number. With no `reads`, it is
// dropped.
uint64_t glue_take(struct feed *feed, void *reads)
{
    struct frame *frame = feed->first;
    uint64_t number = frame->number;
    if (reads) {
        memcpy(reads, frame->reads, feed->frame_size);
        kiln_report_release(feed->report);
        feed->report = frame->report;
    } else {
        kiln_report_release(frame->report);
    }
    feed->version = frame->version;
    feed->missed += frame->missed;
    feed->first = frame->next;
    feed->room++;
    free(frame);
    return number;
}

static void keep_frame(void *user, uint64_t number, const kiln_result *result)
{
    struct feed *feed = user;
    feed->outcome.filled = 0;
    if (feed->drops && !feed->room) {
        if (feed->first->report && feed->first->report->findings[0]) {
            return; // a finding is never dropped
        }
        glue_take(feed, NULL);
    }
    struct frame *frame = feed->room ? malloc(sizeof *frame + feed->frame_size) : NULL;
    if (!frame) {
        feed->overflowed = true;
        kiln_stream_stop(feed->stream);
        return;
    }
    *frame = (struct frame){.number = number, .version = result->version, .missed = result->missed};
    frame->report = kiln_report_retain(result->report);
    memcpy(frame->reads, feed->outcome.reads, feed->frame_size);
    *(feed->first ? &feed->last->next : &feed->first) = frame;
    feed->last = frame;
    feed->room--;
}

kiln_status glue_start(kiln_client *client, kiln_stream_desc *desc, struct feed *feed)
{
    desc->frame = keep_frame;
    desc->done = glue_done;
    desc->user = feed;
    return note_queued(&feed->outcome, kiln_stream_start(client, desc, &feed->stream));
}

void glue_stop(struct feed *feed)
{
    if (feed->outcome.pending) {
        kiln_stream_stop(feed->stream);
    }
    while (feed->first) {
        glue_take(feed, NULL);
    }
}

// Runs Python's signal handlers, and keeps what one of them raises for glue_raise.
bool glue_interrupted(void *user)
{
    struct exception *raised = user;
    int state = PyGILState_Ensure();
    if (!raised->type && PyErr_CheckSignals() != 0) {
        PyErr_Fetch(&raised->type, &raised->value, &raised->traceback);
    }
    PyGILState_Release(state);
    return raised->type != NULL;
}

// The caller holds the GIL.
void glue_raise(struct exception *raised)
{
    PyErr_Restore(raised->type, raised->value, raised->traceback);
    *raised = (struct exception){0};
}

static int raise_later(void *raised)
{
    glue_raise(raised);
    free(raised);
    return -1;
}

// Calls `function(object)` in place of a __del__, where Python would print and drop what a signal
// handler raises. If the call fails and a second one does not, the exception was such a one, and it
// is raised again in the code that was interrupted. The caller holds the GIL.
void *glue_finalize(void *function, void *object)
{
    void *result = PyObject_CallFunctionObjArgs(function, object, NULL);
    struct exception *raised = result ? NULL : malloc(sizeof *raised);
    if (!raised) {
        return result;
    }
    PyErr_Fetch(&raised->type, &raised->value, &raised->traceback);
    result = PyObject_CallFunctionObjArgs(function, object, NULL);
    if (!result || Py_AddPendingCall(raise_later, raised) != 0) {
        Py_DecRef(raised->type);
        Py_DecRef(raised->value);
        Py_DecRef(raised->traceback);
        free(raised);
    }
    return result;
}
