// Shared buffers for a daemon that cannot share memory: it has a plain buffer, we have the memory,
// and each run is wrapped in jobs that copy between the two.
//
// Every range that a run uses is sent first, even one that it only writes. A kernel may write part
// of a range, and a refused job none of it, and the rest must come back as it was. For the same
// reason the copies have no deadline and are never cancelled: around a run that is dropped, they
// bring back what they sent.
#include "client/lib/job/mirror.h"

#include <stdlib.h>

#include "client/lib/core/report.h"
#include "client/lib/job/chunk.h"
#include "client/lib/job/encode.h"
#include "client/lib/job/range.h"
#include "client/lib/resource/builtins.h"
#include "client/lib/resource/interface.h"

struct span {
    kiln_buffer *buffer;
    uint64_t start;
    uint64_t end;
};

typedef ARRAY(struct span) span_list;

struct mirrored_run {
    kiln_client *client;
    LIST_ENTRY(mirrored_run) link;
    span_list written; // the daemon's copy of these is the newer one until the run ends
    size_t pending;
    kiln_done_fn *done;
    void *user;
    kiln_result result;
    bool may_have_run;
    struct error failure;
};

static bool is_mirrored(const kiln_argument *argument)
{
    return argument->buffer && argument->buffer->data;
}

bool mirror_is_needed(const kiln_job *job)
{
    for (size_t i = 0; !job->client->shared_memory && i < job->steps.count; i++) {
        const kiln_step *step = job->steps.items[i];
        for (size_t j = 0; j < step->arguments.count; j++) {
            if (is_mirrored(step->arguments.items[j])) {
                return true;
            }
        }
    }
    return false;
}

static bool may_write(const kiln_step *step, const kiln_argument *argument)
{
    switch (step->kind) {
    case STEP_DISPATCH:
        return argument->name[0] != '@' &&
               interface_may_write(step->kernel->interface, argument->name);
    case STEP_BUILTIN:
        return builtins_may_write(step->job->client, step->op, argument->name);
    default:
        return strcmp(argument->name, "to") == 0;
    }
}

static int compare_spans(const void *left, const void *right)
{
    const struct span *a = left;
    const struct span *b = right;
    if (a->buffer != b->buffer) {
        return a->buffer->object.id < b->buffer->object.id ? -1 : 1;
    }
    return (a->start > b->start) - (a->start < b->start);
}

static void merge_spans(span_list *spans)
{
    if (!spans->count) {
        return;
    }
    qsort(spans->items, spans->count, sizeof *spans->items, compare_spans);
    struct span *last = spans->items;
    for (size_t i = 1; i < spans->count; i++) {
        struct span next = spans->items[i];
        if (next.buffer != last->buffer || next.start > last->end) {
            *++last = next;
        } else if (next.end > last->end) {
            last->end = next.end;
        }
    }
    spans->count = (size_t)(last - spans->items) + 1;
}

static enum status collect_spans(const kiln_job *job, bool only_written, span_list *spans,
                                 struct error *error)
{
    for (size_t i = 0; i < job->steps.count; i++) {
        const kiln_step *step = job->steps.items[i];
        for (size_t j = 0; j < step->arguments.count; j++) {
            const kiln_argument *range = step->arguments.items[j];
            if (!is_mirrored(range) || (only_written && !may_write(step, range))) {
                continue;
            }
            struct span *span = array_push(spans);
            if (!span) {
                return error_no_memory(error);
            }
            *span = (struct span){range->buffer, range->offset, range->offset + range_size(range)};
        }
    }
    merge_spans(spans);
    return STATUS_OK;
}

static void run_free(struct mirrored_run *run)
{
    kiln_report_release(run->result.report);
    free(run->written.items);
    free(run);
}

static void part_done(void *user, const kiln_result *result)
{
    struct mirrored_run *run = user;
    if (result->status && result->status != KILN_FINDING) {
        error_set(&run->failure, (enum status)result->status, "%s", result->message);
    }
    if (--run->pending) {
        return;
    }
    if (run->may_have_run && run->failure.status == STATUS_NOT_RUN) {
        // Only a copy failed to run. Reporting NOT_RUN would invite a second run of the job.
        run->failure.status = STATUS_OUTCOME_UNKNOWN;
        error_within(&run->failure, "the job may have run, but copying its shared buffers failed");
    }
    LIST_REMOVE(run, link);
    run->client->connection.deliveries++;
    run->result.status = (kiln_status)run->failure.status;
    run->result.message = run->failure.message;
    report_attach(&run->result, run->result.report);
    if (run->done) {
        run->done(run->user, &run->result);
    }
    run_free(run);
}

static void job_done(void *user, const kiln_result *result)
{
    struct mirrored_run *run = user;
    run->result = *result;
    kiln_report_retain(result->report);
    run->may_have_run = result->status != KILN_NOT_RUN;
    if (!run->may_have_run) {
        run->failure.status = STATUS_OK; // then it does not matter what became of the copies
    }
    part_done(run, result);
}

static enum status queue_part(struct mirrored_run *run, const kiln_job *job, kiln_done_fn *done,
                              void *receiver)
{
    struct request *request = encode_run(job, receiver, false, &run->failure);
    if (request) {
        request->internal = true;
        run->pending += request_queue(request, done, run, &run->failure) == STATUS_OK;
    }
    return run->failure.status;
}

static void queue_copy(struct mirrored_run *run, enum step_kind kind, struct span span)
{
    struct transfer transfer = {kind, span.buffer, span.start, span.end - span.start,
                                span.buffer->data + span.start};
    while (transfer.size && !run->failure.status) {
        kiln_job *job = chunk_next(&transfer, &run->failure);
        if (job && !encode_check(job, &run->failure)) {
            queue_part(run, job, part_done, NULL);
        }
        kiln_job_destroy(job);
    }
}

// Shortens `span` until pending runs write either all of it (returns true) or none of it.
static bool cut_at_pending_write(const kiln_client *client, struct span *span)
{
    const struct mirrored_run *run;
    for (run = LIST_FIRST(&client->mirrored_runs); run; run = LIST_NEXT(run, link)) {
        for (size_t i = 0; i < run->written.count; i++) {
            struct span other = run->written.items[i];
            if (other.buffer != span->buffer || other.end <= span->start ||
                other.start >= span->end) {
                continue;
            }
            if (other.start <= span->start) {
                span->end = other.end < span->end ? other.end : span->end;
                return true;
            }
            span->end = other.start;
        }
    }
    return false;
}

static void queue_upload(struct mirrored_run *run, struct span rest)
{
    while (rest.start < rest.end) {
        struct span part = rest;
        if (!cut_at_pending_write(run->client, &part)) {
            queue_copy(run, STEP_WRITE, part);
        }
        rest.start = part.end;
    }
}

static void queue_run(struct mirrored_run *run, const kiln_job *job, void *receiver)
{
    span_list used = {0};
    if (!collect_spans(job, false, &used, &run->failure) &&
        !collect_spans(job, true, &run->written, &run->failure)) {
        for (size_t i = 0; i < used.count; i++) {
            queue_upload(run, used.items[i]);
        }
    }
    free(used.items);
    if (run->failure.status || queue_part(run, job, job_done, receiver)) {
        run->written.count = 0;
    }
    for (size_t i = 0; i < run->written.count; i++) {
        queue_copy(run, STEP_READ, run->written.items[i]);
    }
}

enum status mirror_submit(const kiln_job *job, kiln_done_fn *done, void *user, void *receiver,
                          struct error *error)
{
    struct mirrored_run *run = malloc(sizeof *run);
    if (!run) {
        return error_no_memory(error);
    }
    *run = (struct mirrored_run){.client = job->client, .done = done, .user = user};
    queue_run(run, job, receiver);
    if (!run->pending) {
        *error = run->failure;
        run_free(run);
        return error->status;
    }
    // Once a part is queued, a failure to queue the others reaches the caller through `done`.
    LIST_INSERT_HEAD(&job->client->mirrored_runs, run, link);
    return STATUS_OK;
}
