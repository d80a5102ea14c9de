// The Vulkan peers' random depth maps and their positions, one for each job in flight.
#pragma once

#include "tests/bench/peers/vulkan_device.h"

enum {
    DEPTH_GROUP_PIXELS = 1024, // as in depth.comp
    DEPTH_MOST_MAPS = 2048,
};

struct depth_maps {
    size_t width, pixels, count;
    struct host_buffer depth, positions;
};

struct depth_maps depth_maps_create(const struct device *device, size_t width, size_t height,
                                    size_t count);
void depth_maps_destroy(const struct device *device, struct depth_maps *maps);

// Changes a few pixels spread over a map, so that a job that did not run cannot pass. Returns the
// first.
size_t depth_maps_stamp(const struct depth_maps *maps, size_t map, unsigned short random[3]);

// Both return the number of wrong positions.
size_t depth_maps_check_stamp(const struct depth_maps *maps, size_t map, size_t first);
size_t depth_maps_check_all(const struct depth_maps *maps);
