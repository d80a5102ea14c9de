// The first pass over a frame: writes each pixel's depth, or 0 for a hole, and counts the
// pixels that each tile keeps.
#version 450
#extension GL_GOOGLE_include_directive : require

#include "../unrolled.glsl"
#include "depth_sample.glsl"
#include "frame.glsl"

const uint THREAD_PIXELS = TILE_PIXELS / THREADS;

layout(constant_id = 2) const bool COUNT_HOLES = false;

layout(push_constant) uniform Push
{
    Run run;
    float nearest; // these two are stored values if the map is linear, and else depths
    float farthest;
};

shared uint kind_counts[KEPT + 1];

uint classify(float stored, float depth)
{
    if (isnan(stored) || isinf(stored) || isnan(depth) || isinf(depth)) {
        return NOT_FINITE;
    }
    if (stored == 0 || depth == 0) {
        return ZERO;
    }
    if (stored < 0 || depth < 0) {
        return NEGATIVE;
    }
    if ((SAMPLE_TYPE == UINT16 && stored == 65535) || (SAMPLE_TYPE == FLOAT16 && stored == 65504) ||
        (SAMPLE_TYPE >= RGB && stored == 0xffffff)) {
        return TOP_VALUE;
    }
    float judged = run.hardware_depth == LINEAR ? stored : depth;
    return judged < nearest || judged > farthest ? LEFT_OUT : KEPT;
}

void main()
{
    uint thread = gl_LocalInvocationID.x;
    uint first = gl_WorkGroupID.x * TILE_PIXELS + thread;
    if (thread <= KEPT) {
        kind_counts[thread] = 0;
    }
    // All the loads start before any is used, so the bus's latency is paid once.
    float stored[THREAD_PIXELS];
    unrolled_for (uint i = 0; i < THREAD_PIXELS; i++) {
        stored[i] =
            stored_value(run, run.first_pixel + min(first + i * THREADS, run.pixel_count - 1));
    }
    barrier();

    uint kept = 0;
    unrolled_for (uint i = 0; i < THREAD_PIXELS; i++) {
        uint index = first + i * THREADS;
        if (index < run.pixel_count) {
            float depth = depth_of(run, stored[i]);
            uint kind = classify(stored[i], depth);
            depths[index] = kind == KEPT ? depth : 0;
            if (kind == KEPT) {
                kept++;
            } else if (COUNT_HOLES) {
                atomicAdd(kind_counts[kind], 1);
            }
        }
    }
    atomicAdd(kind_counts[KEPT], kept);
    barrier();

    if (thread == KEPT) {
        tile_counts[run.first_pixel / TILE_PIXELS + gl_WorkGroupID.x] = kind_counts[KEPT];
    } else if (COUNT_HOLES && thread < KEPT) {
        atomicAdd(holes[thread], kind_counts[thread]);
    }
}
