// Writes each cube's triangles, as indices of the vertices on its edges.
#version 450
#extension GL_GOOGLE_include_directive : require

#include "mesh.glsl"

const uint RUN = 16; // cubes whose triangles one thread adds up

layout(binding = 2) readonly buffer Edges
{
    EdgeWord edges[];
};
layout(binding = 3) readonly buffer Cases
{
    uvec2 cases[256];
};
layout(binding = 4) readonly buffer VertexStarts
{
    uint vertex_starts[];
};
layout(binding = 5) readonly buffer TriangleStarts
{
    uint triangle_starts[];
};
layout(binding = 6) writeonly buffer Triangles
{
    uint corners[]; // drops the writes past its end
};

shared uint cube_counts[BLOCK_VOXELS];
shared uint run_counts[BLOCK_VOXELS / RUN];

// A cube's edge is numbered 4 * axis, plus its offsets along the next two axes as bits.
uint vertex_on(ivec3 cube, uint cube_edge)
{
    uint axis = cube_edge / 4;
    ivec3 owner = cube + int(cube_edge & 1) * along((axis + 1) % 3) +
                  int(cube_edge >> 1 & 1) * along((axis + 2) % 3);
    uint block = block_of(owner);
    uint edge = axis * BLOCK_VOXELS + number_in_block(owner);
    return vertex_starts[block] + vertex_in_block(edges[block * EDGE_WORDS + edge / 32], edge);
}

uint triangles_before(uint number)
{
    uint count = 0;
    for (uint run = 0; run < number / RUN; run++) {
        count += run_counts[run];
    }
    for (uint i = number / RUN * RUN; i < number; i++) {
        count += cube_counts[i];
    }
    return count;
}

void main()
{
    uint thread = gl_LocalInvocationID.x;
    for_each_group_item (block, block_count()) {
        if (triangle_starts[block] == triangle_starts[block + 1]) {
            continue;
        }
        load_tile(block);
        for (uint number = thread; number < BLOCK_VOXELS; number += THREADS) {
            cube_counts[number] = case_digit(cases[case_of(voxel_in_block(number))], 0);
        }
        barrier();
        if (thread < run_counts.length()) {
            uint count = 0;
            for (uint i = 0; i < RUN; i++) {
                count += cube_counts[thread * RUN + i];
            }
            run_counts[thread] = count;
        }
        barrier();

        for (uint number = thread; number < BLOCK_VOXELS; number += THREADS) {
            if (cube_counts[number] > 0) {
                ivec3 cube = voxel_in_block(number);
                uvec2 digits = cases[case_of(cube)];
                uint first = 3 * (triangle_starts[block] + triangles_before(number));
                for (uint i = 0; i < 3 * cube_counts[number]; i++) {
                    corners[first + i] = vertex_on(cube, case_digit(digits, 1 + i));
                }
            }
        }
    }
}
