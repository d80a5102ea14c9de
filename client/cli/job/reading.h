// A job file's `read` steps: from bytes that came back to an array, and on to a file.
#pragma once

#include "client/cli/job/step.h"
#include "client/cli/picture.h"

struct reading {
    const char *path;  // with {frame} in it
    size_t own_part;   // where the file's own text starts in `path`, after its folder's
    const char *first; // the real path for frame 0, or NULL if it is not a plain file
    struct picture_options picture;
    struct shape shape;
    bool cropped;
    uint32_t origin[3], extent[3];

    const kiln_resource *element; // NULL for a texture
    uint64_t count;
    bool appended;
    kiln_buffer *converted; // the texture that is read in the resource's place, or NULL
    size_t bytes;           // that come back
};

enum status reading_parse(struct plan *plan, struct step *step);
enum status reading_complete(struct plan *plan, struct step *step);

// Writes what a frame read. `counter` is an append buffer's. It may change `data`.
enum status reading_write(struct plan *plan, const struct step *step, uint64_t frame, uint8_t *data,
                          uint32_t counter);
