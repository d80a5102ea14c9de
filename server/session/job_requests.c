// The requests that run jobs, prepare them and cancel them.
#include "server/session/job_requests.h"

#include <inttypes.h>
#include <stdlib.h>

#include "server/base/arithmetic.h"
#include "server/session/client.h"
#include "server/session/delivery.h"
#include "server/session/run_record.h"

static const msgpack_object_array no_changes;

static enum status check_bulk(const struct job *job, uint32_t size)
{
    if (job->areas[JOB_UPLOAD].resource.size != size) {
        return error_set(job->error, STATUS_INVALID,
                         "the job's writes take %" PRIu64 " bytes, but its frame brought %u",
                         job->areas[JOB_UPLOAD].resource.size, size);
    }
    return STATUS_OK;
}

// After a failure the job is still the caller's.
static enum status submit(const struct request *request, struct job *job, uint64_t deadline_us)
{
    struct client *client = request->client;
    const struct frame_header *header = &request->frame->header;
    job->operations = &delivery_operations;
    job->submitter = client;
    job->tag = header->tag;
    job->replies_with_record = header->type == FRAME_RUN_RECORD;
    if (deadline_us) {
        job->deadline =
            client->connection.inbox.arrived_at + smaller(deadline_us, INT64_MAX / 1000) * 1000;
    }
    if (check_bulk(job, header->bulk_size) || delivery_submit(client, job)) {
        return client_await_memory(client, job->error);
    }
    if (header->bulk_size) {
        job->areas[JOB_UPLOAD].slot = client->upload;
        client->upload = (struct slot){0};
    }
    client->references++;
    client->job_count++;
    client->job_bytes += job->bytes;
    return STATUS_OK;
}

// Gives the job that it has submitted, or NULL.
static struct job *run(const struct request *request, struct prepared *prepared,
                       msgpack_object_array changes, uint64_t deadline_us, struct error *error)
{
    struct client *client = request->client;
    struct job *job = error->status ? NULL : job_create(&client->context, &client->waiter, error);
    if (job && (prepared_expand(prepared, changes, job) || submit(request, job, deadline_us))) {
        job_discard(job);
        return NULL;
    }
    return job;
}

enum status run_job_request(const struct request *request, struct error *error)
{
    if (!client_has_credit(request->client)) {
        return task_busy(error);
    }
    struct prepared *prepared =
        prepared_create(client_scope(request->client), request->message, error);
    if (prepared) {
        struct value deadline = message_field(request->message, "deadline");
        run(request, prepared, no_changes, value_uint_or(deadline, 0, UINT64_MAX, error), error);
        object_release(prepared);
    }
    return error->status;
}

enum status run_prepared_request(const struct request *request, struct error *error)
{
    if (!client_has_credit(request->client)) {
        return task_busy(error);
    }
    msgpack_object_array changes =
        value_array(message_item(request->message, 1, "changes"), LIMIT_MESSAGE_VALUES, error);
    struct prepared *prepared = id_table_find(
        &request->client->ids, message_item(request->message, 0, "id"), OBJECT_PREPARED, error);
    struct value deadline = message_item(request->message, 2, "deadline");
    run(request, prepared, changes, value_uint_or(deadline, 0, UINT64_MAX, error), error);
    return error->status;
}

enum status run_record_request(const struct request *request, struct error *error)
{
    struct client *client = request->client;
    if (!client_has_credit(client)) {
        return task_busy(error);
    }
    struct run given;
    if (run_record_read(&given, request->frame->message, request->frame->header.message_size,
                        error)) {
        return error->status;
    }
    struct prepared *prepared = id_table_get(&client->ids, given.head.id, OBJECT_PREPARED, error);
    if (!prepared) {
        return error->status;
    }
    const struct run_changes changes = {given.records, given.record_count};
    struct job *job = plans_take(&client->plans, client->context.device, prepared, changes);
    if (job) {
        client->server->planned_runs++;
        job->error = error;
        if (submit(request, job, given.head.deadline_us)) {
            job->is_single_use = true;
            plans_return(&client->plans, job);
        }
        return error->status;
    }
    job = run(request, prepared, run_record_changes(&given, &client->zone, error),
              given.head.deadline_us, error);
    if (job) {
        plans_adopt(&client->plans, prepared, changes, job);
    }
    return error->status;
}

// Expanding the job once finds its mistakes now, and gets the built-ins' pipelines ready.
static enum status rehearse(struct client *client, struct prepared *prepared, struct error *error)
{
    struct job *job = job_create(&client->context, &client->waiter, error);
    if (job) {
        prepared_expand(prepared, no_changes, job);
        job_discard(job);
    }
    return error->status;
}

enum status run_prepare_request(const struct request *request, struct error *error)
{
    uint32_t id = client_claim_id(request, error);
    struct prepared *prepared =
        prepared_create(client_scope(request->client), request->message, error);
    if (!prepared) {
        return error->status;
    }
    if (!rehearse(request->client, prepared, error) && !prepared_charge(prepared, error)) {
        client_adopt(request->client, id, &prepared->object);
        request_succeed(request);
    }
    object_release(prepared);
    return error->status;
}

struct cancellation {
    const struct client *client;
    size_t count;
    uint32_t tags[LIMIT_CANCELLED_TAGS];
};

static int compare_tags(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(uint32_t));
}

// A stream's frames have the stream as their submitter, and are not cancelled.
static void fail_cancelled(const struct job *job, void *argument, struct error *verdict)
{
    const struct cancellation *cancellation = argument;
    if (job->submitter == cancellation->client &&
        bsearch(&job->tag, cancellation->tags, cancellation->count, sizeof job->tag,
                compare_tags)) {
        error_set(verdict, STATUS_CANCELLED, "the job was cancelled before it started");
    }
}

enum status run_cancel_request(const struct request *request, struct error *error)
{
    struct client *client = request->client;
    struct cancellation cancellation = {
        client,
        value_array((struct value){request->message, "the tags"}, LIMIT_CANCELLED_TAGS, error)
            .size};
    for (size_t i = 0; i < cancellation.count; i++) {
        cancellation.tags[i] =
            value_uint(message_item(request->message, i, "a tag"), UINT32_MAX, error);
    }
    if (error->status) {
        return error->status;
    }
    qsort(cancellation.tags, cancellation.count, sizeof *cancellation.tags, compare_tags);
    ready_queue_filter(&client->server->scheduler.ready, &client->context, fail_cancelled,
                       &cancellation);
    return request_succeed(request);
}
