// Writes OpenEXR pictures.
#pragma once

#include "client/cli/array/ndarray.h"

// Refuses an array that is neither a texture's nor (H, W[, 1 to 4]) numbers. It needs no data.
enum status exr_check(const struct ndarray *array, struct error *error);

// `flip` puts row 0 of each layer at its bottom. The caller looks for the stream's own errors.
enum status exr_write(const struct ndarray *array, bool flip, FILE *stream, struct error *error);
