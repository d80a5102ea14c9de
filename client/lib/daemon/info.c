// What the daemon says about itself and its connections.
#include "client/lib/core/reply.h"

static const char *info_string(kiln_client *client, const msgpack_object *map, const char *key,
                               struct error *error)
{
    return zone_string(client->info_strings, value_text_or(message_field(map, key), "", error),
                       error);
}

static enum status parse_info(void *subject, const msgpack_object *result, struct error *error)
{
    kiln_client *client = subject;
    const msgpack_object *device = message_field(result, "device").object;
    msgpack_zone_clear(client->info_strings);
    client->info = (kiln_info){
        .version = info_string(client, result, "version", error),
        .address = client->connection.endpoint.address,
        .device_name = info_string(client, device, "name", error),
        .device_type = info_string(client, device, "type", error),
        .driver = info_string(client, device, "driver", error),
        .passed_over = info_string(client, device, "passed_over", error),
        .device_memory = reply_number(device, "memory", UINT64_MAX, error),
        .largest_binding = reply_number(device, "largest_binding", UINT64_MAX, error),
        .binding_alignment = (uint32_t)reply_number(device, "binding_alignment", UINT32_MAX, error),
        .subgroup_size = (uint32_t)reply_number(device, "subgroup_size", UINT32_MAX, error),
        .loop_limit = (uint32_t)reply_number(device, "loop_limit", UINT32_MAX, error),
        .shared_memory = client->shared_memory,
        .protocol = (uint32_t)reply_number(result, "protocol", UINT32_MAX, error),
        .engine_pid = (uint32_t)reply_number(result, "engine_pid", UINT32_MAX, error),
        .generation = reply_number(result, "generation", UINT64_MAX, error),
        .memory_used = reply_number(result, "memory_used", UINT64_MAX, error),
        .memory_limit = reply_number(result, "memory_limit", UINT64_MAX, error),
        .clients = reply_number(result, "clients", UINT64_MAX, error),
        .jobs = reply_number(result, "jobs", UINT64_MAX, error),
        .batches = reply_number(result, "batches", UINT64_MAX, error),
        .compilations = reply_number(result, "compilations", UINT64_MAX, error),
        .restarts = reply_number(result, "restarts", UINT64_MAX, error),
        .owner = info_string(client, result, "owner", error),
        .named_memory = value_uint_or(message_field(result, "named_memory"), 0, UINT64_MAX, error),
        .bundled = reply_number(result, "bundled", UINT64_MAX, error),
    };
    return error->status;
}

kiln_status kiln_get_info(kiln_client *client, const kiln_info **info)
{
    struct error error = {0};
    *info = NULL;
    struct request *request = call_begin(client, FRAME_INFO, &error);
    if (request) {
        request->parse = parse_info;
        request->subject = client;
        writer_map(request->writer, 0);
        *info = call_finish(client, request, &error) ? NULL : &client->info;
    }
    return client_report(client, &error);
}

static void take_peer(const struct listing *listing, const msgpack_object *entry,
                      struct error *error)
{
    kiln_peer peer = {
        .number = reply_number(entry, "number", UINT64_MAX, error),
        .owner = reply_text(listing->client, message_field(entry, "owner"), error),
        .origin = reply_text(listing->client, message_field(entry, "origin"), error),
        .memory = reply_number(entry, "memory", UINT64_MAX, error),
        .objects = reply_number(entry, "objects", UINT64_MAX, error),
        .unfinished_jobs = reply_number(entry, "unfinished_jobs", UINT64_MAX, error),
        .jobs = reply_number(entry, "jobs", UINT64_MAX, error),
        .gpu_ns = reply_number(entry, "gpu_ns", UINT64_MAX, error),
        .program = message_field(entry, "program").object
                       ? reply_text(listing->client, message_field(entry, "program"), error)
                       : "",
        .named_memory = value_uint_or(message_field(entry, "named_memory"), 0, UINT64_MAX, error),
    };
    if (!error->status) {
        listing->visit.peer(listing->user, &peer);
    }
}

kiln_status kiln_peer_list(kiln_client *client, kiln_peer_fn *visit, void *user)
{
    struct error error = {0};
    struct request *request = call_begin(client, FRAME_PEERS, &error);
    if (request) {
        struct listing listing = {
            .take = visit ? take_peer : NULL, .visit.peer = visit, .user = user};
        writer_map(request->writer, 0);
        reply_list(client, request, listing, &error);
    }
    return client_report(client, &error);
}
