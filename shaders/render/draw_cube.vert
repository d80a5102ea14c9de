// One lit cube for each instance, straight from the positions.
#version 450
#extension GL_GOOGLE_include_directive : require

#define VIEW_ACCESS readonly
#include "draw_view.glsl"

layout(binding = 2) readonly buffer Colors
{
    vec4 colors[];
};

layout(location = 0) flat out vec3 face_color;

// A face's two triangles, as corners of the unit square.
const vec2 CORNERS[6] =
    vec2[](vec2(-1, -1), vec2(1, -1), vec2(1, 1), vec2(-1, -1), vec2(1, 1), vec2(-1, 1));

// Neighbours are taken from farther off in a wide grid, which smooths a sensor's steps.
const uint CUBES_PER_REACH = 300;
const float CLIFF = 3;
const vec3 SHADE = vec3(0.13, 0.14, 0.3), GLOW = vec3(0.05, 0.3, 0.4), HAZE = vec3(0.4, 0.44, 0.62);

vec3 color_of(uint cube, vec3 place)
{
    if (coloring == BY_BUFFER) {
        return colors[cube].rgb;
    }
    if (coloring == BY_GRID) {
        return vec3(1 - vec2(cube % width, cube / width) / vec2(width, max(capacity / width, 1)),
                    1);
    }
    return 0.3 + 0.7 * (1 - place);
}

// The light comes over the viewer's left shoulder.
vec3 light()
{
    return normalize(0.75 * up - 0.45 * right - 0.7 * forward);
}

// Returns the vector from a cube's middle to a neighbour, or zero if that neighbour is not drawn.
vec3 step_to(bool exists, uint neighbour, vec3 middle)
{
    vec3 position = position_of(neighbour);
    return exists && is_drawn(position) ? position * view.stretch - middle : vec3(0);
}

// The surface's direction along a row or a column. At a cliff, only the nearer neighbour counts.
vec3 tangent(uint cube, uint at, uint extent, uint pitch, vec3 middle)
{
    uint reach = 1 + width / CUBES_PER_REACH;
    vec3 ahead = step_to(at + reach < extent, cube + reach * pitch, middle);
    vec3 behind = -step_to(at >= reach, cube - reach * pitch, middle);
    vec2 lengths = vec2(length(ahead), length(behind));
    if (min(lengths.x, lengths.y) > 0 &&
        max(lengths.x, lengths.y) > CLIFF * min(lengths.x, lengths.y)) {
        return lengths.x < lengths.y ? ahead : behind;
    }
    return ahead + behind;
}

// Cubes of a pixel or two all look alike, so in a surface each is lit by the grid's slope there,
// and dimmed with depth.
vec3 light_surface(vec3 color, uint cube, vec3 middle, vec3 place)
{
    vec3 to_eye = normalize(view.eye - middle);
    vec3 normal = cross(tangent(cube, cube % width, width, 1, middle),
                        tangent(cube, cube / width, capacity / width, width, middle));
    float area = length(normal);
    normal = area > 0 && area < 1e30 ? faceforward(normal, -to_eye, normal) / area : to_eye;

    float diffuse = max(dot(normal, light()), 0);
    float gloss = pow(max(dot(normal, normalize(light() + to_eye)), 0), 48);
    float rim = 1 - abs(dot(normal, to_eye));
    float depth = dot(place - 0.5, depth_axis) + 0.5;
    vec3 lit = color * (SHADE + (1.08 - SHADE) * diffuse) + 0.3 * gloss + GLOW * rim * rim * rim;
    return lit * mix(vec3(1), HAZE, smoothstep(0.15, 1, depth));
}

void main()
{
    vec3 position = position_of(gl_InstanceIndex);
    vec3 middle = position * view.stretch;
    uint axis = gl_VertexIndex / 6;
    vec3 normal = vec3(equal(uvec3(axis), uvec3(0, 1, 2)));
    vec2 corner = CORNERS[gl_VertexIndex % 6];
    vec3 along_face = corner.x * normal.yzx + corner.y * normal.zxy;
    normal *= dot(view.eye - middle, normal) < 0 ? -1 : 1;
    vec3 seen = middle - view.eye + (normal + along_face) * size / 2;

    // Depth is reversed and has no far plane, which keeps it precise at every distance.
    vec2 across = zoom * vec2(dot(seen, right) * lens_x, -dot(seen, up) * lens_y);
    gl_Position =
        is_drawn(position) ? vec4(across, view.near, dot(seen, forward)) : vec4(0, 0, -1, 1);

    vec3 place = clamp((position - view.low) / max(view.high - view.low, 1e-30), 0, 1);
    vec3 color = color_of(gl_InstanceIndex, place);
    float facing = max(dot(normal, light()), 0);
    face_color = (flags & IS_SURFACE) != 0
                     ? light_surface(color, gl_InstanceIndex, middle, place) * (0.8 + 0.35 * facing)
                     : color * (0.35 + 0.85 * facing);
}
