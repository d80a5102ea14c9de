// Checks arrays of 32-bit words, and divides them into chunks.
#include "server/ops/words.h"

#include <inttypes.h>

#include "server/base/arithmetic.h"

// Shaders index in 32 bits, and compute indexes a little past the end, which must not overflow.
#define MAX_WORDS (UINT64_C(1) << 31)
#define MAX_CHUNK_BYTES (UINT64_C(1) << 31)

const char *const word_type_names[] = {
    [WORD_FLOAT32] = "float32", [WORD_INT32] = "int32", [WORD_UINT32] = "uint32", NULL};

const struct element_rule chosen_words = {word_type_names, .chosen_by = "type"};

struct range words_take(struct job *job, const char *name, struct range range)
{
    if (range.size % WORD_BYTES) {
        error_set(job->error, STATUS_INVALID,
                  "'%s' has %" PRIu64 " bytes, which is no whole number of 4-byte elements", name,
                  range.size);
    }
    if (range.size / WORD_BYTES > MAX_WORDS) {
        error_set(job->error, STATUS_OVER_LIMIT, "'%s' has more than 2^31 elements", name);
    }
    return builtin_take(job, name, range, range.size);
}

struct chunk chunk_plan(const struct job *job, uint64_t total, uint64_t tile,
                        uint64_t element_bytes)
{
    const struct gpu_info *device = job->device->info;
    uint64_t tiles = smaller(device->largest_binding, MAX_CHUNK_BYTES) / (tile * element_bytes);
    return (struct chunk){total, smaller(tiles, device->groups[0]) * tile, tile};
}

bool chunk_next(const struct job *job, struct chunk *chunk)
{
    chunk->first += chunk->count;
    chunk->count = smaller(chunk->max_count, chunk->total - chunk->first);
    chunk->first_tile = chunk->first / chunk->tile;
    chunk->tiles = divide_up(chunk->count, chunk->tile);
    return chunk->count && !job->error->status;
}
