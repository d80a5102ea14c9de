// Decides the outcome of a step that reads a sparse grid: whether the buffer held one, and whether
// the results had room.
#version 450
#extension GL_GOOGLE_include_directive : require

#define INDEX_ACCESS readonly
#include "sparse.glsl"

layout(local_size_x = 1) in;

layout(binding = 1) writeonly buffer StepState
{
    State state;
};
layout(binding = 2) readonly buffer Totals
{
    uvec2 totals;
};

layout(push_constant) uniform Push
{
    uvec2 room;
    uint kind;
    uint capacity;
};

void main()
{
    bool is_valid = is_grid(header, kind, capacity);
    state.faults[OTHER_CONTENTS] = uint(!is_valid);
    state.faults[NO_ROOM] = uint(is_valid && any(greaterThan(totals, room)));
}
