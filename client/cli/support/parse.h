// Turns the text of options into values.
#pragma once

#include <stdint.h>

#include "client/cli/support/append.h"

struct words {
    ARRAY(const char *) list;
};

// The value of an option whose default depends on other options, or is the daemon's.
struct optional_numbers {
    size_t count; // 0 if the option was not given
    double values[4];
};

// Whether a word of the form NAME or NAME=VALUE has the same NAME as `wanted`.
bool words_have_name(const struct words *words, const char *wanted);

// Sizes along up to three axes. Those that were left out are 1.
struct extent {
    uint32_t size[3];
    uint32_t axes;
};

// Each parser's comment gives the type of its target. The caller adds the option's name to errors.
typedef enum status parse_fn(const char *text, void *target, struct error *error);

parse_fn parse_flag;     // bool
parse_fn parse_text;     // const char *
parse_fn parse_list;     // struct words: adds the text
parse_fn parse_number;   // double: finite
parse_fn parse_positive; // double: finite, and above 0
parse_fn parse_seconds;  // double: above 0, and few enough to be an int of milliseconds
parse_fn parse_count;    // uint32_t: 1 or more
parse_fn parse_size;     // struct extent: WxH, each 1 or more
parse_fn parse_box;      // struct extent: W[xH[xD]], each 1 or more
parse_fn parse_extent;   // struct extent: X[,Y[,Z]]

parse_fn parse_optional_number; // struct optional_numbers: one, finite
parse_fn parse_optional_whole;  // struct optional_numbers: one, from 0 to 2^32 - 1

// As parse_numbers, into a struct optional_numbers.
enum status parse_optional(const char *text, void *target, size_t count, struct error *error);

static inline double optional_or(struct optional_numbers number, double fallback)
{
    return number.count ? number.values[0] : fallback;
}

// Exactly `count` finite numbers, with commas between them.
enum status parse_numbers(const char *text, double *numbers, size_t count, struct error *error);

// A whole number in decimal.
enum status parse_whole(const char *text, uint64_t least, uint64_t most, uint64_t *number,
                        struct error *error);

// Whether the name ends in ".mipN". If so, gives the length of what comes before that, and N.
bool parse_mip_suffix(const char *name, size_t *length, uint32_t *mip);
