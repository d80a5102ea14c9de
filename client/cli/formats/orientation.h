// The turn that a camera notes in a picture's EXIF or TIFF tags, in place of turning its pixels.
#pragma once

#include "client/cli/formats/format.h"

// The orientation in a block of EXIF that begins with its byte order, or 0 if it has none.
uint32_t orientation_of_exif(const void *exif, size_t size);

// Turns the picture upright if the file's options ask for that, and otherwise says that it is not.
enum status orientation_apply(const struct contents *file, uint32_t orientation,
                              struct ndarray *picture, struct error *error);
