// The built-in sort: a stable radix sort, a byte at a time. Each pass counts the digits of each
// tile, scans those counts, and scatters the tiles, so no group ever waits for another.
#include "server/base/arithmetic.h"
#include "server/ops/array/scan.h"

// These follow shaders/array/sort_digit.glsl.
enum {
    DIGIT_BITS = 8,
    DIGITS = 1 << DIGIT_BITS,
    STABLE_CONSTANT = 6,
    PARTS_CONSTANT = 7,
};

// A longer tile is written out in longer runs of each digit, but takes more registers and shared
// memory, so fewer workgroups fit on a core. Every tile length is a multiple of 1024.
enum {
    GPU_THREADS = 256,
    GPU_TILE = 6144,
    GPU_TILE_PARTS = 2,   // a part is what shared memory holds at once
    NARROW_SUBGROUPS = 8, // in a workgroup, where they have under 16 lanes
    NARROW_TILE = 1024,
    GROUP_TILES = 4
};

struct push {
    uint32_t key_count;
    uint32_t first_tile;
    uint32_t window_first;
    uint32_t window_count;
    uint32_t table_width;
    uint32_t shift;
};

static const uint32_t count_code[] =
#include "sort_count.inc"
    ;

static const uint32_t scatter_code[] =
#include "sort_scatter.inc"
    ;

static const struct shader count_shader = {count_code, sizeof count_code, 2, sizeof(struct push)};
static const struct shader scatter_shader = {scatter_code, sizeof scatter_code, 5,
                                             sizeof(struct push), .uses_subgroups = true};

// Keys and their values. `values` is empty in a sort of keys alone.
struct pairs {
    struct range keys;
    struct range values;
};

struct sort {
    struct variant count;
    struct variant first_scatter;
    struct variant scatter;
    struct chunk plan; // its tiles are those that one group counts
    uint32_t tile;
    uint32_t table_width;
    struct range counts;
    struct range table;
};

static struct sort plan_sort(struct job *job, struct pairs input, enum word_type type,
                             bool descending)
{
    const struct gpu_info *device = job->device->info;
    uint32_t lanes = device->subgroup_size;
    uint32_t threads = lanes < 16 ? NARROW_SUBGROUPS * lanes : GPU_THREADS;
    uint32_t tile = lanes < 16 ? NARROW_TILE : GPU_TILE;
    uint32_t parts = lanes < 16 ? 1 : GPU_TILE_PARTS;
    uint64_t count = input.keys.size / WORD_BYTES;
    bool has_values = input.values.size > 0;
    struct sort sort = {
        .count = {&count_shader, {type, descending, tile / 4, GROUP_TILES}},
        .scatter = {&scatter_shader,
                    {type, descending, threads, lanes, tile / threads,
                     has_values, [STABLE_CONSTANT] = true, [PARTS_CONSTANT] = parts}},
        .plan = chunk_plan(job, count, (uint64_t)tile * GROUP_TILES, WORD_BYTES),
        .tile = tile,
        .table_width = round_up(divide_up(count, tile), GROUP_TILES),
    };
    sort.plan.max_count =
        smaller(sort.plan.max_count, device->groups[0] / GROUP_TILES * sort.plan.tile);
    // Equal integers cannot be told apart, so the first pass may leave them in any order, which is
    // faster on a CPU. But a tile that is scattered to several windows must be ranked alike for
    // each.
    sort.first_scatter = sort.scatter;
    sort.first_scatter.constants[STABLE_CONSTANT] =
        !device->is_cpu || has_values || type == WORD_FLOAT32 || count > sort.plan.max_count;
    sort.counts = job_scratch(job, (uint64_t)DIGITS * sort.table_width * WORD_BYTES);
    sort.table = job_scratch(job, sort.counts.size);
    if (!job->error->status && job_check_binding(job, sort.table)) {
        error_within(job->error, "too many keys for their table of counts");
    }
    return sort;
}

static struct range values_of(const struct chunk *chunk, struct pairs pairs)
{
    return pairs.values.size ? chunk_range(chunk, pairs.values, WORD_BYTES) : pairs.values;
}

static void add_pass(struct job *job, const struct sort *sort, uint32_t shift, struct pairs from,
                     struct pairs to)
{
    for (struct chunk chunk = sort->plan; chunk_next(job, &chunk);) {
        const struct use uses[] = {{chunk_range(&chunk, from.keys, WORD_BYTES)},
                                   {sort->counts, true}};
        const struct push push = {chunk.count, chunk.first / sort->tile,
                                  .table_width = sort->table_width, shift};
        shader_launch(job, sort->count, uses, &push, chunk.tiles, 1);
    }
    scan_words(job, (struct scan){.exclusive = true}, sort->counts, sort->table);
    // A key may go anywhere, so where the output takes several bindings each chunk visits them all.
    for (struct chunk chunk = sort->plan; chunk_next(job, &chunk);) {
        for (struct chunk window = sort->plan; chunk_next(job, &window);) {
            const struct use uses[] = {
                {chunk_range(&chunk, from.keys, WORD_BYTES)},
                {sort->table},
                {chunk_range(&window, to.keys, WORD_BYTES), true},
                {values_of(&chunk, from)},
                {values_of(&window, to), true},
            };
            const struct push push = {chunk.count,  chunk.first / sort->tile, window.first,
                                      window.count, sort->table_width,        shift};
            shader_launch(job, shift ? sort->scatter : sort->first_scatter, uses, &push,
                          divide_up(chunk.count, sort->tile), 1);
        }
    }
}

enum {
    INPUT,
    OUTPUT,
    VALUES,
    OUTPUT_VALUES,
    TYPE,
    DESCENDING
};

static const struct element_rule any_words = {word_type_names};
static const struct element_rule like_values = {word_type_names, .like = "values"};

static const struct argument_rule rules[] = {
    [INPUT] = {"input", ARGUMENT_RANGE, true, ARGUMENT_IN, &chosen_words},
    [OUTPUT] = {"output", ARGUMENT_RANGE, true, ARGUMENT_OUT, &chosen_words},
    [VALUES] = {"values", ARGUMENT_RANGE, false, ARGUMENT_IN, &any_words},
    [OUTPUT_VALUES] = {"output_values", ARGUMENT_RANGE, false, ARGUMENT_OUT, &like_values},
    [TYPE] = {"type", ARGUMENT_CHOICE, .choices = word_type_names},
    [DESCENDING] = {"descending", ARGUMENT_FLAG},
};

static void expand(struct job *job, const struct argument *arguments)
{
    struct pairs input = {words_take(job, "input", arguments[INPUT].range), job_scratch(job, 0)};
    uint64_t size = input.keys.size;
    struct pairs output = {builtin_take(job, "output", arguments[OUTPUT].range, size),
                           input.values};
    if (arguments[VALUES].given != arguments[OUTPUT_VALUES].given) {
        error_set(job->error, STATUS_INVALID, "'values' and 'output_values' go together");
    } else if (arguments[VALUES].given) {
        input.values = builtin_take(job, "values", arguments[VALUES].range, size);
        output.values = builtin_take(job, "output_values", arguments[OUTPUT_VALUES].range, size);
        builtin_check_apart(job, "output", output.keys, "output_values", output.values);
    }
    // The first pass is the only one to read the input, and writes no output: so they may overlap.
    struct sort sort = plan_sort(job, input, arguments[TYPE].choice, arguments[DESCENDING].flag);
    struct pairs spare;
    spare.keys = job_scratch(job, size);
    spare.values = job_scratch(job, input.values.size);
    add_pass(job, &sort, 0, input, spare);
    add_pass(job, &sort, DIGIT_BITS, spare, output);
    add_pass(job, &sort, 2 * DIGIT_BITS, output, spare);
    add_pass(job, &sort, 3 * DIGIT_BITS, spare, output);
}

const struct builtin builtin_sort = {"sort", rules, COUNT_OF(rules), expand};
