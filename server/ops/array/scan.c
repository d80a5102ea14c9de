// The built-in scan: in one chained pass where the device suits that, and else reduce-then-scan.
#include "server/ops/array/scan.h"

#include "server/base/arithmetic.h"

// Patience is how many times a workgroup polls for an earlier tile's sum before it computes that
// sum itself. A poll takes about a microsecond, and computing the sum a few tens of them.
enum {
    DEFAULT_PATIENCE = 200,
    MAX_PATIENCE = 100000
};

static const uint32_t chained_code[] =
#include "scan_chained.inc"
    ;

static const uint32_t seeded_code[] =
#include "scan_seeded.inc"
    ;

static const struct shader chained = {chained_code, sizeof chained_code, 3, 3 * sizeof(uint32_t),
                                      .uses_subgroups = true};
static const struct shader seeded = {seeded_code, sizeof seeded_code, 3, 2 * sizeof(uint32_t),
                                     .uses_subgroups = true};

struct variant scan_variant(const struct job *job, const struct shader *shader, struct scan scan,
                            uint32_t *tile)
{
    const struct gpu_info *device = job->device->info;
    // Long tiles shorten the chained scan's look-back. The other shaders run as fast with short
    // tiles, which compile sooner.
    const uint32_t threads = 128;
    uint32_t vectors = shader == &chained ? 16 : 4;
    *tile = threads * vectors * 4;
    return (struct variant){shader,
                            {threads, device->subgroup_size, vectors, scan.floats, scan.exclusive}};
}

struct range scan_tile_ends(struct job *job, enum reduction reduction, bool floats,
                            struct range input, uint32_t tile)
{
    struct range sums =
        reduce_tiles(job, reduction, floats ? WORD_FLOAT32 : WORD_UINT32, input, tile);
    if (sums.size <= WORD_BYTES) {
        return sums;
    }
    struct range ends = job_scratch(job, sums.size);
    scan_words(job, (struct scan){.floats = floats, .repeatable = true}, sums, ends);
    return ends;
}

void scan_words(struct job *job, struct scan scan, struct range input, struct range output)
{
    // A CPU device gives each of its threads a long run of workgroups, so nearly every look-back
    // would time out: it uses reduce-then-scan.
    const struct gpu_info *device = job->device->info;
    uint64_t count = input.size / WORD_BYTES;
    uint32_t tile;
    struct variant variant = scan_variant(job, &seeded, scan, &tile);
    struct use tile_sums = {job_scratch(job, 0)};
    if (count > tile && !scan.repeatable && device->has_wide_atomics && !device->is_cpu) {
        variant = scan_variant(job, &chained, scan, &tile);
        tile_sums = (struct use){job_scratch(job, divide_up(count, tile) * sizeof(uint64_t)), true};
        job_fill(job, tile_sums.range, 0);
    } else if (count > tile) {
        tile_sums.range = scan_tile_ends(job, REDUCE_ADD, scan.floats, input, tile);
    }
    for (struct chunk chunk = chunk_plan(job, count, tile, WORD_BYTES); chunk_next(job, &chunk);) {
        const struct use uses[] = {{chunk_range(&chunk, input, WORD_BYTES)},
                                   {chunk_range(&chunk, output, WORD_BYTES), true},
                                   tile_sums};
        const uint32_t push[] = {chunk.count, chunk.first_tile,
                                 (scan.patience ? scan.patience : DEFAULT_PATIENCE) - 1};
        shader_launch(job, variant, uses, push, chunk.tiles, 1);
    }
}

enum {
    INPUT,
    OUTPUT,
    TYPE,
    EXCLUSIVE,
    REPEATABLE,
    PATIENCE
};

static const struct argument_rule rules[] = {
    [INPUT] = {"input", ARGUMENT_RANGE, true, ARGUMENT_IN, &chosen_words},
    [OUTPUT] = {"output", ARGUMENT_RANGE, true, ARGUMENT_OUT, &chosen_words},
    [TYPE] = {"type", ARGUMENT_CHOICE, .choices = word_type_names},
    [EXCLUSIVE] = {"exclusive", ARGUMENT_FLAG},
    [REPEATABLE] = {"repeatable", ARGUMENT_FLAG},
    [PATIENCE] = {"patience", ARGUMENT_COUNT},
};

static void expand(struct job *job, const struct argument *arguments)
{
    struct range input = words_take(job, "input", arguments[INPUT].range);
    struct range output = builtin_take(job, "output", arguments[OUTPUT].range, input.size);
    builtin_check_apart(job, "input", input, "output", output);
    const struct scan scan = {
        .floats = arguments[TYPE].choice == WORD_FLOAT32,
        .exclusive = arguments[EXCLUSIVE].flag,
        .repeatable = arguments[REPEATABLE].flag,
        .patience = smaller(arguments[PATIENCE].count, MAX_PATIENCE),
    };
    scan_words(job, scan, input, output);
}

const struct builtin builtin_scan = {"scan", rules, COUNT_OF(rules), expand};
