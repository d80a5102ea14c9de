// Finds the depth map in what a file holds.
#pragma once

#include "client/cli/formats/sheet.h"

struct depth_map {
    struct ndarray pixels; // (height, width), of a type that the "depth" built-in takes
    enum scalar stored;    // the type that the file has
};

// Errors name the file. Free the map's pixels in any case.
enum status depth_map_read(const char *path, struct sheet_options sheet, struct depth_map *map,
                           struct error *error);
