// kiln top: who is using the GPU, from the difference between two samples of the daemon's counters.
#include <inttypes.h>
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "client/cli/core/owner.h"
#include "client/cli/core/report.h"
#include "client/cli/support/clock.h"
#include "client/cli/support/terminal.h"

enum {
    FIXED_ROWS = 6, // the summary, the headings, and a line for the clients that do not fit
    ORIGIN_BYTES = 64,
    RETRY_MS = 250,
};

struct settings {
    double interval;
    bool once;
    bool json;
};

struct row {
    kiln_peer counts; // without its strings
    char owner[OWNER_TEXT_BYTES];
    char origin[ORIGIN_BYTES];
    char program[ORIGIN_BYTES];
    double jobs_per_second;
    double gpu_share;
};

struct sample {
    double time;
    uint64_t generation;
    uint64_t jobs;
    double jobs_per_second;
    ARRAY(struct row) rows;
};

struct top {
    struct invocation *call;
    const kiln_info *info;
    struct sample before, now;
};

static void add_row(void *user, const kiln_peer *peer)
{
    struct top *top = user;
    struct row row = {*peer};
    row.counts.owner = row.counts.origin = row.counts.program = NULL;
    snprintf(row.program, sizeof row.program, "%s", peer->program);
    snprintf(row.owner, sizeof row.owner, "%s", peer->owner);
    snprintf(row.origin, sizeof row.origin, "%s", peer->origin);
    APPEND(&top->now.rows, &top->call->error, row);
}

// All zeros for a client that has come since.
static kiln_peer find_counts(const struct sample *sample, uint64_t number)
{
    for (size_t i = 0; i < sample->rows.count; i++) {
        if (sample->rows.items[i].counts.number == number) {
            return sample->rows.items[i].counts;
        }
    }
    return (kiln_peer){0};
}

static int busiest_first(const void *first, const void *second)
{
    const struct row *a = first;
    const struct row *b = second;
    if (a->gpu_share != b->gpu_share) {
        return a->gpu_share > b->gpu_share ? -1 : 1;
    }
    return (a->counts.number > b->counts.number) - (a->counts.number < b->counts.number);
}

static void find_rates(const struct sample *before, struct sample *now)
{
    double seconds = now->time - before->time;
    now->jobs_per_second = (double)(now->jobs - before->jobs) / seconds;
    for (size_t i = 0; i < now->rows.count; i++) {
        struct row *row = &now->rows.items[i];
        kiln_peer earlier = find_counts(before, row->counts.number);
        row->jobs_per_second = (double)(row->counts.jobs - earlier.jobs) / seconds;
        // A job's time is counted when it ends, and it may have begun before the first sample.
        row->gpu_share = fmin((double)(row->counts.gpu_ns - earlier.gpu_ns) / 1e9 / seconds, 1);
    }
    if (now->rows.count) {
        qsort(now->rows.items, now->rows.count, sizeof *now->rows.items, busiest_first);
    }
}

// The first sample of a generation has no rates.
static enum status take_sample(struct top *top)
{
    struct invocation *call = top->call;
    struct sample spare = top->before;
    top->before = top->now;
    top->now = (struct sample){.rows = {spare.rows.items, .capacity = spare.rows.capacity}};
    if (command_check(call, kiln_get_info(call->client, &top->info)) ||
        command_check(call, kiln_peer_list(call->client, add_row, top))) {
        return call->error.status;
    }
    top->now.time = clock_seconds();
    top->now.generation = top->info->generation;
    top->now.jobs = top->info->jobs;
    if (top->before.time > 0 && top->before.generation == top->now.generation) {
        find_rates(&top->before, &top->now);
    }
    return STATUS_OK;
}

static void print_text(const struct top *top, size_t most_rows)
{
    const kiln_info *info = top->info;
    printf("%s at %s\n", info->device_name, info->address);
    printf("Clients: %" PRIu64
           "   Jobs/s: %.0f   Memory: %.1f of %.0f MiB   Named: %.1f   Restarts: %" PRIu64 "\n\n",
           info->clients, top->now.jobs_per_second, report_mebibytes(info->memory_used),
           report_mebibytes(info->device_memory), report_mebibytes(info->named_memory),
           info->restarts);
    printf("%-16s %5s %8s %10s %6s %8s %8s %7s  %-15s %s\n", "OWNER", "GPU%", "JOBS/S", "JOBS",
           "QUEUED", "MiB", "NAMED", "OBJECTS", "PROGRAM", "FROM");
    size_t count = top->now.rows.count;
    for (size_t i = 0; i < count && i < most_rows; i++) {
        const struct row *row = &top->now.rows.items[i];
        char owner[OWNER_TEXT_BYTES];
        printf("%-16s %5.1f %8.0f %10" PRIu64 " %6" PRIu64 " %8.1f %8.1f %7" PRIu64 "  %-15s %s\n",
               owner_show(top->call, row->owner, owner), 100 * row->gpu_share, row->jobs_per_second,
               row->counts.jobs, row->counts.unfinished_jobs, report_mebibytes(row->counts.memory),
               report_mebibytes(row->counts.named_memory), row->counts.objects,
               *row->program ? row->program : "-", row->origin);
    }
    if (count > most_rows) {
        printf("and %zu more\n", count - most_rows);
    }
}

static json_t *describe_row(const struct row *row)
{
    const kiln_peer *counts = &row->counts;
    return json_pack(
        "{so ss ss ss so so so so so so sf sf}", "number", report_integer(counts->number), "owner",
        row->owner, "origin", row->origin, "program", row->program, "named_memory",
        report_integer(counts->named_memory), "memory", report_integer(counts->memory), "objects",
        report_integer(counts->objects), "unfinished_jobs", report_integer(counts->unfinished_jobs),
        "jobs", report_integer(counts->jobs), "gpu_ns", report_integer(counts->gpu_ns),
        "jobs_per_second", row->jobs_per_second, "gpu_share", row->gpu_share);
}

static enum status print_json(const struct top *top, struct error *error)
{
    const kiln_info *info = top->info;
    json_t *peers = json_array();
    for (size_t i = 0; i < top->now.rows.count; i++) {
        report_append(peers, describe_row(&top->now.rows.items[i]), error);
    }
    return report_json(
        json_pack("{sf so sf so so so so so}", "seconds", top->now.time - top->before.time,
                  "clients", report_integer(info->clients), "jobs_per_second",
                  top->now.jobs_per_second, "memory_used", report_integer(info->memory_used),
                  "named_memory", report_integer(info->named_memory), "generation",
                  report_integer(info->generation), "restarts", report_integer(info->restarts),
                  "peers", peers),
        error);
}

static void await_interval(const struct top *top)
{
    const struct settings *settings = top->call->settings;
    poll(NULL, 0, (int)ceil(settings->interval * 1000));
}

// Goes on until the daemon answers, or refuses to let us in.
static enum status reconnect(struct invocation *call)
{
    while (call->error.status && call->error.status != STATUS_DENIED) {
        terminal_begin();
        printf("Waiting for the daemon:\n%s\n", call->error.message);
        fflush(stdout);
        poll(NULL, 0, RETRY_MS);
        call->error = (struct error){0};
        command_check(call, kiln_reconnect(call->client));
    }
    return call->error.status;
}

static void show_live(struct top *top)
{
    if (terminal_open(&top->call->error)) {
        return;
    }
    while (!ferror(stdout) && reconnect(top->call) == STATUS_OK) {
        if (take_sample(top) == STATUS_OK) {
            unsigned rows = terminal_begin();
            print_text(top, rows > FIXED_ROWS ? rows - FIXED_ROWS : 0);
            fflush(stdout);
            await_interval(top);
        }
    }
    terminal_close();
}

static void show_once(struct top *top)
{
    const struct settings *settings = top->call->settings;
    if (take_sample(top)) {
        return;
    }
    await_interval(top);
    if (take_sample(top)) {
        return;
    }
    if (settings->json) {
        print_json(top, &top->call->error);
    } else {
        print_text(top, SIZE_MAX);
    }
}

static enum status run_top(struct invocation *call)
{
    const struct settings *settings = call->settings;
    struct top top = {call};
    if (command_connect(call)) {
        return call->error.status;
    }
    if (settings->once || settings->json || !isatty(STDOUT_FILENO)) {
        show_once(&top);
    } else {
        show_live(&top);
    }
    free(top.before.rows.items);
    free(top.now.rows.items);
    return call->error.status;
}

static const struct command_option options[] = {
    {"interval", "SECONDS", parse_seconds, offsetof(struct settings, interval),
     "the time between samples", "1"},
    {"once", NULL, parse_flag, offsetof(struct settings, once), "print one snapshot, and exit"},
    {"json", NULL, parse_flag, offsetof(struct settings, json), "the same, as JSON"},
    {0},
};

const struct command top_command = {
    .name = "top",
    .summary = "Watch the daemon's clients, jobs and memory",
    .details = "On a terminal it redraws until q or Ctrl-C; elsewhere it prints one snapshot.\n"
               "Root and the daemon's own user see every client, and others see their own.\n"
               "MiB is what a connection holds, and NAMED what its owner's named objects do.",
    .example = "kiln top --interval 0.5",
    .options = options,
    .settings_size = sizeof(struct settings),
    .run = run_top,
};
