// What the programs that time Kiln alone have in common. Any failure ends the program.
#pragma once

#include <kiln/kiln.h>

#include "client/cli/support/clock.h"

_Noreturn void scene_fail(const char *message);

static inline void scene_require(bool holds, const char *message)
{
    if (!holds) {
        scene_fail(message);
    }
}

void scene_check(const kiln_client *client, kiln_status status);

void *scene_allocate(size_t count, size_t size); // zeros
uint32_t scene_random(void);
void scene_randomize(uint32_t *words, size_t count);

kiln_client *scene_connect(const char *address);
const kiln_info *scene_info(kiln_client *client);
kiln_buffer *scene_buffer(kiln_client *client, uint64_t size, bool shared);
kiln_kernel *scene_kernel(kiln_client *client, const char *glsl);

// Counts a run in `*pending` until it completes. Waits first if the library is busy.
void scene_submit(kiln_client *client, kiln_job *job, unsigned *pending);
void scene_wait(kiln_client *client, const unsigned *pending, unsigned at_most);

// What all the threads of a process have used.
double scene_cpu_seconds(uint32_t process);
