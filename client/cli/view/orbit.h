// Draws a source from where the page's camera is.
#pragma once

#include "client/cli/view/source.h"

// The objects that draws share. Zero has none yet.
struct orbit {
    kiln_buffer *target;
    kiln_buffer *framing;
};

// Gives rgba8 pixels of the request's `width` and `height`. The page keeps the fitted camera and
// sends it back as `framing`, so each page has a camera of its own.
enum status orbit_draw(struct orbit *orbit, struct invocation *call, const struct source *source,
                       json_t *request, struct reply *reply);

void orbit_free(struct orbit *orbit);
