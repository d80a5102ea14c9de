// Reductions of the tiles of an array, which scan and compact build on.
#pragma once

#include "server/ops/words.h"

// This follows shaders/array/reduce.comp.
enum reduction {
    REDUCE_ADD,
    REDUCE_ADD_WIDE,
    REDUCE_MIN,
    REDUCE_MAX,
    REDUCE_COUNT
};

// Returns scratch memory that will hold a result for each tile. `tile` is a multiple of 1,024
// words.
struct range reduce_tiles(struct job *job, enum reduction reduction, enum word_type type,
                          struct range input, uint32_t tile);
