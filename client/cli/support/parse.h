// Turns the text of options into values.
#pragma once

#include <stdint.h>

#include "proto/array.h"
#include "proto/error.h"

struct words {
    ARRAY(const char *) list;
};

// For an option whose default depends on others, or is the daemon's.
struct optional_number {
    bool given;
    double value;
};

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

parse_fn parse_optional_number; // struct optional_number: finite
parse_fn parse_optional_whole;  // struct optional_number: 0 to 2^32 - 1

// Exactly `count` finite numbers, with commas between them.
enum status parse_numbers(const char *text, double *numbers, size_t count, struct error *error);

// A whole number in decimal.
enum status parse_whole(const char *text, uint64_t least, uint64_t most, uint64_t *number,
                        struct error *error);
