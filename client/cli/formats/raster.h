// What the readers of pictures share.
#pragma once

#include "client/cli/array/ndarray.h"

enum {
    RASTER_MOST_PIXELS = 1 << 28
};

// Refuses a size with no pixels, or with more than RASTER_MOST_PIXELS.
enum status raster_check_size(uint64_t width, uint64_t height, struct error *error);

// Checks the size, then makes a picture of zeros. One channel gets no axis.
enum status raster_create(struct ndarray *picture, enum scalar type, uint64_t width,
                          uint64_t height, uint64_t channels, struct error *error);

// Reverses the bytes of each sample, which has 8, 16 or 32 bits.
void raster_swap_bytes(struct ndarray *picture);

// Drops every other channel.
void raster_keep_channel(struct ndarray *picture, size_t channel);

// The same for a channel named R, G, B or A.
enum status raster_keep_named(struct ndarray *picture, const char *name, struct error *error);

// If the colours of an 8-bit picture are no more than JPEG's noise, keeps only its brightness.
void raster_drop_colour_noise(struct ndarray *picture);

// How much samples of 16 bits differ from those `step` after them, as a share of their sum. A real
// picture is far rougher when it is read with the wrong width or byte order.
double raster_roughness(const struct ndarray *picture, uint64_t step, bool swaps_bytes);
