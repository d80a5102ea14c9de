// A picture that the draw step makes: the options for its size and camera, and its steps.
#pragma once

#include "client/cli/core/command.h"
#include "client/cli/formats/output.h"

struct view_options {
    struct extent size;
    struct optional_numbers yaw, pitch, zoom, fov, eye, target;
};

parse_fn view_parse_point; // struct optional_numbers: X,Y,Z

// Rows for the option table of a command whose `settings` have these as `view`.
// clang-format off
#define VIEW_OPTIONS(settings)                                                                     \
    {"size", "WxH", parse_size, offsetof(settings, view.size),                                     \
     "of the picture", .fallback = "1280x720"},                                                    \
    {"yaw", "DEGREES", parse_optional_number, offsetof(settings, view.yaw),                        \
     "move the camera round to the right"},                                                        \
    {"pitch", "DEGREES", parse_optional_number, offsetof(settings, view.pitch),                    \
     "move the camera round and up"},                                                              \
    {"zoom", "K", parse_optional_number, offsetof(settings, view.zoom),                            \
     "show the content K times as large"},                                                         \
    {"fov", "DEGREES", parse_optional_number, offsetof(settings, view.fov),                        \
     "the vertical angle of view"},                                                                \
    {"eye", "X,Y,Z", view_parse_point, offsetof(settings, view.eye),                               \
     "put the camera here, and fit nothing"},                                                      \
    {"target", "X,Y,Z", view_parse_point, offsetof(settings, view.target),                         \
     "what the camera at --eye looks at"}
// clang-format on

enum status view_check(struct invocation *call, const struct view_options *options);

// Sets the step's argument if the option was given.
void step_set_optional(kiln_step *step, const char *name, struct optional_numbers option);

// Creates the rgba8 texture that a picture is drawn into.
enum status view_create_target(struct invocation *call, struct extent size, kiln_buffer **target);

// Adds steps that draw the positions and read the picture into `picture`, which the caller frees.
// Gives the draw step, for more arguments, or NULL with an error.
kiln_step *view_draw(struct invocation *call, const struct view_options *options, kiln_job *job,
                     kiln_buffer *positions, struct ndarray *picture);
