// One entry of a stream's cycle: a job, and those of its arguments that follow the frame.
#pragma once

#include "server/session/client.h"

struct stream_run {
    struct prepared *prepared;
    // As the changes of a `run`. A value is an integer if it is the frame, and a float if the time.
    msgpack_object_array clocks;
};

// Free the run even after a failure.
enum status stream_run_read(struct stream_run *run, struct client *client,
                            const msgpack_object *message, struct error *error);
void stream_run_free(struct stream_run *run);

// Adds the steps for job->frame to the job.
enum status stream_run_expand(struct stream_run *run, struct job *job, double timestep);
