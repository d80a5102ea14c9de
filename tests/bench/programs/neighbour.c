// Clients that keep the GPU or the daemon busy without pause, and check what they get.
#include "tests/bench/programs/neighbour.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "tests/bench/programs/scene.h"

enum {
    TRANSFER_BYTES = 256 << 20,
    TRANSFER_WORDS = TRANSFER_BYTES / sizeof(uint32_t),
    STAMP_SPACING = 65521, // in words; a prime, so that stamps fall all over their pages

    KERNEL_NS = 50 * 1000 * 1000,
    GROUP_THREADS = 256,
    ROW_GROUPS = 132 * 8, // all that an H100 holds at once
    MOST_ROWS = 65535,
    SHORT_TURNS = 512, // such a group lasts about 10 us on an H100
    MULTIPLIER = 1664525,
    INCREMENT = 1013904223,
    CALIBRATIONS = 9,
    MOST_GROWTH = 8, // from one calibration to the next
};

// Each thread steps a random generator. All add to their column's sum, so every one is checked.
static const char churn_source[] =
    "#version 450\n"
    "layout(local_size_x = 256) in;\n"
    "layout(binding = 0) buffer Sums { uint sums[]; };\n"
    "layout(push_constant) uniform Push { uint seed, turns, multiplier, increment; };\n"
    "shared uint sum;\n"
    "void main()\n"
    "{\n"
    "    if (gl_LocalInvocationID.x == 0) { sum = 0; }\n"
    "    barrier();\n"
    "    uint state = seed + gl_GlobalInvocationID.x + gl_GlobalInvocationID.y;\n"
    "    for (uint i = 0; i < turns; i++) { state = state * multiplier + increment; }\n"
    "    atomicAdd(sum, state);\n"
    "    barrier();\n"
    "    if (gl_LocalInvocationID.x == 0) { atomicAdd(sums[gl_WorkGroupID.x], sum); }\n"
    "}\n";

struct churn {
    kiln_job *job;
    kiln_argument *seed_argument;
    uint32_t seed, rows, turns;
    uint32_t sums[ROW_GROUPS];
};

struct neighbour {
    kiln_client *client;
    unsigned (*work)(struct neighbour *); // returns how many transfers or kernels it ran
    pthread_t thread;
    atomic_bool stopping;
    double seconds_each;
    unsigned pending;

    kiln_buffer *on_device;
    uint32_t *sent, *received;
    kiln_job *upload, *download;

    kiln_kernel *kernel;
    struct churn churns[2]; // one waits in the daemon while the other runs
};

static void submit(struct neighbour *neighbour, kiln_job *job)
{
    scene_submit(neighbour->client, job, &neighbour->pending);
}

static void wait_until_pending(struct neighbour *neighbour, unsigned at_most)
{
    scene_wait(neighbour->client, &neighbour->pending, at_most);
}

// Changing or comparing every word would be a pause, so each round has a thousand new ones.
static uint32_t stamp(struct neighbour *neighbour)
{
    uint32_t key = scene_random();
    for (uint32_t i = 0; i < TRANSFER_WORDS; i += STAMP_SPACING) {
        neighbour->sent[i] = key ^ i;
    }
    return key;
}

static void check_stamps(const struct neighbour *neighbour, uint32_t key)
{
    for (uint32_t i = 0; i < TRANSFER_WORDS; i += STAMP_SPACING) {
        scene_require(neighbour->received[i] == (key ^ i), "a transfer's result is wrong");
    }
}

// One direction always waits in the daemon while the other runs.
static unsigned copy_on_gpu(struct neighbour *neighbour)
{
    unsigned transfers = 0;
    uint32_t key = stamp(neighbour);
    submit(neighbour, neighbour->upload);
    for (bool more = true; more; transfers += 2) {
        submit(neighbour, neighbour->download);
        wait_until_pending(neighbour, 1);
        uint32_t downloading = key;
        more = !neighbour->stopping;
        if (more) {
            key = stamp(neighbour);
            submit(neighbour, neighbour->upload);
        }
        wait_until_pending(neighbour, more);
        check_stamps(neighbour, downloading);
    }
    return transfers;
}

static unsigned copy_through_socket(struct neighbour *neighbour)
{
    kiln_client *client = neighbour->client;
    kiln_buffer *buffer = neighbour->on_device;
    unsigned transfers = 0;
    do {
        uint32_t key = stamp(neighbour);
        scene_check(client, kiln_buffer_write(buffer, 0, TRANSFER_BYTES, neighbour->sent));
        scene_check(client, kiln_buffer_read(buffer, 0, TRANSFER_BYTES, neighbour->received));
        check_stamps(neighbour, key);
        transfers += 2;
    } while (!neighbour->stopping);
    return transfers;
}

static kiln_job *prepare_copy(kiln_client *client, kiln_buffer *to, kiln_buffer *from)
{
    kiln_job *job = kiln_job_create(client);
    kiln_job_copy(job, to, 0, from, 0, TRANSFER_BYTES);
    scene_check(client, kiln_job_prepare(job));
    return job;
}

static void set_up_transfers(struct neighbour *neighbour, bool shared)
{
    kiln_client *client = neighbour->client;
    neighbour->on_device = scene_buffer(client, TRANSFER_BYTES, false);
    if (shared) {
        kiln_buffer *source = scene_buffer(client, TRANSFER_BYTES, true);
        kiln_buffer *target = scene_buffer(client, TRANSFER_BYTES, true);
        neighbour->sent = kiln_buffer_data(source);
        neighbour->received = kiln_buffer_data(target);
        neighbour->upload = prepare_copy(client, neighbour->on_device, source);
        neighbour->download = prepare_copy(client, target, neighbour->on_device);
    } else {
        neighbour->sent = scene_allocate(TRANSFER_BYTES, 1);
        neighbour->received = scene_allocate(TRANSFER_BYTES, 1);
    }
    scene_randomize(neighbour->sent, TRANSFER_WORDS);
    neighbour->work = shared ? copy_on_gpu : copy_through_socket;
}

static void describe_churn(struct neighbour *neighbour, struct churn *churn, uint32_t rows,
                           uint32_t turns)
{
    kiln_job_destroy(churn->job);
    *churn = (struct churn){kiln_job_create(neighbour->client), .rows = rows, .turns = turns};
    kiln_job_fill(churn->job, neighbour->on_device, 0, sizeof churn->sums, 0);
    kiln_step *step =
        kiln_job_dispatch(churn->job, neighbour->kernel, KILN_GROUPS, ROW_GROUPS, rows, 1);
    kiln_step_bind(step, "sums", neighbour->on_device);
    kiln_step_set_number(step, "turns", turns);
    kiln_step_set_number(step, "multiplier", MULTIPLIER);
    kiln_step_set_number(step, "increment", INCREMENT);
    churn->seed_argument = kiln_step_set(step, "seed", KILN_UINT32, &churn->seed, 1);
    kiln_job_read(churn->job, neighbour->on_device, 0, sizeof churn->sums, churn->sums);
}

// Any number of turns comes to one multiplication and one addition, and so does their sum.
static void check_churn(const struct churn *churn)
{
    uint32_t factor = 1;
    uint32_t term = 0;
    for (int bit = 31; bit >= 0; bit--) {
        term += term * factor;
        factor *= factor;
        if (churn->turns >> bit & 1) {
            term = term * MULTIPLIER + INCREMENT;
            factor *= MULTIPLIER;
        }
    }
    uint32_t threads = churn->rows * GROUP_THREADS;
    uint32_t offsets = threads / 2 * (GROUP_THREADS - 1 + churn->rows - 1);
    for (uint32_t column = 0; column < ROW_GROUPS; column++) {
        uint32_t starts = threads * (churn->seed + column * GROUP_THREADS) + offsets;
        scene_require(churn->sums[column] == starts * factor + threads * term,
                      "a long kernel's result is wrong");
    }
}

static void submit_churn(struct neighbour *neighbour, struct churn *churn)
{
    churn->seed = scene_random();
    kiln_argument_set(churn->seed_argument, KILN_UINT32, &churn->seed, 1);
    submit(neighbour, churn->job);
}

static unsigned run_kernels(struct neighbour *neighbour)
{
    unsigned kernels = 0;
    submit_churn(neighbour, &neighbour->churns[0]);
    for (bool more = true; more; kernels++) {
        more = !neighbour->stopping;
        if (more) {
            submit_churn(neighbour, &neighbour->churns[(kernels + 1) % 2]);
        }
        wait_until_pending(neighbour, more);
        check_churn(&neighbour->churns[kernels % 2]);
    }
    return kernels;
}

static void note_gpu_time(void *user, const kiln_result *result)
{
    scene_require(result->status == KILN_OK, result->message);
    *(uint64_t *)user = result->gpu_ns;
}

// Short groups fill the time by their number, and long ones by their turns.
static void set_up_kernels(struct neighbour *neighbour, bool long_groups)
{
    kiln_client *client = neighbour->client;
    struct churn *trial = &neighbour->churns[0];
    neighbour->kernel = scene_kernel(client, churn_source);
    neighbour->on_device = scene_buffer(client, sizeof trial->sums, false);
    uint32_t rows = 1;
    uint32_t turns = SHORT_TURNS;
    for (int i = 0; i < CALIBRATIONS; i++) {
        uint64_t gpu_ns = 0;
        describe_churn(neighbour, trial, rows, turns);
        kiln_job_time(trial->job);
        scene_check(client, kiln_job_submit(trial->job, note_gpu_time, &gpu_ns));
        scene_check(client, kiln_finish(client));
        scene_require(gpu_ns, "the device does not time jobs");
        check_churn(trial);
        double growth = MIN(KERNEL_NS / (double)gpu_ns, MOST_GROWTH);
        if (long_groups || rows * growth < 1) { // on a slow device, one row is too much
            turns = (uint32_t)MAX(1, MIN(turns * growth, INT32_MAX));
        } else {
            rows = (uint32_t)MIN(rows * growth, MOST_ROWS);
        }
    }
    for (int i = 0; i < 2; i++) {
        describe_churn(neighbour, &neighbour->churns[i], rows, turns);
        scene_check(client, kiln_job_prepare(neighbour->churns[i].job));
    }
    neighbour->work = run_kernels;
}

struct neighbour *neighbour_create(const char *address, const char *kind)
{
    struct neighbour *neighbour = scene_allocate(1, sizeof *neighbour);
    neighbour->client = scene_connect(address);
    if (strcmp(kind, "copies") == 0 || strcmp(kind, "socket") == 0) {
        set_up_transfers(neighbour, strcmp(kind, "copies") == 0);
    } else if (strcmp(kind, "short-groups") == 0 || strcmp(kind, "long-groups") == 0) {
        set_up_kernels(neighbour, strcmp(kind, "long-groups") == 0);
    } else {
        scene_fail("the neighbours are copies, socket, short-groups and long-groups");
    }
    neighbour->stopping = true;
    neighbour->work(neighbour); // one round, to touch every page
    return neighbour;
}

void neighbour_destroy(struct neighbour *neighbour)
{
    scene_require(!neighbour->sent || !memcmp(neighbour->sent, neighbour->received, TRANSFER_BYTES),
                  "the last transfer's result is wrong");
    if (neighbour->work == copy_through_socket) {
        free(neighbour->sent);
        free(neighbour->received);
    }
    kiln_close(neighbour->client);
    free(neighbour);
}

static void *work_until_stopped(void *user)
{
    struct neighbour *neighbour = user;
    double start = clock_seconds();
    unsigned count = neighbour->work(neighbour);
    neighbour->seconds_each = (clock_seconds() - start) / count;
    return NULL;
}

void neighbour_start(struct neighbour *neighbour)
{
    neighbour->stopping = false;
    scene_require(!pthread_create(&neighbour->thread, NULL, work_until_stopped, neighbour),
                  "cannot start a thread");
}

double neighbour_stop(struct neighbour *neighbour)
{
    neighbour->stopping = true;
    pthread_join(neighbour->thread, NULL);
    return neighbour->seconds_each;
}
