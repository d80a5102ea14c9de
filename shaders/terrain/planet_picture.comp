// A lit globe in parallel projection. Each sample finds its point of the unit sphere, and shades it
// by the height and the slope there. The air is a shell that thins outwards, and scatters more
// light the longer a ray's path through it is.
#version 450
#include "display.glsl"
#include "planet.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

layout(binding = 0) uniform writeonly image2D picture;

layout(push_constant) uniform Push
{
    uvec2 picture_size;
    vec2 centre; // of the view, on its face, within -1..1
    uint face;
    float span; // of the picture's shorter side, in radii
    uint seed;
    uint octaves;
    float relief; // the amplitude over the radius
};

const uint SAMPLES = 4;
const vec2 SAMPLE_PLACES[SAMPLES] = {
    {0.375, 0.125}, {0.875, 0.375}, {0.625, 0.875}, {0.125, 0.625}};
const vec3 SUN = normalize(vec3(-0.66, 0.3, 0.7)); // right, up, and towards the viewer
const vec3 SUNLIGHT = vec3(1.7, 1.6, 1.45), AIR = vec3(0.14, 0.36, 0.95);
const vec3 GLINT = vec3(1.6, 1.75, 1.4);
const float AIR_THICKNESS = 0.011;
const vec3 SHALLOWS = vec3(0.015, 0.16, 0.2), DEEPS = vec3(0.002, 0.013, 0.06);
const vec3 FOREST = vec3(0.018, 0.06, 0.012), GRASS = vec3(0.1, 0.14, 0.03);
const vec3 DESERT = vec3(0.38, 0.26, 0.12), TUNDRA = vec3(0.1, 0.1, 0.045);
const vec3 ROCK = vec3(0.14, 0.105, 0.06), ICE = vec3(0.85, 0.9, 0.95);

// From the viewer's axes to the planet's.
mat3 view_axes()
{
    vec3 right = cube_point(face, ivec3(1, 0, 0));
    vec3 down = cube_point(face, ivec3(0, 1, 0));
    vec3 outwards =
        cube_direction(centre.x * right + centre.y * down + cube_point(face, ivec3(0, 0, 1)));
    right = normalize(cross(outwards, down));
    return mat3(right, cross(outwards, right), outwards);
}

vec3 normal_at(vec3 direction, float height, mat3 axes)
{
    // No nearer than a pixel, or slopes too fine to see would sparkle.
    float away = max(planet_neighbour_distance(octaves), span / picture_size.y);
    vec3 gradient = vec3(0);
    for (uint i = 0; i < 3; i++) {
        gradient += axes[i] * (planet_height(direction + away * axes[i], seed, octaves) - height);
    }
    return normalize(direction - relief / away * (gradient - direction * dot(gradient, direction)));
}

vec3 land_colour(float altitude, float latitude, float climate)
{
    float dry = climate + 0.55 * exp(-30 * (latitude - 0.38) * (latitude - 0.38)) - 0.2;
    vec3 colour = mix(FOREST, GRASS, smoothstep(-0.35, 0.15, dry));
    colour = mix(colour, DESERT, smoothstep(0.1, 0.55, dry));
    colour = mix(colour, TUNDRA, smoothstep(0.62, 0.85, latitude + 0.1 * climate));
    colour = mix(colour, ROCK, smoothstep(0.12, 0.28, altitude));
    return mix(DESERT, colour, smoothstep(-0.002, 0.003, altitude));
}

// `facing` is the sphere's normal in the viewer's axes.
vec3 shade_surface(vec3 facing, mat3 axes)
{
    vec3 direction = axes * facing;
    float height = planet_height(direction, seed, octaves);
    float altitude = height - SEA_LEVEL;
    float latitude = abs(direction.y);
    float climate = noise_rolling(2.5 * direction, noise_key(seed, 2), 7);
    float cold = latitude + 0.05 * climate;
    float sunward = dot(facing, SUN);
    float lit = sunward;
    float glint = 0;
    vec3 colour;
    if (altitude > 0) {
        float snowy = max(smoothstep(0.92, 0.94, cold + 0.3 * altitude),
                          smoothstep(0.3, 0.4, altitude + 0.08 * latitude * latitude));
        colour = mix(land_colour(altitude, latitude, climate), ICE, snowy);
        lit = dot(normal_at(direction, height, axes), axes * SUN) * smoothstep(-0.05, 0.1, sunward);
    } else {
        float frozen = smoothstep(0.93, 0.937, cold + 0.15 * altitude);
        colour = mix(mix(DEEPS, SHALLOWS, exp(45 * altitude)), ICE * (0.85 + altitude), frozen);
        float mirrored = max(dot(facing, normalize(SUN + vec3(0, 0, 1))), 1e-6);
        glint = (1 - frozen) * (0.09 * pow(mirrored, 260) + 0.015 * pow(mirrored, 25));
    }
    return colour * (SUNLIGHT * max(lit, 0) + 0.012) + GLINT * glint;
}

vec3 shade(vec2 screen, mat3 axes)
{
    float off_axis = length(screen);
    vec3 facing = vec3(screen / max(off_axis, 1), sqrt(max(1 - off_axis * off_axis, 0)));
    float path = exp(-max(off_axis - 1, 0) / AIR_THICKNESS) / (facing.z + 0.035);
    float scattered = 1 - exp(-0.04 * path);
    vec3 behind = off_axis < 1 ? shade_surface(facing, axes) : vec3(0.0003, 0.0004, 0.001);
    return mix(behind, AIR * (0.01 + smoothstep(-0.25, 0.7, dot(facing, SUN))), scattered);
}

void main()
{
    uvec2 pixel = gl_GlobalInvocationID.xy;
    if (any(greaterThanEqual(pixel, picture_size))) {
        return;
    }
    mat3 axes = view_axes();
    vec2 scale = vec2(span, -span) / min(picture_size.x, picture_size.y);
    vec3 sum = vec3(0);
    for (uint i = 0; i < SAMPLES; i++) {
        sum += display_encode(shade((pixel + SAMPLE_PLACES[i] - 0.5 * picture_size) * scale, axes));
    }
    imageStore(picture, ivec2(pixel), vec4(sum / SAMPLES, 1));
}
