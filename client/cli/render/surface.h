// The results of kiln terrain and kiln planet: their buffers, and the files that they go to.
#pragma once

#include "client/cli/render/view.h"

enum surface_part {
    SURFACE_HEIGHTS,
    SURFACE_NORMALS,
    SURFACE_POSITIONS,
    SURFACE_PICTURE,
    SURFACE_PARTS
};

// The settings of such a command begin with this, where SURFACE_OPTIONS looks for it.
struct surface_options {
    const char *paths[SURFACE_PARTS];
    struct extent picture_size;
    struct picture_options png;
};

// clang-format off
#define SURFACE_OPTIONS(usual_picture_size)                                                        \
    {"output", "OUT", parse_text, offsetof(struct surface_options, paths[SURFACE_HEIGHTS]),        \
     "heights as .npy, .png, .csv or .bin, or a .ply mesh", .letter = 'o'},                        \
    {"normals", "FILE", parse_text, offsetof(struct surface_options, paths[SURFACE_NORMALS]),      \
     "unit normals; a .png is a normal map"},                                                      \
    {"positions", "FILE", parse_text, offsetof(struct surface_options, paths[SURFACE_POSITIONS]),  \
     "the vertices' positions"},                                                                   \
    {"picture", "FILE", parse_text, offsetof(struct surface_options, paths[SURFACE_PICTURE]),      \
     "a shaded picture, as .png"},                                                                 \
    {"picture-size", "WxH", parse_size, offsetof(struct surface_options, picture_size),            \
     "of that picture", .fallback = (usual_picture_size)},                                         \
    {"range", "LO,HI|auto", picture_parse_range, offsetof(struct surface_options, png.range),      \
     "the heights that a PNG shows as black and white"},                                           \
    {"flip", NULL, parse_flag, offsetof(struct surface_options, png.flip),                         \
     "put row 0 at the bottom in a PNG of values"}
// clang-format on

struct surface {
    struct output outputs[SURFACE_PARTS]; // those with no path are not wanted
    kiln_buffer *buffers[SURFACE_PARTS];  // NULL unless an output needs it
    uint64_t grids, rows, columns;
};

// Checks the outputs that the command's settings name.
enum status surface_plan(struct invocation *call, struct surface *surface);

// Makes the heights' buffer, and the others that the outputs need.
enum status surface_create(struct invocation *call, struct surface *surface, uint64_t grids,
                           uint64_t rows, uint64_t columns);

// Binds the heights, and the normals and the positions if there are any.
void surface_bind(const struct surface *surface, kiln_step *step);

// Runs the job that fills the buffers, and writes all the files or none.
enum status surface_finish(struct invocation *call, struct surface *surface, kiln_job *job);
