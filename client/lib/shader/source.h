// Gathers a shader and the files that it includes, since the daemon opens none.
#pragma once

#include <kiln/kiln.h>

#include "proto/writer.h"

// Writes the `files` array of a kernel request. Only text can include anything.
enum status source_write_files(struct writer *writer, const kiln_kernel_desc *desc, bool is_text,
                               struct error *error);

// Calls `visit`, which may be NULL, with each file's path. After a failure, with those found so
// far.
enum status source_visit_files(const kiln_kernel_desc *desc, bool is_text, kiln_name_fn *visit,
                               void *user, struct error *error);
