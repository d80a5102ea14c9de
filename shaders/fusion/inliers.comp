// Flags the points that have enough others within a radius.
//
// A counting sort groups the points by cells as wide as that radius. Each point then searches its
// own cell and the 26 around it, and stops once it has found enough. The order within a cell varies
// from run to run, but whether enough are found does not.
#version 450
#extension GL_GOOGLE_include_directive : require

#define INDEX_ACCESS readonly
#include "sparse.glsl"

const uint COUNT = 0, SORT = 1, SEARCH = 2;
const uint NEAR_CELLS = 27, OWN_CELL = 13;

layout(local_size_x = THREADS) in;
layout(constant_id = 0) const uint PASS = COUNT;

layout(binding = 1) buffer StepState
{
    State state;
};
layout(binding = 2) readonly buffer Boxes
{
    Box boxes[];
};
layout(binding = 3) readonly buffer Points
{
    float points[];
};
layout(binding = 4) buffer Counts
{
    uint counts[];
};
layout(binding = 5) readonly buffer Starts
{
    uint starts[]; // the counts' exclusive scan
};
layout(binding = 6) buffer Sorted
{
    vec4 sorted[];
};
layout(binding = 7) writeonly buffer Flags
{
    uint flags[];
};

layout(push_constant) uniform Push
{
    uint item_count;
    float radius;
    uint neighbors;
    uint most_turns; // that the driver lets the search's loop take
};

bool has_neighbors(vec3 point, ivec3 cell)
{
    uvec2 runs[NEAR_CELLS];
    for (uint i = 0; i < NEAR_CELLS; i++) {
        uint near = (OWN_CELL + i) % NEAR_CELLS;
        uint index = find_cell(cell + ivec3(uvec3(near, near / 3, near / 9) % 3) - 1);
        runs[i] = index == NO_CELL ? uvec2(0) : uvec2(starts[index], starts[index + 1]);
    }
    // This is one loop and not two, so that its turns can be counted.
    uint found = 0; // the point finds itself too
    uint next_run = 0;
    uvec2 run = uvec2(0);
    for (uint turn = 0; turn < most_turns; turn++) {
        if (run.x < run.y) {
            vec3 offset = (sorted[run.x++].xyz - point) / radius;
            found += uint(dot(offset, offset) <= 1);
        } else if (next_run < NEAR_CELLS) {
            run = runs[next_run++];
        } else {
            return false;
        }
        if (found > neighbors) {
            return true;
        }
    }
    atomicOr(state.faults[CROWDED], 1);
    return false;
}

void main()
{
    for_each_item (item, item_count) {
        Box box = boxes[item];
        uint index = state.accepted != 0 && box.extent != 0 ? find_cell(box.low) : NO_CELL;
        vec3 point = vec3(points[3 * item], points[3 * item + 1], points[3 * item + 2]);
        if (PASS == SEARCH) {
            flags[item] = uint(index != NO_CELL && has_neighbors(point, box.low));
        } else if (PASS == COUNT && index != NO_CELL) {
            atomicAdd(counts[index], 1);
        } else if (index != NO_CELL) {
            sorted[starts[index] + atomicAdd(counts[index], uint(-1)) - 1] = vec4(point, 0);
        }
    }
}
