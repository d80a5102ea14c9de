// The built-in that places the points of the wave grid.
#include <math.h>

#include "server/ops/words.h"

// These follow shaders/render/wave.comp.
enum {
    GROUP_POINTS = 256
};

struct push {
    float ripple[2];
    uint32_t first_point;
    uint32_t point_count;
    uint32_t resolution;
    float spacing;
    float amplitude;
    float wave_turns;
    float ripple_turns;
};

static const uint32_t code[] =
#include "wave.inc"
    ;

static const struct shader shader = {code, sizeof code, 1, sizeof(struct push)};

enum {
    MAX_RESOLUTION = 1 << 15,
    WAVE_RATE = 3, // radians a second
    RIPPLE_RATE = 9
};

// Up to this size, a length's square fits a float32, and a double holds a time's phase to 0.002.
#define MAX_NUMBER 1e12

enum {
    POSITIONS,
    RESOLUTION,
    SPACING,
    AMPLITUDE,
    TIME,
    RIPPLE
};

static const struct argument_rule rules[] = {
    [POSITIONS] = {"positions", ARGUMENT_RANGE, true, ARGUMENT_OUT, &float_elements},
    [RESOLUTION] = {"resolution", ARGUMENT_COUNT, true},
    [SPACING] = {"spacing", ARGUMENT_NUMBER},
    [AMPLITUDE] = {"amplitude", ARGUMENT_NUMBER},
    [TIME] = {"time", ARGUMENT_NUMBER},
    [RIPPLE] = {"ripple", ARGUMENT_VECTOR, .length = 2},
};

static double bounded(struct job *job, uint32_t argument, double number)
{
    if (!(fabs(number) <= MAX_NUMBER)) {
        error_set(job->error, STATUS_INVALID, "'%s' must be between -%g and %g, not %g",
                  rules[argument].name, MAX_NUMBER, MAX_NUMBER, number);
        return 0;
    }
    return number;
}

// Reduces a phase to a fraction of a turn. A float32 in the shader would lose that fraction after a
// few hours of animation.
static float turns_of(double radians)
{
    return (float)(remainder(radians, 2 * M_PI) / (2 * M_PI));
}

static void expand(struct job *job, const struct argument *arguments)
{
    uint32_t resolution = arguments[RESOLUTION].count;
    if (resolution > MAX_RESOLUTION) {
        error_set(job->error, STATUS_OVER_LIMIT, "a resolution of %u is past the limit of %d",
                  resolution, MAX_RESOLUTION);
        return;
    }
    double time = bounded(job, TIME, arguments[TIME].number);
    double spacing = arguments[SPACING].given ? arguments[SPACING].number : 1;
    double amplitude = arguments[AMPLITUDE].given ? arguments[AMPLITUDE].number : 1;
    struct push push = {
        .ripple = {(float)bounded(job, RIPPLE, arguments[RIPPLE].vector[0]),
                   (float)bounded(job, RIPPLE, arguments[RIPPLE].vector[1])},
        .resolution = resolution,
        .spacing = (float)bounded(job, SPACING, spacing),
        .amplitude = (float)bounded(job, AMPLITUDE, amplitude),
        .wave_turns = turns_of(WAVE_RATE * time),
        .ripple_turns = turns_of(RIPPLE_RATE * time),
    };
    uint64_t points = (uint64_t)resolution * resolution;
    struct range positions =
        builtin_take(job, "positions", arguments[POSITIONS].range, points * POSITION_BYTES);
    for (struct chunk chunk = chunk_plan(job, points, GROUP_POINTS, POSITION_BYTES);
         chunk_next(job, &chunk);) {
        push.first_point = (uint32_t)chunk.first;
        push.point_count = chunk.count;
        const struct use use = {chunk_range(&chunk, positions, POSITION_BYTES), true};
        shader_launch(job, (struct variant){&shader, {arguments[RIPPLE].given}}, &use, &push,
                      chunk.tiles, 1);
    }
}

const struct builtin builtin_wave = {"wave", rules, COUNT_OF(rules), expand};
