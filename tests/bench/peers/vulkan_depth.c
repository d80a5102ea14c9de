// The plain Vulkan peer: runs the depth job on a device of its own, as workers.py asks it to.
//
// It takes every short cut that a program alone can. The shader works on host memory in place, all
// the jobs in flight go in one submit of commands recorded once, and the wait is a poll.
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "client/cli/support/clock.h"
#include "proto/array.h"
#include "tests/bench/peers/depth_maps.h"

static const double warm_up_seconds = 0.2;

static const uint32_t shader[] =
#include "depth.comp.inc"
    ;

struct push_constants {
    VkDeviceAddress depth;
    VkDeviceAddress positions;
    uint32_t width;
};

struct load {
    struct depth_maps maps;
    unsigned short random[3];
    size_t wrong;
    ARRAY(double) latencies; // of each round, which has a job for each map
};

static void record(VkCommandBuffer commands, const struct pipeline *pipeline,
                   const struct depth_maps *maps)
{
    commands_begin(commands, pipeline, 0);
    for (size_t job = 0; job < maps->count; job++) {
        size_t offset = job * maps->pixels * sizeof(float);
        struct push_constants push = {maps->depth.address + offset,
                                      maps->positions.address + 3 * offset, (uint32_t)maps->width};
        vkCmdPushConstants(commands, pipeline->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof push,
                           &push);
        vkCmdDispatch(commands, (uint32_t)(maps->pixels / DEPTH_GROUP_PIXELS), 1, 1);
    }
    commands_end(commands);
}

// Runs rounds for a time, and returns how long they took.
static double run(struct device *device, struct load *load, double seconds)
{
    size_t stamps[DEPTH_MOST_MAPS] = {0};
    load->latencies.count = 0;
    double start = clock_seconds();
    do {
        for (size_t job = 0; job < load->maps.count; job++) {
            stamps[job] = depth_maps_stamp(&load->maps, job, load->random);
        }
        double *latency = array_push(&load->latencies);
        if (!latency) {
            errx(1, "out of memory");
        }
        double submitted = clock_seconds();
        device_submit(device, device->commands[0]);
        while (device_poll(device) < device->submitted) {
        }
        *latency = clock_seconds() - submitted;
        for (size_t job = 0; job < load->maps.count; job++) {
            load->wrong += depth_maps_check_stamp(&load->maps, job, stamps[job]);
        }
    } while (clock_seconds() - start < seconds);
    return clock_seconds() - start;
}

static int compare_doubles(const void *left, const void *right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

static void report(struct load *load, double seconds)
{
    double *latencies = load->latencies.items;
    size_t rounds = load->latencies.count;
    qsort(latencies, rounds, sizeof *latencies, compare_doubles);
    printf("{\"jobs\": %zu, \"seconds\": %f, \"p50_us\": %f, \"p99_us\": %f, \"wrong\": %zu}\n",
           rounds * load->maps.count, seconds, latencies[rounds / 2] * 1e6,
           latencies[rounds * 99 / 100] * 1e6, load->wrong);
}

static void measure(struct device *device, const struct pipeline *pipeline, char *request)
{
    size_t width = strtoul(request, &request, 10);
    size_t height = strtoul(request, &request, 10);
    size_t in_flight = strtoul(request, &request, 10);
    double seconds = strtod(request, &request);
    struct load load = {depth_maps_create(device, width, height, in_flight), {4, 5, 6}};
    record(device->commands[0], pipeline, &load.maps);
    run(device, &load, warm_up_seconds);

    char go[8];
    puts("ready");
    if (fgets(go, sizeof go, stdin)) {
        double elapsed = run(device, &load, seconds);
        load.wrong += depth_maps_check_all(&load.maps);
        report(&load, elapsed);
    }
    depth_maps_destroy(device, &load.maps);
    free(load.latencies.items);
}

int main(void)
{
    setlinebuf(stdout);
    struct device device = device_open(0);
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
