// Finds the content among the positions, places the camera to frame it, and writes the draw's
// counts.
//
// One group sorts samples of the positions by depth. A thread then walks them from the nearest, and
// stops at a gap that is long beside what it has gathered: the rest is background. A flat sheet
// before such a gap is passed over, since that is how the holes of a depth map look.
#version 450
#extension GL_GOOGLE_include_directive : require

#define VIEW_ACCESS
#include "draw_view.glsl"

const uint THREADS = 128, SAMPLES = 1024;
const float NOWHERE = 3e38;
const float GAP = 2;          // as a multiple of the content's size
const uint STRAY_SHARE = 100; // one sample in this many may be a stray, at either end
const float MARGIN = 1.04;

layout(local_size_x = THREADS) in;

layout(binding = 2) buffer Framing
{
    vec3 low;
    uint is_held;
    vec3 high;
}
framing;

shared vec4 samples[SAMPLES]; // a position, and its depth

struct Bounds {
    vec3 low, high;
    uint count;
};

// One from each of equal runs, at a scattered place in it so as not to fall in step with a grid.
vec4 take_sample(uint index, uint count)
{
    uint run = count / SAMPLES;
    uint cube = run == 0 ? index
                         : index * run + index * (count % SAMPLES) / SAMPLES +
                               (index * 2654435761u >> 10) % run;
    vec3 position = position_of(cube);
    return cube < count && is_finite(position) ? vec4(position, dot(position, deep))
                                               : vec4(NOWHERE);
}

void sort_samples()
{
    for (uint span = 2; span <= SAMPLES; span *= 2) {
        for (uint step = span / 2; step > 0; step /= 2) {
            barrier();
            for (uint pair = gl_LocalInvocationID.x; pair < SAMPLES / 2; pair += THREADS) {
                uint i = pair / step * 2 * step + pair % step;
                vec4 a = samples[i];
                vec4 b = samples[i + step];
                if ((a.w > b.w) == ((i & span) == 0)) {
                    samples[i] = b;
                    samples[i + step] = a;
                }
            }
        }
    }
    barrier();
}

bool is_flat(Bounds bounds)
{
    return dot(bounds.high - bounds.low, deep) == 0;
}

Bounds find_content()
{
    uint found = 0;
    for (uint step = SAMPLES; step > 0; step /= 2) {
        found += found + step <= SAMPLES && samples[found + step - 1].w < NOWHERE ? step : 0;
    }
    uint strays = found / STRAY_SHARE;
    uint enough = max(2 * strays, 8);
    Bounds sheet = Bounds(vec3(0), vec3(0), 0);
    Bounds content = sheet;
    for (uint i = strays; i < found - strays; i++) {
        vec4 next = samples[i];
        if (content.count >= enough &&
            next.w - samples[i - 1].w > GAP * distance(content.low, content.high)) {
            if (!is_flat(content)) {
                return content;
            }
            if (sheet.count == 0) {
                sheet = content;
            }
            content.count = 0;
        }
        content.low = content.count == 0 ? next.xyz : min(content.low, next.xyz);
        content.high = content.count == 0 ? next.xyz : max(content.high, next.xyz);
        content.count++;
    }
    if (sheet.count > 0 && (content.count < enough || is_flat(content))) {
        return sheet;
    }
    return content;
}

// How far from the middle the eye must be, to have each corner of the box in view.
float distance_to_frame(vec3 half_size)
{
    float farthest = 0;
    for (uint i = 0; i < 8; i++) {
        vec3 corner = half_size * (vec3(uvec3(i, i >> 1, i >> 2) & 1) * 2 - 1);
        vec2 across = abs(vec2(dot(corner, right) * lens_x, dot(corner, up) * lens_y));
        farthest = max(farthest, MARGIN * max(across.x, across.y) - dot(corner, forward));
    }
    return farthest;
}

void main()
{
    uint count = (flags & HAS_COUNT) != 0 ? min(view.draw.y, capacity) : capacity;
    for (uint i = gl_LocalInvocationID.x; i < SAMPLES; i += THREADS) {
        samples[i] = take_sample(i, count);
    }
    sort_samples();
    if (gl_LocalInvocationID.x != 0) {
        return;
    }

    Bounds content = Bounds(framing.low, framing.high, 0);
    if (framing.is_held == 0) {
        content = find_content();
        framing.low = content.low;
        framing.high = content.high;
        framing.is_held = content.count;
    }
    float distance_away = distance_to_frame((content.high - content.low + size) / 2);
    view.draw = uvec4(CUBE_VERTICES, count, 0, 0);
    view.eye = (flags & HAS_EYE) != 0 ? set_eye
                                      : (content.low + content.high) / 2 - forward * distance_away;
    view.near = size / 64;
    view.low = content.low;
    view.high = content.high;
}
