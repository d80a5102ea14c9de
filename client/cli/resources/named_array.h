// Arrays under names: what `buffer put` does, and what "@NAME" means in the place of a file.
#pragma once

#include "client/cli/core/command.h"
#include "client/cli/formats/output.h"

// Makes "@NAME" work in formats/, with the daemon that the invocation chooses.
void named_array_enable(struct invocation *call);

// Names a buffer. A name that is durable stays so, as a file that is written again keeps its mode.
enum status named_array_publish(struct invocation *call, kiln_buffer *buffer, const char *name,
                                bool is_durable);

// Gives the output a labelled buffer's contents. If the output is a name, they stay on the GPU.
enum status named_array_deliver(struct invocation *call, kiln_buffer *buffer,
                                struct output *output);
