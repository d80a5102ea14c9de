// The vertices of square grids on a cube-sphere: heights and positions in one pass, and normals in
// another.
//
// A vertex is a point of an integer lattice on the cube, and all else is worked out from that point
// over the lattice's size. Every patch that has the vertex, on whichever face, so gets the same
// bits. So does a child, where both numbers are doubled, which floats do exactly. For the same
// reason a normal comes from neighbours at a fixed distance, not from the grid's own.
#version 450
#include "planet.glsl"

layout(local_size_x = 256) in;

layout(constant_id = 0) const bool NORMALS = false;
layout(constant_id = 1) const bool WITH_POSITIONS = false;

layout(binding = 0) buffer Heights
{
    float heights[];
};

layout(binding = 1) writeonly buffer Vectors
{
    float vectors[];
};

layout(push_constant) uniform Push
{
    uvec2 origin; // of the grid, in the cells of its face
    uint cells;   // along a face
    uint size;    // the vertices along a grid
    uint first_face;
    uint first;
    uint count;
    uint seed;
    uint octaves;
    float radius;
    float amplitude;
};

vec3 direction_of(uint vertex)
{
    uvec2 on_face = origin + uvec2(vertex % size, vertex / size % size);
    uint face = first_face + vertex / (size * size);
    return cube_direction(vec3(cube_point(face, ivec3(2 * on_face - cells, cells))) / cells);
}

float distance_from_centre(float height)
{
    return radius + amplitude * (height - SEA_LEVEL);
}

vec3 normal_at(vec3 direction, float height)
{
    float away = planet_neighbour_distance(octaves);
    vec3 gradient = vec3(0);
    for (uint i = 0; i < 6; i++) {
        vec3 towards = vec3(cube_point(i, ivec3(0, 0, 1)));
        gradient += towards * planet_height(direction + away * towards, seed, octaves);
    }
    vec3 uphill = (gradient - direction * dot(gradient, direction)) / (2 * away);
    return normalize(direction - amplitude / distance_from_centre(height) * uphill);
}

void main()
{
    uint index = gl_GlobalInvocationID.x;
    if (index >= count) {
        return;
    }
    vec3 direction = direction_of(first + index);
    vec3 vector;
    if (NORMALS) {
        vector = normal_at(direction, heights[index]);
    } else {
        float height = planet_height(direction, seed, octaves);
        heights[index] = height;
        vector = direction * distance_from_centre(height);
    }
    if (NORMALS || WITH_POSITIONS) {
        unrolled_for (uint i = 0; i < 3; i++) {
            vectors[3 * index + i] = vector[i];
        }
    }
}
