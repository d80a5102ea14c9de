// Finds the nearest cube or triangle at each sample, with 64-bit atomics.
//
// A thread tests one sample of each pixel within a primitive's bounds. The first dispatch has as
// many threads for a primitive as a pixel has samples. It draws the small primitives and lists the
// others, for two indirect dispatches: one gives each a group, and one gives each many groups.
#version 450
#extension GL_EXT_shader_atomic_int64 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#extension GL_GOOGLE_include_directive : require

#include "draw_samples.glsl"

const uint SMALL = 0, MEDIUM = 1, LARGE = 2;
layout(constant_id = 2) const uint PASS = SMALL;

// Larger bounds would save work on the lists, and leave a few threads running longer.
const uint SMALL_PIXELS = 64, MEDIUM_PIXELS = 4096;
const uint THREADS = 128, GROUPS_FOR_LARGE = 128;
const uint GROUP_COLUMNS = 4, GROUP_ROWS = THREADS / SAMPLES / GROUP_COLUMNS;
const float BOUNDS_MARGIN = 0.01; // in pixels, for rounding

layout(local_size_x = THREADS) in;

layout(binding = 5) buffer Samples
{
    uint64_t samples[];
};

struct List {
    uvec3 groups; // of the dispatch that draws it
    uint count;
};

// The medium primitives are listed from the start of `listed`, and the large ones from its end.
layout(binding = 6) buffer Lists
{
    List lists[2];
    uint listed[];
};

uint place_in_list(uint pass, uint index)
{
    uint capacity = MESH ? SETTINGS.triangle_capacity : SETTINGS.capacity;
    return pass == MEDIUM ? index : capacity - 1 - index;
}

void add_to_list(uint pass, uint primitive)
{
    uint index = atomicAdd(lists[pass - MEDIUM].count, 1);
    listed[place_in_list(pass, index)] = primitive;
    atomicMax(lists[pass - MEDIUM].groups.x, min(index + 1, max_groups));
    if (index == 0) {
        lists[pass - MEDIUM].groups.y = pass == MEDIUM ? 1 : GROUPS_FOR_LARGE;
        lists[pass - MEDIUM].groups.z = 1;
    }
}

struct Primitive {
    uint index;
    vec3 offset;      // of a cube, from the eye
    mat3 seen;        // a triangle's corners
    uvec2 first, end; // of the pixels that it may cover in this band
};

Primitive primitive_at(uint index)
{
    Primitive primitive = Primitive(index, vec3(0), mat3(0), uvec2(0), uvec2(0));
    vec3 low, high; // in the camera's space
    bool is_wanted;
    if (MESH) {
        Triangle triangle = triangle_at(index);
        primitive.seen = seen_corners(triangle);
        low = min(min(primitive.seen[0], primitive.seen[1]), primitive.seen[2]);
        high = max(max(primitive.seen[0], primitive.seen[1]), primitive.seen[2]);
        is_wanted = triangle.is_drawn;
    } else {
        vec3 position = position_of(index);
        primitive.offset = from_eye(position);
        vec3 reach = vec3(view.size / 2) *
                     mat3(abs(SETTINGS.right), abs(SETTINGS.up), abs(SETTINGS.forward));
        low = to_camera(primitive.offset) - reach;
        high = to_camera(primitive.offset) + reach;
        is_wanted = is_drawn(position);
    }
    if (!is_wanted || high.z < view.near || !is_finite(high - low)) {
        return primitive;
    }
    vec2 inverse_z = 1 / vec2(max(low.z, view.near), high.z);
    Projection projection = projection();
    vec2 one =
        projection.origin + projection.scale * min(low.xy * inverse_z.x, low.xy * inverse_z.y);
    vec2 other =
        projection.origin + projection.scale * max(high.xy * inverse_z.x, high.xy * inverse_z.y);
    uvec2 band_first = uvec2(0, first_row);
    uvec2 band_end = uvec2(extent.x, first_row + rows);
    // The integers are clamped too, since an overflow above may have left NaN.
    primitive.end =
        min(uvec2(clamp(max(one, other) + 1 + BOUNDS_MARGIN, band_first, band_end)), band_end);
    primitive.first =
        min(uvec2(clamp(min(one, other) - BOUNDS_MARGIN, band_first, band_end)), primitive.end);
    return primitive;
}

void keep_nearest(uint index, float distance, uint id)
{
    if (distance >= view.near) {
        atomicMax(samples[index], packUint2x32(~uvec2(id, floatBitsToUint(distance))));
    }
}

// The ray is inside the cube from when it has entered the slabs of all three axes, until it leaves
// one.
void test_cube(Primitive cube, vec2 slope, uint index)
{
    vec3 ray = SETTINGS.forward + slope.x * SETTINGS.right + slope.y * SETTINGS.up;
    vec3 inverse = 1 / mix(ray, vec3(1e-20), lessThan(abs(ray), vec3(1e-20)));
    vec3 enters = cube.offset * inverse - view.size / 2 * abs(inverse);
    vec3 leaves = cube.offset * inverse + view.size / 2 * abs(inverse);
    float distance = max(max(enters.x, enters.y), enters.z);
    if (distance <= min(min(leaves.x, leaves.y), leaves.z)) {
        uint axis = distance == enters.x ? 0 : distance == enters.y ? 1 : 2;
        keep_nearest(index, distance, 4 * cube.index + axis);
    }
}

void test_triangle(Primitive triangle, vec2 slope, uint index)
{
    vec3 weights = corner_weights(triangle.seen, slope);
    float sum = weights.x + weights.y + weights.z;
    if (sum != 0 &&
        (all(greaterThanEqual(weights, vec3(0))) || all(lessThanEqual(weights, vec3(0))))) {
        keep_nearest(index, (triangle.seen * (weights / sum)).z, 4 * triangle.index);
    }
}

// Tests this thread's sample in the pixels at `start` and at each `step` from there.
void draw(Primitive primitive, uvec2 start, uvec2 step)
{
    uint which = gl_LocalInvocationID.x % SAMPLES;
    Projection projection = projection();
    for (uint y = primitive.first.y + start.y; y < primitive.end.y; y += step.y) {
        for (uint x = primitive.first.x + start.x; x < primitive.end.x; x += step.x) {
            vec2 slope = slope_at(projection, vec2(x, y) + sample_location(which));
            if (MESH) {
                test_triangle(primitive, slope, first_sample(uvec2(x, y)) + which);
            } else {
                test_cube(primitive, slope, first_sample(uvec2(x, y)) + which);
            }
        }
    }
}

void draw_or_list(uint index)
{
    Primitive primitive = primitive_at(index);
    uvec2 size = primitive.end - primitive.first;
    uint pixels = size.x * size.y;
    if (pixels > 0 && pixels <= SMALL_PIXELS) {
        draw(primitive, uvec2(0), uvec2(1));
    } else if (pixels > 0 && gl_LocalInvocationID.x % SAMPLES == 0) {
        add_to_list(pixels <= MEDIUM_PIXELS ? MEDIUM : LARGE, index);
    }
}

void main()
{
    uint place = gl_LocalInvocationID.x / SAMPLES;
    if (PASS == SMALL) {
        uint group = gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
        uint index = group * (THREADS / SAMPLES) + place;
        if (index < (MESH ? view.triangle_count : view.count)) {
            draw_or_list(index);
        }
        return;
    }
    uvec2 start =
        uvec2(place % GROUP_COLUMNS, place / GROUP_COLUMNS + gl_WorkGroupID.y * GROUP_ROWS);
    uvec2 step = uvec2(GROUP_COLUMNS, gl_NumWorkGroups.y * GROUP_ROWS);
    uint count = lists[PASS == MEDIUM ? 0 : 1].count;
    for (uint i = gl_WorkGroupID.x; i < count; i += gl_NumWorkGroups.x) {
        draw(primitive_at(listed[place_in_list(PASS, i)]), start, step);
    }
}
