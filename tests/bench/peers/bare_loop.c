// The bare loop: the depth job through a daemon that costs nothing, which shows the hardware's
// limit. A request from workers.py is "WIDTH HEIGHT IN_FLIGHT SECONDS CLIENTS".
//
// Client threads count their jobs in shared memory. One thread puts all that are new into the push
// constants of a dispatch, keeps two submits in flight on a compute queue, and polls a timeline
// semaphore. It checks no request, bounds no access and keeps no client from another's memory.
#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "client/cli/bench/histogram.h"
#include "client/cli/support/clock.h"
#include "tests/bench/peers/depth_maps.h"

enum {
    MOST_CLIENTS = 64,
    DISPATCH_JOBS = 52, // as in depth.comp
    SPIN_NS = 30000,    // then a thread yields, for when they outnumber the cores
};

static const double warm_up_seconds = 0.2;

static const uint32_t shader[] =
#include "bare.comp.inc"
    ;

struct push_constants {
    VkDeviceAddress depth;
    VkDeviceAddress positions;
    uint32_t width;
    uint32_t pixels;
    uint16_t slots[DISPATCH_JOBS];
};

// Its job n has its slot n modulo in_flight.
struct client {
    alignas(128) _Atomic uint64_t posted;
    alignas(128) _Atomic uint64_t done;
    alignas(128) struct loop *loop;
    pthread_t thread;
    size_t first_slot, wrong;
    unsigned short random[3];
    struct histogram latency_ns;
};

struct loop {
    struct depth_maps maps;
    size_t in_flight, client_count;
    uint64_t deadline_ns;
    _Atomic size_t running;
    struct client clients[MOST_CLIENTS];
    uint64_t taken[DEVICE_COMMAND_BUFFERS][MOST_CLIENTS]; // up to each submit that is in flight
};

static void *run_client(void *argument)
{
    struct client *client = argument;
    struct loop *loop = client->loop;
    struct {
        uint64_t posted_ns;
        size_t stamp;
    } jobs[DEPTH_MOST_MAPS];
    uint64_t posted = client->posted;
    for (uint64_t done = posted, now = clock_now_ns(); done < posted || now < loop->deadline_ns;
         done++) {
        for (; posted < done + loop->in_flight && now < loop->deadline_ns; posted++) {
            size_t slot = posted % loop->in_flight;
            jobs[slot].stamp =
                depth_maps_stamp(&loop->maps, client->first_slot + slot, client->random);
            jobs[slot].posted_ns = clock_now_ns();
            atomic_store_explicit(&client->posted, posted + 1, memory_order_release);
        }
        while (atomic_load_explicit(&client->done, memory_order_acquire) == done) {
            if (clock_now_ns() > now + SPIN_NS) {
                sched_yield();
            }
        }
        now = clock_now_ns();
        size_t slot = done % loop->in_flight;
        histogram_add(&client->latency_ns, now - jobs[slot].posted_ns);
        client->wrong +=
            depth_maps_check_stamp(&loop->maps, client->first_slot + slot, jobs[slot].stamp);
    }
    loop->running--;
    return NULL;
}

static void dispatch(VkCommandBuffer commands, const struct pipeline *pipeline,
                     const struct push_constants *push, uint32_t count)
{
    vkCmdPushConstants(commands, pipeline->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof *push,
                       push);
    vkCmdDispatch(commands, push->pixels / DEPTH_GROUP_PIXELS, 1, count);
}

static void submit_posted(struct device *device, const struct pipeline *pipeline, struct loop *loop)
{
    const uint64_t *before = loop->taken[device->submitted % DEVICE_COMMAND_BUFFERS];
    uint64_t *after = loop->taken[(device->submitted + 1) % DEVICE_COMMAND_BUFFERS];
    VkCommandBuffer commands = device->commands[(device->submitted + 1) % DEVICE_COMMAND_BUFFERS];
    const struct depth_maps *maps = &loop->maps;
    struct push_constants push = {maps->depth.address, maps->positions.address,
                                  (uint32_t)maps->width, (uint32_t)maps->pixels};
    uint32_t count = 0;
    for (size_t i = 0; i < loop->client_count; i++) {
        after[i] = atomic_load_explicit(&loop->clients[i].posted, memory_order_acquire);
        for (uint64_t job = before[i]; job < after[i]; job++) {
            if (!count) {
                commands_begin(commands, pipeline, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
            }
            push.slots[count++ % DISPATCH_JOBS] =
                loop->clients[i].first_slot + job % loop->in_flight;
            if (count % DISPATCH_JOBS == 0) {
                dispatch(commands, pipeline, &push, DISPATCH_JOBS);
            }
        }
    }
    if (count % DISPATCH_JOBS) {
        dispatch(commands, pipeline, &push, count % DISPATCH_JOBS);
    }
    if (count) {
        commands_end(commands);
        device_submit(device, commands);
    }
}

// Returns how long it took.
static double run(struct device *device, const struct pipeline *pipeline, struct loop *loop,
                  double seconds)
{
    double start = clock_seconds();
    loop->deadline_ns = clock_now_ns() + (uint64_t)(seconds * 1e9);
    loop->running = loop->client_count;
    for (struct client *client = loop->clients; client < loop->clients + loop->client_count;
         client++) {
        client->latency_ns = (struct histogram){0};
        if (pthread_create(&client->thread, NULL, run_client, client)) {
            errx(1, "cannot start a thread");
        }
    }
    for (uint64_t finished = device->submitted; loop->running;) {
        if (device->submitted < finished + DEVICE_COMMAND_BUFFERS) {
            submit_posted(device, pipeline, loop);
        }
        if (finished < device->submitted && device_poll(device) > finished) {
            const uint64_t *taken = loop->taken[++finished % DEVICE_COMMAND_BUFFERS];
            for (size_t i = 0; i < loop->client_count; i++) {
                atomic_store_explicit(&loop->clients[i].done, taken[i], memory_order_release);
            }
        }
    }
    for (size_t i = 0; i < loop->client_count; i++) {
        pthread_join(loop->clients[i].thread, NULL);
    }
    return clock_seconds() - start;
}

static uint64_t count_done(const struct loop *loop)
{
    uint64_t jobs = 0;
    for (size_t i = 0; i < loop->client_count; i++) {
        jobs += loop->clients[i].done;
    }
    return jobs;
}

static void report(struct loop *loop, uint64_t jobs, double seconds)
{
    struct client *first = &loop->clients[0];
    for (size_t i = 1; i < loop->client_count; i++) {
        histogram_merge(&first->latency_ns, &loop->clients[i].latency_ns);
        first->wrong += loop->clients[i].wrong;
    }
    printf("{\"jobs\": %zu, \"seconds\": %f, \"p50_us\": %f, \"p99_us\": %f, \"wrong\": %zu}\n",
           (size_t)jobs, seconds, histogram_quantile(&first->latency_ns, 0.5) / 1e3,
           histogram_quantile(&first->latency_ns, 0.99) / 1e3,
           first->wrong + depth_maps_check_all(&loop->maps));
}

static void measure(struct device *device, const struct pipeline *pipeline, char *request)
{
    static struct loop loop;
    loop = (struct loop){0};
    size_t width = strtoul(request, &request, 10);
    size_t height = strtoul(request, &request, 10);
    loop.in_flight = strtoul(request, &request, 10);
    double seconds = strtod(request, &request);
    loop.client_count = strtoul(request, &request, 10);
    if (loop.client_count > MOST_CLIENTS) {
        errx(1, "too many clients");
    }
    loop.maps = depth_maps_create(device, width, height, loop.in_flight * loop.client_count);
    for (size_t i = 0; i < loop.client_count; i++) {
        loop.clients[i] =
            (struct client){.loop = &loop, .first_slot = i * loop.in_flight, .random = {i}};
    }
    run(device, pipeline, &loop, warm_up_seconds);

    char go[8];
    puts("ready");
    if (fgets(go, sizeof go, stdin)) {
        uint64_t before = count_done(&loop);
        double elapsed = run(device, pipeline, &loop, seconds);
        report(&loop, count_done(&loop) - before, elapsed);
    }
    depth_maps_destroy(device, &loop.maps);
}

int main(void)
{
    setlinebuf(stdout);
    struct device device = device_open(VK_QUEUE_GRAPHICS_BIT);
    struct pipeline pipeline =
        pipeline_create(&device, shader, sizeof shader, sizeof(struct push_constants));
    char request[128];
    while (fgets(request, sizeof request, stdin)) {
        measure(&device, &pipeline, request);
    }
    pipeline_destroy(&device, &pipeline);
    device_close(&device);
    return 0;
}
