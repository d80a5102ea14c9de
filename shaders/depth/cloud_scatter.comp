// The last pass of a point cloud: turns the depths that are not 0 into points, in pixel order, or
// into those points' normals.
//
// A group packs its tile's points in shared memory, and then stores them so that neighbouring
// threads write neighbouring floats: over the bus, scattered stores are far slower.
#version 450
#extension GL_GOOGLE_include_directive : require

#include "../array/scan_tile.glsl"

const uint TILE_PIXELS = 1024; // a vector of depths for each thread
const uint LINE_WORDS = 32;
const float CLIFF = 3; // a neighbour this many times as far as the opposite one is another surface

// With either of these, the whole map is bound.
layout(constant_id = 8) const bool HAS_RAYS = false;
layout(constant_id = 9) const bool NORMALS = false;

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
layout(binding = 5) readonly buffer Rays
{
    vec2 rays[];
};
layout(binding = 6) writeonly buffer Count
{
    uint point_count; // an empty binding, which drops the write, if it is not wanted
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
    uint last_tile;
};

shared float packed_points[3 * TILE_PIXELS];
shared uint packed_pixels[TILE_PIXELS];

vec3 point_of(uint pixel, float depth)
{
    vec2 ray =
        HAS_RAYS ? rays[pixel] : (vec2(pixel % width, pixel / width) - centre) / focal_length;
    return vec3(ray * depth, depth);
}

vec3 posed(vec4 vector)
{
    return vec3(dot(pose[0], vector), dot(pose[1], vector), dot(pose[2], vector));
}

// The vector from a point to a neighbour, in units of its depth, or zero if there is no neighbour.
vec3 step_to(bool exists, uint neighbour, vec3 point)
{
    float depth = exists ? uintBitsToFloat(input_words[neighbour]) : 0;
    return depth != 0 ? (point_of(neighbour, depth) - point) / point.z : vec3(0);
}

// The surface's direction along a row or a column. At a cliff only the nearer neighbour counts, and
// with no neighbour the surface is taken to run along `axis`.
vec3 tangent(uint pixel, vec3 point, uint at, uint extent, uint pitch, vec3 axis)
{
    vec3 ahead = step_to(at + 1 < extent, pixel + pitch, point);
    vec3 behind = -step_to(at > 0, pixel - pitch, point);
    float shorter = min(length(ahead), length(behind));
    float longer = max(length(ahead), length(behind));
    if (shorter > 0 && longer > CLIFF * shorter) {
        return length(ahead) < length(behind) ? ahead : behind;
    }
    return longer > 0 ? ahead + behind : axis;
}

vec3 normal_of(uint pixel, vec3 point)
{
    vec3 across = tangent(pixel, point, pixel % width, width, 1, vec3(1, 0, 0));
    vec3 down = tangent(pixel, point, pixel / width, pixel_count / width, width, vec3(0, 1, 0));
    vec3 sight = normalize(posed(vec4(point / point.z, 0)));
    vec3 normal = cross(normalize(posed(vec4(across, 0))), normalize(posed(vec4(down, 0))));
    return length(normal) > 1e-6 ? normalize(faceforward(normal, sight, normal)) : -sight;
}

void pack(uint place, uint index, float depth)
{
    vec3 point = point_of(first_pixel + index, depth);
    vec3 result = NORMALS ? normal_of(index, point) : posed(vec4(point, 1));
    unrolled_for (uint axis = 0; axis < 3; axis++) {
        packed_points[3 * place + axis] = result[axis];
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
    if (gl_GlobalInvocationID.x == 0) {
        point_count = tile_ends[last_tile];
    }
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
