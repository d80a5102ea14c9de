// Turns an array of any numbers into the pixels of a picture.
#pragma once

#include "client/cli/array/ndarray.h"
#include "client/cli/support/parse.h"

// The values that become black and white.
struct picture_range {
    enum {
        RANGE_USUAL, // 0..1 for floats, all of uint8 and uint16, and 0..255 for other integers
        RANGE_GIVEN,
        RANGE_AUTO, // from the least finite value to the greatest
    } kind;
    double low, high;
};

// Zero is the default: row 0 on top, and opaque.
struct picture_options {
    struct picture_range range;
    bool flip;
    bool alpha; // keep the fourth channel
};

parse_fn picture_parse_range; // struct picture_range: LO,HI or auto

// Rows for the option table of a command whose `settings` have these as `picture`.
// clang-format off
#define PICTURE_OPTIONS(settings)                                                                  \
    {"range", "LO,HI|auto", picture_parse_range, offsetof(settings, picture.range),                \
     "the values that a PNG shows as black and white"},                                            \
    {"flip", NULL, parse_flag, offsetof(settings, picture.flip),                                   \
     "put a picture's row 0 at the bottom"},                                                           \
    {"alpha", NULL, parse_flag, offsetof(settings, picture.alpha),                                 \
     "keep the fourth channel in a PNG"}
// clang-format on

// Refuses an array that is not (H, W) or (H, W, 1 to 4) numbers. It needs no data.
enum status picture_check(const struct ndarray *array, struct error *error);

// Makes (H, W, 1, 3 or 4) of uint8 or uint16. Free `pixels` in any case.
enum status picture_render(const struct ndarray *array, const struct picture_options *options,
                           struct ndarray *pixels, struct error *error);
