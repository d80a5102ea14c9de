// Gathers a shader and the files that it includes, since the daemon opens none.
#pragma once

#include <kiln/kiln.h>

#include "proto/writer.h"

// Writes the `files` array of a kernel request. Only text can include anything.
enum status source_write_files(struct writer *writer, const kiln_kernel_desc *desc, bool is_text,
                               struct error *error);
