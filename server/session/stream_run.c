// One entry of a stream's cycle.
#include "server/session/stream_run.h"

#include <stdlib.h>

static enum status read_clocks(struct stream_run *run, struct value value, struct error *error)
{
    msgpack_object_array given = value_array(value, 3 * (size_t)LIMIT_JOB_STEPS, error);
    run->clocks = (msgpack_object_array){given.size, calloc(given.size + 3, sizeof *given.ptr)};
    if (!run->clocks.ptr) {
        return error_no_memory(error);
    }
    for (size_t i = 0; i < given.size && !error->status; i += 3) {
        uint64_t step =
            value_uint(message_item(value.object, i, "a clock's step"), SIZE_MAX, error);
        uint64_t entry =
            value_uint(message_item(value.object, i + 1, "a clock's argument"), SIZE_MAX, error);
        struct text name = value_text(message_item(value.object, i + 2, "a clock"), error);
        if (!text_is(name, "time") && !text_is(name, "frame")) {
            error_set(error, STATUS_INVALID, "a clock is 'frame' or 'time', not '%.*s'",
                      TEXT_ARGUMENTS(name));
        }
        if (!prepared_takes_number(run->prepared, step, entry)) {
            error_set(error, STATUS_INVALID, "a clock must drive an argument that is a number");
        }
        msgpack_object *change = &run->clocks.ptr[i];
        change[0] = (msgpack_object){MSGPACK_OBJECT_POSITIVE_INTEGER, {.u64 = step}};
        change[1] = (msgpack_object){MSGPACK_OBJECT_POSITIVE_INTEGER, {.u64 = entry}};
        change[2].type =
            text_is(name, "time") ? MSGPACK_OBJECT_FLOAT64 : MSGPACK_OBJECT_POSITIVE_INTEGER;
    }
    return error->status;
}

enum status stream_run_read(struct stream_run *run, struct client *client,
                            const msgpack_object *message, struct error *error)
{
    msgpack_object_array changes =
        value_array(message_item(message, 1, "changes"), LIMIT_MESSAGE_VALUES, error);
    struct prepared *base =
        id_table_find(&client->ids, message_item(message, 0, "id"), OBJECT_PREPARED, error);
    run->prepared = base ? prepared_derive(base, changes, error) : NULL;
    return run->prepared ? read_clocks(run, message_item(message, 2, "clocks"), error)
                         : error->status;
}

void stream_run_free(struct stream_run *run)
{
    object_release(run->prepared);
    free(run->clocks.ptr);
}

enum status stream_run_expand(struct stream_run *run, struct job *job, double timestep)
{
    for (size_t i = 2; i < run->clocks.size; i += 3) {
        msgpack_object *value = &run->clocks.ptr[i];
        if (value->type == MSGPACK_OBJECT_FLOAT64) {
            value->via.f64 = (double)job->frame * timestep;
        } else {
            value->via.u64 = job->frame;
        }
    }
    if (!prepared_expand(run->prepared, run->clocks, job) && job->areas[JOB_UPLOAD].resource.size) {
        error_set(job->error, STATUS_INVALID, "a stream's jobs cannot have writes");
    }
    return job->error->status;
}
