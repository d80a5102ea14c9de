// The built-in that keeps the flagged elements of an array, in order.
#include <inttypes.h>

#include "server/ops/array/scan.h"

// Wider elements would take a thread's loops past lavapipe's iteration limit.
enum {
    MAX_WIDTH = 1024
};

static const uint32_t code[] =
#include "compact.inc"
    ;

static const struct shader shader = {code, sizeof code, 4, 5 * sizeof(uint32_t),
                                     .uses_subgroups = true};

enum {
    INPUT,
    FLAGS,
    OUTPUT,
    COUNT,
    WIDTH
};

static const struct element_rule words_unless_wide = {word_type_names, .unless = "width"};
static const struct element_rule like_input = {.like = "input"};

static const struct argument_rule rules[] = {
    [INPUT] = {"input", ARGUMENT_RANGE, true, ARGUMENT_IN, &words_unless_wide},
    [FLAGS] = {"flags", ARGUMENT_RANGE, false, ARGUMENT_IN, &count_elements},
    [OUTPUT] = {"output", ARGUMENT_RANGE, true, ARGUMENT_OUT, &like_input},
    [COUNT] = {"count", ARGUMENT_RANGE, true, ARGUMENT_OUT, &count_elements},
    [WIDTH] = {"width", ARGUMENT_COUNT},
};

// Keeps the elements, of `width` words, whose flags are not zero. There is at least one flag. Gives
// the scratch word that will hold their number.
static struct range compact_elements(struct job *job, struct range input, struct range flags,
                                     uint32_t width, struct range output)
{
    uint64_t count = flags.size / WORD_BYTES;
    uint64_t size = (uint64_t)width * WORD_BYTES;
    uint32_t tile;
    struct variant variant = scan_variant(job, &shader, (struct scan){.exclusive = true}, &tile);
    struct range ends = scan_tile_ends(job, REDUCE_COUNT, false, flags, tile);
    const struct chunk plan = chunk_plan(job, count, tile, size);
    // Only the GPU knows where a chunk's elements go, so each chunk is dispatched once for every
    // window of the output up to its own position.
    for (struct chunk chunk = plan; chunk_next(job, &chunk);) {
        for (struct chunk window = plan; chunk_next(job, &window) && window.first <= chunk.first;) {
            const struct use uses[] = {
                {chunk_range(&chunk, flags, WORD_BYTES)},
                {chunk_range(&window, output, size), true},
                {ends},
                {chunk_range(&chunk, input, size)},
            };
            const uint32_t push[] = {chunk.count, chunk.first_tile, window.first, window.count,
                                     width};
            shader_launch(job, variant, uses, push, chunk.tiles, 1);
        }
    }
    return range_part(ends, ends.size - WORD_BYTES, WORD_BYTES);
}

static void expand(struct job *job, const struct argument *arguments)
{
    uint32_t width = arguments[WIDTH].given ? arguments[WIDTH].count : 1;
    struct range input = words_take(job, "input", arguments[INPUT].range);
    if (width == 0 || width > MAX_WIDTH || input.size / WORD_BYTES % width) {
        error_set(job->error, STATUS_INVALID,
                  "'width' must be 1 to %d and divide the input's %" PRIu64 " words, not %u",
                  MAX_WIDTH, input.size / WORD_BYTES, width);
        return;
    }
    if (width > 1 && !arguments[FLAGS].given) {
        error_set(job->error, STATUS_INVALID, "elements of several words need 'flags'");
    }
    struct range flags = arguments[FLAGS].given ? builtin_take(job, "flags", arguments[FLAGS].range,
                                                               input.size / width)
                                                : input;
    struct range output = builtin_take(job, "output", arguments[OUTPUT].range, input.size);
    struct range count = builtin_take_unaligned(job, "count", arguments[COUNT].range, WORD_BYTES);
    builtin_check_apart(job, "input", input, "output", output);
    builtin_check_apart(job, "flags", flags, "output", output);
    builtin_check_apart(job, "count", count, "output", output);
    if (input.size == 0) {
        job_fill(job, count, 0);
    } else if (!job->error->status) {
        job_copy(job, count, compact_elements(job, input, flags, width, output));
    }
}

const struct builtin builtin_compact = {"compact", rules, COUNT_OF(rules), expand};
