// Passes over arrays of 32-bit words, which the built-ins build on each other with.
#pragma once

#include "server/builtins/builtin.h"
#include "server/builtins/shader.h"

// These follow shaders/words.glsl and shaders/reduce.comp.
enum word_type {
    WORD_FLOAT32,
    WORD_INT32,
    WORD_UINT32,
    WORD_UINT64
};
enum reduction {
    REDUCE_ADD,
    REDUCE_ADD_WIDE,
    REDUCE_MIN,
    REDUCE_MAX,
    REDUCE_COUNT
};

enum {
    WORD_BYTES = 4,
    POSITION_BYTES = 3 * WORD_BYTES
};

extern const char *const word_type_names[];

// The whole of an argument, checked for being words that can be bound.
struct range words_take(struct job *job, const char *name, struct range range);

// One dispatch's share of an array that may be too long for one binding, or for one axis of groups.
struct chunk {
    uint64_t total;
    uint64_t most;
    uint64_t tile;
    uint64_t first;
    uint32_t count;
    uint32_t first_tile;
    uint32_t tiles;
};

// Loop with: for (struct chunk chunk = chunk_plan(...); chunk_next(job, &chunk);)
struct chunk chunk_plan(const struct job *job, uint64_t total, uint64_t tile,
                        uint64_t element_bytes);
bool chunk_next(const struct job *job, struct chunk *chunk);

static inline struct range chunk_range(const struct chunk *chunk, struct range whole,
                                       uint64_t element_bytes)
{
    return range_part(whole, chunk->first * element_bytes, chunk->count * element_bytes);
}

// Gives scratch memory that will hold a result for each tile, which is a multiple of 1,024 words.
struct range reduce_tiles(struct job *job, enum reduction reduction, enum word_type type,
                          struct range input, uint32_t tile);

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

// The specialisation constants of shaders/scan_tile.glsl, and the words in a tile.
struct variant scan_variant(const struct job *job, const struct shader *shader, struct scan scan,
                            uint32_t *tile);
