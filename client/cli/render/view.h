// A picture that the draw step makes: the options for its size and camera, and its steps.
#pragma once

#include "client/cli/core/command.h"
#include "client/cli/formats/output.h"

// An option of one to three numbers, which may have been left out.
struct view_value {
    bool given;
    double numbers[3];
};

struct view_options {
    struct extent size;
    struct view_value yaw, pitch, zoom, fov, eye, target;
};

parse_fn view_parse_number; // struct view_value
parse_fn view_parse_point;  // struct view_value: X,Y,Z

// Rows for the option table of a command whose `settings` have these as `view`.
// clang-format off
#define VIEW_OPTIONS(settings)                                                                     \
    {"size", "WxH", parse_size, offsetof(settings, view.size),                                     \
     "of the picture", .fallback = "1280x720"},                                                    \
    {"yaw", "DEGREES", view_parse_number, offsetof(settings, view.yaw),                            \
     "move the camera round to the right"},                                                        \
    {"pitch", "DEGREES", view_parse_number, offsetof(settings, view.pitch),                        \
     "move the camera round and up"},                                                              \
    {"zoom", "K", view_parse_number, offsetof(settings, view.zoom),                                \
     "show the content K times as large"},                                                         \
    {"fov", "DEGREES", view_parse_number, offsetof(settings, view.fov),                            \
     "the vertical angle of view"},                                                                \
    {"eye", "X,Y,Z", view_parse_point, offsetof(settings, view.eye),                               \
     "put the camera here, and fit nothing"},                                                      \
    {"target", "X,Y,Z", view_parse_point, offsetof(settings, view.target),                         \
     "what the camera at --eye looks at"}
// clang-format on

static inline double view_value_or(struct view_value value, double fallback)
{
    return value.given ? value.numbers[0] : fallback;
}

enum status view_check(struct invocation *call, const struct view_options *options);

// Adds steps that draw the positions and read the picture into `picture`, which the caller frees.
// Gives the draw step, for more arguments, or NULL with an error.
kiln_step *view_draw(struct invocation *call, const struct view_options *options, kiln_job *job,
                     kiln_buffer *positions, struct ndarray *picture);
