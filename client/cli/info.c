// kiln info: the daemon and its device, for people or as JSON.
#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>
#include <string.h>

#include "client/cli/command.h"

struct settings {
    bool json;
};

static double mebibytes(uint64_t bytes)
{
    return (double)bytes / (1 << 20);
}

static void print_text(const kiln_info *info)
{
    printf("Daemon    kilnd %s at %s, protocol %" PRIu32 "\n", info->version, info->address,
           info->protocol);
    printf("Engine    process %" PRIu32 ", generation %" PRIu64 "\n", info->engine_pid,
           info->generation);
    printf("Device    %s (%s), %.0f MiB\n", info->device_name, info->device_type,
           mebibytes(info->device_memory));
    printf("Driver    %s\n", info->driver);
    printf("Kernels   subgroups of %" PRIu32 ", bindings of up to %.0f MiB\n", info->subgroup_size,
           mebibytes(info->largest_binding));
    printf("Transfers %s\n", info->shared_memory ? "by shared memory" : "through the socket");
    printf("Memory    %.1f MiB in buffers; a client may hold %.0f MiB\n",
           mebibytes(info->memory_used), mebibytes(info->memory_limit));
    printf("Clients   %" PRIu64 "\n", info->clients);
    printf("Work      %" PRIu64 " jobs in %" PRIu64 " batches, %" PRIu64 " compilations\n",
           info->jobs, info->batches, info->compilations);
    if (strcmp(info->device_type, "cpu") == 0) {
        printf("\nKernels run on the CPU, not on a GPU, so they are much slower.\n");
    }
    if (info->loop_limit) {
        printf("This driver silently ends a thread's loops after %" PRIu32 " turns in all.\n",
               info->loop_limit);
    }
}

static enum status print_json(const kiln_info *info, struct error *error)
{
    const struct {
        const char *key;
        uint64_t value;
        bool of_device;
    } numbers[] = {
        {"protocol", info->protocol},
        {"engine_pid", info->engine_pid},
        {"generation", info->generation},
        {"memory_used", info->memory_used},
        {"memory_limit", info->memory_limit},
        {"clients", info->clients},
        {"jobs", info->jobs},
        {"batches", info->batches},
        {"compilations", info->compilations},
        {"memory", info->device_memory, true},
        {"largest_binding", info->largest_binding, true},
        {"binding_alignment", info->binding_alignment, true},
        {"subgroup_size", info->subgroup_size, true},
        {"loop_limit", info->loop_limit, true},
    };
    json_error_t cause;
    json_t *root =
        json_pack_ex(&cause, 0, "{ss ss sb s{ss ss ss}}", "version", info->version, "address",
                     info->address, "shared_memory", info->shared_memory, "device", "name",
                     info->device_name, "type", info->device_type, "driver", info->driver);
    if (!root) {
        return error_set(error, STATUS_INVALID, "cannot write JSON: %s", cause.text);
    }
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        json_t *parent = numbers[i].of_device ? json_object_get(root, "device") : root;
        uint64_t value = numbers[i].value < INT64_MAX ? numbers[i].value : INT64_MAX;
        if (json_object_set_new(parent, numbers[i].key, json_integer((json_int_t)value)) != 0) {
            error_no_memory(error);
        }
    }
    if (!error->status && (json_dumpf(root, stdout, JSON_INDENT(2)) != 0 || puts("") == EOF)) {
        error_errno(error, STATUS_SYSTEM, "cannot write to standard output");
    }
    json_decref(root);
    return error->status;
}

static enum status run_info(struct invocation *call)
{
    const struct settings *settings = call->settings;
    const kiln_info *info;
    if (command_connect(call) || command_check(call, kiln_get_info(call->client, &info))) {
        return call->error.status;
    }
    if (settings->json) {
        return print_json(info, &call->error);
    }
    print_text(info);
    return STATUS_OK;
}

static const struct command_option options[] = {
    {"json", NULL, parse_flag, offsetof(struct settings, json), "print JSON"},
    {0},
};

const struct command info_command = {
    .name = "info",
    .summary = "Show the daemon, its device and how busy it is",
    .example = "kiln info --json",
    .options = options,
    .settings_size = sizeof(struct settings),
    .run = run_info,
};
