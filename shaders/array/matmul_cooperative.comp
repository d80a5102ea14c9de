// C = A B from float16, summed in float32 on cooperative matrices. Each subgroup keeps a part of
// its group's tile, as squares of 16x16. The next slices wait in registers while these are
// multiplied.
#version 450
#pragma use_vulkan_memory_model
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_GOOGLE_include_directive : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_NV_cooperative_matrix : require

#include "matrices.glsl"

const uint SQUARE = 16;
const uint SQUARES_M = PART_M / SQUARE;
const uint SQUARES_N = PART_N / SQUARE;
const uint A_FETCHES = TILE_M * TILE_K / 8 / THREADS;
const uint B_FETCHES = TILE_N * TILE_K / 8 / THREADS;

// In vectors of eight halves. The padding spreads a square's rows over the banks.
const uint A_STRIDE = TILE_K / 8 + 1;
const uint B_STRIDE = TILE_N / 8 + 1;
const uint B_START = TILE_M * A_STRIDE;

shared uvec4 slices[B_START + TILE_K * B_STRIDE];

#define Halves fcoopmatNV<16, gl_ScopeSubgroup, 16, 16>
#define Floats fcoopmatNV<32, gl_ScopeSubgroup, 16, 16>

uvec4 a_fetched[A_FETCHES];
uvec4 b_fetched[B_FETCHES];

void fetch(uvec2 corner, uint k)
{
    unrolled_for (uint i = 0; i < A_FETCHES; i++) {
        uint vector = i * THREADS + gl_LocalInvocationID.x;
        a_fetched[i] =
            load_vector(true, corner.y + vector / (TILE_K / 8), k + vector % (TILE_K / 8) * 8);
    }
    unrolled_for (uint i = 0; i < B_FETCHES; i++) {
        uint vector = i * THREADS + gl_LocalInvocationID.x;
        b_fetched[i] =
            load_vector(false, k + vector / (TILE_N / 8), corner.x + vector % (TILE_N / 8) * 8);
    }
}

void store_slices()
{
    unrolled_for (uint i = 0; i < A_FETCHES; i++) {
        uint vector = i * THREADS + gl_LocalInvocationID.x;
        slices[vector / (TILE_K / 8) * A_STRIDE + vector % (TILE_K / 8)] = a_fetched[i];
    }
    unrolled_for (uint i = 0; i < B_FETCHES; i++) {
        uint vector = i * THREADS + gl_LocalInvocationID.x;
        slices[B_START + vector / (TILE_N / 8) * B_STRIDE + vector % (TILE_N / 8)] = b_fetched[i];
    }
}

// Stores a square of C. One that may cross an edge goes through shared memory, which the slices no
// longer need.
void store(uint row, uint column, Floats sum)
{
    if (EDGES == WHOLE_TILES) {
        coopMatStoreNV(sum, c_floats, index_of(c, row, column), c.stride, false);
        return;
    }
    uint staging = gl_SubgroupID * SQUARE * SQUARE / 4;
    coopMatStoreNV(sum, slices, staging, SQUARE / 4, false);
    barrier();
    for (uint i = gl_SubgroupInvocationID; i < SQUARE * SQUARE; i += gl_SubgroupSize) {
        if (in_bounds(c, row + i / SQUARE, column + i % SQUARE)) {
            c_floats[index_of(c, row + i / SQUARE, column + i % SQUARE)] =
                uintBitsToFloat(slices[staging + i / 4][i % 4]);
        }
    }
    barrier();
}

void main()
{
    uvec2 corner = gl_WorkGroupID.xy * uvec2(TILE_N, TILE_M);
    uvec2 part = uvec2(gl_SubgroupID % (TILE_N / PART_N) * PART_N,
                       gl_SubgroupID / (TILE_N / PART_N) * PART_M);
    Floats sums[SQUARES_M * SQUARES_N];
    unrolled_for (uint i = 0; i < SQUARES_M * SQUARES_N; i++) {
        sums[i] = Floats(0.0);
    }
    fetch(corner, 0);
    store_slices();
    barrier();
    for (uint k = 0; k < a.columns; k += TILE_K) {
        fetch(corner, k + TILE_K < a.columns ? k + TILE_K : k); // the last fetch is never used
        unrolled_for (uint step = 0; step < TILE_K; step += SQUARE) {
            Halves left[SQUARES_M];
            unrolled_for (uint i = 0; i < SQUARES_M; i++) {
                coopMatLoadNV(left[i], slices, (part.y + i * SQUARE) * A_STRIDE + step / 8,
                              A_STRIDE, false);
            }
            unrolled_for (uint j = 0; j < SQUARES_N; j++) {
                Halves right;
                coopMatLoadNV(right, slices, B_START + step * B_STRIDE + (part.x + j * SQUARE) / 8,
                              B_STRIDE, false);
                unrolled_for (uint i = 0; i < SQUARES_M; i++) {
                    sums[i * SQUARES_N + j] =
                        coopMatMulAddNV(left[i], right, sums[i * SQUARES_N + j]);
                }
            }
        }
        barrier();
        store_slices();
        barrier();
    }

    unrolled_for (uint i = 0; i < SQUARES_M * SQUARES_N; i++) {
        store(corner.y + part.y + i / SQUARES_N * SQUARE,
              corner.x + part.x + i % SQUARES_N * SQUARE, sums[i]);
    }
}
