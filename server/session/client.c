// A connected client.
#include "server/session/client.h"

#include <stdlib.h>

#include "server/resource/kernel.h"

// A client's credit. More lets it keep the GPU busy over longer gaps, and costs the daemon memory.
enum {
    CREDIT_BYTES = 64 << 20
};

void client_release(struct client *client)
{
    if (--client->references == 0) {
        object_release(client->context.account);
        free(client);
    }
}

enum status client_check_may_load(const struct client *client, struct error *error)
{
    if (!client->peer.may_load) {
        error_set(error, STATUS_FORBIDDEN,
                  "this token's scope is 'run': it may run named and built-in kernels, but not "
                  "load or change any");
    }
    return error->status;
}

bool client_has_credit(const struct client *client)
{
    // However large its jobs, one may wait behind another, so that the GPU has no gap between them.
    return client->job_count < client->server->limits.client_jobs &&
           (client->job_count < 2 || client->job_bytes < CREDIT_BYTES);
}

enum status client_await_memory(const struct client *client, struct error *error)
{
    if (error->status == STATUS_NO_MEMORY && client->job_count) {
        error->status = STATUS_BUSY;
    }
    return error->status;
}

void client_return_credit(struct client *client, uint64_t job_bytes)
{
    client->job_count--;
    client->job_bytes -= job_bytes;
    connection_resume(&client->connection);
}

uint32_t client_claim_id(const struct request *request, struct error *error)
{
    return id_table_reserve(&request->client->ids, message_field(request->message, "id"),
                            request->client->server->limits.client_objects, error);
}

// Clients share kernels, so each is charged for one while it has an id for it. Resources and
// prepared jobs are charged when they are allocated.
static uint64_t charge_for_id(const struct object *object)
{
    return object->kind == OBJECT_KERNEL ? ((const struct kernel *)object)->size : 0;
}

void client_adopt(struct client *client, uint32_t id, struct object *object)
{
    account_charge(client->context.account, charge_for_id(object));
    id_table_put(&client->ids, id, object);
}

enum status client_release_request(const struct request *request, struct error *error)
{
    uint32_t id = value_uint(message_field(request->message, "id"), UINT32_MAX, error);
    struct object *object = id_table_take(&request->client->ids, id);
    if (!object) {
        return error_set(error, STATUS_NOT_FOUND, "nothing has id %u", id);
    }
    plans_forget(&request->client->plans);
    account_charge(request->client->context.account, -charge_for_id(object));
    object_release(object);
    return request_succeed(request);
}

enum status request_succeed(const struct request *request)
{
    size_t start;
    writer_nil(request_begin_reply(request, &start));
    return request_end_reply(request, start);
}

struct writer *request_begin_reply(const struct request *request, size_t *start)
{
    return connection_begin_done(&request->client->connection, start);
}

enum status request_end_reply(const struct request *request, size_t start)
{
    connection_end_done(&request->client->connection, start, request->frame->header.tag);
    return STATUS_OK;
}
