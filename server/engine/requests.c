// The table of requests, and those that are about the daemon itself.
#include "server/engine/requests.h"

#include <unistd.h>

#include "server/engine/buffer.h"
#include "server/engine/kernel.h"
#include "server/engine/names.h"
#include "server/engine/run.h"
#include "server/engine/stream.h"

static enum status hello_request(const struct request *request, struct error *error)
{
    const struct engine *engine = request->client->engine;
    if (value_uint(message_field(request->message, "version"), UINT64_MAX, error) < 1) {
        return error_set(error, STATUS_UNSUPPORTED, "protocol versions start at 1");
    }
    request->client->greeted = true;
    size_t start;
    struct writer *reply = request_begin_reply(request, &start);
    writer_map(reply, 4);
    writer_field_uint(reply, "version", PROTOCOL_VERSION);
    writer_field_uint(reply, "generation", engine->start->generation);
    writer_field_string(reply, "device_type", engine->device->type);
    writer_field_array(reply, "features", engine->device->can_import);
    if (engine->device->can_import) {
        writer_string(reply, "shared_memory");
    }
    return request_end_reply(request, start);
}

static enum status info_request(const struct request *request, struct error *error)
{
    (void)error;
    const struct engine *engine = request->client->engine;
    size_t start;
    struct writer *reply = request_begin_reply(request, &start);
    writer_map(reply, 11);
    writer_field_string(reply, "version", KILN_RELEASE);
    writer_field_uint(reply, "protocol", PROTOCOL_VERSION);
    writer_field_uint(reply, "engine_pid", (uint64_t)getpid());
    writer_field_uint(reply, "generation", engine->start->generation);
    writer_field_uint(reply, "memory_used", engine->memory_used);
    writer_field_uint(reply, "memory_limit", engine->memory_limit);
    writer_field_uint(reply, "clients", engine->client_count);
    writer_field_uint(reply, "jobs", engine->scheduler.jobs_finished);
    writer_field_uint(reply, "batches", engine->scheduler.batches_finished);
    writer_field_uint(reply, "compilations", engine->compilations);
    writer_field_map(reply, "device", 8);
    writer_field_string(reply, "name", engine->device->name);
    writer_field_string(reply, "type", engine->device->type);
    writer_field_string(reply, "driver", engine->device->driver);
    writer_field_uint(reply, "memory", engine->device->memory);
    writer_field_uint(reply, "largest_binding", engine->device->largest_binding);
    writer_field_uint(reply, "binding_alignment", engine->device->binding_alignment);
    writer_field_uint(reply, "subgroup_size", engine->device->subgroup_size);
    writer_field_uint(reply, "loop_limit", engine->loop_limit);
    return request_end_reply(request, start);
}

static const struct request_kind {
    const char *name;
    request_fn *handle;
    bool takes_bulk;
    bool takes_descriptor;
} kinds[UINT8_MAX + 1] = {
    [FRAME_HELLO] = {"hello", hello_request},
    [FRAME_INFO] = {"info", info_request},
    [FRAME_BUFFER] = {"buffer", buffer_request, .takes_descriptor = true},
    [FRAME_KERNEL] = {"kernel", kernel_request},
    [FRAME_RELEASE] = {"release", client_release_request},
    [FRAME_PUBLISH] = {"publish", names_publish_request},
    [FRAME_OPEN] = {"open", names_open_request},
    [FRAME_REMOVE] = {"remove", names_remove_request},
    [FRAME_LIST] = {"list", names_list_request},
    [FRAME_JOB] = {"job", run_job_request, .takes_bulk = true},
    [FRAME_PREPARE] = {"prepare", run_prepare_request},
    [FRAME_RUN] = {"run", run_prepared_request, .takes_bulk = true},
    [FRAME_ENTRIES] = {"entries", kernel_entries_request},
    [FRAME_STREAM] = {"stream", stream_request},
    [FRAME_CREDIT] = {"credit", stream_credit_request},
    [FRAME_STOP] = {"stop", stream_stop_request},
};

bool requests_takes_bulk(uint8_t type)
{
    return kinds[type].takes_bulk;
}

enum status requests_handle(const struct request *request, struct error *error)
{
    const struct frame_header *header = &request->frame->header;
    const struct request_kind *kind = &kinds[header->type];
    if (!kind->handle) {
        return error_set(error, STATUS_UNSUPPORTED, "kilnd " KILN_RELEASE " has no request %u",
                         header->type);
    }
    if (!request->client->greeted && header->type != FRAME_HELLO) {
        return error_set(error, STATUS_INVALID, "hello must come before %s", kind->name);
    }
    if ((header->bulk_size && !kind->takes_bulk) ||
        (header->descriptors && !kind->takes_descriptor)) {
        return error_set(error, STATUS_INVALID, "%s takes no %s", kind->name,
                         header->descriptors ? "descriptor" : "bulk bytes");
    }
    if (request->client->engine->stopping) {
        return error_set(error, STATUS_NOT_RUN, "the daemon is stopping");
    }
    return kind->handle(request, error);
}
