// A terrain picture's last pass: colours each sample by height and slope, lights it, and averages
// the samples of a pixel.
#version 450
#include "display.glsl"
#include "noise.glsl"
#include "terrain_view.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

layout(binding = 1) readonly buffer Light
{
    uint light[];
};

layout(binding = 2) readonly buffer Hits
{
    float hits[];
};

layout(binding = 3) uniform writeonly image2D picture;

const vec3 SAND = vec3(0.52, 0.42, 0.24), GRASS = vec3(0.11, 0.17, 0.03);
const vec3 FOREST = vec3(0.022, 0.065, 0.018), HEATH = vec3(0.17, 0.14, 0.06);
const vec3 ROCK = vec3(0.15, 0.13, 0.115), SNOW = vec3(0.9, 0.92, 0.95);
const vec3 SHALLOWS = vec3(0.04, 0.3, 0.3), DEEPS = vec3(0.004, 0.04, 0.12);
const vec3 SOIL = vec3(0.1, 0.06, 0.036), HAZE = vec3(0.3, 0.4, 0.55);
const vec3 SUNLIGHT = vec3(2.2, 1.85, 1.4), SKYLIGHT = vec3(0.17, 0.24, 0.4);

// The shares of the sun and of the sky that reach a place.
vec2 light_at(vec2 place)
{
    vec2 point = grid_point(place, light_size);
    uvec2 cell = min(uvec2(point), light_size - 2);
    vec2 part = point - cell;
    uint north = cell.y * light_size.x + cell.x;
    uint south = north + light_size.x;
    return mix(mix(unpackUnorm2x16(light[north]), unpackUnorm2x16(light[north + 1]), part.x),
               mix(unpackUnorm2x16(light[south]), unpackUnorm2x16(light[south + 1]), part.x),
               part.y);
}

vec3 normal_at(vec2 place)
{
    float away = max(sample_length(), 0.5 / (max(map_size.x, map_size.y) - 1));
    vec2 x = vec2(away, 0);
    return normalize(vec3(ground(place - x) - ground(place + x), 2 * away,
                          ground(place - x.yx) - ground(place + x.yx)));
}

vec3 water_colour(float depth)
{
    return mix(DEEPS, SHALLOWS, exp(-110 * depth));
}

vec3 land_colour(vec3 point, vec3 normal)
{
    float patches = noise_rolling(28 * point, 0, 4);
    float shore = max(sea, 0);
    float altitude = (point.y - shore) / max(summit - shore, 1e-6);
    float zone = altitude + 0.07 * patches;
    float wooded = smoothstep(-0.25, 0.25, patches + 7 * min(altitude, 0.16) - 0.75);
    vec3 colour = mix(GRASS, FOREST, wooded);
    colour = mix(colour, HEATH, smoothstep(0.28, 0.48, zone));
    float bare = max(smoothstep(0.28, 0.45, 1 - normal.y), smoothstep(0.42, 0.6, zone));
    colour = mix(colour, ROCK * (1 + 0.35 * patches), bare);
    colour = mix(colour, SNOW, smoothstep(0.62, 0.68, zone + 0.45 * (normal.y - 0.7)));
    return sea > 0 ? mix(SAND, colour, smoothstep(0.004, 0.02, altitude)) : colour;
}

vec3 shade_top(vec2 place)
{
    float height = ground(place);
    vec3 normal = vec3(0, 1, 0);
    vec3 colour;
    if (height < sea) {
        colour = mix(water_colour(sea - height), SAND, 0.6 * exp(900 * (height - sea)));
    } else {
        normal = normal_at(place);
        colour = land_colour(vec3(place.x, height, place.y), normal);
    }
    vec2 seen = light_at(place);
    colour *= SUNLIGHT * seen.x * max(dot(normal, SUN), 0) + SKYLIGHT * seen.y;
    return mix(colour, HAZE, 0.04 * smoothstep(-0.4, 0.7, dot(place, AHEAD)));
}

// The cut through the block shows the water, and strata that follow the ground.
vec3 shade_wall(vec2 place, float height)
{
    vec2 inset = half_extent() - place;
    float brightness = inset.y < inset.x ? 0.85 : 0.4;
    float top = ground(place);
    if (height > top) {
        return water_colour(sea - height + 0.004) * brightness;
    }
    float strata = noise_rolling(vec3(3 * place, 110 * (height - 0.4 * top)), 1, 3);
    return SOIL * (1 + 0.4 * strata) * brightness;
}

vec3 shade(uvec2 index)
{
    float hit = hits[index.y * picture_size.x * SAMPLES + index.x];
    vec2 screen = screen_point(index);
    if (hit == HIT_NOTHING) {
        vec2 from_glow = vec2(index) / vec2(picture_size * SAMPLES) - vec2(0.45, 0.7);
        return mix(vec3(0.004, 0.006, 0.011), vec3(0.022, 0.034, 0.058),
                   exp(-4 * dot(from_glow, from_glow)));
    }
    float ahead = crossing(screen.x).x + max(hit, 0);
    vec2 place = screen.x * RIGHT + ahead * AHEAD;
    return hit == HIT_WALL ? shade_wall(place, (screen.y - ahead * TILT.x) / TILT.y)
                           : shade_top(place);
}

void main()
{
    uvec2 pixel = gl_GlobalInvocationID.xy;
    if (any(greaterThanEqual(pixel, picture_size))) {
        return;
    }
    vec3 sum = vec3(0);
    for (uint i = 0; i < SAMPLES * SAMPLES; i++) {
        sum += display_encode(shade(pixel * SAMPLES + uvec2(i % SAMPLES, i / SAMPLES)));
    }
    imageStore(picture, ivec2(pixel.x, picture_size.y - 1 - pixel.y),
               vec4(sum / (SAMPLES * SAMPLES), 1));
}
