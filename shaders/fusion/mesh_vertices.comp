// Writes a vertex where each marked edge crosses the surface, with its normal and its colour.
#version 450
#extension GL_GOOGLE_include_directive : require

#include "mesh.glsl"

// A vertex stays this share of an edge from its ends, so that no triangle has two equal corners.
const float END_MARGIN = 1.0 / 512;
const vec3 GREY = vec3(0.75);

layout(binding = 2) readonly buffer Edges
{
    EdgeWord edges[];
};
layout(binding = 3) readonly buffer VertexStarts
{
    uint vertex_starts[];
};
layout(binding = 4) readonly buffer ColorSums
{
    uvec2 color_sums[];
};

// Each of these three drops the writes past its end, and may be empty.
layout(binding = 5) writeonly buffer Vertices
{
    float vertices[];
};
layout(binding = 6) writeonly buffer Normals
{
    float normals[];
};
layout(binding = 7) writeonly buffer Colors
{
    uint colors[];
};

// By central differences, or by one-sided ones beside a voxel that was not observed.
vec3 gradient_at(ivec3 voxel)
{
    vec3 gradient;
    for (uint axis = 0; axis < 3; axis++) {
        vec2 ends = vec2(distance_at(voxel - along(axis)), distance_at(voxel + along(axis)));
        bvec2 seen = lessThan(ends, vec2(UNSEEN));
        ends = mix(vec2(distance_at(voxel)), ends, seen);
        gradient[axis] = (ends.y - ends.x) / (all(seen) ? 2 : 1);
    }
    return gradient;
}

// The mean colour and 1, or all zero for a voxel that has none.
vec4 color_at(ivec3 voxel)
{
    uint at = block_of(voxel) * BLOCK_VOXELS + number_in_block(voxel);
    uint weight = voxels[at].weights >> 16;
    return weight > 0 ? vec4(vec3(unpack_color_sums(color_sums[at])) / (255 * weight), 1) : vec4(0);
}

void write_vertex(uint vertex, ivec3 corner, ivec3 from, uint axis)
{
    ivec3 to = from + along(axis);
    float share = distance_at(from) / (distance_at(from) - distance_at(to));
    share = clamp(share, END_MARGIN, 1 - END_MARGIN);
    vec3 position = (vec3(corner + from) + (0.5 + share * along(axis))) * header.cell_size;
    vec3 gradient = mix(gradient_at(from), gradient_at(to), share);
    vec3 normal = length(gradient) > 0 ? normalize(gradient)
                                       : along(axis) * (distance_at(from) < 0 ? 1.0 : -1.0);
    for (uint i = 0; i < 3; i++) {
        vertices[3 * vertex + i] = position[i];
        normals[3 * vertex + i] = normal[i];
    }
    vec4 color = mix(color_at(from), color_at(to), share);
    colors[vertex] = packUnorm4x8(vec4(color.a > 0 ? color.rgb / color.a : GREY, 1));
}

void main()
{
    for_each_group_item (block, block_count()) {
        if (vertex_starts[block] == vertex_starts[block + 1]) {
            continue;
        }
        load_tile(block);
        for (uint edge = gl_LocalInvocationID.x; edge < 3 * BLOCK_VOXELS; edge += THREADS) {
            EdgeWord word = edges[block * EDGE_WORDS + edge / 32];
            if ((word.bits >> edge % 32 & 1) != 0) {
                write_vertex(vertex_starts[block] + vertex_in_block(word, edge),
                             cell_at(block) * BLOCK_SIDE, voxel_in_block(edge),
                             edge / BLOCK_VOXELS);
            }
        }
    }
}
