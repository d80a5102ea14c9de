// A scan in one pass, by decoupled look-back with a fallback.
//
// Each workgroup publishes its tile's sum. It then looks back over the earlier tiles, adding their
// sums until it meets a running total, and publishes its own running total. Vulkan does not promise
// that earlier workgroups make progress, so after a bounded wait it sums an unpublished tile
// itself.
#version 450
#extension GL_EXT_shader_atomic_int64 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#extension GL_GOOGLE_include_directive : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_vote : require

#include "scan_tile.glsl"

#include "scan_store.glsl"

// A tile's status is a value and its kind in one atomic word, so no fence is needed between them.
const uint NOT_READY = 0, TILE_SUM = 1, RUNNING_TOTAL = 2;

layout(binding = 2) buffer Statuses
{
    uint64_t statuses[];
};

layout(push_constant) uniform Push
{
    uint word_count;
    uint first_tile;
    uint patience;
};

shared uint earlier_tiles;

void publish(uint tile, uint value, uint kind)
{
    if (gl_SubgroupInvocationID == 0) {
        atomicStore(statuses[tile], packUint2x32(uvec2(value, kind)), gl_ScopeDevice,
                    gl_StorageSemanticsNone, gl_SemanticsRelaxed);
    }
}

uvec2 read_status(int tile)
{
    if (tile < 0) {
        return uvec2(0, RUNNING_TOTAL);
    }
    return unpackUint2x32(
        atomicLoad(statuses[tile], gl_ScopeDevice, gl_StorageSemanticsNone, gl_SemanticsRelaxed));
}

uint add_lanes(uint value)
{
    return FLOATS ? floatBitsToUint(subgroupAdd(uintBitsToFloat(value))) : subgroupAdd(value);
}

// Sums a tile that is not ready. Earlier dispatches have published all their tiles, so this one
// lies in the current binding, and is whole.
uint sum_tile(uint tile)
{
    uint sum = 0;
    for (uint i = gl_SubgroupInvocationID; i < TILE_VECTORS; i += LANES) {
        uvec4 words = input_vectors[(tile - first_tile) * TILE_VECTORS + i];
        sum = add(sum, add(add(words.x, words.y), add(words.z, words.w)));
    }
    return add_lanes(sum);
}

// Returns the sum of all earlier tiles. One subgroup runs this, with a lane for each tile, the
// nearest first.
uint look_back(uint tile)
{
    uint lane = gl_SubgroupInvocationID;
    uint sum = 0;
    for (int nearest = int(tile) - 1;; nearest -= int(LANES)) {
        uvec2 seen = read_status(nearest - int(lane));
        bool has_total;
        bool is_needed;
        for (uint waited = 0;; waited++) {
            has_total = subgroupAny(seen.y == RUNNING_TOTAL);
            uint last_lane = subgroupBallotFindLSB(subgroupBallot(seen.y == RUNNING_TOTAL));
            is_needed = !has_total || lane <= last_lane;
            bool is_awaited = is_needed && seen.y == NOT_READY;
            if (!subgroupAny(is_awaited)) {
                break;
            }
            if (waited >= patience) {
                uint late_lane = subgroupBallotFindLSB(subgroupBallot(is_awaited));
                uint late_sum = sum_tile(uint(nearest) - late_lane);
                seen = lane == late_lane ? uvec2(late_sum, TILE_SUM) : seen;
            }
            if (seen.y == NOT_READY) {
                seen = read_status(nearest - int(lane));
            }
        }
        sum = add(add_lanes(is_needed ? seen.x : 0), sum);
        if (has_total) {
            return sum;
        }
    }
}

void main()
{
    uint tile = first_tile + gl_WorkGroupID.x;
    load_tile(word_count);
    uint tile_total;
    uint earlier_runs = scan_tile(tile_total);
    if (gl_SubgroupID == 0) {
        publish(tile, tile_total, TILE_SUM);
        uint sum = look_back(tile);
        publish(tile, add(sum, tile_total), RUNNING_TOTAL);
        if (gl_SubgroupInvocationID == 0) {
            earlier_tiles = sum;
        }
    }
    barrier();
    store_tile(word_count, add(earlier_tiles, earlier_runs));
}
