// The graphics pipeline's vertices, straight from the positions: a cube for each instance, or a
// mesh as one instance.
#version 450
#extension GL_GOOGLE_include_directive : require

#include "draw_scene.glsl"

layout(location = 0) out vec3 color;

// A face's two triangles, as corners of the unit square.
const vec2 CORNERS[6] =
    vec2[](vec2(-1, -1), vec2(1, -1), vec2(1, 1), vec2(-1, -1), vec2(1, 1), vec2(-1, 1));

// Depth is reversed and has no far plane, which keeps it precise at every distance.
void place(vec3 offset, bool is_drawn)
{
    vec3 seen = to_camera(offset);
    gl_Position = is_drawn ? vec4(lens() * seen.xy + SETTINGS.pan * seen.z, view.near, seen.z)
                           : vec4(0, 0, -1, 1);
}

void main()
{
    if (has(IS_MESH)) {
        Triangle triangle = triangle_at(gl_VertexIndex / 3);
        uint corner = gl_VertexIndex % 3;
        place(triangle.corners[corner], triangle.is_drawn);
        color = corner_color(triangle, triangle.points[corner]);
        return;
    }
    vec3 position = position_of(gl_InstanceIndex);
    vec3 offset = from_eye(position);
    vec3 axis = vec3(equal(uvec3(gl_VertexIndex / 6), uvec3(0, 1, 2)));
    vec2 corner = CORNERS[gl_VertexIndex % 6];
    vec3 along_face = corner.x * axis.yzx + corner.y * axis.zxy;
    place(offset + (axis * face_signs(offset) + along_face) * view.size / 2, is_drawn(position));
    color = cube_colors(gl_InstanceIndex) * axis;
}
