// What the built-ins for terrain and planets share.
#pragma once

#include "server/ops/words.h"

// The group sizes follow the shaders. The largest side keeps a grid's indexes within 32 bits, six
// faces included.
enum {
    LANDSCAPE_GROUP_POINTS = 256,
    LANDSCAPE_GROUP_SIDE = 8,
    LANDSCAPE_MAX_SIDE = 16385,
    LANDSCAPE_MAX_PICTURE_SIDE = 4096
};

enum status landscape_check_grid(uint64_t width, uint64_t height, struct error *error);

// The argument, or `fallback` if it was not given, as a finite float32.
float landscape_number(const struct argument *argument, const char *name, double fallback,
                       struct error *error);

// Like landscape_number, for a divisor: it must be positive, and in the range where division is
// accurate.
float landscape_positive(const struct argument *argument, const char *name, double fallback,
                         struct error *error);

// Checks a texture that is to be drawn over, and gives its width and height.
enum status landscape_take_picture(struct job *job, const struct argument *picture,
                                   uint32_t size[2]);

// Launches a thread for each point of a picture or a grid.
void landscape_launch_over(struct job *job, const struct shader *shader, const struct use *uses,
                           const void *push, const uint32_t size[2]);
