// Runs a request through a front end and the passes, and writes the reply.
#pragma once

#include "proto/frame.h"
#include "proto/message.h"
#include "proto/writer.h"

// Writes the message of the `done` frame that answers [request, target], whether it compiles or
// not.
void pipeline_run(enum frame_type type, const msgpack_object *message, struct writer *writer);

// Writes the message of a `done` frame that reports `error`.
void pipeline_write_error(const struct error *error, struct writer *writer);
