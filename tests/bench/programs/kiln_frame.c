// Times a frame of 100 dispatches and a read from C, at its best: as a prepared job in which only
// the values change. Frame.cs does the same work through Unity's API.
#include <stdio.h>
#include <stdlib.h>

#include "tests/bench/programs/scene.h"

enum {
    COUNT = 1024,
    GROUP_SIZE = 64,
    DISPATCHES = 100,
};

struct frame {
    kiln_client *client;
    kiln_job *job;
    kiln_argument *amounts[DISPATCHES];
    uint32_t values[COUNT];
    uint32_t factor, sum; // each value is now its first one times `factor`, plus `sum`
};

// Gives the microseconds for each frame.
static double run_frames(struct frame *frame, double seconds)
{
    double start = clock_seconds();
    unsigned frames = 0;
    for (; clock_seconds() < start + seconds; frames++) {
        for (size_t i = 0; i < DISPATCHES; i++) {
            uint32_t amount = scene_random();
            kiln_argument_set(frame->amounts[i], KILN_UINT32, &amount, 1);
            frame->factor *= 3;
            frame->sum = frame->sum * 3 + amount;
        }
        scene_check(frame->client, kiln_job_run(frame->job));
    }
    return (clock_seconds() - start) / frames * 1e6;
}

int main(int count, char **arguments)
{
    scene_require(count == 4, "usage: bench_frame ADDRESS SHADER SECONDS");
    kiln_client *client = scene_connect(arguments[1]);
    struct frame frame = {client, kiln_job_create(client), .factor = 1};
    kiln_kernel_desc file = KILN_DESC(kiln_kernel_desc, .path = arguments[2]);
    kiln_kernel *kernel;
    scene_check(client, kiln_kernel_load(client, &file, &kernel));
    uint32_t first[COUNT];
    scene_randomize(first, COUNT);
    kiln_buffer *buffer = scene_buffer(client, sizeof first, false);
    scene_check(client, kiln_buffer_write(buffer, 0, sizeof first, first));
    for (size_t i = 0; i < DISPATCHES; i++) {
        kiln_step *step =
            kiln_job_dispatch(frame.job, kernel, KILN_GROUPS, COUNT / GROUP_SIZE, 1, 1);
        kiln_step_bind(step, "Values", buffer);
        frame.amounts[i] = kiln_step_set_number(step, "Amount", 0);
    }
    kiln_job_read(frame.job, buffer, 0, sizeof frame.values, frame.values);
    scene_check(client, kiln_job_prepare(frame.job));

    double seconds = strtod(arguments[3], NULL);
    run_frames(&frame, seconds); // to warm up
    printf("{\"us\": %.2f}\n", run_frames(&frame, seconds));
    kiln_close(client);
    for (size_t i = 0; i < COUNT; i++) {
        scene_require(frame.values[i] == first[i] * frame.factor + frame.sum, "a result is wrong");
    }
    return EXIT_SUCCESS;
}
