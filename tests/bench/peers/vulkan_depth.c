// The plain Vulkan peer: runs the depth job on a device of its own, as workers.py asks it to.
//
// It takes every short cut that a program alone can. The shader works on host memory in place, all
// the jobs in flight go in one submit of commands recorded once, and the wait is a poll.
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "client/cli/support/clock.h"
#include "proto/array.h"
#include "tests/bench/peers/vulkan_device.h"

enum {
    GROUP_PIXELS = 1024, // as in depth.comp
    OFFSET = 10,
    STAMPS = 8, // pixels of a map that change before each job, and are checked after it
    LEVELS = 1 << 16,
};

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
    size_t width, pixels, in_flight;
    struct host_buffer depth, positions;
    unsigned short random[3];
    size_t wrong;
    ARRAY(double) latencies; // of each round of `in_flight` jobs
};

// Depths have few enough digits that their product with OFFSET is exact.
static void change_depth(struct load *load, size_t index)
{
    float *depth = (float *)load->depth.data + index;
    for (float old = *depth; *depth == old;) {
        *depth = (float)(1 + nrand48(load->random) % LEVELS) / LEVELS;
    }
}

static bool is_right(const struct load *load, size_t index)
{
    const float *position = (const float *)load->positions.data + 3 * index;
    size_t column = index % load->width;
    size_t row = index % load->pixels / load->width;
    return position[0] == (float)column && position[1] == (float)row &&
           position[2] == ((const float *)load->depth.data)[index] * OFFSET;
}

static void record(const struct device *device, const struct pipeline *pipeline,
                   const struct load *load)
{
    VkCommandBufferBeginInfo begin = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    REQUIRE(vkBeginCommandBuffer(device->commands, &begin));
    vkCmdBindPipeline(device->commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline->handle);
    for (size_t job = 0; job < load->in_flight; job++) {
        size_t offset = job * load->pixels * sizeof(float);
        struct push_constants push = {load->depth.address + offset,
                                      load->positions.address + 3 * offset, (uint32_t)load->width};
        vkCmdPushConstants(device->commands, pipeline->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                           sizeof push, &push);
        vkCmdDispatch(device->commands, (uint32_t)(load->pixels / GROUP_PIXELS), 1, 1);
    }
    VkMemoryBarrier to_host = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_HOST_READ_BIT,
    };
    vkCmdPipelineBarrier(device->commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                         VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host, 0, NULL, 0, NULL);
    REQUIRE(vkEndCommandBuffer(device->commands));
}

// Runs rounds for a time, and returns how long they took.
static double run(struct device *device, struct load *load, double seconds)
{
    size_t spacing = load->pixels / STAMPS;
    size_t total = load->pixels * load->in_flight;
    load->latencies.count = 0;
    double start = clock_seconds();
    do {
        size_t first = (size_t)nrand48(load->random) % spacing;
        for (size_t i = first; i < total; i += spacing) {
            change_depth(load, i);
        }
        double *latency = array_push(&load->latencies);
        if (!latency) {
            errx(1, "out of memory");
        }
        double submitted = clock_seconds();
        device_run(device);
        *latency = clock_seconds() - submitted;
        for (size_t i = first; i < total; i += spacing) {
            load->wrong += !is_right(load, i);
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
           rounds * load->in_flight, seconds, latencies[rounds / 2] * 1e6,
           latencies[rounds * 99 / 100] * 1e6, load->wrong);
}

static void measure(struct device *device, const struct pipeline *pipeline, char *request)
{
    struct load load = {.random = {1, 2, 3}};
    load.width = strtoul(request, &request, 10);
    load.pixels = load.width * strtoul(request, &request, 10);
    load.in_flight = strtoul(request, &request, 10);
    double seconds = strtod(request, &request);
    size_t total = load.pixels * load.in_flight;
    if (!load.width || !total || load.width % 4 || load.pixels % GROUP_PIXELS) {
        errx(1, "expected WIDTH HEIGHT IN_FLIGHT SECONDS, with a multiple of 4 columns and of "
                "1024 pixels");
    }
    load.depth = host_buffer_create(device, total * sizeof(float));
    load.positions = host_buffer_create(device, 3 * total * sizeof(float));
    for (size_t i = 0; i < total; i++) {
        change_depth(&load, i);
    }
    record(device, pipeline, &load);
    run(device, &load, warm_up_seconds);

    char go[8];
    puts("ready");
    if (fgets(go, sizeof go, stdin)) {
        double elapsed = run(device, &load, seconds);
        for (size_t i = 0; i < total; i++) {
            load.wrong += !is_right(&load, i);
        }
        report(&load, elapsed);
    }
    host_buffer_destroy(device, &load.depth);
    host_buffer_destroy(device, &load.positions);
    free(load.latencies.items);
}

int main(void)
{
    setlinebuf(stdout);
    struct device device = device_open();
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
