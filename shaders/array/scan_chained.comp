// A scan in one pass, by decoupled look-back with a fallback.
//
// Each group posts its tile's sum, then looks back over the earlier tiles' posts, adding sums until
// it meets a running total, and posts its own. Nothing says that earlier groups are running, so
// after a bounded wait it adds up a silent tile by itself.
#version 450
#extension GL_EXT_shader_atomic_int64 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#extension GL_GOOGLE_include_directive : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_vote : require

#include "scan_tile.glsl"

#include "scan_store.glsl"

// A post is a value and what it is, in one atomic word, so no fence is needed between them.
const uint SILENT = 0, TILE_SUM = 1, RUNNING_TOTAL = 2;

layout(binding = 2) buffer Posts
{
    uint64_t posts[];
};

layout(push_constant) uniform Push
{
    uint word_count;
    uint first_tile;
    uint patience;
};

shared uint earlier_tiles;

void post(uint tile, uint value, uint kind)
{
    if (gl_SubgroupInvocationID == 0) {
        atomicStore(posts[tile], packUint2x32(uvec2(value, kind)), gl_ScopeDevice,
                    gl_StorageSemanticsNone, gl_SemanticsRelaxed);
    }
}

uvec2 read_post(int tile)
{
    if (tile < 0) {
        return uvec2(0, RUNNING_TOTAL);
    }
    return unpackUint2x32(
        atomicLoad(posts[tile], gl_ScopeDevice, gl_StorageSemanticsNone, gl_SemanticsRelaxed));
}

uint add_lanes(uint value)
{
    return FLOATS ? floatBitsToUint(subgroupAdd(uintBitsToFloat(value))) : subgroupAdd(value);
}

// The tiles of earlier dispatches have all posted, so a silent one is in this binding, and whole.
uint sum_tile(uint tile)
{
    uint sum = 0;
    for (uint i = gl_SubgroupInvocationID; i < TILE_VECTORS; i += LANES) {
        uvec4 words = input_vectors[(tile - first_tile) * TILE_VECTORS + i];
        sum = add(sum, add(add(words.x, words.y), add(words.z, words.w)));
    }
    return add_lanes(sum);
}

// One subgroup does this, a lane for each tile, the nearest first.
uint look_back(uint tile)
{
    uint lane = gl_SubgroupInvocationID;
    uint sum = 0;
    for (int nearest = int(tile) - 1;; nearest -= int(LANES)) {
        uvec2 seen = read_post(nearest - int(lane));
        bool has_total;
        bool matters;
        for (uint waited = 0;; waited++) {
            has_total = subgroupAny(seen.y == RUNNING_TOTAL);
            uint last_lane = subgroupBallotFindLSB(subgroupBallot(seen.y == RUNNING_TOTAL));
            matters = !has_total || lane <= last_lane;
            bool is_awaited = matters && seen.y == SILENT;
            if (!subgroupAny(is_awaited)) {
                break;
            }
            if (waited >= patience) {
                uint silent_lane = subgroupBallotFindLSB(subgroupBallot(is_awaited));
                uint silent_sum = sum_tile(uint(nearest) - silent_lane);
                seen = lane == silent_lane ? uvec2(silent_sum, TILE_SUM) : seen;
            }
            if (seen.y == SILENT) {
                seen = read_post(nearest - int(lane));
            }
        }
        sum = add(add_lanes(matters ? seen.x : 0), sum);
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
        post(tile, tile_total, TILE_SUM);
        uint sum = look_back(tile);
        post(tile, add(sum, tile_total), RUNNING_TOTAL);
        if (gl_SubgroupInvocationID == 0) {
            earlier_tiles = sum;
        }
    }
    barrier();
    store_tile(word_count, add(earlier_tiles, earlier_runs));
}
