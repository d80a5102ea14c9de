// kiln bench: runs the depth job from many client processes at once, and adds up what they saw.
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/cli/bench/load.h"
#include "client/cli/core/report.h"
#include "client/cli/support/clock.h"

enum {
    MOST_CLIENTS = 4000,            // by default, the daemon lets an owner have few more
    MOST_IN_FLIGHT = 1024,          // the daemon takes no more from one connection
    WARM_UP_NS = 200 * 1000 * 1000, // long enough for the GPU to raise its clocks
    WAKE_NS = 200 * 1000, // more warm-up for each client, so that all are running when it ends
};

#define MOST_PIXELS (UINT64_C(1) << 31)

struct settings {
    uint32_t clients;
    struct load_desc load;
    double seconds;
    bool json;
};

// What one client process leaves for its parent.
struct outcome {
    bool ready;
    struct error error;
    enum exit_status failure;
    struct tally tally;
};

// In memory that all the processes share.
struct board {
    uint64_t start_ns; // still 0 after the first barrier, if the run is cancelled
    struct outcome outcomes[];
};

// Barriers, so that no client sets up or leaves while another is timed. Each pipe signals when all
// its write ends are closed, which also happens if a process dies.
struct barrier {
    int reached[2];
    int open[2];
};

enum {
    START,
    FINISH,
    BARRIERS
};

struct session {
    struct board *board;
    struct barrier barriers[BARRIERS];
    uint32_t started;
    pid_t processes[MOST_CLIENTS];
};

struct report {
    struct tally all;
    double seconds;
    double least_share; // the slowest client's jobs, over the mean
    double jobs_per_batch;
};

static void close_end(int *end)
{
    if (*end >= 0) {
        close(*end);
        *end = -1;
    }
}

static void await_signal(int ends[2])
{
    char nothing;
    close_end(&ends[1]);
    TEMP_FAILURE_RETRY(read(ends[0], &nothing, 1));
}

// Tells the parent that this client has reached the barrier, and waits to be released.
static void barrier_wait(struct barrier *barrier)
{
    close_end(&barrier->reached[1]);
    await_signal(barrier->open);
}

static void run_client(struct invocation *call, struct session *session, struct outcome *outcome)
{
    const struct settings *settings = call->settings;
    struct tally warm_up = {0};
    struct load *load = NULL;
    if (!command_connect(call)) {
        load = load_create(call, &settings->load, clock_now_ns());
    }
    outcome->ready = load && !load_run(load, 0, &warm_up);
    barrier_wait(&session->barriers[START]);
    uint64_t start = session->board->start_ns;
    if (start && !load_run(load, start, &warm_up)) {
        load_run(load, start + (uint64_t)(settings->seconds * 1e9), &outcome->tally);
    }
    outcome->tally.wrong += warm_up.wrong;
    outcome->error = call->error;
    outcome->failure = call->failure;
    barrier_wait(&session->barriers[FINISH]);
    load_destroy(load);
    kiln_close(call->client);
}

static enum status start_clients(struct invocation *call, struct session *session,
                                 const char *address)
{
    const struct settings *settings = call->settings;
    pid_t parent = getpid();
    while (session->started < settings->clients) {
        pid_t process = fork();
        if (process < 0) {
            return error_errno(&call->error, STATUS_SYSTEM, "cannot start client %u of %u",
                               session->started + 1, settings->clients);
        }
        if (process == 0) {
            struct invocation own = *call;
            own.client = NULL;
            own.daemon.address = address;
            close_end(&session->barriers[START].open[1]);
            close_end(&session->barriers[FINISH].open[1]);
            if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent) {
                run_client(&own, session, &session->board->outcomes[session->started]);
                _exit(EXIT_DONE);
            }
            _exit(EXIT_REFUSED);
        }
        session->processes[session->started++] = process;
    }
    return STATUS_OK;
}

static bool await_ready(struct session *session)
{
    await_signal(session->barriers[START].reached);
    for (uint32_t i = 0; i < session->started; i++) {
        if (!session->board->outcomes[i].ready) {
            return false;
        }
    }
    return true;
}

static enum status await_clients(struct invocation *call, const struct session *session)
{
    for (uint32_t i = 0; i < session->started; i++) {
        const struct outcome *outcome = &session->board->outcomes[i];
        int ending = 0;
        TEMP_FAILURE_RETRY(waitpid(session->processes[i], &ending, 0));
        if (WIFSIGNALED(ending)) {
            error_set(&call->error, STATUS_SYSTEM, "client %u was ended by signal %d", i + 1,
                      WTERMSIG(ending));
        } else if (WEXITSTATUS(ending)) {
            error_set(&call->error, STATUS_SYSTEM, "client %u exited with status %d", i + 1,
                      WEXITSTATUS(ending));
        } else if (outcome->error.status && !call->error.status) {
            call->error = outcome->error;
            call->failure = outcome->failure;
            error_within(&call->error, "client %u", i + 1);
        }
    }
    return call->error.status;
}

static void add_up(const struct session *session, struct report *report)
{
    struct tally *all = &report->all;
    uint64_t least = UINT64_MAX;
    for (uint32_t i = 0; i < session->started; i++) {
        const struct tally *tally = &session->board->outcomes[i].tally;
        all->jobs += tally->jobs;
        all->verified_whole += tally->verified_whole;
        all->wrong += tally->wrong;
        all->finished_ns = MAX(all->finished_ns, tally->finished_ns);
        histogram_merge(&all->latency_ns, &tally->latency_ns);
        least = MIN(least, tally->jobs);
    }
    report->seconds = (double)(all->finished_ns - session->board->start_ns) / 1e9;
    report->least_share = (double)least * session->started / (double)all->jobs;
}

static void sleep_until(uint64_t ns)
{
    struct timespec time = {(time_t)(ns / 1000000000), (long)(ns % 1000000000)};
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL);
}

static enum status hold_race(struct invocation *call, struct session *session,
                             struct report *report)
{
    const kiln_info *info;
    if (command_check(call, kiln_get_info(call->client, &info))) {
        return call->error.status;
    }
    uint64_t jobs_before = 0;
    uint64_t batches_before = 0;
    if (!start_clients(call, session, info->address) && await_ready(session)) {
        session->board->start_ns =
            clock_now_ns() + WARM_UP_NS + (uint64_t)session->started * WAKE_NS;
    }
    close_end(&session->barriers[START].open[1]);
    sleep_until(session->board->start_ns);
    if (session->board->start_ns && !command_check(call, kiln_get_info(call->client, &info))) {
        jobs_before = info->jobs;
        batches_before = info->batches;
    }
    await_signal(session->barriers[FINISH].reached);
    close_end(&session->barriers[FINISH].open[1]);
    if (await_clients(call, session) || command_check(call, kiln_get_info(call->client, &info))) {
        return call->error.status;
    }
    add_up(session, report);
    report->jobs_per_batch =
        (double)(info->jobs - jobs_before) / (double)MAX(info->batches - batches_before, 1);
    return STATUS_OK;
}

static enum status measure(struct invocation *call, struct report *report)
{
    const struct settings *settings = call->settings;
    size_t size = sizeof(struct board) + settings->clients * sizeof(struct outcome);
    struct session session = {
        .board = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0),
        .barriers = {{{-1, -1}, {-1, -1}}, {{-1, -1}, {-1, -1}}},
    };
    if (session.board == MAP_FAILED) {
        return error_no_memory(&call->error);
    }
    for (struct barrier *barrier = session.barriers; barrier < session.barriers + BARRIERS;
         barrier++) {
        if (pipe(barrier->reached) || pipe(barrier->open)) {
            error_errno(&call->error, STATUS_SYSTEM, "cannot make a pipe");
        }
    }
    if (!call->error.status) {
        hold_race(call, &session, report);
    }
    for (struct barrier *barrier = session.barriers; barrier < session.barriers + BARRIERS;
         barrier++) {
        for (int end = 0; end < 2; end++) {
            close_end(&barrier->reached[end]);
            close_end(&barrier->open[end]);
        }
    }
    munmap(session.board, size);
    return call->error.status;
}

static double latency_us(const struct report *report, double fraction)
{
    return histogram_quantile(&report->all.latency_ns, fraction) / 1e3;
}

static void print_text(const struct settings *settings, const struct report *report)
{
    const struct tally *all = &report->all;
    printf("load      %ux%u depth jobs%s; clients: %u, each with %u in flight\n",
           settings->load.size.size[0], settings->load.size.size[1],
           settings->load.hlsl || settings->load.scattered ? " in HLSL" : "", settings->clients,
           settings->load.in_flight);
    printf("rate      %.0f jobs/s over %.2f s, %.1f to a batch\n",
           (double)all->jobs / report->seconds, report->seconds, report->jobs_per_batch);
    printf("latency   %.1f us median, %.1f us at the 99th percentile\n", latency_us(report, 0.5),
           latency_us(report, 0.99));
    printf("fairness  the slowest client ran %.0f%% of the mean\n", 100 * report->least_share);
    printf("results   %" PRIu64 " verified, %" PRIu64 " of them whole; %" PRIu64 " wrong\n",
           all->jobs, all->verified_whole, all->wrong);
}

static enum status print_json(const struct settings *settings, const struct report *report,
                              struct error *error)
{
    const struct tally *all = &report->all;
    json_t *object = json_object();
    report_set(object, "clients", json_integer(settings->clients), error);
    report_set(object, "in_flight", json_integer(settings->load.in_flight), error);
    report_set(object, "width", json_integer(settings->load.size.size[0]), error);
    report_set(object, "height", json_integer(settings->load.size.size[1]), error);
    report_set(object, "hlsl", json_boolean(settings->load.hlsl || settings->load.scattered),
               error);
    report_set(object, "seconds", json_real(report->seconds), error);
    report_set(object, "jobs_per_second", json_real((double)all->jobs / report->seconds), error);
    report_set(object, "p50_us", json_real(latency_us(report, 0.5)), error);
    report_set(object, "p99_us", json_real(latency_us(report, 0.99)), error);
    report_set(object, "jobs_per_batch", json_real(report->jobs_per_batch), error);
    report_set(object, "least_share", json_real(report->least_share), error);
    report_set(object, "verified", json_integer((json_int_t)all->jobs), error);
    report_set(object, "verified_whole", json_integer((json_int_t)all->verified_whole), error);
    report_set(object, "wrong", json_integer((json_int_t)all->wrong), error);
    return report_json(object, error);
}

static enum status check_settings(struct invocation *call, const struct settings *settings)
{
    const uint32_t *size = settings->load.size.size;
    if (settings->clients > MOST_CLIENTS) {
        return command_misused(call, "--clients is %u, over the limit of %d", settings->clients,
                               MOST_CLIENTS);
    }
    if (settings->load.in_flight > MOST_IN_FLIGHT) {
        return command_misused(call, "--in-flight is %u, over the limit of %d",
                               settings->load.in_flight, MOST_IN_FLIGHT);
    }
    if ((uint64_t)size[0] * size[1] > MOST_PIXELS) {
        return command_misused(call, "--size is %ux%u, over the limit of %" PRIu64 " pixels",
                               size[0], size[1], MOST_PIXELS);
    }
    return STATUS_OK;
}

static enum status bench(struct invocation *call)
{
    const struct settings *settings = call->settings;
    struct report report = {0};
    if (check_settings(call, settings) || command_connect(call) || measure(call, &report)) {
        return call->error.status;
    }
    if (settings->json) {
        print_json(settings, &report, &call->error);
    } else {
        print_text(settings, &report);
    }
    if (report.all.wrong) {
        error_set(&call->error, STATUS_SYSTEM, "%" PRIu64 " results differ from the CPU's",
                  report.all.wrong);
    }
    return call->error.status;
}

static const struct command_option options[] = {
    {"clients", "N", parse_count, offsetof(struct settings, clients),
     "processes, each with its own connection", "1"},
    {"in-flight", "N", parse_count, offsetof(struct settings, load.in_flight),
     "jobs that each client keeps going", "1"},
    {"size", "WxH", parse_size, offsetof(struct settings, load.size), "the depth map's size",
     "32x32"},
    {"hlsl", NULL, parse_flag, offsetof(struct settings, load.hlsl),
     "run the same algorithm as a user's HLSL kernel"},
    {"scattered", NULL, parse_flag, offsetof(struct settings, load.scattered),
     "run the simplest HLSL kernel, which stores a float3 for each thread"},
    {"seconds", "S", parse_seconds, offsetof(struct settings, seconds),
     "how long to measure, after a warm-up", "2"},
    {"json", NULL, parse_flag, offsetof(struct settings, json), "print JSON"},
    {0},
};

const struct command bench_command = {
    .name = "bench",
    .summary = "Measure the daemon with depth jobs from many processes",
    .details = "Each client runs a prepared job on random depths in shared memory. Latency runs\n"
               "from a job's submission to its callback.\n"
               "\n"
               "Up to 8 pixels, spread over the map, change before each job. `verified` counts\n"
               "the timed jobs, all of which are checked at those pixels. `verified_whole`\n"
               "counts those that were checked at every pixel too: as many as a client manages\n"
               "while it waits, and its last ones. `wrong` counts the jobs that failed either\n"
               "check, in the warm-up too, and any makes the exit status 1.",
    .example = "kiln bench --clients 8 --in-flight 16",
    .options = options,
    .settings_size = sizeof(struct settings),
    .run = bench,
};
