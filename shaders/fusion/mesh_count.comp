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

shared uint edge_bits[EDGE_WORDS];
shared uint triangle_count;

bool has_vertex(ivec3 voxel, uint axis)
{
    if ((distance_at(voxel) < 0) == (distance_at(voxel + along(axis)) < 0)) {
        return false;
    }
    bool used = false;
    for (int i = 0; i < 4 && !used; i++) {
        used = case_of(voxel - (i & 1) * along((axis + 1) % 3) -
                       (i >> 1) * along((axis + 2) % 3)) != 0;
    }
    return used;
}

void main()
{
    uint thread = gl_LocalInvocationID.x;
    for_each_group_item (block, block_count()) {
        load_tile(block);
        if (thread < EDGE_WORDS) {
            edge_bits[thread] = 0;
        } else if (thread == EDGE_WORDS) {
            triangle_count = 0;
        }
        barrier();

        uint triangles = 0;
        for (uint number = thread; number < BLOCK_VOXELS; number += THREADS) {
            triangles += case_digit(cases[case_of(voxel_in_block(number))], 0);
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
