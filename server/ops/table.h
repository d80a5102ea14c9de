// The table of all built-ins.
#pragma once

#include "proto/writer.h"
#include "server/ops/builtin.h"

const struct builtin *builtin_find(struct text name, struct error *error);

// Writes the result of the `builtins` request, as docs/protocol.md lays it out.
void builtin_describe_all(struct writer *writer);
