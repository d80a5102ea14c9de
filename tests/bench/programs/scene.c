// What the programs that time Kiln alone have in common.
#include "tests/bench/programs/scene.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    PATIENCE_MS = 20 * 1000
};

_Noreturn void scene_fail(const char *message)
{
    fprintf(stderr, "%s\n", message);
    _exit(EXIT_FAILURE); // other threads may be running
}

void scene_check(const kiln_client *client, kiln_status status)
{
    scene_require(status == KILN_OK, kiln_message(client));
}

void *scene_allocate(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    scene_require(memory, "out of memory");
    return memory;
}

// Knuth's linear congruential generator, which is cheap enough to call for every word.
uint32_t scene_random(void)
{
    static _Thread_local uint64_t state;
    state = (state ? state : clock_now_ns()) * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(state >> 32);
}

void scene_randomize(uint32_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        words[i] = scene_random();
    }
}

kiln_client *scene_connect(const char *address)
{
    kiln_connect_desc desc =
        KILN_DESC(kiln_connect_desc, .address = address, .read_timeout_ms = PATIENCE_MS);
    kiln_client *client;
    kiln_status status = kiln_connect(&desc, &client);
    scene_check(client, status);
    return client;
}

const kiln_info *scene_info(kiln_client *client)
{
    const kiln_info *info;
    scene_check(client, kiln_get_info(client, &info));
    return info;
}

kiln_buffer *scene_buffer(kiln_client *client, uint64_t size, bool shared)
{
    kiln_buffer_desc desc = KILN_DESC(kiln_buffer_desc, .size = size, .shared = shared);
    kiln_buffer *buffer;
    scene_check(client, kiln_buffer_create(client, &desc, &buffer));
    return buffer;
}

kiln_kernel *scene_kernel(kiln_client *client, const char *glsl)
{
    kiln_kernel_desc desc = KILN_DESC(kiln_kernel_desc, .source = glsl);
    kiln_kernel *kernel;
    scene_check(client, kiln_kernel_load(client, &desc, &kernel));
    return kernel;
}

static void count_down(void *user, const kiln_result *result)
{
    scene_require(result->status == KILN_OK, result->message);
    --*(unsigned *)user;
}

void scene_submit(kiln_client *client, kiln_job *job, unsigned *pending)
{
    kiln_status status;
    while ((status = kiln_job_submit(job, count_down, pending)) == KILN_BUSY) {
        scene_check(client, kiln_dispatch(client, -1));
    }
    scene_check(client, status);
    ++*pending;
}

void scene_wait(kiln_client *client, const unsigned *pending, unsigned at_most)
{
    scene_check(client, kiln_flush(client));
    while (*pending > at_most) {
        scene_check(client, kiln_dispatch(client, -1));
    }
}

double scene_cpu_seconds(uint32_t process)
{
    clockid_t clock;
    struct timespec time;
    scene_require(!clock_getcpuclockid((pid_t)process, &clock) && !clock_gettime(clock, &time),
                  "cannot read the daemon's CPU time");
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}
