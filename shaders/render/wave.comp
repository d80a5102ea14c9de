// Places a run of the wave grid's points: rings that spread from the middle, and perhaps a ripple.
#version 450

const float TAU = 6.28318530718;
const float WAVE_NUMBER = 0.6, WAVE_DAMPING = 0.05;
const float RIPPLE_NUMBER = 1.8, RIPPLE_DECAY = 0.15, RIPPLE_SHARE = 0.5;

layout(local_size_x = 256) in;
layout(constant_id = 0) const bool RIPPLE = false;

layout(binding = 0) writeonly buffer Positions
{
    float positions[];
};

layout(push_constant) uniform Push
{
    vec2 ripple;
    uint first_point;
    uint point_count;
    uint resolution;
    float spacing;
    float amplitude;
    float wave_turns; // how far time has moved each phase, less whole turns
    float ripple_turns;
};

// A GPU's sine is accurate only between -pi and pi.
float sine_of_turns(float turns)
{
    return sin(TAU * (turns - round(turns)));
}

void main()
{
    uint index = gl_GlobalInvocationID.x;
    if (index >= point_count) {
        return;
    }
    uint point = first_point + index;
    precise vec2 place =
        (vec2(point % resolution, point / resolution) - resolution / 2.0) * spacing;
    float radius = length(place);
    float height =
        sine_of_turns(WAVE_NUMBER / TAU * radius - wave_turns) / (1 + WAVE_DAMPING * radius);
    if (RIPPLE) {
        float reach = distance(place, ripple);
        height += RIPPLE_SHARE * sine_of_turns(RIPPLE_NUMBER / TAU * reach - ripple_turns) *
                  exp(-RIPPLE_DECAY * reach);
    }
    positions[3 * index] = place.x;
    positions[3 * index + 1] = amplitude * height;
    positions[3 * index + 2] = place.y;
}
