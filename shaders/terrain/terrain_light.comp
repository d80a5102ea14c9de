// A terrain picture's first pass: how much of the sun and of the sky each place sees. Both come
// from the steepest rise of the ground in a direction, found by steps that grow with distance.
#version 450
#include "terrain_view.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

layout(binding = 1) writeonly buffer Light
{
    uint light[];
};

const uint SUN_STEPS = 64, SKY_STEPS = 4, SKY_DIRECTIONS = 6;
const float PENUMBRA = 0.09; // as a slope

float horizon(vec2 place, float height, vec2 direction, float reach, uint steps)
{
    float steepest = 0;
    for (uint i = 1; i <= steps; i++) {
        float away = 0.002 + reach * (i * i) / (steps * steps);
        vec2 there = place + away * direction;
        if (all(lessThanEqual(abs(there), half_extent()))) {
            steepest = max(steepest, (ground(there) - height) / away);
        }
    }
    return steepest;
}

void main()
{
    uvec2 index = gl_GlobalInvocationID.xy;
    if (any(greaterThanEqual(index, light_size))) {
        return;
    }
    vec2 place = (2 * vec2(index) / vec2(light_size - 1) - 1) * half_extent();
    float height = surface(place);
    float sun_slope = SUN.y / length(SUN.xz);
    float reach = clamp((summit - height) / sun_slope, 0.01, 1);
    float blocked = horizon(place, height, normalize(SUN.xz), reach, SUN_STEPS);
    float sun = smoothstep(-PENUMBRA, PENUMBRA, sun_slope - blocked);
    float sky = 0;
    for (uint i = 0; i < SKY_DIRECTIONS; i++) {
        float angle = radians(360) * i / SKY_DIRECTIONS;
        float slope = horizon(place, height, vec2(cos(angle), sin(angle)), 0.06, SKY_STEPS);
        sky += 1 / (1 + slope * slope);
    }
    light[index.y * light_size.x + index.x] = packUnorm2x16(vec2(sun, sky / SKY_DIRECTIONS));
}
