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
float brightness(vec3 normal)
{
    vec3 light = normalize(0.75 * up - 0.35 * right - 0.8 * forward);
    return 0.35 + 0.85 * max(dot(normal, light), 0);
}

void main()
{
    vec3 middle = position_of(gl_InstanceIndex);
    uint axis = gl_VertexIndex / 6;
    vec3 normal = vec3(equal(uvec3(axis), uvec3(0, 1, 2)));
    vec2 corner = CORNERS[gl_VertexIndex % 6];
    vec3 along_face = corner.x * normal.yzx + corner.y * normal.zxy;
    normal *= dot(view.eye - middle, normal) < 0 ? -1 : 1;
    vec3 seen = middle - view.eye + (normal + along_face) * size / 2;

    // Depth is reversed and has no far plane, which keeps it precise at every distance.
    vec2 across = zoom * vec2(dot(seen, right) * lens_x, -dot(seen, up) * lens_y);
    gl_Position =
        is_finite(middle) ? vec4(across, view.near, dot(seen, forward)) : vec4(0, 0, -1, 1);

    vec3 place = clamp((middle - view.low) / max(view.high - view.low, 1e-30), 0, 1);
    face_color = color_of(gl_InstanceIndex, place) * brightness(normal);
}
