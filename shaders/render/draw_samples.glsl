// What the compute rasteriser's kernels share: the band of the picture that they work on, and the
// rays through its samples.
//
// A sample is 64 bits. The high word is the inverted distance of what it shows, and the low word is
// the inverted id of that: four times a cube's or a triangle's index, plus a face's axis. So the
// greatest value is the nearest, the first of equals wins, and zero is the background.

#include "../unrolled.glsl"
#include "draw_scene.glsl"

layout(constant_id = 0) const uint SAMPLES = 8; // of a pixel: 4 or 8
layout(constant_id = 1) const bool MESH = false;

layout(push_constant) uniform Push
{
    vec3 background;
    float brightest; // that the picture's format holds
    uvec2 extent;
    uint first_row;
    uint rows;
    uint max_groups;
};

// Vulkan's standard sample locations, in sixteenths of a pixel: a hexadecimal digit for each.
vec2 sample_location(uint index)
{
    uvec2 digits = SAMPLES == 8 ? uvec2(0xfb135d79, 0x1f7d39b5) : uvec2(0xa2e6, 0xea62);
    return vec2(digits >> 4 * index & 0xf) / 16;
}

uint first_sample(uvec2 pixel)
{
    return ((pixel.y - first_row) * extent.x + pixel.x) * SAMPLES;
}

// A place in the picture, in pixels, is `origin` plus `scale` times the camera's (x, y) / z.
struct Projection {
    vec2 origin, scale, inverse_scale;
};

Projection projection()
{
    precise vec2 origin = (1 + SETTINGS.pan) * extent * 0.5;
    precise vec2 scale = lens() * extent * 0.5;
    return Projection(origin, scale, 1 / scale);
}

// The (x, y) / z of the ray through a place.
vec2 slope_at(Projection projection, vec2 place)
{
    precise vec2 slope = (place - projection.origin) * projection.inverse_scale;
    return slope;
}

mat3 seen_corners(Triangle triangle)
{
    return mat3(to_camera(triangle.corners[0]), to_camera(triangle.corners[1]),
                to_camera(triangle.corners[2]));
}

// Barycentric coordinates where a ray meets a triangle's plane, not yet divided by their sum.
//
// The corners are sheared until the ray is the z axis, as in Woop, Benthin and Wald's watertight
// test. Two triangles then get opposite values for the edge that they share, so no ray slips
// between them, and a corner behind the eye needs no clipping.
vec3 corner_weights(mat3 seen, vec2 slope)
{
    precise vec2 a = seen[0].xy - slope * seen[0].z;
    precise vec2 b = seen[1].xy - slope * seen[1].z;
    precise vec2 c = seen[2].xy - slope * seen[2].z;
    precise vec3 weights =
        vec3(b.x * c.y - b.y * c.x, c.x * a.y - c.y * a.x, a.x * b.y - a.y * b.x);
    return weights;
}
