// Prefix sums, which compact, sort and cloud build on.
#pragma once

#include "server/ops/array/reduce.h"

struct scan {
    bool floats;
    bool exclusive;
    bool repeatable;
    uint32_t patience; // 0 for the default
};

// Adds a scan to the job. `input` and `output` are equally long, and do not overlap.
void scan_words(struct job *job, struct scan scan, struct range input, struct range output);

// Reduces each tile, and returns scratch memory that will hold the inclusive scan of the results.
struct range scan_tile_ends(struct job *job, enum reduction reduction, bool floats,
                            struct range input, uint32_t tile);

// Specialises a shader that includes shaders/array/scan_tile.glsl, and sets `tile` to the number of
// words in its tiles.
struct variant scan_variant(const struct job *job, const struct shader *shader, struct scan scan,
                            uint32_t *tile);
