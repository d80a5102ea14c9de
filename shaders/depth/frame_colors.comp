// Colours a depth map's pixels from a second camera, in two passes.
//
// The first draws each point, as large as its pixel is, into a Z buffer of the colour camera. The
// second drops the points that are hidden there, and gives the others their colour.
#version 450
#extension GL_GOOGLE_include_directive : require

#include "frame.glsl"
#include "lens.glsl"

// Half the width of a point, in its pixel's widths and, at most, in cells. The first is just under
// a half, so that a point which covers one cell exactly does not touch the next.
const float HALF_WIDTH = 0.49, MAX_HALF_CELLS = 8;

layout(constant_id = 0) const bool LOOKS_UP = false;

layout(binding = 0) readonly buffer Rays
{
    vec2 rays[];
};
layout(binding = 4) buffer ZBuffer
{
    uint z_buffer[]; // the bits of positive floats, which order as the floats do
};
layout(binding = 5) readonly buffer Picture
{
    uint picture[];
};
layout(binding = 6) writeonly buffer Colors
{
    uint colors[];
};

layout(push_constant) uniform Push
{
    vec4 to_color_camera[3];
    Lens lens; // of the colour camera
    uint pixel_count;
    float depth_focal_length;
    uint cell_pixels; // the side of a cell of the Z buffer
};

uvec2 cells()
{
    return (lens.size + cell_pixels - 1) / cell_pixels;
}

void draw(vec2 place, float depth, float z)
{
    vec2 half_cells = HALF_WIDTH * depth / depth_focal_length * abs(lens.focal_length) / z;
    half_cells = min(half_cells / cell_pixels, MAX_HALF_CELLS);
    vec2 low = max(floor(place / cell_pixels - half_cells), 0);
    vec2 high = min(floor(place / cell_pixels + half_cells), vec2(cells() - 1));
    if (!all(lessThanEqual(low, high))) {
        return;
    }
    for (uint y = uint(low.y); y <= uint(high.y); y++) {
        for (uint x = uint(low.x); x <= uint(high.x); x++) {
            atomicMin(z_buffer[y * cells().x + x], floatBitsToUint(z));
        }
    }
}

// On a slope, a point's own neighbours are nearer than it is. So what is in front hides the point
// only if the depth camera sees the two more than a pixel apart.
bool is_hidden(vec2 place, vec3 point)
{
    uvec2 cell = uvec2(place) / cell_pixels;
    float front_z = min(uintBitsToFloat(z_buffer[cell.y * cells().x + cell.x]), point.z);
    vec3 depth_camera = transformed(to_color_camera, vec4(0, 0, 0, 1));
    vec3 to_point = normalize(point - depth_camera);
    vec3 to_front = normalize(point * (front_z / point.z) - depth_camera);
    float focal_length = min(depth_focal_length, abs(lens.focal_length.x));
    return distance(to_point, to_front) * focal_length > 1;
}

void main()
{
    uint pixel = gl_GlobalInvocationID.x;
    float depth = pixel < pixel_count ? depths[pixel] : 0;
    if (depth == 0) {
        return;
    }
    vec3 point = transformed(to_color_camera, vec4(rays[pixel] * depth, depth, 1));
    vec2 place;
    bool in_view = project(lens, point, place);
    if (!LOOKS_UP) {
        if (in_view) {
            draw(place, depth, point.z);
        }
    } else if (in_view && is_in_image(lens, place) && !is_hidden(place, point)) {
        colors[pixel] = picture[pixel_at(lens, place)];
    } else {
        leave_out(pixel);
    }
}
