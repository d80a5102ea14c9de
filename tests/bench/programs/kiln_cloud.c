// Streams raw 16-bit frames to clouds through libkiln, over a ring of shared buffers, as workers.py
// asks it to. A request is "WIDTH HEIGHT IN_FLIGHT SECONDS".
#include <kiln/kiln.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "client/cli/support/clock.h"
#include "tests/bench/programs/scene.h"

// These are the same in cupy_cloud.py.
enum {
    HOLE_ONE_IN = 10,
    FARTHEST = 8000,
    MILLIMETRES = 1000
};
static const float camera[4] = {525, 525, 319.5F, 239.5F};
static const double warm_up_seconds = 0.3;

enum {
    MOST_SLOTS = 64
};

struct slot {
    struct ring *ring;
    kiln_job *job;
    uint16_t *map;
    const float *points;
    const uint32_t *count;
    uint32_t expected;
};

struct ring {
    kiln_client *client;
    uint32_t width;
    uint32_t height;
    uint32_t in_flight;
    struct slot slots[MOST_SLOTS];
    double deadline;
    unsigned long frames;
    unsigned long wrong;
};

static uint16_t random_depth(void)
{
    return (uint16_t)(1 + random() % FARTHEST);
}

static bool is_wrong(const struct slot *slot, size_t pixel, size_t place)
{
    size_t row = pixel / slot->ring->width;
    double z = (double)slot->map[pixel] / MILLIMETRES;
    const double wanted[3] = {((double)(pixel % slot->ring->width) - camera[2]) * z / camera[0],
                              ((double)row - camera[3]) * z / camera[1], z};
    for (size_t axis = 0; axis < 3; axis++) {
        if (!(fabs(slot->points[3 * place + axis] - wanted[axis]) <= 1e-5)) {
            return true;
        }
    }
    return false;
}

static kiln_done_fn on_done;

// The first pixel becomes or stops being a hole, which moves every point, and the last one changes.
static void submit(struct slot *slot)
{
    const struct ring *ring = slot->ring;
    slot->expected = slot->map[0] ? slot->expected - 1 : slot->expected + 1;
    slot->map[0] = slot->map[0] ? 0 : random_depth();
    slot->map[ring->width * ring->height - 1] = random_depth();
    scene_check(ring->client, kiln_job_submit(slot->job, on_done, slot));
}

static void on_done(void *user, const kiln_result *result)
{
    struct slot *slot = user;
    struct ring *ring = slot->ring;
    scene_require(result->status == KILN_OK, result->message);
    ring->frames++;
    ring->wrong += *slot->count != slot->expected ||
                   is_wrong(slot, ring->width * ring->height - 1, slot->expected - 1);
    if (clock_seconds() < ring->deadline) {
        submit(slot);
    }
}

static void *bind_shared(const struct ring *ring, kiln_step *step, const char *name, size_t size)
{
    kiln_buffer *buffer = scene_buffer(ring->client, size, true);
    kiln_step_bind(step, name, buffer);
    return kiln_buffer_data(buffer);
}

static void make_slot(struct ring *ring, struct slot *slot)
{
    size_t pixels = (size_t)ring->width * ring->height;
    *slot = (struct slot){ring, kiln_job_create(ring->client)};
    kiln_step *step = kiln_job_builtin(slot->job, "cloud");
    slot->map = bind_shared(ring, step, "depth", pixels * sizeof(uint16_t));
    slot->points = bind_shared(ring, step, "points", pixels * 3 * sizeof(float));
    slot->count = bind_shared(ring, step, "count", sizeof(uint32_t));
    kiln_step_set_number(step, "width", ring->width);
    kiln_step_set_number(step, "height", ring->height);
    kiln_step_set_text(step, "type", "uint16");
    kiln_step_set(step, "intrinsics", KILN_FLOAT32, camera, 4);
    scene_check(ring->client, kiln_job_prepare(slot->job));
    for (size_t i = 0; i < pixels; i++) {
        slot->map[i] = random() % HOLE_ONE_IN || i == pixels - 1 ? random_depth() : 0;
        slot->expected += slot->map[i] != 0;
    }
}

static double run(struct ring *ring, double seconds)
{
    double start = clock_seconds();
    ring->deadline = start + seconds;
    ring->frames = 0;
    for (uint32_t i = 0; i < ring->in_flight; i++) {
        submit(&ring->slots[i]);
    }
    scene_check(ring->client, kiln_finish(ring->client));
    return clock_seconds() - start;
}

static void check_whole(struct ring *ring)
{
    for (const struct slot *slot = ring->slots; slot < ring->slots + ring->in_flight; slot++) {
        size_t place = 0;
        for (size_t pixel = 0; pixel < (size_t)ring->width * ring->height; pixel++) {
            ring->wrong += slot->map[pixel] && is_wrong(slot, pixel, place++);
        }
    }
}

int main(int count, char **arguments)
{
    scene_require(count == 2, "give the daemon's address");
    char line[128];
    while (fgets(line, sizeof line, stdin)) {
        struct ring ring = {0};
        char *next = line;
        ring.width = strtoul(next, &next, 10);
        ring.height = strtoul(next, &next, 10);
        ring.in_flight = strtoul(next, &next, 10);
        double seconds = strtod(next, NULL);
        scene_require(ring.width > 1 && ring.height && ring.in_flight <= MOST_SLOTS, "bad request");
        kiln_connect_desc desc = KILN_DESC(kiln_connect_desc, .address = arguments[1]);
        kiln_status status = kiln_connect(&desc, &ring.client);
        scene_check(ring.client, status);
        for (uint32_t i = 0; i < ring.in_flight; i++) {
            make_slot(&ring, &ring.slots[i]);
        }
        run(&ring, 0); // compiles
        run(&ring, warm_up_seconds);
        puts("ready");
        fflush(stdout);
        if (fgets(line, sizeof line, stdin)) {
            seconds = run(&ring, seconds);
            check_whole(&ring);
            printf("{\"frames\": %lu, \"seconds\": %f, \"wrong\": %lu}\n", ring.frames, seconds,
                   ring.wrong);
            fflush(stdout);
        }
        kiln_close(ring.client);
    }
    return EXIT_SUCCESS;
}
