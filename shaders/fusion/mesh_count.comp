// Marks each block's edges that have a vertex, and counts its vertices and its triangles.
#version 450
#extension GL_GOOGLE_include_directive : require

#include "mesh.glsl"

layout(binding = 2) writeonly buffer Edges
{
    EdgeWord edges[];
};
layout(binding = 3) readonly buffer Cases
{
    uvec2 cases[256];
};
layout(binding = 4) writeonly buffer VertexCounts
{
    uint vertex_counts[];
};
layout(binding = 5) writeonly buffer TriangleCounts
{
    uint triangle_counts[];
};

// The cubes from -1 to 7, which are those that the block's edges touch.
const uint CUBES_SIDE = BLOCK_SIDE + 1;

shared uint cube_cases[CUBES_SIDE * CUBES_SIDE * CUBES_SIDE];
shared uint edge_bits[EDGE_WORDS];
shared uint triangle_count;

uint case_at(ivec3 cube)
{
    return cube_cases[cube.x + 1 + CUBES_SIDE * (cube.y + 1 + CUBES_SIDE * (cube.z + 1))];
}

bool has_vertex(ivec3 voxel, uint axis)
{
    ivec3 u = along((axis + 1) % 3), v = along((axis + 2) % 3);
    uint cases_around =
        case_at(voxel) | case_at(voxel - u) | case_at(voxel - v) | case_at(voxel - u - v);
    return cases_around != 0 && (distance_at(voxel) < 0) != (distance_at(voxel + along(axis)) < 0);
}

void main()
{
    uint thread = gl_LocalInvocationID.x;
    for_each_group_item (block, block_count()) {
        load_tile(block);
        for (uint i = thread; i < cube_cases.length(); i += THREADS) {
            uvec3 cube = uvec3(i, i / CUBES_SIDE, i / (CUBES_SIDE * CUBES_SIDE)) % CUBES_SIDE;
            cube_cases[i] = case_of(ivec3(cube) - 1);
        }
        if (thread < EDGE_WORDS) {
            edge_bits[thread] = 0;
        } else if (thread == EDGE_WORDS) {
            triangle_count = 0;
        }
        barrier();

        uint triangles = 0;
        for (uint number = thread; number < BLOCK_VOXELS; number += THREADS) {
            triangles += case_digit(cases[case_at(voxel_in_block(number))], 0);
        }
        atomicAdd(triangle_count, triangles);
        for (uint edge = thread; edge < 3 * BLOCK_VOXELS; edge += THREADS) {
            if (has_vertex(voxel_in_block(edge), edge / BLOCK_VOXELS)) {
                atomicOr(edge_bits[edge / 32], 1u << edge % 32);
            }
        }
        barrier();

        if (thread <= EDGE_WORDS) {
            uint earlier = 0;
            for (uint i = 0; i < thread; i++) {
                earlier += bitCount(edge_bits[i]);
            }
            if (thread < EDGE_WORDS) {
                edges[block * EDGE_WORDS + thread] = EdgeWord(edge_bits[thread], earlier);
            } else {
                vertex_counts[block] = earlier;
                triangle_counts[block] = triangle_count;
            }
        }
    }
}
