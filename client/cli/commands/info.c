// kiln info: the daemon and its device, for people or as JSON.
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "client/cli/core/owner.h"
#include "client/cli/core/report.h"

static void print_text(const struct invocation *call, const kiln_info *info)
{
    char owner[OWNER_TEXT_BYTES];
    printf("Daemon    kilnd %s at %s, protocol %" PRIu32 "\n", info->version, info->address,
           info->protocol);
    printf("Engine    process %" PRIu32 ", generation %" PRIu64 ", %" PRIu64 " restarts\n",
           info->engine_pid, info->generation, info->restarts);
    printf("You       %s\n", owner_show(call, info->owner, owner));
    printf("Device    %s (%s), %.0f MiB\n", info->device_name, info->device_type,
           report_mebibytes(info->device_memory));
    printf("Driver    %s\n", info->driver);
    printf("Kernels   subgroups of %" PRIu32 ", bindings of up to %.0f MiB\n", info->subgroup_size,
           report_mebibytes(info->largest_binding));
    printf("Transfers %s\n", info->shared_memory ? "by shared memory" : "through the socket");
    printf("Memory    %.1f MiB in buffers; a client may hold %.0f MiB\n",
           report_mebibytes(info->memory_used), report_mebibytes(info->memory_limit));
    printf("Clients   %" PRIu64 "\n", info->clients);
    printf("Work      %" PRIu64 " jobs in %" PRIu64 " batches, %" PRIu64 " compilations\n",
           info->jobs, info->batches, info->compilations);
    if (info->passed_over[0]) {
        printf("Unusable  %s\n", info->passed_over);
    }
    if (strcmp(info->device_type, "cpu") == 0) {
        printf("\nKernels run on the CPU, not on a GPU, so they are much slower.\n");
    }
    if (info->loop_limit) {
        printf("This driver ends a thread's loops after %" PRIu32 " turns in all.\n",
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
        {"restarts", info->restarts},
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
    json_t *root =
        json_pack("{ss so ss sb s{so ss so}}", "version", info->version, "address",
                  report_string(info->address), "owner", info->owner, "shared_memory",
                  info->shared_memory, "device", "name", report_string(info->device_name), "type",
                  info->device_type, "driver", report_string(info->driver));
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        json_t *parent = numbers[i].of_device ? json_object_get(root, "device") : root;
        report_set(parent, numbers[i].key, report_integer(numbers[i].value), error);
    }
    report_set(json_object_get(root, "device"), "passed_over", report_string(info->passed_over),
               error);
    return report_json(root, error);
}

static enum status run_info(struct invocation *call)
{
    const struct report_settings *settings = call->settings;
    const kiln_info *info;
    if (command_connect(call) || command_check(call, kiln_get_info(call->client, &info))) {
        return call->error.status;
    }
    if (settings->json) {
        return print_json(info, &call->error);
    }
    print_text(call, info);
    return STATUS_OK;
}

const struct command info_command = {
    .name = "info",
    .summary = "Show the daemon, its device and how busy it is",
    .example = "kiln info --json",
    .options = report_options,
    .settings_size = sizeof(struct report_settings),
    .run = run_info,
};
