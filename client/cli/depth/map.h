// Finds the depth map in what a file holds.
#pragma once

#include "client/cli/formats/format.h"

// Rows for the option table of a command whose `settings` have a struct read_options `reading`.
// clang-format off
#define DEPTH_MAP_OPTIONS(settings)                                                                \
    {"channel", "NAME", parse_text, offsetof(settings, reading.channel),                           \
     "what holds depth: an EXR's or NPZ's name, or R, G, B, A"},                                \
    {"page", "N", parse_count, offsetof(settings, reading.page),                                   \
     "of a TIFF: read this page, counted from 1"},                                                 \
    {"raw-size", "WxH", parse_size, offsetof(settings, reading.raw_size),                          \
     "of a .raw or .r16 file that is not square"},                                                 \
    {"big-endian", NULL, parse_flag, offsetof(settings, reading.big_endian),                       \
     "of a .raw or .r16 file in Unity's Mac byte order"},                                          \
    {"little-endian", NULL, parse_flag, offsetof(settings, reading.little_endian),                 \
     "of a PGM in the wrong byte order, as NYU's are"},                                            \
    {"auto-orient", NULL, parse_flag, offsetof(settings, reading.auto_orient),                     \
     "turn pictures upright, as their EXIF tags ask"},                                             \
    SHEET_OPTIONS_AT(offsetof(settings, reading.sheet))
// clang-format on

struct depth_map {
    struct ndarray pixels; // (height, width), of a type that the "depth" built-in takes
    enum scalar stored;    // the type that the file has
};

// Errors name the file. Free the map's pixels in any case. Several threads may read at once.
enum status depth_map_read(const char *path, const struct read_options *options,
                           struct depth_map *map, struct error *error);
