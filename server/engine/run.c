// The requests that run jobs, and prepare them.
#include "server/engine/run.h"

#include <inttypes.h>

#include "server/arithmetic.h"
#include "server/engine/delivery.h"
#include "server/engine/recipe.h"

static const msgpack_object_array no_changes;

static enum status check_bulk(const struct job *job, uint32_t size)
{
    if (job->areas[JOB_UPLOAD].size != size) {
        return error_set(job->error, STATUS_INVALID,
                         "the job's writes take %" PRIu64 " bytes, but its frame brought %u",
                         job->areas[JOB_UPLOAD].size, size);
    }
    return STATUS_OK;
}

static enum status run(const struct request *request, struct recipe *recipe,
                       msgpack_object_array changes, struct value deadline, struct error *error)
{
    struct client *client = request->client;
    uint64_t microseconds = value_uint_or(deadline, 0, UINT64_MAX, error);
    struct job *job = job_create(client, &client->requester, error);
    if (!job) {
        return error->status;
    }
    if (microseconds) {
        job->deadline = (client->first_try ? client->first_try : uv_hrtime()) +
                        smaller(microseconds, INT64_MAX / 1000) * 1000;
    }
    if (error->status || recipe_expand(recipe, changes, job) ||
        check_bulk(job, request->frame->header.bulk_size) || job_allocate(job)) {
        job_discard(job);
        return error->status;
    }
    job->areas[JOB_UPLOAD].slot = client->upload;
    client->upload = (struct slot){0};
    delivery_admit(job, request->frame->header.tag);
    return STATUS_OK;
}

enum status run_job_request(const struct request *request, struct error *error)
{
    if (!client_has_credit(request->client)) {
        return client_wait(error);
    }
    struct recipe *recipe = recipe_create(request->client, request->message, error);
    if (recipe) {
        run(request, recipe, no_changes, message_field(request->message, "deadline"), error);
        object_release(&recipe->object);
    }
    return error->status;
}

enum status run_prepared_request(const struct request *request, struct error *error)
{
    if (!client_has_credit(request->client)) {
        return client_wait(error);
    }
    msgpack_object_array changes =
        value_array(message_item(request->message, 1, "changes"), LIMIT_MESSAGE_VALUES, error);
    struct recipe *recipe =
        client_find(request->client, message_item(request->message, 0, "id"), OBJECT_RECIPE, error);
    struct value deadline = message_item(request->message, 2, "deadline");
    return recipe ? run(request, recipe, changes, deadline, error) : error->status;
}

// Expanding the recipe once finds its mistakes now, and gets the built-ins' pipelines ready.
static enum status rehearse(struct client *client, struct recipe *recipe, struct error *error)
{
    struct job *job = job_create(client, &client->requester, error);
    if (job) {
        recipe_expand(recipe, no_changes, job);
        job_discard(job);
    }
    return error->status;
}

enum status run_prepare_request(const struct request *request, struct error *error)
{
    uint32_t id = client_claim_id(request, error);
    struct recipe *recipe = recipe_create(request->client, request->message, error);
    if (!recipe) {
        return error->status;
    }
    if (!rehearse(request->client, recipe, error) && !recipe_charge(recipe, error)) {
        client_adopt(request->client, id, &recipe->object);
        request_succeed(request);
    }
    object_release(&recipe->object);
    return error->status;
}
