// Has the daemon turn one depth map after another into a grid or a cloud.
#pragma once

#include "client/cli/depth/settings.h"
#include "client/cli/formats/output.h"

enum {
    POINT_BYTES = 12,
    POINT_COLOR_BYTES = 4,
    HOLE_KINDS = 5
};

// What the GPU made of a map. It lies in shared memory, until the converter's next run.
struct depth_result {
    uint32_t width;
    uint32_t height;
    uint32_t count;
    uint8_t *points;
    const uint8_t *colors; // NULL unless they were asked for
    uint32_t dropped[HOLE_KINDS];
    double scale;
};

// Set `settings` and `client`, and zero the rest. The buffers are freed with the client.
struct depth_converter {
    const struct depth_settings *settings;
    kiln_client *client;
    kiln_buffer *input;
    kiln_buffer *colors;
    kiln_buffer *output;
    struct depth_result result;
};

// Where to put the bytes of a map with this type and shape, or NULL on failure.
void *depth_converter_input(struct depth_converter *converter, const struct depth_map *map,
                            struct error *error);

// Reads the picture that colours this map's points, and those of later maps of its size.
enum status depth_converter_color(struct depth_converter *converter, const struct depth_map *map,
                                  const char *path, struct error *error);

// Converts the map or, if it has no data, the bytes at depth_converter_input. Blocks. Each
// converter may be used on a thread of its own.
enum status depth_converter_run(struct depth_converter *converter, const struct depth_map *map,
                                struct error *error);

// Fails if the result has no points, and says what dropped them.
enum status depth_converter_check_points(const struct depth_converter *converter, const char *path,
                                         struct error *error);

enum status depth_converter_write(const struct depth_converter *converter, struct output *output,
                                  struct error *error);
