// Steers a stream or a watch.
#include "client/lib/job/credit.h"

static void queue(kiln_client *client, enum frame_type type, const uint32_t *numbers, size_t count)
{
    struct error *failure = &client->connection.failure;
    struct request *request = request_begin(&client->requests, type, failure);
    if (!request) {
        return;
    }
    request->internal = true;
    writer_array(request->writer, count);
    for (size_t i = 0; i < count; i++) {
        writer_uint(request->writer, numbers[i]);
    }
    request_queue(request, NULL, NULL, failure);
}

void credit_grant(kiln_client *client, uint32_t tag, uint32_t credit)
{
    queue(client, FRAME_CREDIT, (uint32_t[]){tag, credit}, 2);
}

void credit_stop(kiln_client *client, uint32_t tag)
{
    queue(client, FRAME_STOP, &tag, 1);
}
