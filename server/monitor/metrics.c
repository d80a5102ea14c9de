// The daemon's figures, in Prometheus's text format.
#include "server/monitor/metrics.h"

#include <inttypes.h>
#include <stdlib.h>

#include "proto/array.h"

struct label {
    const char *name;
    const char *value;
};

static void put_heading(FILE *page, const char *name, const char *type, const char *help)
{
    fprintf(page, "# HELP kiln_%s %s\n# TYPE kiln_%s %s\n", name, help, name, type);
}

static void put_escaped(FILE *page, const char *text)
{
    for (; *text; text++) {
        if (*text == '\\' || *text == '"' || *text == '\n') {
            fputc('\\', page);
        }
        fputc(*text == '\n' ? 'n' : *text, page);
    }
}

static void put_info(FILE *page, const char *name, const char *help, const struct label *labels,
                     size_t count)
{
    put_heading(page, name, "gauge", help);
    fprintf(page, "kiln_%s", name);
    for (size_t i = 0; i < count; i++) {
        fprintf(page, "%c%s=\"", i == 0 ? '{' : ',', labels[i].name);
        put_escaped(page, labels[i].value);
        fputc('"', page);
    }
    fputs("} 1\n", page);
}

static void put_histogram(FILE *page, const char *name, const char *help,
                          const struct histogram *histogram)
{
    put_heading(page, name, "histogram", help);
    uint64_t count = 0;
    for (int i = 0; i < HISTOGRAM_BUCKETS - 1; i++) {
        count += histogram->buckets[i];
        fprintf(page, "kiln_%s_bucket{le=\"%.9g\"} %" PRIu64 "\n", name, (1 << i) / 1e6, count);
    }
    count += histogram->buckets[HISTOGRAM_BUCKETS - 1];
    fprintf(page, "kiln_%s_bucket{le=\"+Inf\"} %" PRIu64 "\n", name, count);
    fprintf(page, "kiln_%s_sum %.9f\n", name, (double)histogram->sum_ns / 1e9);
    fprintf(page, "kiln_%s_count %" PRIu64 "\n", name, count);
}

static void put_jobs(FILE *page, const struct counters *counters)
{
    put_heading(page, "jobs_total", "counter", "Jobs and frames of streams, by how they ended.");
    for (int status = 0; status < STATUSES; status++) {
        fprintf(page, "kiln_jobs_total{status=\"%s\"} %" PRIu64 "\n", status_name(status),
                counters->jobs[status]);
    }
    put_histogram(page, "job_queue_seconds", "How long jobs waited for the GPU.",
                  &counters->queue_time);
    put_histogram(page, "job_gpu_seconds", "How long jobs were on the GPU.", &counters->gpu_time);
}

static void put_numbers(FILE *page, const struct server *server)
{
    const struct counters *counters = &server->shared->counters;
    size_t resident = 0;
    uv_resident_set_memory(&resident);
    const struct {
        const char *name;
        const char *type;
        uint64_t value;
        const char *help;
    } numbers[] = {
        {"written_bytes_total", "counter", counters->bytes_written, "Bytes of jobs' write steps."},
        {"read_bytes_total", "counter", counters->bytes_read, "Bytes of jobs' read steps."},
        {"engine_restarts_total", "counter", counters->restarts, "Engines started anew."},
        {"refused_handshakes_total", "counter", counters->refused_handshakes,
         "TCP connections that were not let in."},
        {"compilations_total", "counter", server->compilations,
         "Shaders that this engine compiled."},
        {"clients", "gauge", server->client_count, "Connected clients."},
        {"memory_used_bytes", "gauge", server->device.memory_used,
         "Bytes in buffers and textures."},
        {"client_memory_limit_bytes", "gauge", server->limits.client_memory,
         "What one client may hold."},
        {"device_memory_bytes", "gauge", server->device.info->memory, "The device's memory."},
        {"engine_resident_bytes", "gauge", resident, "The engine's resident host memory."},
    };
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        put_heading(page, numbers[i].name, numbers[i].type, numbers[i].help);
        fprintf(page, "kiln_%s %" PRIu64 "\n", numbers[i].name, numbers[i].value);
    }
}

enum owner_metric {
    OWNER_CLIENTS,
    OWNER_MEMORY,
    OWNER_NAMED_MEMORY,
    OWNER_JOBS,
    OWNER_GPU_TIME,
    OWNER_METRICS
};

static void put_owners(FILE *page, const struct server *server)
{
    static const char *const headings[OWNER_METRICS][3] = {
        [OWNER_CLIENTS] = {"owner_clients", "gauge", "An owner's connections."},
        [OWNER_MEMORY] = {"owner_memory_bytes", "gauge", "All that an owner holds."},
        [OWNER_NAMED_MEMORY] = {"owner_named_memory_bytes", "gauge", "An owner's named objects."},
        [OWNER_JOBS] = {"owner_jobs_total", "counter", "An owner's jobs that succeeded."},
        [OWNER_GPU_TIME] = {"owner_gpu_seconds_total", "counter", "An owner's time on the GPU."},
    };
    for (int metric = 0; metric < OWNER_METRICS; metric++) {
        put_heading(page, headings[metric][0], headings[metric][1], headings[metric][2]);
        list_for_each (struct directory, directory, &server->catalog.directories, link) {
            const struct owner *owner = &directory->owner;
            const double values[OWNER_METRICS] = {
                [OWNER_CLIENTS] = owner->clients,
                [OWNER_MEMORY] = (double)account_total(owner->total),
                [OWNER_NAMED_MEMORY] = (double)owner->account->used,
                [OWNER_JOBS] = (double)owner->jobs_finished,
                [OWNER_GPU_TIME] = (double)owner->gpu_ns / 1e9,
            };
            fprintf(page, "kiln_%s{owner=\"", headings[metric][0]);
            put_escaped(page, owner->name);
            fprintf(page, "\"} %.15g\n", values[metric]);
        }
    }
}

char *metrics_render(const struct server *server)
{
    char *text = NULL;
    size_t size;
    FILE *page = open_memstream(&text, &size);
    if (!page) {
        return NULL;
    }
    const struct gpu_info *device = server->device.info;
    const struct label labels[] = {
        {"name", device->name}, {"type", device->type}, {"driver", device->driver}};
    put_info(page, "build_info", "Kiln's release.", &(struct label){"version", KILN_RELEASE}, 1);
    put_info(page, "device_info", "The device that runs the jobs.", labels, COUNT_OF(labels));
    put_jobs(page, &server->shared->counters);
    put_numbers(page, server);
    put_owners(page, server);

    bool failed = ferror(page);
    if (fclose(page) != 0 || failed) {
        free(text);
        return NULL;
    }
    return text;
}
