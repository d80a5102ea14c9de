// A short-lived program, timed from outside: it connects to the address that it is given, runs the
// named kernel "scale" on random numbers, and checks the result.
#include <stdlib.h>

#include "tests/bench/programs/scene.h"

enum {
    COUNT = 1024
};

int main(int count, char **arguments)
{
    scene_require(count == 2, "usage: bench_start ADDRESS");
    uint32_t values[COUNT];
    uint32_t results[COUNT] = {0};
    uint32_t gain = scene_random();
    scene_randomize(values, COUNT);

    kiln_client *client = scene_connect(arguments[1]);
    kiln_kernel_desc named = KILN_DESC(kiln_kernel_desc, .name = "scale");
    kiln_kernel *kernel;
    scene_check(client, kiln_kernel_load(client, &named, &kernel));
    kiln_buffer *buffer = scene_buffer(client, sizeof values, false);
    kiln_job *job = kiln_job_create(client);
    kiln_job_write(job, buffer, 0, sizeof values, values);
    kiln_step *step = kiln_job_dispatch(job, kernel, KILN_THREADS, COUNT, 1, 1);
    kiln_step_bind(step, "values", buffer);
    kiln_step_set_number(step, "gain", gain);
    kiln_job_read(job, buffer, 0, sizeof results, results);
    scene_check(client, kiln_job_run(job));
    kiln_close(client);

    for (size_t i = 0; i < COUNT; i++) {
        scene_require(results[i] == values[i] * gain, "the named kernel's result is wrong");
    }
    return EXIT_SUCCESS;
}
