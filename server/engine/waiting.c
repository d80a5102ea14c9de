// Jobs that have been admitted and have not started.
#include "server/engine/waiting.h"

#include <stdlib.h>

#include "server/arithmetic.h"
#include "server/engine/delivery.h"

// Looking through every queue takes time, so it happens no more often than this. Looking less often
// would only tell clients later: a job is checked again before it starts.
enum {
    EXPIRY_INTERVAL_NS = 1000000
};

static const struct error expired = {STATUS_EXPIRED,
                                     "its deadline passed before the job could start"};

void waiting_add(struct scheduler *scheduler, struct job *job)
{
    struct client *client = job->client;
    scheduler->intake_time = scheduler->intake_time ? scheduler->intake_time : uv_hrtime();
    job->admitted_at = scheduler->intake_time;
    if (list_is_empty(&client->waiting_jobs)) {
        list_append(&scheduler->ready, &client->ready_link);
    }
    list_append(&client->waiting_jobs, &job->link);
    scheduler->next_expiry = smaller(scheduler->next_expiry, job->deadline);
    scheduler->waiting_count++;
    scheduler->changed = true;
}

static void unlink_job(struct job *job)
{
    job->client->engine->scheduler.waiting_count--;
    list_remove(&job->link);
    if (list_is_empty(&job->client->waiting_jobs)) {
        list_remove(&job->client->ready_link);
    }
}

static void end(struct job *job, const struct error *cause)
{
    job->client->engine->scheduler.changed = true;
    unlink_job(job);
    delivery_complete(job, cause);
}

struct job *waiting_first(struct client *client, uint64_t now)
{
    list_for_each (struct job, job, &client->waiting_jobs, link) {
        if (now < job->deadline) {
            return job;
        }
        end(job, &expired);
    }
    return NULL;
}

void waiting_take(struct job *job, struct link *served, uint64_t now)
{
    job->queue_ns = now - job->admitted_at;
    list_append(served, &job->client->ready_link);
    unlink_job(job);
}

static void sift(struct client *client, waiting_judge_fn *judge, const void *context)
{
    struct error verdict;
    client->references++;
    list_for_each (struct job, job, &client->waiting_jobs, link) {
        verdict.status = STATUS_OK;
        judge(job, context, &verdict);
        if (verdict.status) {
            end(job, &verdict);
        }
    }
    client_release(client);
}

void waiting_sift_all(struct scheduler *scheduler, waiting_judge_fn *judge, const void *context)
{
    list_for_each (struct client, client, &scheduler->ready, ready_link) {
        sift(client, judge, context);
    }
}

static void judge_all(const struct job *job, const void *context, struct error *verdict)
{
    (void)job, (void)context;
    error_set(verdict, STATUS_NOT_RUN, "the engine stopped before this job");
}

void waiting_drop(struct client *client)
{
    sift(client, judge_all, NULL);
}

static void judge_deadline(const struct job *job, const void *context, struct error *verdict)
{
    uint64_t now = *(const uint64_t *)context;
    uint64_t *next = &job->client->engine->scheduler.next_expiry;
    if (now >= job->deadline) {
        *verdict = expired;
    } else {
        *next = smaller(*next, larger(job->deadline, now + EXPIRY_INTERVAL_NS));
    }
}

void waiting_expire(struct scheduler *scheduler, uint64_t now)
{
    if (now >= scheduler->next_expiry) {
        scheduler->next_expiry = UINT64_MAX;
        waiting_sift_all(scheduler, judge_deadline, &now);
    }
}

struct tags {
    size_t count;
    uint32_t items[LIMIT_CANCELLED_TAGS];
};

static int compare_tags(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(uint32_t));
}

static void judge_tag(const struct job *job, const void *context, struct error *verdict)
{
    const struct tags *tags = context;
    if (!job->stream &&
        bsearch(&job->tag, tags->items, tags->count, sizeof job->tag, compare_tags)) {
        error_set(verdict, STATUS_CANCELLED, "the job was cancelled before it started");
    }
}

enum status waiting_cancel_request(const struct request *request, struct error *error)
{
    struct tags tags;
    tags.count =
        value_array((struct value){request->message, "the tags"}, LIMIT_CANCELLED_TAGS, error).size;
    for (size_t i = 0; i < tags.count; i++) {
        tags.items[i] = value_uint(message_item(request->message, i, "a tag"), UINT32_MAX, error);
    }
    if (error->status) {
        return error->status;
    }
    qsort(tags.items, tags.count, sizeof *tags.items, compare_tags);
    sift(request->client, judge_tag, &tags);
    return request_succeed(request);
}
