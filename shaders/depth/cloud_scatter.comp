// The second pass of a point cloud: turns the depths that are not 0 into points, in pixel order.
//
// A group packs its tile's points in shared memory, and then stores them so that neighbouring
// threads write neighbouring floats: over the bus, scattered stores are far slower.
#version 450
#extension GL_GOOGLE_include_directive : require

#include "../array/scan_tile.glsl"

const uint TILE_PIXELS = 1024; // a vector of depths for each thread
const uint LINE_WORDS = 32;

layout(binding = 1) readonly buffer Ends
{
    uint tile_ends[]; // how many points there are, up to the end of each tile
};
layout(binding = 2) writeonly buffer Points
{
    float points[]; // the window: the part of the output that one binding holds
};
layout(binding = 3) readonly buffer Colors
{
    uint colors[];
};
layout(binding = 4) writeonly buffer PointColors
{
    uint point_colors[];
};

layout(push_constant) uniform Push
{
    vec4 pose[3]; // rows
    vec2 focal_length;
    vec2 centre;
    uint first_pixel;
    uint pixel_count;
    uint width;
    uint window_first;
    uint window_count;
    uint has_colors;
};

shared float packed_points[3 * TILE_PIXELS];
shared uint packed_pixels[TILE_PIXELS];

void pack(uint place, uint index, float depth)
{
    uint pixel = first_pixel + index;
    vec2 ray = (vec2(pixel % width, pixel / width) - centre) / focal_length;
    unrolled_for (uint axis = 0; axis < 3; axis++) {
        packed_points[3 * place + axis] = dot(pose[axis], vec4(ray * depth, depth, 1));
    }
    packed_pixels[place] = index;
}

// Returns the first word that this thread stores. Each subgroup's store then lies within one cache
// line, wherever the tile's points begin, and so crosses the bus as one packet.
uint first_word(uint start)
{
    uint word = start / LINE_WORDS * LINE_WORDS + gl_LocalInvocationID.x;
    return word < start ? word + gl_WorkGroupSize.x : word;
}

void main()
{
    load_tile(pixel_count);
    uvec4 depths = vectors[0];
    vectors[0] = min(depths, 1);
    uint total;
    uint earlier = scan_tile(total);
    unrolled_for (uint i = 0; i < 4; i++) {
        if (depths[i] != 0) {
            pack(earlier + vectors[0][i], 4 * input_index(0) + i, uintBitsToFloat(depths[i]));
        }
    }
    barrier();

    uint tile = first_pixel / TILE_PIXELS + gl_WorkGroupID.x;
    uint tile_start = tile_ends[tile] - total;
    uint window_end = window_first + window_count;
    uint start = clamp(tile_start, window_first, window_end) - window_first;
    uint end = clamp(tile_start + total, window_first, window_end) - window_first;
    uint shift = window_first - tile_start; // from a place in the window to one in the tile

    for (uint word = first_word(3 * start); word < 3 * end; word += gl_WorkGroupSize.x) {
        points[word] = packed_points[word + 3 * shift];
    }
    if (has_colors != 0) {
        for (uint word = first_word(start); word < end; word += gl_WorkGroupSize.x) {
            point_colors[word] = colors[packed_pixels[word + shift]];
        }
    }
}
