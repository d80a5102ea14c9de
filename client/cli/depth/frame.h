// One depth frame after another, in memory that the daemon can read: its map, its colours and the
// cameras that took them.
#pragma once

#include <limits.h>
#include <pthread.h>

#include "client/cli/depth/settings.h"

// Set the first two or three members, and zero the rest. The buffers are freed with the client.
struct depth_frame {
    const struct depth_settings *settings;
    kiln_client *client;
    pthread_mutex_t *client_lock; // if other threads use the client too

    const struct depth_map *map;
    kiln_buffer *input;
    double scale;
    bool has_checked_scale;
    const struct camera *camera; // NULL for a grid

    char picture_path[PATH_MAX]; // of what `colors` holds
    uint64_t picture_size[2];    // its height and width
    kiln_buffer *colors;
    const struct camera *color_camera; // NULL if the picture is registered to the map
};

// As depth_map_read, and a packed map keeps its channels.
enum status depth_frame_read_map(const struct depth_settings *settings, const char *path,
                                 struct depth_map *map, struct error *error);

// Makes `*buffer` a shared buffer of at least this size. Returns its memory, or NULL on failure.
uint8_t *depth_frame_reserve(const struct depth_frame *frame, kiln_buffer **buffer, uint64_t size,
                             struct error *error);

// Where to put the bytes of a map with this type and shape, or NULL on failure.
void *depth_frame_input(struct depth_frame *frame, const struct depth_map *map,
                        struct error *error);

// Takes a map or, if it has no data, the bytes at depth_frame_input. The map must last while the
// frame is used. `name` is for messages.
enum status depth_frame_take(struct depth_frame *frame, const struct depth_map *map,
                             const char *name, struct error *error);

// Then reads the picture that colours it, unless the frame has that one already.
enum status depth_frame_color(struct depth_frame *frame, const char *path, struct error *error);

uint64_t depth_frame_pixels(const struct depth_frame *frame);

// Adds a step that takes a depth map, and gives it all the frame's arguments. `pose` may be NULL.
kiln_step *depth_frame_add_step(const struct depth_frame *frame, kiln_job *job, const char *builtin,
                                const struct pose *pose);
