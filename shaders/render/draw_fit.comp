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
const float NO_SAMPLE = 3e38;
const float GAP = 2;                  // as a multiple of the content's size
const uint SAMPLES_PER_OUTLIER = 100; // one sample in this many is ignored at each end
const float MARGIN = 1.15;            // samples miss the very corners
const float CUBE_RADIUS = 0.87;       // in edges
const float RELIEF_SHARE = 0.9, MAX_OVERHANG = 2.5;

layout(local_size_x = THREADS) in;

struct Fit {
    vec3 low;
    uint count; // of the samples that it rests on
    vec3 high;
    float stretch;
    vec3 target;
    float away;
};

layout(binding = 2) buffer Framing
{
    Fit saved;
};

shared vec4 samples[SAMPLES]; // a position, and its depth

struct Bounds {
    vec3 low, high;
    uint first, count; // of the sorted samples
};

// Takes one sample from each of SAMPLES equal runs of the positions. The offset within a run is
// hashed, so that the samples do not alias with a grid's rows.
vec4 take_sample(uint index, uint count)
{
    uint run = count / SAMPLES;
    uint cube = run == 0 ? index
                         : index * run + index * (count % SAMPLES) / SAMPLES +
                               (index * 2654435761u >> 10) % run;
    vec3 position = position_of(cube);
    return cube < count && is_drawn(position) ? vec4(position, dot(position, depth_axis))
                                              : vec4(NO_SAMPLE);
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
    return dot(bounds.high - bounds.low, depth_axis) == 0;
}

Bounds find_content()
{
    uint found = 0;
    for (uint step = SAMPLES; step > 0; step /= 2) {
        found += found + step <= SAMPLES && samples[found + step - 1].w < NO_SAMPLE ? step : 0;
    }
    uint outliers = found / SAMPLES_PER_OUTLIER;
    uint enough = max(2 * outliers, 8);
    Bounds sheet = Bounds(vec3(0), vec3(0), 0, 0);
    Bounds content = sheet;
    for (uint i = outliers; i < found - outliers; i++) {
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
        content.first = i - content.count;
        content.count++;
    }
    if (sheet.count > 0 && (content.count < enough || is_flat(content))) {
        return sheet;
    }
    return content;
}

// Returns the factor for depths that gives the wanted relief. The farthest few samples are ignored,
// or a view through a door would flatten the room.
float find_stretch(Bounds content)
{
    vec3 across = (content.high - content.low) * (1 - abs(depth_axis));
    float depth =
        samples[content.first + uint(content.count * RELIEF_SHARE)].w - samples[content.first].w;
    depth = max(depth, dot(content.high - content.low, abs(depth_axis)) / MAX_OVERHANG);
    float wanted = relief * max(max(across.x, across.y), across.z);
    return wanted > 0 && depth > 0 ? wanted / depth : 1;
}

vec3 along_depth(float stretch)
{
    return mix(vec3(1), vec3(stretch), notEqual(depth_axis, vec3(0)));
}

// Slides each side of the view in until it touches a sample. The eye is where the sides then meet.
Fit fit_camera(Bounds content)
{
    float stretch = find_stretch(content);
    vec3 middle = (content.low + content.high) / 2 * along_depth(stretch);
    mat3 to_camera = transpose(mat3(right, up, forward));
    vec2 lens = MARGIN * vec2(lens_x, lens_y);
    vec4 sides = vec4(0);
    for (uint i = 0; i < content.count; i++) {
        vec3 seen = to_camera * (samples[content.first + i].xyz * along_depth(stretch) - middle);
        vec4 touching = vec4(seen.xy * lens, -seen.xy * lens) - seen.z;
        sides = i == 0 ? touching : max(sides, touching);
    }
    vec2 shift = (sides.xy - sides.zw) / (2 * lens);
    vec2 away = (sides.xy + sides.zw) / 2 + CUBE_RADIUS * size * sqrt(1 + lens * lens);
    return Fit(content.low, content.count, content.high, stretch,
               middle + shift.x * right + shift.y * up, max(away.x, away.y));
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

    Fit fit = saved;
    if (fit.count == 0) {
        fit = fit_camera(find_content());
        saved = fit;
    }
    view.draw = uvec4(CUBE_VERTICES, count, 0, 0);
    view.eye = (flags & HAS_EYE) != 0 ? given_eye : fit.target - forward * fit.away;
    view.near = size / 64;
    view.low = fit.low;
    view.high = fit.high;
    view.stretch = along_depth(fit.stretch);
}
