// The built-in that renders a depth map of a moving scene, for when there is no real camera.
#include <math.h>

#include "server/ops/words.h"

// These follow shaders/depth/depth_camera.comp.
enum {
    GROUP_PIXELS = 256
};

struct push {
    uint32_t size[2];
    uint32_t first_pixel;
    uint32_t pixel_count;
    float angle;
};

static const uint32_t code[] =
#include "depth_camera.inc"
    ;

static const struct shader shader = {code, sizeof code, 1, sizeof(struct push)};

enum {
    MAX_SIDE = 1 << 14,
    LOOP_SECONDS = 8
};

enum {
    DEPTH,
    WIDTH,
    HEIGHT,
    TIME
};

static const struct argument_rule rules[] = {
    [DEPTH] = {"depth", ARGUMENT_RANGE, true, ARGUMENT_OUT, &float_elements},
    [WIDTH] = {"width", ARGUMENT_COUNT, true},
    [HEIGHT] = {"height", ARGUMENT_COUNT, true},
    [TIME] = {"time", ARGUMENT_NUMBER},
};

static void expand(struct job *job, const struct argument *arguments)
{
    uint32_t width = arguments[WIDTH].count;
    uint32_t height = arguments[HEIGHT].count;
    double time = arguments[TIME].number;
    if (width > MAX_SIDE || height > MAX_SIDE) {
        error_set(job->error, STATUS_OVER_LIMIT, "a map of %ux%u is past the limit of %d a side",
                  width, height, MAX_SIDE);
    }
    if (!isfinite(time)) {
        error_set(job->error, STATUS_INVALID, "'time' must be finite, not %g", time);
    }
    struct push push = {{width, height},
                        .angle = (float)(remainder(time, LOOP_SECONDS) * 2 * M_PI / LOOP_SECONDS)};
    uint64_t pixels = (uint64_t)width * height;
    struct range map = builtin_take(job, "depth", arguments[DEPTH].range, pixels * WORD_BYTES);
    for (struct chunk chunk = chunk_plan(job, pixels, GROUP_PIXELS, WORD_BYTES);
         chunk_next(job, &chunk);) {
        push.first_pixel = (uint32_t)chunk.first;
        push.pixel_count = chunk.count;
        const struct use use = {chunk_range(&chunk, map, WORD_BYTES), true};
        shader_launch(job, (struct variant){&shader}, &use, &push, chunk.tiles, 1);
    }
}

const struct builtin builtin_depth_camera = {"depth_camera", rules, COUNT_OF(rules), expand};
