// Moves arrays into the daemon's buffers and back. A buffer's label keeps the type and the shape.
#pragma once

#include "client/cli/array/ndarray.h"
#include "client/cli/core/command.h"

// Makes a labelled buffer of zeros, with the array's type and shape.
enum status transfer_create(struct invocation *call, const struct ndarray *array,
                            kiln_buffer **buffer);

// The same without an array, for a step to fill and transfer_download to read.
enum status transfer_zeros(struct invocation *call, enum scalar type, struct shape shape,
                           kiln_buffer **buffer);

// Makes a labelled buffer that holds the array.
enum status transfer_upload(struct invocation *call, const struct ndarray *array,
                            kiln_buffer **buffer);

// The same in shared memory that can be named.
enum status transfer_upload_shared(struct invocation *call, const struct ndarray *array,
                                   kiln_buffer **buffer);

// Makes the array that a buffer's label or format describes, with no data. Free `array` in any
// case.
enum status transfer_label(const kiln_buffer_desc *desc, struct ndarray *array,
                           struct error *error);

// Allocates data for an array that has none, and reads it from the start of the buffer. Does
// nothing if a failure is already recorded.
enum status transfer_read(struct invocation *call, kiln_buffer *buffer, struct ndarray *array);

// Reads a buffer as its label describes it, or as `raw` bytes. Free `array` in any case.
enum status transfer_download(struct invocation *call, kiln_buffer *buffer, bool raw,
                              struct ndarray *array);
