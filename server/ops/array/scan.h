// Prefix sums, which compact, sort and cloud build on.
#pragma once

#include "server/ops/array/reduce.h"

struct scan {
    bool floats;
    bool exclusive;
    bool repeatable;
    uint32_t patience; // 0 for the default
};

// The ranges are equally long, and do not overlap.
void scan_words(struct job *job, struct scan scan, struct range input, struct range output);

// The inclusive scan of a reduction of each tile, in scratch memory.
struct range scan_tile_ends(struct job *job, enum reduction reduction, bool floats,
                            struct range input, uint32_t tile);

// The specialisation constants of shaders/array/scan_tile.glsl, and the words in a tile.
struct variant scan_variant(const struct job *job, const struct shader *shader, struct scan scan,
                            uint32_t *tile);
