// Scans one tile within a workgroup. Each subgroup takes a contiguous run of the tile, and its
// lanes take neighbouring vectors, so that loads and stores coalesce.
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_shuffle : require

#include "words.glsl"

layout(local_size_x_id = 0) in;
layout(constant_id = 1) const uint LANES = 32;
layout(constant_id = 2) const uint VECTORS = 8; // of one thread
layout(constant_id = 3) const bool FLOATS = false;
layout(constant_id = 4) const bool EXCLUSIVE = false;

const uint SUBGROUPS = gl_WorkGroupSize.x / LANES;
const uint TILE_VECTORS = gl_WorkGroupSize.x * VECTORS;

shared uint subgroup_totals[SUBGROUPS];

uvec4 vectors[VECTORS];

uvec4 add(uvec4 a, uint b)
{
    return FLOATS ? floatBitsToUint(uintBitsToFloat(a) + uintBitsToFloat(b)) : a + b;
}

uint add(uint a, uint b)
{
    return add(uvec4(a), b).x;
}

// Where this thread's i-th vector lies in the binding.
uint input_index(uint i)
{
    return gl_WorkGroupID.x * TILE_VECTORS + (gl_SubgroupID * VECTORS + i) * LANES +
           gl_SubgroupInvocationID;
}

bool tile_is_whole(uint word_count)
{
    return (gl_WorkGroupID.x + 1) * TILE_VECTORS <= word_count / 4;
}

void load_tile(uint word_count)
{
    if (tile_is_whole(word_count)) {
        unrolled_for (uint i = 0; i < VECTORS; i++) {
            vectors[i] = input_vectors[input_index(i)];
        }
    } else {
        unrolled_for (uint i = 0; i < VECTORS; i++) {
            vectors[i] = load_padded(input_index(i), word_count, 0);
        }
    }
}

// Leaves `vectors` scanned within each subgroup's run, and returns the sum of the runs before this
// one. Nothing is ever subtracted, which would spoil floats.
uint scan_tile(out uint tile_total)
{
    uint total = 0;
    unrolled_for (uint i = 0; i < VECTORS; i++) {
        uvec4 sums = vectors[i];
        sums.y = add(sums.x, sums.y);
        sums.z = add(sums.y, sums.z);
        sums.w = add(sums.z, sums.w);
        uint before = FLOATS ? floatBitsToUint(subgroupExclusiveAdd(uintBitsToFloat(sums.w)))
                             : subgroupExclusiveAdd(sums.w);
        vectors[i] = add(EXCLUSIVE ? uvec4(0, sums.xyz) : sums, add(total, before));
        total = add(total, subgroupShuffle(add(before, sums.w), LANES - 1));
    }
    if (gl_SubgroupInvocationID == 0) {
        subgroup_totals[gl_SubgroupID] = total;
    }
    barrier();

    uint earlier_runs = 0;
    tile_total = 0;
    unrolled_for (uint i = 0; i < SUBGROUPS; i++) {
        earlier_runs = i == gl_SubgroupID ? tile_total : earlier_runs;
        tile_total = add(tile_total, subgroup_totals[i]);
    }
    return earlier_runs;
}
