// Makes the buffers for a kernel's resources, and reads them back. Buffers are the client's.
#pragma once

#include "client/cli/array/ndarray.h"
#include "client/cli/core/command.h"

// Makes `count` elements of zeros.
enum status binding_create(struct invocation *call, const kiln_resource *resource, uint64_t count,
                           kiln_buffer **buffer);

// Converts the array to the resource's elements. Raw bytes are taken as they are, header included.
enum status binding_upload(struct invocation *call, const kiln_resource *resource,
                           const struct ndarray *array, kiln_buffer **buffer);

// Opens a named buffer, unless its label says that the kernel would misread it.
enum status binding_open(struct invocation *call, const kiln_resource *resource, const char *name,
                         kiln_buffer **buffer);

enum status binding_set_counter(struct invocation *call, kiln_buffer *buffer, uint32_t value);
enum status binding_get_counter(struct invocation *call, kiln_buffer *buffer, uint32_t *value);

// How many of the resource's elements the buffer has room for.
uint64_t binding_capacity(const kiln_resource *resource, const kiln_buffer *buffer);

// Reads the elements, without header or padding: of an append buffer, those that were appended.
// Free `array` in any case.
enum status binding_download(struct invocation *call, const kiln_resource *resource,
                             kiln_buffer *buffer, struct ndarray *array);

// The same as raw bytes, header and padding included.
enum status binding_download_raw(struct invocation *call, const kiln_resource *resource,
                                 kiln_buffer *buffer, struct ndarray *array);
