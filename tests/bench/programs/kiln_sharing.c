// Times small depth jobs beside a busy neighbour, or the daemon's CPU beside an idle client, and
// prints JSON.
//
// A client that waits for each job meets a pause in the daemon only once, and a percentile hides
// that. So the jobs are also paced: each is sent when it is due, whether or not earlier ones are
// done, and is timed from then.
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "client/cli/bench/histogram.h"
#include "tests/bench/programs/neighbour.h"
#include "tests/bench/programs/scene.h"

enum {
    SIDE = 32,
    PIXELS = SIDE * SIDE,
    OFFSET = 10,
    LEVELS = 1 << 16, // of depth: few enough that a product with OFFSET is exact
    SLOTS = 256,      // with more jobs unfinished, the next is sent late, and that counts
    PACE_NS = 500 * 1000,
    SETTLE_US = 500 * 1000,
};

struct small_jobs {
    kiln_client *client;
    kiln_job *job;
    kiln_argument *depth_range, *position_range;
    float (*depths)[PIXELS];
    const float (*positions)[PIXELS][3];
    uint64_t submitted, completed; // job n has slot n % SLOTS
    uint64_t due_ns[SLOTS];

    struct histogram latency_ns;
    uint64_t target_ns;
    uint64_t late_jobs, late_ns; // of those that took longer than the target
};

static void renew_depths(float depths[PIXELS])
{
    for (size_t i = 0; i < PIXELS; i++) {
        depths[i] = (float)(1 + scene_random() % LEVELS) / LEVELS;
    }
}

static void on_done(void *user, const kiln_result *result)
{
    struct small_jobs *jobs = user;
    size_t slot = jobs->completed++ % SLOTS;
    uint64_t latency = clock_now_ns() - jobs->due_ns[slot];
    scene_require(result->status == KILN_OK, result->message);
    histogram_add(&jobs->latency_ns, latency);
    if (latency > jobs->target_ns) {
        jobs->late_jobs++;
        jobs->late_ns += latency;
    }
    for (size_t i = 0; i < PIXELS; i++) {
        const float *position = jobs->positions[slot][i];
        size_t row = i / SIDE;
        scene_require(position[0] == (float)(i % SIDE) && position[1] == (float)row &&
                          position[2] == jobs->depths[slot][i] * OFFSET,
                      "a small job's result is wrong");
    }
    renew_depths(jobs->depths[slot]);
}

static void submit(struct small_jobs *jobs, uint64_t due_ns)
{
    size_t slot = jobs->submitted++ % SLOTS;
    jobs->due_ns[slot] = due_ns;
    kiln_argument_move(jobs->depth_range, slot * sizeof *jobs->depths);
    kiln_argument_move(jobs->position_range, slot * sizeof *jobs->positions);
    scene_check(jobs->client, kiln_job_submit(jobs->job, on_done, jobs));
}

static void run_closed(struct small_jobs *jobs, uint64_t end_ns)
{
    do {
        submit(jobs, clock_now_ns());
        scene_check(jobs->client, kiln_finish(jobs->client));
    } while (clock_now_ns() < end_ns);
}

// It polls between jobs, because a timer's lateness would be counted as the daemon's.
static void run_paced(struct small_jobs *jobs, uint64_t end_ns)
{
    for (uint64_t due = clock_now_ns(); due < end_ns;) {
        if (clock_now_ns() >= due && jobs->submitted - jobs->completed < SLOTS) {
            submit(jobs, due);
            due += PACE_NS;
        } else {
            sched_yield();
        }
        scene_check(jobs->client, kiln_dispatch(jobs->client, 0));
    }
    scene_check(jobs->client, kiln_finish(jobs->client));
}

static void set_up(struct small_jobs *jobs, const char *address)
{
    kiln_client *client = jobs->client = scene_connect(address);
    kiln_buffer *depths = scene_buffer(client, SLOTS * sizeof *jobs->depths, true);
    kiln_buffer *positions = scene_buffer(client, SLOTS * sizeof *jobs->positions, true);
    jobs->depths = kiln_buffer_data(depths);
    jobs->positions = kiln_buffer_data(positions);
    jobs->job = kiln_job_create(client);
    kiln_step *step = kiln_job_builtin(jobs->job, "depth");
    jobs->depth_range = kiln_step_bind_range(step, "depth", depths, 0, sizeof *jobs->depths);
    jobs->position_range =
        kiln_step_bind_range(step, "positions", positions, 0, sizeof *jobs->positions);
    kiln_step_set_number(step, "width", SIDE);
    kiln_step_set_number(step, "height", SIDE);
    kiln_step_set_number(step, "offset", OFFSET);
    scene_check(client, kiln_job_prepare(jobs->job));
    for (size_t slot = 0; slot < SLOTS; slot++) {
        renew_depths(jobs->depths[slot]);
        run_closed(jobs, 0);
    }
}

static void measure(struct small_jobs *jobs, struct neighbour *neighbour, bool paced,
                    double seconds)
{
    jobs->latency_ns = (struct histogram){0};
    jobs->late_jobs = jobs->late_ns = 0;
    if (neighbour) {
        neighbour_start(neighbour);
    }
    uint64_t start = clock_now_ns();
    (paced ? run_paced : run_closed)(jobs, start + (uint64_t)(seconds * 1e9));
    double elapsed_ns = (double)(clock_now_ns() - start);
    double neighbour_seconds = neighbour ? neighbour_stop(neighbour) : 0;

    const struct histogram *latency = &jobs->latency_ns;
    double count = (double)latency->total;
    // Paced jobs are evenly spread, so their share is a share of the time too.
    double late = paced ? (double)jobs->late_jobs / count : (double)jobs->late_ns / elapsed_ns;
    printf("\"%s\": {\"jobs\": %.0f, \"p50_us\": %.1f, \"p99_us\": %.1f, \"max_us\": %.1f, "
           "\"late_share\": %.5f, \"neighbour_seconds\": %.6f}",
           paced ? "paced" : "closed", count, histogram_quantile(latency, 0.5) / 1e3,
           histogram_quantile(latency, 0.99) / 1e3, histogram_quantile(latency, 1) / 1e3, late,
           neighbour_seconds);
}

static void measure_beside(struct small_jobs *jobs, struct neighbour *neighbour, double seconds)
{
    printf("{");
    if (neighbour) {
        neighbour_start(neighbour);
        usleep((useconds_t)(MIN(seconds, 1) / 4 * 1e6));
        printf("\"alone\": {\"neighbour_seconds\": %.6f}, ", neighbour_stop(neighbour));
    }
    measure(jobs, neighbour, true, seconds);
    printf(", ");
    measure(jobs, neighbour, false, seconds / 2);
    printf("}\n");
    if (neighbour) {
        neighbour_destroy(neighbour);
    }
}

static void measure_idle(kiln_client *client, uint32_t supervisor, double seconds)
{
    uint32_t engine = scene_info(client)->engine_pid;
    usleep(SETTLE_US);
    double supervisor_before = scene_cpu_seconds(supervisor);
    double engine_before = scene_cpu_seconds(engine);
    usleep((useconds_t)(seconds * 1e6));
    printf("{\"supervisor\": %.9f, \"engine\": %.9f}\n",
           scene_cpu_seconds(supervisor) - supervisor_before,
           scene_cpu_seconds(engine) - engine_before);
}

int main(int count, char **arguments)
{
    scene_require(count == 5, "usage: bench_sharing ADDRESS SECONDS "
                              "(none TARGET_US | NEIGHBOUR TARGET_US | idle SUPERVISOR_PID)");
    const char *address = arguments[1];
    double seconds = strtod(arguments[2], NULL);
    const char *scene = arguments[3];
    uint64_t number = strtoull(arguments[4], NULL, 10);
    static struct small_jobs jobs;
    set_up(&jobs, address);
    if (strcmp(scene, "idle") == 0) {
        measure_idle(jobs.client, (uint32_t)number, seconds);
    } else {
        jobs.target_ns = number * 1000;
        bool alone = strcmp(scene, "none") == 0;
        measure_beside(&jobs, alone ? NULL : neighbour_create(address, scene), seconds);
    }
    kiln_close(jobs.client);
    return EXIT_SUCCESS;
}
