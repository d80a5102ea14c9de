// A planet's surface, as a function of direction alone, and the cube that its patches lie on.
#include "noise.glsl"

const float SEA_LEVEL = 0.5;
const float CONTINENTS = 1.4; // the first octave's cells in a radius

// A face's columns run right, its rows down, and its last axis outwards, as a cube map's do.
ivec3 cube_point(uint face, ivec3 point)
{
    int side = face % 2 == 0 ? 1 : -1;
    if (face < 2) {
        return ivec3(side * point.z, -point.y, -side * point.x);
    }
    if (face < 4) {
        return ivec3(point.x, side * point.z, side * point.y);
    }
    return ivec3(side * point.x, -point.y, side * point.z);
}

// Takes a point of the cube that spans -1..1. The cubic evens out the cells, which would otherwise
// be five times as large in the middle of a face as at a corner.
vec3 cube_direction(vec3 point)
{
    return normalize(point * (0.75 + 0.25 * point * point));
}

// Within 0..1. It is defined near the unit sphere too, which gives it a gradient.
float planet_height(vec3 direction, uint seed, uint octaves)
{
    vec3 point = CONTINENTS * direction;
    float land = noise_rolling(point, noise_key(seed, 0), octaves) - 0.08;
    float ranges = noise_ridged(4 * point, noise_key(seed, 1), octaves - 2);
    float height = SEA_LEVEL + 0.22 * land + 0.3 * smoothstep(0, 0.4, land) * ranges * ranges;
    return clamp(height, 0, 1);
}

// An eighth of the finest octave's cell: near enough for a difference to be the slope there.
float planet_neighbour_distance(uint octaves)
{
    return 0.25 / (CONTINENTS * (1 << octaves));
}
