// The built-in that gives a height map its normals and positions.
#include <math.h>

#include "server/base/arithmetic.h"
#include "server/ops/terrain/landscape.h"

enum {
    HEIGHTS,
    NORMALS,
    POSITIONS,
    WIDTH,
    HEIGHT,
    SPACING,
    AMPLITUDE
};

static const struct argument_rule rules[] = {
    [HEIGHTS] = {"heights", ARGUMENT_RANGE, true, ARGUMENT_IN, &float_elements},
    [NORMALS] = {"normals", ARGUMENT_RANGE, true, ARGUMENT_OUT, &float_elements},
    [POSITIONS] = {"positions", ARGUMENT_RANGE, false, ARGUMENT_OUT, &float_elements},
    [WIDTH] = {"width", ARGUMENT_COUNT, true},
    [HEIGHT] = {"height", ARGUMENT_COUNT, true},
    [SPACING] = {"spacing", ARGUMENT_NUMBER},
    [AMPLITUDE] = {"amplitude", ARGUMENT_NUMBER},
};

// This follows shaders/terrain/terrain_normals.comp.
struct push {
    uint32_t size[2];
    uint32_t first;
    uint32_t count;
    uint32_t first_height;
    float spacing;
    float amplitude;
};

static const uint32_t code[] =
#include "terrain_normals.inc"
    ;

static const struct shader shader = {code, sizeof code, 3, sizeof(struct push)};

// Binds a chunk's heights with a row more at each end, and says where that starts.
static struct range bind_heights(const struct chunk *chunk, struct range heights, struct push *push)
{
    uint64_t width = push->size[0];
    uint64_t first = chunk->first - smaller(chunk->first, round_up(width, POOL_ALIGNMENT));
    uint64_t end = smaller(chunk->first + chunk->count + width, chunk->total);
    push->first_height = (uint32_t)first;
    return range_part(heights, first * WORD_BYTES, (end - first) * WORD_BYTES);
}

static void expand(struct job *job, const struct argument *arguments)
{
    struct push push = {
        .size = {arguments[WIDTH].count, arguments[HEIGHT].count},
        .spacing = landscape_positive(&arguments[SPACING], "spacing", 1, job->error),
        .amplitude = landscape_number(&arguments[AMPLITUDE], "amplitude", 1, job->error),
    };
    if (isinf(push.amplitude / push.spacing)) {
        error_set(job->error, STATUS_INVALID, "an amplitude of %g is too steep for a spacing of %g",
                  push.amplitude, push.spacing);
    }
    if (landscape_check_grid(push.size[0], push.size[1], job->error)) {
        return;
    }
    uint64_t points = (uint64_t)push.size[0] * push.size[1];
    struct range heights =
        builtin_take(job, "heights", arguments[HEIGHTS].range, points * WORD_BYTES);
    struct range normals =
        builtin_take(job, "normals", arguments[NORMALS].range, points * POSITION_BYTES);
    struct range positions = normals; // the shader needs a binding even if it writes none
    builtin_check_apart(job, "heights", heights, "normals", normals);
    if (arguments[POSITIONS].given) {
        positions =
            builtin_take(job, "positions", arguments[POSITIONS].range, points * POSITION_BYTES);
        builtin_check_apart(job, "heights", heights, "positions", positions);
        builtin_check_apart(job, "normals", normals, "positions", positions);
    }
    for (struct chunk chunk = chunk_plan(job, points, LANDSCAPE_GROUP_POINTS, POSITION_BYTES);
         chunk_next(job, &chunk);) {
        push.first = (uint32_t)chunk.first;
        push.count = chunk.count;
        const struct use uses[] = {
            {bind_heights(&chunk, heights, &push), false},
            {chunk_range(&chunk, normals, POSITION_BYTES), true},
            {chunk_range(&chunk, positions, POSITION_BYTES), true},
        };
        shader_launch(job, (struct variant){&shader, {arguments[POSITIONS].given}}, uses, &push,
                      chunk.tiles, 1);
    }
}

const struct builtin builtin_terrain_normals = {"terrain_normals", rules, COUNT_OF(rules), expand};
