// C = A B from float16, summed in float32 on cooperative matrices. Each subgroup keeps a part of
// its group's tile, as fragments of the shape that the device multiplies. The next slices wait in
// registers while these are multiplied, and replace them as soon as their last fragments are
// loaded.
#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_KHR_shader_subgroup_basic : require

#define M_ID 8
#define N_ID 9
#define K_ID 10
#include "cooperative.glsl"

#include "matrices.glsl"

// Each is a multiple of 8.
layout(constant_id = M_ID) const uint FRAGMENT_M = 16;
layout(constant_id = N_ID) const uint FRAGMENT_N = 16;
layout(constant_id = K_ID) const uint FRAGMENT_K = 16;

const uint FRAGMENTS_M = PART_M / FRAGMENT_M;
const uint FRAGMENTS_N = PART_N / FRAGMENT_N;
const uint A_FETCHES = TILE_M * TILE_K / 8 / THREADS;
const uint B_FETCHES = TILE_N * TILE_K / 8 / THREADS;

// In vectors of eight halves. The padding spreads a fragment's rows over the banks.
const uint A_STRIDE = TILE_K / 8 + 1;
const uint B_STRIDE = TILE_N / 8 + 1;
const uint B_START = TILE_M * A_STRIDE;

shared uvec4 slices[B_START + TILE_K * B_STRIDE];

spirv_instruction(id = OP_MATRIX_LOAD) MatrixA
    load_a(spirv_by_reference uvec4 first, uint order, uint stride, spirv_literal int access,
           int scope);
spirv_instruction(id = OP_MATRIX_LOAD) MatrixB
    load_b(spirv_by_reference uvec4 first, uint order, uint stride, spirv_literal int access,
           int scope);
spirv_instruction(id = OP_MATRIX_STORE) void store_shared(spirv_by_reference uvec4 first,
                                                          Accumulator, uint order, uint stride,
                                                          spirv_literal int access, int scope);
spirv_instruction(id = OP_MATRIX_STORE) void store_floats(spirv_by_reference float first,
                                                          Accumulator, uint order, uint stride);

uvec4 a_fetched[A_FETCHES];
uvec4 b_fetched[B_FETCHES];

void fetch(uvec2 corner, uint k)
{
    k = k < a.columns ? k : 0; // slices past the end are never multiplied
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

// Stores a fragment of C. One that may cross an edge goes through shared memory, which the slices
// no longer need.
void store(uint row, uint column, Accumulator sum)
{
    if (EDGES == WHOLE_TILES) {
        store_floats(c_floats[index_of(c, row, column)], sum, ROW_MAJOR, c.stride);
        return;
    }
    uint staging = gl_SubgroupID * FRAGMENT_M * FRAGMENT_N / 4;
    store_shared(slices[staging], sum, ROW_MAJOR, FRAGMENT_N / 4, SHARED_WRITE, gl_ScopeWorkgroup);
    barrier();
    for (uint i = gl_SubgroupInvocationID; i < FRAGMENT_M * FRAGMENT_N; i += gl_SubgroupSize) {
        if (in_bounds(c, row + i / FRAGMENT_N, column + i % FRAGMENT_N)) {
            c_floats[index_of(c, row + i / FRAGMENT_N, column + i % FRAGMENT_N)] =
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
    Accumulator sums[FRAGMENTS_M * FRAGMENTS_N];
    unrolled_for (uint i = 0; i < FRAGMENTS_M * FRAGMENTS_N; i++) {
        sums[i] = filled_with(0);
    }
    fetch(corner, 0);
    store_slices();
    barrier();
    fetch(corner, TILE_K);
    for (uint k = 0; k < a.columns; k += TILE_K) {
        unrolled_for (uint step = 0; step < TILE_K; step += FRAGMENT_K) {
            MatrixA left[FRAGMENTS_M];
            MatrixB right[FRAGMENTS_N];
            unrolled_for (uint i = 0; i < FRAGMENTS_M; i++) {
                left[i] = load_a(slices[(part.y + i * FRAGMENT_M) * A_STRIDE + step / 8], ROW_MAJOR,
                                 A_STRIDE, SHARED_READ, gl_ScopeWorkgroup);
            }
            unrolled_for (uint j = 0; j < FRAGMENTS_N; j++) {
                right[j] = load_b(slices[B_START + step * B_STRIDE + (part.x + j * FRAGMENT_N) / 8],
                                  ROW_MAJOR, B_STRIDE, SHARED_READ, gl_ScopeWorkgroup);
            }
            if (step == TILE_K - FRAGMENT_K) {
                barrier();
                store_slices();
                fetch(corner, k + 2 * TILE_K);
            }
            unrolled_for (uint i = 0; i < FRAGMENTS_M; i++) {
                unrolled_for (uint j = 0; j < FRAGMENTS_N; j++) {
                    sums[i * FRAGMENTS_N + j] =
                        multiply_add(left[i], right[j], sums[i * FRAGMENTS_N + j]);
                }
            }
        }
        barrier();
    }

    unrolled_for (uint i = 0; i < FRAGMENTS_M * FRAGMENTS_N; i++) {
        store(corner.y + part.y + i / FRAGMENTS_N * FRAGMENT_M,
              corner.x + part.x + i % FRAGMENTS_N * FRAGMENT_N, sums[i]);
    }
}
