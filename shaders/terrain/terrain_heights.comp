// Fractal heights within 0..1: rolling lowlands, with ridged mountains where those are high. The
// grid samples one square of land, so a larger grid shows the same land in more detail.
#version 450
#include "noise.glsl"

layout(local_size_x = 256) in;

layout(binding = 0) writeonly buffer Heights
{
    float heights[];
};

layout(push_constant) uniform Push
{
    uint first;
    uint count;
    uint size;
    uint seed;
};

const uint OCTAVES = 9;

void main()
{
    uint index = gl_GlobalInvocationID.x;
    if (index >= count) {
        return;
    }
    vec2 place = vec2((first + index) % size, (first + index) / size) / (size - 1);
    vec3 point = vec3(2.2 * place, 0.4);
    // Bending the ground plan makes ranges and coasts wind.
    point.xy += 0.14 * vec2(noise_rolling(point, noise_key(seed, 0), 3),
                            noise_rolling(point, noise_key(seed, 1), 3));
    // The land falls towards the last row, so every seed has both mountains and lowlands.
    float lowland = 0.55 * noise_rolling(point, noise_key(seed, 2), OCTAVES) + 0.5 - place.y;
    float ranges = noise_ridged(1.5 * point, noise_key(seed, 3), OCTAVES);
    float height = 0.2 + 0.2 * lowland + 0.55 * smoothstep(-0.45, 0.65, lowland) * ranges;
    heights[index] = clamp(height, 0, 1);
}
