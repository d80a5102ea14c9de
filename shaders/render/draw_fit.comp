// Finds the content among the positions, places the camera to frame it, and writes the view that
// the other shaders read.
//
// One group sorts samples of the positions by depth. A thread then walks them from the nearest, and
// stops at a gap that is long beside what it has gathered: the rest is background. A flat sheet
// before such a gap is passed over, since that is how the holes of a depth map look.
#version 450
#extension GL_GOOGLE_include_directive : require

#include "draw_settings.glsl"

layout(push_constant) uniform Push
{
    Settings given;
};

#define SETTINGS given
#define VIEW_ACCESS
#include "draw_view.glsl"

const uint THREADS = 128, SAMPLES = 1024;
const float NO_SAMPLE = 3e38;
const float GAP = 2;                  // as a multiple of the content's size
const uint SAMPLES_PER_OUTLIER = 100; // one sample in this many is ignored at each end
const float MARGIN = 1.15;            // samples miss the very corners
const float CUBE_RADIUS = 0.87;       // in edges
const float RELIEF_SHARE = 0.9, MAX_OVERHANG = 2.5;
const float USUAL_SIZE = 0.5;
const float NEAR_CUBES = 1.0 / 64, NEAR_MESH = 1.0 / 4096; // the near plane's distance, in edges

// Cubes are fitted to the spacing that this share of the points do not exceed. At OVERLAP times the
// distance to the nearest neighbour, cubes strewn at random on a surface leave few gaps.
const float SPACING_SHARE = 0.9, OVERLAP = 2.2;

layout(local_size_x = THREADS) in;

struct Fit {
    vec3 low;
    float size; // the fitted edge of a cube, or 0 if there was nothing to fit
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
shared float spacings[THREADS];
shared float usual_spacing;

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
    return cube < count && is_drawn(position) ? vec4(position, dot(position, given.depth_axis))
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
    return dot(bounds.high - bounds.low, given.depth_axis) == 0;
}

// The samples that are drawn come first.
uint count_samples()
{
    uint found = 0;
    for (uint step = SAMPLES; step > 0; step /= 2) {
        found += found + step <= SAMPLES && samples[found + step - 1].w < NO_SAMPLE ? step : 0;
    }
    return found;
}

// Each thread finds the distance from one sample to its nearest neighbour, and then the rank of
// that among the others'. Leaves `usual_spacing` at NO_SAMPLE if no two samples differ.
void measure_spacing(uint found)
{
    uint thread = gl_LocalInvocationID.x;
    vec3 own = samples[thread * found / THREADS].xyz;
    float nearest = NO_SAMPLE;
    for (uint i = 0; i < found; i++) {
        vec3 between = samples[i].xyz - own;
        float squared = dot(between, between);
        nearest = squared > 0 ? min(nearest, squared) : nearest;
    }
    spacings[thread] = nearest;
    barrier();
    uint rank = 0;
    for (uint i = 0; i < THREADS; i++) {
        rank += spacings[i] < nearest || (spacings[i] == nearest && i < thread) ? 1 : 0;
    }
    if (rank == uint(SPACING_SHARE * THREADS)) {
        usual_spacing = nearest < NO_SAMPLE ? sqrt(nearest) : NO_SAMPLE;
    }
    barrier();
}

// The points are taken to lie on a surface, where spacing goes with the root of their number.
float fit_size(uint count)
{
    float size = usual_spacing * min(1, OVERLAP * sqrt(float(SAMPLES) / max(count, 1)));
    bool is_usual =
        usual_spacing == NO_SAMPLE || (has(PREFERS_USUAL_SIZE) && size > USUAL_SIZE / 2);
    return is_usual ? USUAL_SIZE : size;
}

Bounds find_content(uint found)
{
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
    vec3 across = (content.high - content.low) * (1 - abs(given.depth_axis));
    float depth =
        samples[content.first + uint(content.count * RELIEF_SHARE)].w - samples[content.first].w;
    depth = max(depth, dot(content.high - content.low, abs(given.depth_axis)) / MAX_OVERHANG);
    float wanted = given.relief * max(max(across.x, across.y), across.z);
    return wanted > 0 && depth > 0 ? wanted / depth : 1;
}

vec3 along_depth(float stretch)
{
    return mix(vec3(1), vec3(stretch), notEqual(given.depth_axis, vec3(0)));
}

// Slides each side of the view in until it touches a sample. The eye is where the sides then meet.
Fit fit_camera(Bounds content, float size)
{
    float stretch = find_stretch(content);
    vec3 middle = (content.low + content.high) / 2 * along_depth(stretch);
    mat3 to_camera = transpose(mat3(given.right, given.up, given.forward));
    vec2 lens = MARGIN * vec2(given.lens_x, given.lens_y);
    vec4 sides = vec4(0);
    for (uint i = 0; i < content.count; i++) {
        vec3 seen = to_camera * (samples[content.first + i].xyz * along_depth(stretch) - middle);
        vec4 touching = vec4(seen.xy * lens, -seen.xy * lens) - seen.z;
        sides = i == 0 ? touching : max(sides, touching);
    }
    vec2 shift = (sides.xy - sides.zw) / (2 * lens);
    float radius = has(IS_MESH) ? 0 : CUBE_RADIUS * size;
    vec2 away = (sides.xy + sides.zw) / 2 + radius * sqrt(1 + lens * lens);
    return Fit(content.low, content.count > 0 ? size : 0, content.high, stretch,
               middle + shift.x * given.right + shift.y * given.up, max(away.x, away.y));
}

void write_view(Fit fit, uint count)
{
    uint triangles =
        min(has(HAS_TRIANGLE_COUNT) ? view.triangle_count : ~0u, given.triangle_capacity);
    // A framing that release 0.1 saved has a small integer in place of the size.
    float size = given.size > 0                        ? given.size
                 : floatBitsToUint(fit.size) > SAMPLES ? fit.size
                                                       : USUAL_SIZE;
    view.draw = has(IS_MESH) ? uvec4(3 * triangles, 1, 0, 0) : uvec4(CUBE_VERTICES, count, 0, 0);
    view.eye = has(HAS_EYE) ? given.eye : fit.target - given.forward * fit.away;
    view.near = size * (has(IS_MESH) ? NEAR_MESH : NEAR_CUBES);
    view.low = fit.low;
    view.count = count;
    view.high = fit.high;
    view.triangle_count = triangles;
    view.stretch = along_depth(fit.stretch);
    view.size = size;
    view.settings = given;
}

// One thread reads what a client may be changing, so that all agree on which barriers they reach.
shared uint count;
shared bool is_saved;

void main()
{
    bool leads = gl_LocalInvocationID.x == 0;
    Fit fit;
    if (leads) {
        fit = saved;
        is_saved = floatBitsToUint(fit.size) != 0;
        count = min(has(HAS_COUNT) ? view.count : ~0u, given.capacity);
    }
    barrier();
    if (!is_saved) {
        for (uint i = gl_LocalInvocationID.x; i < SAMPLES; i += THREADS) {
            samples[i] = take_sample(i, count);
        }
        sort_samples();
        uint found = count_samples();
        if (given.size == 0) {
            measure_spacing(found);
        }
        if (leads) {
            fit = fit_camera(find_content(found), given.size > 0 ? given.size : fit_size(count));
            saved = fit;
        }
    }
    if (leads) {
        write_view(fit, count);
    }
}
