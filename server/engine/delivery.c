// A job's life from its admission until its results have left.
#include "server/engine/delivery.h"

#include "server/engine/stream.h"
#include "server/engine/waiting.h"

void delivery_admit(struct job *job, uint32_t tag)
{
    struct client *client = job->client;
    job->tag = tag;
    job->references = 1;
    job->error = NULL;
    client->references++;
    if (!job->stream) {
        client->job_count++;
        client->job_bytes += job->bytes;
    }
    waiting_add(&client->engine->scheduler, job);
}

void delivery_release(void *context)
{
    struct job *job = context;
    if (--job->references) {
        return;
    }
    struct client *client = job->client;
    if (job->stream) {
        stream_frame_freed(job->stream, job->bytes);
    } else {
        client_return_credit(client, job->bytes);
    }
    job_discard(job);
    client_release(client);
}

static void send_readbacks(struct job *job, size_t commands)
{
    struct connection *connection = &job->client->connection;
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
                          delivery_release, job);
        }
    }
}

void delivery_progress(struct job *job, size_t commands)
{
    if (!job->stream) {
        send_readbacks(job, commands);
    }
}

void delivery_send_frame(struct job *job)
{
    struct connection *connection = &job->client->connection;
    send_readbacks(job, SIZE_MAX);
    size_t start;
    struct writer *writer = connection_begin_frame(connection, &start);
    writer_array(writer, 3);
    writer_uint(writer, job->frame);
    writer_uint(writer, job->queue_ns);
    writer_uint(writer, job->gpu_ns);
    connection_end_frame(connection, start, (struct frame_header){FRAME_TICK, .tag = job->tag});
}

static struct counters *counters_of(const struct job *job)
{
    return &job->client->engine->start->ledger->counters;
}

void delivery_report(struct job *job, const struct error *failure)
{
    counters_of(job)->jobs[failure->status] += !job->errand;
    if (job->stream) {
        stream_fail(job->stream, failure);
    } else if (!job->client->connection.closing) {
        connection_refuse(&job->client->connection, job->tag, failure);
    }
}

static void send_success(const struct job *job)
{
    struct connection *connection = &job->client->connection;
    size_t start;
    struct writer *writer = connection_begin_done(connection, &start);
    writer_array(writer, 2);
    writer_uint(writer, job->queue_ns);
    writer_uint(writer, job->gpu_ns);
    connection_end_done(connection, start, job->tag);
}

static void count_success(const struct job *job)
{
    struct counters *counters = counters_of(job);
    counters->jobs[STATUS_OK]++;
    histogram_add(&counters->queue_time, job->queue_ns);
    histogram_add(&counters->gpu_time, job->gpu_ns);
    counters->bytes_written += job->areas[JOB_UPLOAD].size;
    for (size_t i = 0; i < job->arrays.readbacks.count; i++) {
        counters->bytes_read += job->arrays.readbacks.items[i].size;
    }
    job->client->jobs_finished++;
    job->client->engine->scheduler.jobs_finished++;
}

static void end_errand(const struct job *job, const struct error *failure)
{
    const struct slot *readback = &job->areas[JOB_READBACK].slot;
    job->errand(job->errand_context, readback->slab ? gpu_span_data(readback->span) : NULL,
                failure);
}

void delivery_complete(struct job *job, const struct error *failure)
{
    list_remove(&job->link);
    job_release_objects(job);
    if (job->errand) {
        end_errand(job, failure);
    } else if (failure) {
        delivery_report(job, failure);
    } else {
        count_success(job);
    }
    if (job->stream) {
        stream_frame_ended(job->stream, job);
    } else if (!failure && !job->client->connection.closing) {
        send_success(job);
    }
    delivery_release(job);
}
