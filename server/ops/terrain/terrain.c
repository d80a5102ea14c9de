// The built-ins that make a height map, from a seed or from stored samples.
#include "server/ops/depth/depth_source.h"
#include "server/ops/terrain/landscape.h"

enum {
    HEIGHTS,
    SIZE,
    SEED
};

static const struct argument_rule fractal_rules[] = {
    [HEIGHTS] = {"heights", ARGUMENT_RANGE, true, ARGUMENT_OUT, &float_elements},
    [SIZE] = {"size", ARGUMENT_COUNT, true},
    [SEED] = {"seed", ARGUMENT_COUNT},
};

// This follows shaders/terrain/terrain_heights.comp.
struct fractal_push {
    uint32_t first;
    uint32_t count;
    uint32_t size;
    uint32_t seed;
};

static const uint32_t fractal_code[] =
#include "terrain_heights.inc"
    ;

static const struct shader fractal_shader = {fractal_code, sizeof fractal_code, 1,
                                             sizeof(struct fractal_push)};

static void expand_fractal(struct job *job, const struct argument *arguments)
{
    uint32_t size = arguments[SIZE].count;
    if (landscape_check_grid(size, size, job->error)) {
        return;
    }
    uint64_t points = (uint64_t)size * size;
    struct range heights =
        builtin_take(job, "heights", arguments[HEIGHTS].range, points * WORD_BYTES);
    job->bulk = true; // the cost estimate counts bytes, and this step is mostly arithmetic
    for (struct chunk chunk = chunk_plan(job, points, LANDSCAPE_GROUP_POINTS, WORD_BYTES);
         chunk_next(job, &chunk);) {
        const struct fractal_push push = {(uint32_t)chunk.first, chunk.count, size,
                                          arguments[SEED].count};
        const struct use use = {chunk_range(&chunk, heights, WORD_BYTES), true};
        shader_launch(job, (struct variant){&fractal_shader}, &use, &push, chunk.tiles, 1);
    }
}

const struct builtin builtin_terrain = {"terrain", fractal_rules, COUNT_OF(fractal_rules),
                                        expand_fractal};

enum {
    LOADED = SOURCE_ARGUMENTS
};

static const struct argument_rule load_rules[] = {
    SOURCE_RULES,
    [LOADED] = {"heights", ARGUMENT_RANGE, true, ARGUMENT_OUT, &float_elements},
};

static const uint32_t load_code[] =
#include "terrain_load.inc"
    ;

static const struct shader load_shader = {load_code, sizeof load_code, 2, sizeof(struct depth_run)};

static void expand_load(struct job *job, const struct argument *arguments)
{
    const struct depth_source source = depth_source_read(job, arguments, 0);
    struct range heights =
        builtin_take(job, "heights", arguments[LOADED].range, source.pixels * WORD_BYTES);
    builtin_check_apart(job, "depth", source.map, "heights", heights);
    // Chunks are sized as if for positions, which leaves room in a binding for the whole rows that
    // a flipped map needs.
    for (struct chunk chunk =
             chunk_plan(job, source.pixels, LANDSCAPE_GROUP_POINTS, POSITION_BYTES);
         chunk_next(job, &chunk);) {
        struct depth_run run;
        const struct use uses[] = {
            {depth_source_bind(job, &source, chunk.first, chunk.count, &run), false},
            {chunk_range(&chunk, heights, WORD_BYTES), true},
        };
        shader_launch(job, (struct variant){&load_shader, {source.type, source.flip}}, uses, &run,
                      chunk.tiles, 1);
    }
}

const struct builtin builtin_terrain_load = {"terrain_load", load_rules, COUNT_OF(load_rules),
                                             expand_load};
