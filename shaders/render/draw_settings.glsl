// The draw step's arguments. server/ops/render/scene.h has the same.

const uint BY_POSITION = 0, BY_GRID = 1, BY_FLOATS = 2, BY_BYTES = 3, PLAIN = 4;
const uint HAS_COUNT = 1, HAS_EYE = 2, HAS_HOLES = 4, IS_SURFACE = 8, HAS_NORMALS = 16;
const uint IS_MESH = 32, HAS_TRIANGLE_COUNT = 64, CULLS = 128, PREFERS_USUAL_SIZE = 256;

struct Settings {
    vec3 right;
    float lens_x; // from x over distance, to the picture's -1..1
    vec3 up;
    float lens_y;
    vec3 forward;
    float size; // 0 to have it fitted
    vec3 depth_axis;
    float zoom;
    vec3 eye;
    uint flags;
    vec2 pan;
    uint capacity;
    uint stride; // in words
    uint triangle_capacity;
    uint coloring;
    uint width;
    float relief;
};
