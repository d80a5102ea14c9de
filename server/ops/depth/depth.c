// The built-in that turns a depth map into a grid of positions.
#include <float.h>
#include <math.h>

#include "server/base/arithmetic.h"
#include "server/ops/depth/depth_source.h"
#include "server/ops/shader.h"

enum {
    GROUP_PIXELS = 256,        // as in shaders/depth/depth_grid.comp
    DISPATCH_PIXELS = 1 << 23, // within any device's 65,535 groups and 128 MiB binding
};

struct push {
    struct depth_run run;
    float offset;
};

static const uint32_t code[] =
#include "depth_grid.inc"
    ;

static const struct shader shader = {code, sizeof code, 2, sizeof(struct push)};

enum {
    POSITIONS = SOURCE_ARGUMENTS,
    OFFSET
};

static const struct argument_rule rules[] = {
    SOURCE_RULES,
    [POSITIONS] = {"positions", ARGUMENT_RANGE, true, ARGUMENT_OUT, &float_elements},
    [OFFSET] = {"offset", ARGUMENT_NUMBER},
};

static void expand(struct job *job, const struct argument *arguments)
{
    const struct depth_source source = depth_source_read(job, arguments, 0);
    double offset = arguments[OFFSET].given ? arguments[OFFSET].number : 10;
    if (!(fabs(offset) <= FLT_MAX)) {
        error_set(job->error, STATUS_INVALID, "the offset must be a finite float32, not %g",
                  offset);
    }
    struct range positions =
        builtin_take(job, "positions", arguments[POSITIONS].range, source.pixels * POSITION_BYTES);
    builtin_check_apart(job, "depth", source.map, "positions", positions);
    for (uint64_t first = 0; first < source.pixels && !job->error->status;
         first += DISPATCH_PIXELS) {
        uint64_t count = smaller(DISPATCH_PIXELS, source.pixels - first);
        struct push push = {.offset = (float)offset};
        const struct use uses[] = {
            {depth_source_bind(job, &source, first, count, &push.run), false},
            {range_part(positions, first * POSITION_BYTES, count * POSITION_BYTES), true},
        };
        shader_launch(job, (struct variant){&shader, {source.type, source.flip}}, uses, &push,
                      divide_up(count, GROUP_PIXELS), 1);
    }
}

const struct builtin builtin_depth = {"depth", rules, COUNT_OF(rules), expand};
