// The built-ins sum, min and max.
#include "server/ops/array/reduce.h"

#include "server/base/arithmetic.h"

// A tile is long enough for each thread to have many loads in flight, and for two passes to cover
// 2^28 words.
enum {
    TILE_WORDS = 16384
};

static const uint32_t code[] =
#include "reduce.inc"
    ;

static const struct shader shader = {code, sizeof code, 2, 2 * sizeof(uint32_t)};

static uint64_t result_bytes(enum reduction reduction)
{
    return reduction == REDUCE_ADD_WIDE ? 2 * WORD_BYTES : WORD_BYTES;
}

static void launch(struct job *job, enum reduction reduction, enum word_type type,
                   struct range input, uint32_t tile, struct range results)
{
    const struct variant variant = {&shader, {reduction, type, tile / 4}};
    for (struct chunk chunk = chunk_plan(job, input.size / WORD_BYTES, tile, WORD_BYTES);
         chunk_next(job, &chunk);) {
        const struct use uses[] = {{chunk_range(&chunk, input, WORD_BYTES)}, {results, true}};
        shader_launch(job, variant, uses, (uint32_t[]){chunk.count, chunk.first_tile}, chunk.tiles,
                      1);
    }
}

struct range reduce_tiles(struct job *job, enum reduction reduction, enum word_type type,
                          struct range input, uint32_t tile)
{
    struct range results =
        job_scratch(job, divide_up(input.size / WORD_BYTES, tile) * result_bytes(reduction));
    launch(job, reduction, type, input, tile, results);
    return results;
}

enum {
    INPUT,
    RESULT,
    TYPE
};

static const struct argument_rule rules[] = {
    [INPUT] = {"input", ARGUMENT_RANGE, true, ARGUMENT_IN, &chosen_words},
    [RESULT] = {"result", ARGUMENT_RANGE, true, ARGUMENT_OUT, &chosen_words},
    [TYPE] = {"type", ARGUMENT_CHOICE, .choices = word_type_names},
};

static const struct element_rule sums = {(const char *const[]){"float32", "int64", "uint64", NULL},
                                         .chosen_by = "type"};

static const struct argument_rule sum_rules[] = {
    [INPUT] = {"input", ARGUMENT_RANGE, true, ARGUMENT_IN, &chosen_words},
    [RESULT] = {"result", ARGUMENT_RANGE, true, ARGUMENT_OUT, &sums},
    [TYPE] = {"type", ARGUMENT_CHOICE, .choices = word_type_names},
};

static void reduce(struct job *job, const struct argument *arguments, enum reduction reduction)
{
    enum word_type type = arguments[TYPE].choice;

    struct range input = words_take(job, "input", arguments[INPUT].range);
    struct range result =
        builtin_take_unaligned(job, "result", arguments[RESULT].range, result_bytes(reduction));
    builtin_check_apart(job, "input", input, "result", result);
    if (input.size == 0) {
        if (reduction == REDUCE_MIN || reduction == REDUCE_MAX) {
            error_set(job->error, STATUS_INVALID,
                      "an empty array has no least or greatest element");
        }
        job_fill(job, result, 0);
        return;
    }
    while (input.size > (uint64_t)TILE_WORDS * WORD_BYTES && !job->error->status) {
        input = reduce_tiles(job, reduction, type, input, TILE_WORDS);
        type = reduction == REDUCE_ADD_WIDE ? WORD_UINT64 : type;
    }
    if (result.offset % POOL_ALIGNMENT == 0) {
        launch(job, reduction, type, input, TILE_WORDS, result);
    } else {
        job_copy(job, result, reduce_tiles(job, reduction, type, input, TILE_WORDS));
    }
}

static void expand_sum(struct job *job, const struct argument *arguments)
{
    reduce(job, arguments, arguments[TYPE].choice == WORD_FLOAT32 ? REDUCE_ADD : REDUCE_ADD_WIDE);
}

static void expand_min(struct job *job, const struct argument *arguments)
{
    reduce(job, arguments, REDUCE_MIN);
}

static void expand_max(struct job *job, const struct argument *arguments)
{
    reduce(job, arguments, REDUCE_MAX);
}

const struct builtin builtin_sum = {"sum", sum_rules, COUNT_OF(sum_rules), expand_sum};
const struct builtin builtin_min = {"min", rules, COUNT_OF(rules), expand_min};
const struct builtin builtin_max = {"max", rules, COUNT_OF(rules), expand_max};
