// Seeded fractal noise. Its randomness comes from integer hashing alone, so devices differ only by
// rounding.
#include "../unrolled.glsl"

// Turns each octave against the last, so that their lattices do not line up, and doubles it.
const mat3 NEXT_OCTAVE = mat3(2, 4, 4, 4, 2, -4, -4, 4, -2) / 3;
const vec3 OCTAVE_SHIFT = vec3(0.37, 0.61, 0.19);

uint hash(uint value)
{
    value = (value ^ value >> 16) * 0x85ebca6bu;
    value = (value ^ value >> 13) * 0xc2b2ae35u;
    return value ^ value >> 16;
}

// The key of one of a seed's independent fields.
uint noise_key(uint seed, uint field)
{
    return hash(hash(seed) + field * 0x9e3779b9u);
}

// Blends a random slope from each corner of the point's cell. Nearly always within -1..1.
float noise(vec3 point, uint key)
{
    vec3 cell = floor(point);
    vec3 inside = point - cell;
    vec3 fade = inside * inside * inside * (inside * (inside * 6 - 15) + 10);
    float sum = 0;
    unrolled_for (int i = 0; i < 8; i++) {
        ivec3 corner = ivec3(i, i >> 1, i >> 2) & 1;
        uvec3 spread = uvec3(ivec3(cell) + corner) * uvec3(0x2c9277b5u, 0x5f356495u, 0x9e3779b1u);
        uint bits = hash(key ^ spread.x + spread.y + spread.z);
        vec3 slope = vec3(uvec3(bits, bits >> 10, bits >> 20) & 1023) / 341 - 1.5;
        vec3 weight = mix(1 - fade, fade, bvec3(corner));
        sum += weight.x * weight.y * weight.z * dot(slope, inside - corner);
    }
    return sum;
}

// Rolling ground, about -1..1.
float noise_rolling(vec3 point, uint key, uint octaves)
{
    float sum = 0;
    float size = 1;
    for (uint i = 0; i < octaves; i++) {
        point += OCTAVE_SHIFT;
        sum += size * noise(point, key + i);
        point = NEXT_OCTAVE * point;
        size *= 0.5;
    }
    return sum;
}

// Mountains, about 0..1. Each octave is folded into crests, and counts for more where the coarser
// ones are high, which leaves the valleys smooth.
float noise_ridged(vec3 point, uint key, uint octaves)
{
    float sum = 0;
    float size = 0.5;
    float roughness = 1;
    for (uint i = 0; i < octaves; i++) {
        point += OCTAVE_SHIFT;
        float crest = max(1 - abs(noise(point, key + i)), 0);
        crest *= crest * roughness;
        sum += size * crest;
        roughness = min(1.6 * crest, 1);
        point = NEXT_OCTAVE * point;
        size *= 0.48;
    }
    return sum;
}
