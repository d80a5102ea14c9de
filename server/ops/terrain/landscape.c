// What the built-ins for terrain and planets share.
#include "server/ops/terrain/landscape.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

#include "server/base/arithmetic.h"
#include "server/job/binding.h"

enum status landscape_check_grid(uint64_t width, uint64_t height, struct error *error)
{
    if (smaller(width, height) < 2 || larger(width, height) > LANDSCAPE_MAX_SIDE) {
        error_set(error, smaller(width, height) < 2 ? STATUS_INVALID : STATUS_OVER_LIMIT,
                  "a grid has 2 to %d points a side, not %" PRIu64 "x%" PRIu64, LANDSCAPE_MAX_SIDE,
                  width, height);
    }
    return error->status;
}

float landscape_number(const struct argument *argument, const char *name, double fallback,
                       struct error *error)
{
    double number = argument->given ? argument->number : fallback;
    if (!(fabs(number) <= FLT_MAX)) {
        error_set(error, STATUS_INVALID, "'%s' must be a finite float32, not %g", name, number);
        return 0;
    }
    return (float)number;
}

float landscape_positive(const struct argument *argument, const char *name, double fallback,
                         struct error *error)
{
    double number = argument->given ? argument->number : fallback;
    // Outside this range, a GPU's division has no stated accuracy.
    if (!(number >= FLT_MIN && number <= 1 / FLT_MIN)) {
        error_set(error, STATUS_INVALID, "'%s' must be from %g to %g, not %g", name, FLT_MIN,
                  1 / FLT_MIN, number);
        return 1;
    }
    return (float)number;
}

enum status landscape_take_picture(struct job *job, const struct argument *picture,
                                   uint32_t size[2])
{
    const struct gpu_image_desc *texels = &picture->texture->desc;
    size[0] = texels->extent[0];
    size[1] = texels->extent[1];
    if (texels->kind != TEXTURE_2D || !argument_is_whole(picture)) {
        error_set(job->error, STATUS_INVALID, "'picture' must be a whole 2d texture");
    }
    if (larger(size[0], size[1]) > LANDSCAPE_MAX_PICTURE_SIDE) {
        error_set(job->error, STATUS_OVER_LIMIT,
                  "a picture has at most %d pixels a side, not %ux%u", LANDSCAPE_MAX_PICTURE_SIDE,
                  size[0], size[1]);
    }
    binding_check_format(job, texels->format, SCALAR_FLOAT32, GPU_STORE_IMAGE);
    job->bulk = true; // the cost estimate counts bytes, and this step is mostly arithmetic
    return job->error->status;
}

void landscape_launch_over(struct job *job, const struct shader *shader, const struct use *uses,
                           const void *push, const uint32_t size[2])
{
    shader_launch(job, (struct variant){shader}, uses, push,
                  divide_up(size[0], LANDSCAPE_GROUP_SIDE),
                  divide_up(size[1], LANDSCAPE_GROUP_SIDE));
}
