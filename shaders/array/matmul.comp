// C = A B in float32, with each thread keeping a part of its group's tile in registers.
//
// The group walks along K. While it multiplies one pair of slices from shared memory, it fetches
// the next into registers, and then stores that in the other half of shared memory: one barrier a
// step.
#version 450
#extension GL_GOOGLE_include_directive : require

#include "matrices.glsl"

const uint PATCH_N = 8;
const uint THREADS_M = TILE_M / PART_M;
const uint THREADS_N = TILE_N / PART_N;
const uint A_FETCHES = TILE_M * TILE_K / 4 / THREADS;
const uint B_FETCHES = TILE_N * TILE_K / 4 / THREADS;

// A's slice is stored transposed. The padding spreads those stores over the banks.
const uint A_STRIDE = TILE_M / 4 + 1;
shared vec4 a_slices[2][TILE_K * A_STRIDE];
shared vec4 b_slices[2][TILE_K * TILE_N / 4];

vec4 a_fetched[A_FETCHES];
vec4 b_fetched[B_FETCHES];
vec4 a_factors[2][PART_M / 4];
vec4 b_factors[2][PART_N / 4];
vec4 sums[PART_M][PART_N / 4];

vec4 load_floats(bool from_a, uint row, uint column)
{
    if (!HALVES) {
        return uintBitsToFloat(load_vector(from_a, row, column));
    }
    vec4 floats;
    unrolled_for (uint i = 0; i < 4; i++) {
        floats[i] = unpackHalf2x16(load_bits(from_a, row, column + i)).x;
    }
    return floats;
}

void fetch(uvec2 corner, uint k)
{
    unrolled_for (uint i = 0; i < A_FETCHES; i++) {
        uint vector = i * THREADS + gl_LocalInvocationID.x;
        a_fetched[i] =
            load_floats(true, corner.y + vector / (TILE_K / 4), k + vector % (TILE_K / 4) * 4);
    }
    unrolled_for (uint i = 0; i < B_FETCHES; i++) {
        uint vector = i * THREADS + gl_LocalInvocationID.x;
        b_fetched[i] =
            load_floats(false, k + vector / (TILE_N / 4), corner.x + vector % (TILE_N / 4) * 4);
    }
}

void store_slices(uint side)
{
    unrolled_for (uint i = 0; i < A_FETCHES; i++) {
        uint vector = i * THREADS + gl_LocalInvocationID.x;
        uint row = vector / (TILE_K / 4);
        unrolled_for (uint j = 0; j < 4; j++) {
            a_slices[side][(vector % (TILE_K / 4) * 4 + j) * A_STRIDE + row / 4][row % 4] =
                a_fetched[i][j];
        }
    }
    unrolled_for (uint i = 0; i < B_FETCHES; i++) {
        b_slices[side][i * THREADS + gl_LocalInvocationID.x] = b_fetched[i];
    }
}

// A thread's part is made of 4x4 squares, spaced so that neighbouring threads read neighbouring
// vectors. This reads its share of one column of A and one row of B.
void read_factors(uint side, uint k, uvec2 thread_xy)
{
    unrolled_for (uint i = 0; i < PART_M / 4; i++) {
        a_factors[k % 2][i] = a_slices[side][k * A_STRIDE + i * THREADS_M + thread_xy.y];
    }
    unrolled_for (uint j = 0; j < PART_N / 4; j++) {
        b_factors[k % 2][j] = b_slices[side][k * TILE_N / 4 + j * THREADS_N + thread_xy.x];
    }
}

void multiply(uint k)
{
    unrolled_for (uint i = 0; i < PART_M; i++) {
        unrolled_for (uint j = 0; j < PART_N / 4; j++) {
            sums[i][j] = fma(vec4(a_factors[k % 2][i / 4][i % 4]), b_factors[k % 2][j], sums[i][j]);
        }
    }
}

void store(uint row, uint column, vec4 sum)
{
    uint index = index_of(c, row, column);
    if (EDGES == RAGGED) {
        unrolled_for (uint i = 0; i < 4; i++) {
            if (in_bounds(c, row, column + i)) {
                c_floats[index + i] = accumulate ? c_floats[index + i] + sum[i] : sum[i];
            }
        }
    } else if (in_bounds(c, row, column)) {
        c_vectors[index / 4] = accumulate ? c_vectors[index / 4] + sum : sum;
    }
}

void main()
{
    // Each 32 threads sit in a squarish patch, which reads less shared memory than a row would.
    uint patch_index = gl_LocalInvocationID.x / 32;
    uint in_patch = gl_LocalInvocationID.x % 32;
    uvec2 thread_xy =
        uvec2(patch_index % (THREADS_N / PATCH_N) * PATCH_N + in_patch % PATCH_N,
              patch_index / (THREADS_N / PATCH_N) * (32 / PATCH_N) + in_patch / PATCH_N);
    uvec2 corner = gl_WorkGroupID.xy * uvec2(TILE_N, TILE_M);

    unrolled_for (uint i = 0; i < PART_M * PART_N / 4; i++) {
        sums[i / (PART_N / 4)][i % (PART_N / 4)] = vec4(0);
    }
    fetch(corner, 0);
    store_slices(0);
    barrier();
    read_factors(0, 0, thread_xy);
    for (uint k = 0, side = 0; k < a.columns; k += TILE_K, side ^= 1) {
        fetch(corner, k + TILE_K < a.columns ? k + TILE_K : k); // the last fetch is never used
        unrolled_for (uint step = 0; step < TILE_K - 1; step++) {
            read_factors(side, step + 1, thread_xy);
            multiply(step);
        }
        // The last step is held back, to cover the wait for the next slice's first factors.
        store_slices(side ^ 1);
        barrier();
        read_factors(side ^ 1, 0, thread_xy);
        multiply(TILE_K - 1);
    }

    unrolled_for (uint i = 0; i < PART_M; i++) {
        unrolled_for (uint j = 0; j < PART_N / 4; j++) {
            store(corner.y + (i / 4 * THREADS_M + thread_xy.y) * 4 + i % 4,
                  corner.x + (j * THREADS_N + thread_xy.x) * 4, sums[i][j]);
        }
    }
}
