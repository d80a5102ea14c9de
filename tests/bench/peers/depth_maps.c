// The Vulkan peers' random depth maps and their positions.
#include "tests/bench/peers/depth_maps.h"

#include <err.h>
#include <stdlib.h>

enum {
    OFFSET = 10,
    STAMPS = 8,
    LEVELS = 1 << 16, // of depth: few enough that a product with OFFSET is exact
};

static void change_depth(const struct depth_maps *maps, size_t index, unsigned short random[3])
{
    float *depth = (float *)maps->depth.data + index;
    for (float old = *depth; *depth == old;) {
        *depth = (float)(1 + nrand48(random) % LEVELS) / LEVELS;
    }
}

static bool is_wrong(const struct depth_maps *maps, size_t index)
{
    const float *position = (const float *)maps->positions.data + 3 * index;
    size_t column = index % maps->width;
    size_t row = index % maps->pixels / maps->width;
    return position[0] != (float)column || position[1] != (float)row ||
           position[2] != ((const float *)maps->depth.data)[index] * OFFSET;
}

struct depth_maps depth_maps_create(const struct device *device, size_t width, size_t height,
                                    size_t count)
{
    size_t total = width * height * count;
    if (!total || width % 4 || width * height % DEPTH_GROUP_PIXELS) {
        errx(1, "expected no zero, and a multiple of 4 columns and of %d pixels",
             DEPTH_GROUP_PIXELS);
    }
    if (count > DEPTH_MOST_MAPS) {
        errx(1, "too many jobs in flight");
    }
    struct depth_maps maps = {width, width * height, count,
                              host_buffer_create(device, total * sizeof(float)),
                              host_buffer_create(device, 3 * total * sizeof(float))};
    unsigned short random[3] = {1, 2, 3};
    for (size_t i = 0; i < total; i++) {
        change_depth(&maps, i, random);
    }
    return maps;
}

void depth_maps_destroy(const struct device *device, struct depth_maps *maps)
{
    host_buffer_destroy(device, &maps->depth);
    host_buffer_destroy(device, &maps->positions);
}

size_t depth_maps_stamp(const struct depth_maps *maps, size_t map, unsigned short random[3])
{
    size_t first = (size_t)nrand48(random) % (maps->pixels / STAMPS);
    for (size_t i = first; i < maps->pixels; i += maps->pixels / STAMPS) {
        change_depth(maps, map * maps->pixels + i, random);
    }
    return first;
}

size_t depth_maps_check_stamp(const struct depth_maps *maps, size_t map, size_t first)
{
    size_t wrong = 0;
    for (size_t i = first; i < maps->pixels; i += maps->pixels / STAMPS) {
        wrong += is_wrong(maps, map * maps->pixels + i);
    }
    return wrong;
}

size_t depth_maps_check_all(const struct depth_maps *maps)
{
    size_t wrong = 0;
    for (size_t i = 0; i < maps->count * maps->pixels; i++) {
        wrong += is_wrong(maps, i);
    }
    return wrong;
}
