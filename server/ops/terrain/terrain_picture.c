// The built-in that draws a height map as a sunlit block of land.
#include <math.h>

#include "server/base/arithmetic.h"
#include "server/ops/terrain/landscape.h"

enum {
    HEIGHTS,
    PICTURE,
    WIDTH,
    HEIGHT,
    LOW,
    HIGH,
    RELIEF,
    WATER
};

static const struct argument_rule rules[] = {
    [HEIGHTS] = {"heights", ARGUMENT_RANGE, true, ARGUMENT_IN, &float_elements},
    [PICTURE] = {"picture", ARGUMENT_TEXTURE, true, ARGUMENT_OUT},
    [WIDTH] = {"width", ARGUMENT_COUNT, true},
    [HEIGHT] = {"height", ARGUMENT_COUNT, true},
    [LOW] = {"low", ARGUMENT_NUMBER},
    [HIGH] = {"high", ARGUMENT_NUMBER},
    [RELIEF] = {"relief", ARGUMENT_NUMBER},
    [WATER] = {"water", ARGUMENT_NUMBER},
};

// These follow shaders/terrain/terrain_view.glsl and shaders/terrain/terrain_sweep.comp.
enum {
    PIXEL_SAMPLES = 4,
    SWEEP_GROUP_PIXELS = 16
};

struct push {
    uint32_t map_size[2];
    uint32_t light_size[2];
    uint32_t picture_size[2];
    float low;
    float gain;
    float summit;
    float sea;
};

static const uint32_t light_code[] =
#include "terrain_light.inc"
    ;
static const uint32_t sweep_code[] =
#include "terrain_sweep.inc"
    ;
static const uint32_t shade_code[] =
#include "terrain_shade.inc"
    ;

static const struct shader light_shader = {light_code, sizeof light_code, 2, sizeof(struct push)};
static const struct shader sweep_shader = {sweep_code, sizeof sweep_code, 2, sizeof(struct push)};
static const struct shader shade_shader = {
    shade_code, sizeof shade_code, 4, sizeof(struct push), {[3] = GPU_STORAGE_IMAGE}};

static void read_levels(const struct argument *arguments, struct push *push, struct error *error)
{
    float low = landscape_number(&arguments[LOW], "low", 0, error);
    float high = landscape_number(&arguments[HIGH], "high", 1, error);
    float relief = landscape_number(&arguments[RELIEF], "relief", 0.2, error);
    float water = landscape_number(&arguments[WATER], "water", 0.15, error);
    push->low = low;
    push->gain = high > low ? relief / (high - low) : 0;
    push->summit = relief;
    push->sea = water > 0 ? water * relief : -1;
    if (high < low || isinf(high - low) || isinf(push->gain)) {
        error_set(error, STATUS_INVALID, "cannot draw heights from %g up to %g", low, high);
    }
    if (relief < 0 || relief > 100) {
        error_set(error, STATUS_INVALID,
                  "the relief must be 0 to 100 times the map's longer side, not %g", relief);
    }
    if (water < 0 || water > 1) {
        error_set(error, STATUS_INVALID, "'water' must be from 0 to 1, not %g", water);
    }
}

// Shadows are soft, so they need fewer points than the picture has pixels.
static void choose_light_size(struct push *push)
{
    uint64_t points = smaller(push->picture_size[0], 2ULL * push->picture_size[1]) / 2;
    uint64_t longer_side = larger(push->map_size[0], push->map_size[1]);
    for (int i = 0; i < 2; i++) {
        push->light_size[i] = (uint32_t)larger(points * push->map_size[i] / longer_side, 2);
    }
}

static void expand(struct job *job, const struct argument *arguments)
{
    struct push push = {.map_size = {arguments[WIDTH].count, arguments[HEIGHT].count}};
    read_levels(arguments, &push, job->error);
    if (landscape_check_grid(push.map_size[0], push.map_size[1], job->error) ||
        landscape_take_picture(job, &arguments[PICTURE], push.picture_size)) {
        return;
    }
    choose_light_size(&push);
    struct range heights = builtin_take(job, "heights", arguments[HEIGHTS].range,
                                        (uint64_t)push.map_size[0] * push.map_size[1] * WORD_BYTES);
    if (job->error->status || job_check_binding(job, heights)) {
        error_within(job->error, "a map of %ux%u", push.map_size[0], push.map_size[1]);
        return;
    }
    uint64_t pixels = (uint64_t)push.picture_size[0] * push.picture_size[1];
    struct range light =
        job_scratch(job, (uint64_t)push.light_size[0] * push.light_size[1] * WORD_BYTES);
    struct range hits = job_scratch(job, pixels * PIXEL_SAMPLES * WORD_BYTES);
    if (job_check_binding(job, hits)) {
        error_within(job->error, "a picture of %ux%u", push.picture_size[0], push.picture_size[1]);
        return;
    }
    const struct use lighting[] = {{heights, false}, {light, true}};
    const struct use sweeping[] = {{heights, false}, {hits, true}};
    const struct use shading[] = {
        {heights, false}, {light, false}, {hits, false}, argument_use(&arguments[PICTURE], true)};
    landscape_launch_over(job, &light_shader, lighting, &push, push.light_size);
    shader_launch(job, (struct variant){&sweep_shader}, sweeping, &push,
                  divide_up(push.picture_size[0], SWEEP_GROUP_PIXELS), 1);
    landscape_launch_over(job, &shade_shader, shading, &push, push.picture_size);
}

const struct builtin builtin_terrain_picture = {"terrain_picture", rules, COUNT_OF(rules), expand};
