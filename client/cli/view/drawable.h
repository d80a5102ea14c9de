// A cloud or a mesh on the GPU, in the arrays that `draw` takes.
#pragma once

#include "client/cli/core/command.h"
#include "client/cli/view/facing.h"

// Zero is an empty one. Each buffer may be NULL.
struct drawable {
    kiln_buffer *attributes[MODEL_ATTRIBUTES];
    kiln_buffer *triangles;
    kiln_buffer *count, *triangle_count; // where the arrays have room to spare
    struct facing facing;
};

// These fill an empty one. Free it in any case.
enum status drawable_upload(struct drawable *drawable, struct invocation *call,
                            const struct model *model);

// Extracts the surface of a volume of distances. Leaves it empty if the buffer is no such volume.
enum status drawable_extract(struct drawable *drawable, struct invocation *call,
                             kiln_buffer *volume);

// Adds a `draw` step that has all but its target and its camera.
kiln_step *drawable_record(const struct drawable *drawable, kiln_job *job);

void drawable_free(struct drawable *drawable);
