// The built-ins that make the patches of a cube-sphere planet, and draw it.
#include <math.h>

#include "server/ops/terrain/landscape.h"

// Beyond MAX_CELLS along a face, or MAX_OCTAVES, float32 directions are too coarse.
enum {
    FACES = 6,
    MAX_LEVEL = 20,
    MAX_CELLS = 1 << MAX_LEVEL,
    MIN_OCTAVES = 3,
    DEFAULT_OCTAVES = 9,
    MAX_OCTAVES = 16
};

// Both built-ins begin with the same arguments.
enum {
    FACE,
    LEVEL,
    X,
    Y,
    SEED,
    OCTAVES,
    RADIUS,
    AMPLITUDE,
    SIZE,
    HEIGHTS,
    POSITIONS,
    NORMALS,
    PICTURE = SIZE
};

// clang-format off
#define PLANET_RULES                                                                               \
    {"face", ARGUMENT_COUNT}, {"level", ARGUMENT_COUNT}, {"x", ARGUMENT_COUNT},                    \
    {"y", ARGUMENT_COUNT}, {"seed", ARGUMENT_COUNT}, {"octaves", ARGUMENT_COUNT},                  \
    {"radius", ARGUMENT_NUMBER}, {"amplitude", ARGUMENT_NUMBER}
// clang-format on

static const struct argument_rule patch_rules[] = {
    PLANET_RULES,
    [SIZE] = {"size", ARGUMENT_COUNT, true},
    [HEIGHTS] = {"heights", ARGUMENT_RANGE, true, ARGUMENT_OUT, &float_elements},
    [POSITIONS] = {"positions", ARGUMENT_RANGE, false, ARGUMENT_OUT, &float_elements},
    [NORMALS] = {"normals", ARGUMENT_RANGE, false, ARGUMENT_OUT, &float_elements},
};

static const struct argument_rule picture_rules[] = {
    PLANET_RULES,
    [PICTURE] = {"picture", ARGUMENT_TEXTURE, true, ARGUMENT_OUT},
};

// These follow shaders/terrain/planet_patch.comp and shaders/terrain/planet_picture.comp.
struct planet {
    uint32_t seed;
    uint32_t octaves;
    float radius;
    float amplitude;
};

struct patch_push {
    uint32_t origin[2];
    uint32_t cells;
    uint32_t size;
    uint32_t first_face;
    uint32_t first;
    uint32_t count;
    struct planet planet;
};

struct picture_push {
    uint32_t size[2];
    float centre[2];
    uint32_t face;
    float span;
    uint32_t seed;
    uint32_t octaves;
    float relief;
};

static const uint32_t patch_code[] =
#include "planet_patch.inc"
    ;
static const uint32_t picture_code[] =
#include "planet_picture.inc"
    ;

static const struct shader patch_shader = {patch_code, sizeof patch_code, 2,
                                           sizeof(struct patch_push)};
static const struct shader picture_shader = {
    picture_code, sizeof picture_code, 1, sizeof(struct picture_push), {GPU_STORAGE_IMAGE}};

static struct planet read_planet(const struct argument *arguments, struct error *error)
{
    struct planet planet = {
        .seed = arguments[SEED].count,
        .octaves = arguments[OCTAVES].given ? arguments[OCTAVES].count : DEFAULT_OCTAVES,
        .radius = landscape_positive(&arguments[RADIUS], "radius", 1, error),
    };
    planet.amplitude =
        landscape_number(&arguments[AMPLITUDE], "amplitude", 0.1 * planet.radius, error);
    if (planet.octaves < MIN_OCTAVES || planet.octaves > MAX_OCTAVES) {
        error_set(error, STATUS_INVALID, "a planet has %d to %d octaves, not %u", MIN_OCTAVES,
                  MAX_OCTAVES, planet.octaves);
    }
    if (planet.amplitude < 0 || planet.amplitude > planet.radius) {
        error_set(error, STATUS_INVALID, "the amplitude must be from 0 to the radius, %g, not %g",
                  planet.radius, planet.amplitude);
    }
    return planet;
}

static enum status check_patch(const struct argument *arguments, struct error *error)
{
    uint32_t level = arguments[LEVEL].count;
    if (arguments[FACE].count >= FACES) {
        error_set(error, STATUS_INVALID, "the faces are 0 to 5, not %u", arguments[FACE].count);
    } else if (level > MAX_LEVEL) {
        error_set(error, STATUS_OVER_LIMIT, "the levels are 0 to %d, not %u", MAX_LEVEL, level);
    } else if (!arguments[FACE].given && (arguments[X].given || arguments[Y].given)) {
        error_set(error, STATUS_INVALID, "'x' and 'y' need a 'face'");
    } else if ((arguments[X].count | arguments[Y].count) >> level) {
        error_set(error, STATUS_INVALID, "at level %u, x and y are 0 to %u, not %u and %u", level,
                  (1U << level) - 1, arguments[X].count, arguments[Y].count);
    }
    return error->status;
}

// A whole planet is a grid for each face, in which the level's patches share their borders.
static enum status place_grid(const struct argument *arguments, struct patch_push *push,
                              struct error *error)
{
    uint32_t size = arguments[SIZE].count;
    if (check_patch(arguments, error) || landscape_check_grid(size, size, error)) {
        return error->status;
    }
    uint64_t cells = (uint64_t)(size - 1) << arguments[LEVEL].count;
    if (cells > MAX_CELLS) {
        return error_set(
            error, STATUS_OVER_LIMIT,
            "patches of size %u at level %u cut a face into more than 2^%d cells a side", size,
            arguments[LEVEL].count, MAX_LEVEL);
    }
    push->origin[0] = arguments[X].count * (size - 1);
    push->origin[1] = arguments[Y].count * (size - 1);
    push->cells = (uint32_t)cells;
    push->size = arguments[FACE].given ? size : push->cells + 1;
    push->first_face = arguments[FACE].count;
    return landscape_check_grid(push->size, push->size, error);
}

static void launch_pass(struct job *job, struct variant variant, struct patch_push push,
                        struct range heights, struct range vectors)
{
    for (struct chunk chunk =
             chunk_plan(job, heights.size / WORD_BYTES, LANDSCAPE_GROUP_POINTS, POSITION_BYTES);
         chunk_next(job, &chunk);) {
        push.first = (uint32_t)chunk.first;
        push.count = chunk.count;
        // One shader makes every pass, so each counts as writing the heights.
        struct use uses[2] = {{chunk_range(&chunk, heights, WORD_BYTES), true}};
        // The shader needs a binding even if it writes no vectors.
        uses[1] = vectors.size ? (struct use){chunk_range(&chunk, vectors, POSITION_BYTES), true}
                               : uses[0];
        shader_launch(job, variant, uses, &push, chunk.tiles, 1);
    }
}

// Gives an empty range if the argument was left out.
static struct range take_vectors(struct job *job, const struct argument *arguments, int which,
                                 struct range heights)
{
    if (!arguments[which].given) {
        return (struct range){0};
    }
    const char *name = patch_rules[which].name;
    struct range vectors = builtin_take(job, name, arguments[which].range, 3 * heights.size);
    builtin_check_apart(job, "heights", heights, name, vectors);
    return vectors;
}

static void expand_patch(struct job *job, const struct argument *arguments)
{
    struct patch_push push = {.planet = read_planet(arguments, job->error)};
    if (place_grid(arguments, &push, job->error)) {
        return;
    }
    uint64_t points = (uint64_t)push.size * push.size * (arguments[FACE].given ? 1 : FACES);
    struct range heights =
        builtin_take(job, "heights", arguments[HEIGHTS].range, points * WORD_BYTES);
    struct range positions = take_vectors(job, arguments, POSITIONS, heights);
    struct range normals = take_vectors(job, arguments, NORMALS, heights);
    if (positions.size && normals.size) {
        builtin_check_apart(job, "positions", positions, "normals", normals);
    }
    job->bulk = true; // the cost estimate counts bytes, and this step is mostly arithmetic
    launch_pass(job, (struct variant){&patch_shader, {false, arguments[POSITIONS].given}}, push,
                heights, positions);
    if (arguments[NORMALS].given) {
        launch_pass(job, (struct variant){&patch_shader, {true}}, push, heights, normals);
    }
}

const struct builtin builtin_planet = {"planet", patch_rules, COUNT_OF(patch_rules), expand_patch};

static void expand_picture(struct job *job, const struct argument *arguments)
{
    const struct planet planet = read_planet(arguments, job->error);
    // The whole globe is seen from a little north of the equator, with room for its air.
    struct picture_push push = {.centre = {0, -0.4F},
                                .face = 4,
                                .span = 2.25F,
                                .seed = planet.seed,
                                .octaves = planet.octaves,
                                .relief = planet.amplitude / planet.radius};
    if (check_patch(arguments, job->error) ||
        landscape_take_picture(job, &arguments[PICTURE], push.size)) {
        return;
    }
    if (arguments[FACE].given) {
        float side = ldexpf(2, -(int)arguments[LEVEL].count);
        push.centre[0] = ((float)arguments[X].count + 0.5F) * side - 1;
        push.centre[1] = ((float)arguments[Y].count + 0.5F) * side - 1;
        push.face = arguments[FACE].count;
        push.span = 0.8F * side; // a patch is about this long on the sphere
    }
    landscape_launch_over(job, &picture_shader,
                          (struct use[]){argument_use(&arguments[PICTURE], true)}, &push,
                          push.size);
}

const struct builtin builtin_planet_picture = {"planet_picture", picture_rules,
                                               COUNT_OF(picture_rules), expand_picture};
