// kiln planet: a patch of a cube-sphere planet, or the whole of one.
#include <math.h>

#include "client/cli/render/surface.h"

enum {
    FACES = 6,
    DEEPEST_LEVEL = 20
};

struct settings {
    struct surface_options surface;
    struct optional_numbers patch; // face, level, x and y
    uint32_t size;
    struct optional_numbers level;
    struct optional_numbers seed;
    struct optional_numbers octaves;
    struct optional_numbers radius;
    struct optional_numbers amplitude;
};

static enum status parse_patch(const char *text, void *target, struct error *error)
{
    const struct optional_numbers *patch = target;
    parse_optional(text, target, 4, error);
    for (size_t i = 0; i < patch->count && !error->status; i++) {
        if (patch->values[i] < 0 || patch->values[i] != floor(patch->values[i])) {
            error_set(error, STATUS_INVALID, "'%s' is not four whole numbers such as 4,2,0,3",
                      text);
        }
    }
    return error->status;
}

static kiln_step *add_step(kiln_job *job, const char *name, const struct settings *settings)
{
    static const char *const patch_names[] = {"face", "level", "x", "y"};
    kiln_step *step = kiln_job_builtin(job, name);
    for (size_t i = 0; i < settings->patch.count; i++) {
        kiln_step_set_number(step, patch_names[i], settings->patch.values[i]);
    }
    step_set_optional(step, "level", settings->level);
    step_set_optional(step, "seed", settings->seed);
    step_set_optional(step, "octaves", settings->octaves);
    step_set_optional(step, "radius", settings->radius);
    step_set_optional(step, "amplitude", settings->amplitude);
    return step;
}

static enum status run_planet(struct invocation *call)
{
    const struct settings *settings = call->settings;
    if (settings->patch.count && settings->level.count) {
        return command_misused(call, "give --patch for one patch or --level for all, not both");
    }
    if (settings->level.values[0] > DEEPEST_LEVEL) {
        return error_set(&call->error, STATUS_OVER_LIMIT, "the levels are 0 to %d, not %.0f",
                         DEEPEST_LEVEL, settings->level.values[0]);
    }
    uint64_t side = ((uint64_t)(settings->size - 1) << (int)settings->level.values[0]) + 1;
    struct surface surface;
    if (surface_plan(call, &surface) ||
        surface_create(call, &surface, settings->patch.count ? 1 : FACES, side, side)) {
        return call->error.status;
    }
    kiln_job *job = kiln_job_create(call->client);
    kiln_step *step = add_step(job, "planet", settings);
    kiln_step_set_number(step, "size", settings->size);
    surface_bind(&surface, step);
    if (surface.buffers[SURFACE_PICTURE]) {
        step = add_step(job, "planet_picture", settings);
        kiln_step_bind(step, "picture", surface.buffers[SURFACE_PICTURE]);
    }
    return surface_finish(call, &surface, job);
}

static const struct command_option options[] = {
    {"patch", "FACE,LEVEL,X,Y", parse_patch, offsetof(struct settings, patch),
     "make this patch alone"},
    {"level", "L", parse_optional_whole, offsetof(struct settings, level),
     "make all the patches of this level (default: 0)"},
    {"size", "N", parse_count, offsetof(struct settings, size), "a patch has N by N vertices",
     .fallback = "65"},
    {"seed", "S", parse_optional_whole, offsetof(struct settings, seed),
     "which planet to make (default: 0)"},
    SURFACE_OPTIONS("1024x1024"),
    {"radius", "R", parse_optional_number, offsetof(struct settings, radius),
     "at sea level (default: 1)"},
    {"amplitude", "A", parse_optional_number, offsetof(struct settings, amplitude),
     "from height 0 up to height 1 (default: R / 10)"},
    {"octaves", "K", parse_optional_whole, offsetof(struct settings, octaves),
     "the layers of detail, 3 to 16 (default: 9)"},
    {0},
};

const struct command planet_command = {
    .name = "planet",
    .summary = "Make a planet or a patch of one, with normals, a mesh and a picture",
    .details = "Faces 0 to 5 look along +x, -x, +y, -y, +z and -z. At level L each has 2^L by\n"
               "2^L patches. Heights are float32 within 0..1, with the sea at 0.5: (N, N) for\n"
               "a patch, and (6, M, M) for a planet, where M is (N - 1) * 2^L + 1.",
    .example = "kiln planet --seed 3 --level 2 -o planet.ply --picture planet.png",
    .options = options,
    .settings_size = sizeof(struct settings),
    .run = run_planet,
};
