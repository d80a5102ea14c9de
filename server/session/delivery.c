// Submits clients' jobs, and sends them the results.
#include "server/session/delivery.h"

#include "server/debug/report.h"
#include "server/job/failure_flag.h"
#include "server/named/guard.h"

static struct client *client_of(const struct job *job)
{
    return container_of(job->context, struct client, context);
}

enum status delivery_submit(struct client *client, struct job *job)
{
    if (job->uses_named && guard_job(job)) {
        return job->error->status;
    }
    return scheduler_add(&client->server->scheduler, job);
}

void delivery_send_reads(struct client *client, struct job *job, size_t commands)
{
    struct connection *connection = &client->connection;
    for (; !connection->closing && job->readbacks_sent < job->arrays.readbacks.count;
         job->readbacks_sent++) {
        const struct readback *readback = &job->arrays.readbacks.items[job->readbacks_sent];
        if (readback->commands > commands) {
            break;
        }
        size_t start;
        struct writer *writer = connection_begin_frame(connection, &start);
        writer_array(writer, 1);
        writer_uint(writer, job->readbacks_sent);
        connection_end_frame(
            connection, start,
            (struct frame_header){FRAME_DATA, .tag = job->tag, .bulk_size = readback->size});
        if (readback->size) {
            struct range data = {&job->areas[JOB_READBACK], readback->offset, readback->size};
            job->references++;
            outbox_attach(&connection->outbox, gpu_span_data(range_span(data)), data.size,
                          job_release, job);
        }
    }
}

void delivery_send_report(struct client *client, const struct job *job)
{
    if (!job->report || client->connection.closing) {
        return;
    }
    struct writer message = {0};
    if (report_write(job, &message)) {
        size_t start;
        struct writer *writer = connection_begin_frame(&client->connection, &start);
        writer_raw(writer, message.bytes.items, message.bytes.count);
        writer->failed |= message.failed;
        connection_end_frame(&client->connection, start,
                             (struct frame_header){FRAME_REPORT, .tag = job->tag});
    }
    writer_free(&message);
}

void delivery_count(struct client *client, const struct job *job, const struct error *failure)
{
    struct counters *counters = &client->server->shared->counters;
    if (failure) {
        counters->jobs[failure->status]++;
        return;
    }
    counters->jobs[STATUS_OK]++;
    histogram_add(&counters->queue_time, job->queue_ns);
    histogram_add(&counters->gpu_time, job->gpu_ns);
    counters->bytes_written += job->areas[JOB_UPLOAD].resource.size;
    for (size_t i = 0; i < job->arrays.readbacks.count; i++) {
        counters->bytes_read += job->arrays.readbacks.items[i].size;
    }
    client->jobs_finished++;
    client->context.owner->jobs_finished++;
    client->server->jobs_finished++;
}

static void progress(struct job *job, size_t commands)
{
    delivery_send_reads(client_of(job), job, commands);
}

static void reply(struct job *job, const struct error *failure)
{
    struct connection *connection = &client_of(job)->connection;
    delivery_count(client_of(job), job, failure);
    if (connection->closing) {
        return;
    }
    if (failure) {
        connection_refuse(connection, job->tag, failure);
        return;
    }
    if (job->replies_with_record) {
        const struct done_record record = {job->queue_ns, job->gpu_ns};
        const struct frame_header header = {FRAME_DONE_RECORD, .tag = job->tag,
                                            .message_size = sizeof record};
        connection_send_record(connection, header, &record);
        return;
    }
    size_t start;
    struct writer *writer = connection_begin_done(connection, &start);
    writer_array(writer, 2);
    writer_uint(writer, job->queue_ns);
    writer_uint(writer, job->gpu_ns);
    connection_end_done(connection, start, job->tag);
}

static void complete(struct job *job, const struct error *failure)
{
    if (!job->plan) {
        job_release_objects(job);
    }
    if (job->report && (!failure || job->is_stopped)) {
        delivery_send_report(client_of(job), job);
    }
    reply(job, failure ? failure : failure_flag_find(job));
    job_release(job);
}

static void released(struct job *job)
{
    struct client *client = client_of(job);
    client_return_credit(client, job->bytes);
    if (job->plan) {
        plans_return(&client->plans, job);
    }
    client_release(client);
}

const struct job_operations delivery_operations = {
    .progress = progress, .complete = complete, .abandon = reply, .released = released};
