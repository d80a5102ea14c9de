// What a draw step shows, as both the graphics pipeline and the compute rasteriser take it.
#pragma once

#include "server/job/argument.h"
#include "server/ops/render/camera.h"

// These follow shaders/render/draw_settings.glsl.
enum coloring {
    BY_POSITION,
    BY_GRID,
    BY_FLOATS,
    BY_BYTES,
    PLAIN
};

enum scene_flags {
    HAS_COUNT = 1,
    HAS_EYE = 2,
    HAS_HOLES = 4,
    IS_SURFACE = 8,
    HAS_NORMALS = 16,
    IS_MESH = 32,
    HAS_TRIANGLE_COUNT = 64,
    CULLS = 128,
    PREFERS_USUAL_SIZE = 256,
};

struct scene_settings {
    struct vector right;
    float lens_x; // from x over distance, to the picture's -1..1
    struct vector up;
    float lens_y;
    struct vector forward;
    float size;
    struct vector depth_axis; // forward, before the camera was turned
    float zoom;
    float eye[3];
    uint32_t flags;
    float pan[2];
    uint32_t capacity;
    uint32_t stride; // in words
    uint32_t triangle_capacity;
    uint32_t coloring;
    uint32_t width;
    float relief;
};

// These follow the view in shaders/render/draw_view.glsl.
enum {
    VIEW_COUNT_AT = 44,
    VIEW_TRIANGLE_COUNT_AT = 60,
    VIEW_BYTES = 80 + sizeof(struct scene_settings)
};

// The first bindings of every shader that draws.
enum scene_binding {
    SCENE_VIEW,
    SCENE_POSITIONS,
    SCENE_TRIANGLES,
    SCENE_COLORS,
    SCENE_NORMALS,
    SCENE_BINDINGS
};

struct scene {
    struct scene_settings settings;
    float background[4];
    struct use uses[SCENE_BINDINGS];
};

// The most cubes or triangles that the scene can have.
static inline uint32_t scene_capacity(const struct scene *scene)
{
    const struct scene_settings *settings = &scene->settings;
    return settings->flags & IS_MESH ? settings->triangle_capacity : settings->capacity;
}
