// The table of requests, and those that are about the daemon itself.
#include "server/session/requests.h"

#include <ctype.h>
#include <unistd.h>

#include "proto/socket.h"
#include "server/ops/table.h"
#include "server/session/export_request.h"
#include "server/session/job_requests.h"
#include "server/session/named_requests.h"
#include "server/session/object_requests.h"
#include "server/session/stream_requests.h"
#include "server/session/tokens.h"

// The name is shown on terminals, so all but printable ASCII becomes a question mark.
static void note_program(struct client *client, struct text name)
{
    memset(client->program, 0, sizeof client->program);
    for (size_t i = 0; i < name.size && i + 1 < sizeof client->program; i++) {
        client->program[i] = isprint((unsigned char)name.data[i]) ? name.data[i] : '?';
    }
}

// Of the owners that the client may know about.
static uint64_t named_memory(const struct client *client)
{
    uint64_t bytes = 0;
    list_for_each (struct directory, directory, &client->server->catalog.directories, link) {
        if (client->peer.is_admin || &directory->owner == client->context.owner) {
            bytes += directory->owner.account->used;
        }
    }
    return bytes;
}

static enum status hello_request(const struct request *request, struct error *error)
{
    const struct server *server = request->client->server;
    if (value_uint(message_field(request->message, "version"), UINT64_MAX, error) < 1) {
        return error_set(error, STATUS_UNSUPPORTED, "protocol versions start at 1");
    }
    request->client->greeted = true;
    note_program(request->client,
                 value_text_or(message_field(request->message, "program"), "", &(struct error){0}));
    size_t start;
    struct writer *reply = request_begin_reply(request, &start);
    writer_map(reply, 4);
    writer_field_uint(reply, "version", PROTOCOL_VERSION);
    writer_field_uint(reply, "generation", server->generation);
    writer_field_string(reply, "device_type", server->device.info->type);
    bool can_share = server->device.info->can_import && !request->client->peer.token;
    bool polls = server->scheduler.desc.polls && !request->client->peer.token;
    writer_field_array(reply, "features", 3 + can_share + 2 * polls);
    writer_string(reply, "records");
    writer_string(reply, "mips");
    writer_string(reply, "reports");
    if (can_share) {
        writer_string(reply, "shared_memory");
    }
    if (polls) {
        writer_string(reply, "hatches");
        writer_string(reply, "rings");
    }
    return request_end_reply(request, start);
}

static enum status rings_request(const struct request *request, struct error *error)
{
    connection_add_rings(&request->client->connection, request->frame->descriptor, error);
    return error->status ? error->status : request_succeed(request);
}

static enum status mailboxes_request(const struct request *request, struct error *error)
{
    connection_add_mailboxes(&request->client->connection, request->frame->descriptor, error);
    return error->status ? error->status : request_succeed(request);
}

static enum status info_request(const struct request *request, struct error *error)
{
    (void)error;
    const struct server *server = request->client->server;
    size_t start;
    struct writer *reply = request_begin_reply(request, &start);
    writer_map(reply, 16);
    writer_field_string(reply, "version", KILN_RELEASE);
    writer_field_uint(reply, "protocol", PROTOCOL_VERSION);
    writer_field_uint(reply, "engine_pid", (uint64_t)getpid());
    writer_field_uint(reply, "generation", server->generation);
    writer_field_uint(reply, "memory_used", server->device.memory_used);
    writer_field_uint(reply, "named_memory", named_memory(request->client));
    writer_field_uint(reply, "memory_limit",
                      smaller(server->limits.client_memory, server->limits.owner_memory));
    writer_field_uint(reply, "clients", server->client_count);
    writer_field_uint(reply, "jobs", server->jobs_finished);
    writer_field_uint(reply, "batches", server->scheduler.batches_finished);
    writer_field_uint(reply, "bundled", server->scheduler.recorder.bundled_ever);
    writer_field_uint(reply, "planned", server->planned_runs);
    writer_field_uint(reply, "compilations", server->compilations);
    writer_field_uint(reply, "restarts", server->shared->counters.restarts);
    writer_field_string(reply, "owner", request->client->context.owner->name);
    writer_field_map(reply, "device", 9);
    writer_field_string(reply, "name", server->device.info->name);
    writer_field_string(reply, "type", server->device.info->type);
    writer_field_string(reply, "driver", server->device.info->driver);
    writer_field_string(reply, "passed_over", server->device.info->passed_over);
    writer_field_uint(reply, "memory", server->device.info->memory);
    writer_field_uint(reply, "largest_binding", server->device.info->largest_binding);
    writer_field_uint(reply, "binding_alignment", server->device.info->binding_alignment);
    writer_field_uint(reply, "subgroup_size", server->device.info->subgroup_size);
    writer_field_uint(reply, "loop_limit", server->device.loop_limit);
    return request_end_reply(request, start);
}

static enum status builtins_request(const struct request *request, struct error *error)
{
    (void)error;
    size_t start;
    builtin_describe_all(request_begin_reply(request, &start));
    return request_end_reply(request, start);
}

static bool can_see(const struct client *asker, const struct client *client)
{
    return asker->peer.is_admin || asker->context.owner == client->context.owner;
}

static void write_peer(const struct client *client, struct writer *writer)
{
    writer_map(writer, 10);
    writer_field_uint(writer, "number", client->number);
    writer_field_string(writer, "owner", client->context.owner->name);
    writer_field_string(writer, "origin", client->peer.origin);
    writer_field_uint(writer, "memory", account_total(client->context.account));
    writer_field_uint(writer, "named_memory", client->context.owner->account->used);
    writer_field_string(writer, "program", client->program);
    writer_field_uint(writer, "objects", client->ids.count);
    writer_field_uint(writer, "unfinished_jobs", client->job_count);
    writer_field_uint(writer, "jobs", client->jobs_finished);
    writer_field_uint(writer, "gpu_ns", client->context.gpu_ns);
}

static enum status peers_request(const struct request *request, struct error *error)
{
    (void)error;
    const struct link *clients = &request->client->server->clients;
    size_t count = 0;
    list_for_each (struct client, client, clients, link) {
        count += can_see(request->client, client);
    }
    size_t start;
    struct writer *reply = request_begin_reply(request, &start);
    writer_array(reply, count);
    list_for_each (struct client, client, clients, link) {
        if (can_see(request->client, client)) {
            write_peer(client, reply);
        }
    }
    return request_end_reply(request, start);
}

static const struct request_kind {
    const char *name;
    request_fn *handle;
    bool is_job;
    bool takes_descriptor;
    bool for_admins;
} kinds[UINT8_MAX + 1] = {
    [FRAME_HELLO] = {"hello", hello_request},
    [FRAME_INFO] = {"info", info_request},
    [FRAME_BUFFER] = {"buffer", object_buffer_request, .takes_descriptor = true},
    [FRAME_KERNEL] = {"kernel", object_kernel_request},
    [FRAME_RELEASE] = {"release", client_release_request},
    [FRAME_PUBLISH] = {"publish", named_publish_request, .takes_descriptor = true},
    [FRAME_OPEN] = {"open", named_open_request},
    [FRAME_REMOVE] = {"remove", named_remove_request},
    [FRAME_LIST] = {"list", named_list_request},
    [FRAME_JOB] = {"job", run_job_request, .is_job = true},
    [FRAME_PREPARE] = {"prepare", run_prepare_request},
    [FRAME_RUN] = {"run", run_prepared_request, .is_job = true},
    [FRAME_RUN_RECORD] = {"run_record", run_record_request, .is_job = true},
    [FRAME_ENTRIES] = {"entries", object_entries_request},
    [FRAME_STREAM] = {"stream", stream_request},
    [FRAME_CREDIT] = {"credit", stream_credit_request},
    [FRAME_STOP] = {"stop", stream_stop_request},
    [FRAME_CANCEL] = {"cancel", run_cancel_request},
    [FRAME_SHARE] = {"share", named_share_request},
    [FRAME_PEERS] = {"peers", peers_request},
    [FRAME_RINGS] = {"rings", rings_request, .takes_descriptor = true},
    [FRAME_MAILBOXES] = {"hatches", mailboxes_request, .takes_descriptor = true},
    [FRAME_BUILTINS] = {"builtins", builtins_request},
    [FRAME_STAGE] = {"stage", stream_stage_request},
    [FRAME_STAT] = {"stat", named_stat_request},
    [FRAME_EXPORT] = {"export", export_request, .takes_descriptor = true},
    [FRAME_WATCH] = {"watch", stream_watch_request},
    [FRAME_TOKEN] = {"token", tokens_create_request, .for_admins = true},
    [FRAME_TOKENS] = {"tokens", tokens_list_request, .for_admins = true},
    [FRAME_REVOKE] = {"revoke", tokens_revoke_request, .for_admins = true},
};

bool requests_is_job(uint8_t type)
{
    return kinds[type].is_job;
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
    if ((header->bulk_size && !kind->is_job) || (header->descriptors && !kind->takes_descriptor)) {
        return error_set(error, STATUS_INVALID, "%s takes no %s", kind->name,
                         header->descriptors ? "descriptor" : "bulk bytes");
    }
    if (request->frame->descriptor == SOCKET_DESCRIPTOR_LOST) {
        return error_set(error, STATUS_OVER_LIMIT,
                         "the daemon is near its limit of open files (LimitNOFILE), and cannot "
                         "take shared memory now");
    }
    if (kind->for_admins && !request->client->peer.is_admin) {
        return error_set(error, STATUS_FORBIDDEN,
                         "only root and the daemon's own user manage tokens, over its Unix socket");
    }
    if (request->client->server->stopping) {
        return error_set(error, STATUS_NOT_RUN, "the daemon is stopping");
    }
    return kind->handle(request, error);
}
