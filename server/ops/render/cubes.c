// The built-in that gives a grid's cubes their matrices and colours, for another renderer to draw.
#include <float.h>
#include <math.h>

#include "server/ops/words.h"

// These follow shaders/render/cubes.comp.
enum {
    GROUP_CUBES = 256,
    MATRIX_BYTES = 64,
    COLOR_BYTES = 16
};

struct push {
    uint32_t grid[2];
    uint32_t first_cube;
    uint32_t cube_count;
    float size;
};

static const uint32_t code[] =
#include "cubes.inc"
    ;

static const struct shader shader = {code, sizeof code, 2, sizeof(struct push)};

enum {
    POSITIONS,
    WIDTH,
    HEIGHT,
    SIZE,
    MATRICES,
    COLORS
};

static const struct argument_rule rules[] = {
    [POSITIONS] = {"positions", ARGUMENT_RANGE, true, ARGUMENT_IN, &float_elements},
    [WIDTH] = {"width", ARGUMENT_COUNT, true},
    [HEIGHT] = {"height", ARGUMENT_COUNT, true},
    [SIZE] = {"size", ARGUMENT_NUMBER},
    [MATRICES] = {"matrices", ARGUMENT_RANGE, false, ARGUMENT_OUT, &float_elements},
    [COLORS] = {"colors", ARGUMENT_RANGE, false, ARGUMENT_OUT, &float_elements},
};

// Fills MATRICES or COLORS, if that was given, and returns the bytes that it takes.
static struct range fill_result(struct job *job, const struct argument *arguments, uint32_t which,
                                struct range positions, struct push push)
{
    if (!arguments[which].given) {
        return range_part(positions, 0, 0);
    }
    uint64_t cubes = positions.size / POSITION_BYTES;
    uint64_t bytes = which == COLORS ? COLOR_BYTES : MATRIX_BYTES;
    struct range result =
        builtin_take(job, rules[which].name, arguments[which].range, cubes * bytes);
    builtin_check_apart(job, "positions", positions, rules[which].name, result);
    for (struct chunk chunk = chunk_plan(job, cubes, GROUP_CUBES, bytes);
         chunk_next(job, &chunk);) {
        push.first_cube = (uint32_t)chunk.first;
        push.cube_count = chunk.count;
        const struct use uses[] = {
            {chunk_range(&chunk, positions, POSITION_BYTES), false},
            {chunk_range(&chunk, result, bytes), true},
        };
        shader_launch(job, (struct variant){&shader, {which == COLORS}}, uses, &push, chunk.tiles,
                      1);
    }
    return result;
}

static void expand(struct job *job, const struct argument *arguments)
{
    uint32_t width = arguments[WIDTH].count;
    uint32_t height = arguments[HEIGHT].count;
    uint64_t cubes = (uint64_t)width * height;
    double size = arguments[SIZE].given ? arguments[SIZE].number : 0.5;
    if (cubes > UINT64_C(1) << 31) {
        error_set(job->error, STATUS_OVER_LIMIT, "a grid of %ux%u has more than 2^31 cubes", width,
                  height);
    }
    if (!(size > 0 && size <= FLT_MAX)) {
        error_set(job->error, STATUS_INVALID, "'size' must be a float32 above 0, not %g", size);
    }
    if (!arguments[MATRICES].given && !arguments[COLORS].given) {
        error_set(job->error, STATUS_INVALID, "give it 'matrices', 'colors' or both");
    }
    if (job->error->status) {
        return;
    }
    const struct push push = {{width, height}, .size = (float)size};
    struct range positions =
        builtin_take(job, "positions", arguments[POSITIONS].range, cubes * POSITION_BYTES);
    struct range matrices = fill_result(job, arguments, MATRICES, positions, push);
    struct range colors = fill_result(job, arguments, COLORS, positions, push);
    builtin_check_apart(job, "matrices", matrices, "colors", colors);
}

const struct builtin builtin_cubes = {"cubes", rules, COUNT_OF(rules), expand};
