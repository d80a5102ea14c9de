// The compute rasteriser. For each band of the picture's rows, three dispatches find what is
// nearest at each sample, and a fourth shades that. shaders/render/draw_raster.comp has the method.
#include "server/ops/render/raster.h"

#include <float.h>

#include "server/base/arithmetic.h"
#include "server/ops/shader.h"
#include "server/ops/transfer/transfer.h"

// These follow shaders/render/draw_{samples,raster,resolve}.*.
enum pass {
    SMALL,
    MEDIUM,
    LARGE
};

enum {
    SAMPLE_BYTES = 8,
    LIST_BYTES = 16,
    LISTS_BYTES = 2 * LIST_BYTES,
    GROUPS_BYTES = 12,
    RASTER_THREADS = 128,
    RESOLVE_COLUMNS = 16,
    RESOLVE_ROWS = 8,
};

struct push {
    float background[3];
    float brightest;
    uint32_t extent[2];
    uint32_t first_row;
    uint32_t rows;
    uint32_t max_groups;
};

enum {
    // Each band looks at every primitive again. One of this size holds 1920x1080 pixels of 8
    // samples.
    MAX_BAND_BYTES = 128 << 20,
    BINDINGS = SCENE_BINDINGS + 2
};

static const uint32_t raster_code[] =
#include "draw_raster.inc"
    ;

static const uint32_t resolve_code[] =
#include "draw_resolve.inc"
    ;

static const uint32_t resolve_srgb_code[] =
#include "draw_resolve_srgb.inc"
    ;

static const struct shader raster_shader = {raster_code, sizeof raster_code, BINDINGS,
                                            sizeof(struct push)};
static const struct shader resolve_shader = {resolve_code,
                                             sizeof resolve_code,
                                             BINDINGS,
                                             sizeof(struct push),
                                             {[BINDINGS - 1] = GPU_STORAGE_IMAGE}};
static const struct shader resolve_srgb_shader = {resolve_srgb_code, sizeof resolve_srgb_code,
                                                  BINDINGS, sizeof(struct push)};

struct raster {
    const struct scene *scene;
    const struct argument *to;
    uint32_t pixel_samples;
    struct push push;
    struct range samples; // of one band
    struct range lists;
    struct range texels; // of one band, if the picture is sRGB
};

bool raster_supports(const struct gpu_info *device, enum texel_format format)
{
    return device->has_wide_atomics &&
           (format == TEXEL_rgba8_srgb || device->abilities[format] & GPU_STORE_IMAGE);
}

static float brightest_of(enum texel_format format)
{
    enum scalar stored = texel_info(format)->type;
    return stored == SCALAR_FLOAT16 || stored == SCALAR_FLOAT32 || format == TEXEL_r11g11b10f
               ? FLT_MAX
               : 1;
}

static struct variant variant_of(const struct raster *raster, const struct shader *shader,
                                 enum pass pass)
{
    bool is_mesh = raster->scene->settings.flags & IS_MESH;
    return (struct variant){shader, {raster->pixel_samples, is_mesh, pass}};
}

static void find_nearest(struct job *job, const struct raster *raster, struct range samples)
{
    job_fill(job, samples, 0);
    job_fill(job, range_part(raster->lists, 0, LISTS_BYTES), 0);

    struct use uses[BINDINGS + 1] = {[SCENE_BINDINGS] = {samples, true}, {raster->lists, true}};
    memcpy(uses, raster->scene->uses, sizeof raster->scene->uses);
    uint64_t groups =
        divide_up(scene_capacity(raster->scene), RASTER_THREADS / raster->pixel_samples);
    uint64_t rows = larger(1, divide_up(groups, raster->push.max_groups));
    shader_launch(job, variant_of(raster, &raster_shader, SMALL), uses, &raster->push,
                  divide_up(groups, rows), rows);

    for (enum pass pass = MEDIUM; pass <= LARGE; pass++) {
        uses[BINDINGS].range =
            range_part(raster->lists, (uint64_t)(pass - MEDIUM) * LIST_BYTES, GROUPS_BYTES);
        shader_launch_indirect(job, variant_of(raster, &raster_shader, pass), uses, &raster->push);
    }
}

static void resolve(struct job *job, const struct raster *raster, struct range samples)
{
    const struct push *push = &raster->push;
    bool is_srgb = raster->texels.size > 0;
    struct use uses[BINDINGS] = {
        [SCENE_BINDINGS] = {samples},
        is_srgb ? (struct use){raster->texels, true} : argument_use(raster->to, true),
    };
    memcpy(uses, raster->scene->uses, sizeof raster->scene->uses);
    shader_launch(job, variant_of(raster, is_srgb ? &resolve_srgb_shader : &resolve_shader, SMALL),
                  uses, push, divide_up(push->extent[0], RESOLVE_COLUMNS),
                  divide_up(push->rows, RESOLVE_ROWS));
    if (is_srgb) {
        struct argument band = *raster->to;
        band.part.box.origin[1] = push->first_row;
        band.part.box.extent[1] = push->rows;
        transfer_copy(
            job, band,
            (struct argument){.range = range_part(raster->texels, 0, argument_bytes(&band))});
    }
}

void raster_draw(struct job *job, const struct scene *scene, const struct argument *to)
{
    const struct gpu_info *device = job->device->info;
    const struct gpu_image_desc *picture = &to->texture->desc;
    uint32_t width = picture->extent[0];
    uint32_t height = picture->extent[1];
    struct raster raster = {
        scene,
        to,
        .pixel_samples = device->is_cpu ? 4 : 8,
        .push = {.brightest = brightest_of(picture->format),
                 .extent = {width, height},
                 .max_groups = device->groups[0]},
    };
    memcpy(raster.push.background, scene->background, sizeof raster.push.background);

    uint64_t row_bytes = (uint64_t)width * raster.pixel_samples * SAMPLE_BYTES;
    uint32_t band_rows = divide_up(height, divide_up(height, MAX_BAND_BYTES / row_bytes));
    raster.samples = job_scratch(job, band_rows * row_bytes);
    raster.lists = job_scratch(job, LISTS_BYTES + scene_capacity(scene) * sizeof(uint32_t));
    raster.texels = job_scratch(
        job, picture->format == TEXEL_rgba8_srgb ? sizeof(uint32_t) * width * band_rows : 0);
    for (uint32_t row = 0; row < height && !job->error->status; row += band_rows) {
        raster.push.first_row = row;
        raster.push.rows = smaller(band_rows, height - row);
        struct range samples = range_part(raster.samples, 0, raster.push.rows * row_bytes);
        find_nearest(job, &raster, samples);
        resolve(job, &raster, samples);
    }
}
