// Arrays of 32-bit words: their types, and their division into chunks that fit one dispatch.
#pragma once

#include "server/ops/builtin.h"
#include "server/ops/shader.h"

// This follows shaders/array/words.glsl.
enum word_type {
    WORD_FLOAT32,
    WORD_INT32,
    WORD_UINT32,
    WORD_UINT64
};

enum {
    WORD_BYTES = 4,
    POSITION_BYTES = 3 * WORD_BYTES
};

extern const char *const word_type_names[];

// Elements of the word type that the step's `type` names.
extern const struct element_rule chosen_words;

// Returns an argument's whole range. Fails the job unless it is whole words, aligned for a binding.
struct range words_take(struct job *job, const char *name, struct range range);

// One dispatch's share of an array that may be too long for one binding, or for one axis of groups.
struct chunk {
    uint64_t total;     // elements in the array
    uint64_t max_count; // elements in a full chunk
    uint64_t tile;      // elements that one workgroup handles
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
