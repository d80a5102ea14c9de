// Where cubes and triangles are, and their lit colours. The graphics pipeline and the compute
// rasteriser both use this, so they draw the same picture.

#include "draw_settings.glsl"

#define SETTINGS view.settings
#define VIEW_ACCESS readonly
#include "draw_view.glsl"

layout(binding = 2) readonly buffer Triangles
{
    uint triangles[];
};
layout(binding = 3) readonly buffer Colors
{
    uint colors[];
};
layout(binding = 4) readonly buffer Normals
{
    float normals[];
};

// ---- Geometry

// From the eye to a position, with the relief applied.
vec3 from_eye(vec3 position)
{
    precise vec3 offset = position * view.stretch - view.eye;
    return offset;
}

// Right, up and forward. It is precise, so that triangles agree on a vertex that they share.
vec3 to_camera(vec3 offset)
{
    mat3 axes = transpose(mat3(SETTINGS.right, SETTINGS.up, SETTINGS.forward));
    precise vec3 seen = axes[0] * offset.x + axes[1] * offset.y + axes[2] * offset.z;
    return seen;
}

// A point that the camera sees at (x, y, z) is at lens() * (x, y) / z + pan in the picture's -1..1.
vec2 lens()
{
    return SETTINGS.zoom * vec2(SETTINGS.lens_x, -SETTINGS.lens_y);
}

struct Triangle {
    uvec3 points;
    mat3 corners; // from the eye
    vec3 normal;  // of any length
    bool is_drawn;
};

Triangle triangle_at(uint index)
{
    uvec3 points = uvec3(triangles[3 * index], triangles[3 * index + 1], triangles[3 * index + 2]);
    vec3 a = position_of(points.x);
    vec3 b = position_of(points.y);
    vec3 c = position_of(points.z);
    mat3 corners = mat3(from_eye(a), from_eye(b), from_eye(c));
    vec3 normal = cross((b - a) * view.stretch, (c - a) * view.stretch);
    return Triangle(points, corners, normal,
                    all(lessThan(points, uvec3(view.count))) && is_drawn(a) && is_drawn(b) &&
                        is_drawn(c) && (!has(CULLS) || dot(normal, corners[0]) < 0));
}

// ---- Light

// Neighbours are taken from farther off in a wide grid, which smooths a sensor's steps.
const uint CUBES_PER_REACH = 300;
const float CLIFF = 3;
const vec3 SHADE = vec3(0.13, 0.14, 0.3), GLOW = vec3(0.05, 0.3, 0.4), HAZE = vec3(0.4, 0.44, 0.62);
const vec3 PLAIN_COLOR = vec3(0.78, 0.78, 0.8);

// Each is the brightness in shadow, and what full light adds. Colours that come as bytes are
// usually a photograph's, which has its own light.
const vec2 CUBE_LIGHT = vec2(0.35, 0.85), SURFACE_CUBE_LIGHT = vec2(0.8, 0.35);
const vec2 PHOTO_LIGHT = vec2(0.75, 0.3), NO_LIGHT = vec2(1, 0);

// Where a position lies in the content's bounds, from 0 to 1.
vec3 place_of(vec3 position)
{
    return clamp((position - view.low) / max(view.high - view.low, 1e-30), 0, 1);
}

vec3 color_of(uint point)
{
    uint width = SETTINGS.width;
    if (SETTINGS.coloring == BY_FLOATS) {
        return uintBitsToFloat(
            uvec3(colors[4 * point], colors[4 * point + 1], colors[4 * point + 2]));
    }
    if (SETTINGS.coloring == BY_BYTES) {
        return unpackUnorm4x8(colors[point]).rgb;
    }
    if (SETTINGS.coloring == BY_GRID) {
        vec2 extent = vec2(width, max(SETTINGS.capacity / width, 1));
        return vec3(1 - vec2(point % width, point / width) / extent, 1);
    }
    return SETTINGS.coloring == PLAIN ? PLAIN_COLOR
                                      : 0.3 + 0.7 * (1 - place_of(position_of(point)));
}

// The light comes over the viewer's left shoulder.
vec3 light()
{
    return normalize(0.75 * SETTINGS.up - 0.45 * SETTINGS.right - 0.7 * SETTINGS.forward);
}

// Returns the normal with length 1, on the eye's side. One that has no direction faces the eye.
vec3 facing_eye(vec3 normal, vec3 to_eye)
{
    float largest = max(max(abs(normal.x), abs(normal.y)), abs(normal.z));
    return is_finite(normal) && largest > 1e-30
               ? normalize(faceforward(normal, -to_eye, normal) / largest)
               : normalize(to_eye);
}

// Returns the point's given normal, or `otherwise` if it has none.
vec3 normal_of(uint point, vec3 otherwise)
{
    vec3 normal = vec3(normals[3 * point], normals[3 * point + 1], normals[3 * point + 2]);
    return is_finite(normal) && normal != vec3(0) ? normal / view.stretch : otherwise;
}

vec3 light_point(uint point, vec3 normal)
{
    vec2 strength = SETTINGS.coloring == BY_BYTES ? PHOTO_LIGHT : CUBE_LIGHT;
    return color_of(point) * (strength.x + strength.y * max(dot(normal, light()), 0));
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
    uint reach = 1 + SETTINGS.width / CUBES_PER_REACH;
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
vec3 light_surface(uint cube, vec3 position)
{
    uint width = SETTINGS.width;
    vec3 middle = position * view.stretch;
    vec3 to_eye = normalize(view.eye - middle);
    vec3 normal =
        facing_eye(cross(tangent(cube, cube % width, width, 1, middle),
                         tangent(cube, cube / width, SETTINGS.capacity / width, width, middle)),
                   to_eye);

    float diffuse = max(dot(normal, light()), 0);
    float gloss = pow(max(dot(normal, normalize(light() + to_eye)), 0), 48);
    float rim = 1 - abs(dot(normal, to_eye));
    float depth = dot(place_of(position) - 0.5, SETTINGS.depth_axis) + 0.5;
    vec3 lit =
        color_of(cube) * (SHADE + (1.08 - SHADE) * diffuse) + 0.3 * gloss + GLOW * rim * rim * rim;
    return lit * mix(vec3(1), HAZE, smoothstep(0.15, 1, depth));
}

// For each axis, which way the face that the eye sees is turned: 1 or -1.
vec3 face_signs(vec3 offset)
{
    return mix(vec3(1), vec3(-1), greaterThan(offset, vec3(0)));
}

// The colours of the three faces that the eye sees, by axis.
mat3 cube_colors(uint cube)
{
    vec3 position = position_of(cube);
    vec3 offset = from_eye(position);
    vec3 facing = max(face_signs(offset) * light(), 0);
    vec3 color;
    vec2 strength = NO_LIGHT;
    if (has(IS_SURFACE)) {
        color = light_surface(cube, position);
        strength = SURFACE_CUBE_LIGHT;
    } else if (has(HAS_NORMALS)) {
        color = light_point(cube, facing_eye(normal_of(cube, -offset), -offset));
    } else {
        color = color_of(cube);
        strength = SETTINGS.coloring == BY_BYTES ? NO_LIGHT : CUBE_LIGHT;
    }
    return outerProduct(color, strength.x + strength.y * facing);
}

vec3 corner_color(Triangle triangle, uint point)
{
    vec3 face = facing_eye(triangle.normal, -triangle.corners[0]);
    return light_point(point, has(HAS_NORMALS) ? facing_eye(normal_of(point, face), face) : face);
}
