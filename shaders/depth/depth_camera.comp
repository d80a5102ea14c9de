// Renders the depth of a small scene: a ring that tumbles, and moons that circle it, over a floor.
//
// The rays are parallel, and lengths are in units of the map's longer side, so a grid of these
// depths times that side has the scene's true shape. The ring is found by sphere tracing, and the
// rest in closed form.
#version 450

const float TAU = 6.28318530718;
const float NOTHING = 1e9;

const vec3 CENTRE = vec3(0, -0.045, 0.27); // x is right, y down and z away
const float RING_RADIUS = 0.145, TUBE_RADIUS = 0.052, CORE_RADIUS = 0.052;
const uint MOONS = 5;
const float ORBIT_RADIUS = 0.33, MOON_RADIUS = 0.05;
const float FLOOR_DROP = 0.185, FLOOR_TILT = 0.42, WALL_DEPTH = 0.52;

const uint MAX_STEPS = 96;
const float NEAR_ENOUGH = 1e-5;

layout(local_size_x = 256) in;

layout(binding = 0) writeonly buffer Map
{
    float depths[];
};

layout(push_constant) uniform Push
{
    uvec2 size;
    uint first_pixel;
    uint pixel_count;
    float angle; // of the scene's loop, from -pi to pi
};

vec2 turn(vec2 point, float by)
{
    return mat2(cos(by), sin(by), -sin(by), cos(by)) * point;
}

float sphere_depth(vec2 ray, vec3 centre, float radius)
{
    float rest = radius * radius - dot(ray - centre.xy, ray - centre.xy);
    return rest < 0 ? NOTHING : centre.z - sqrt(rest);
}

float ring_depth(vec2 ray)
{
    vec3 axis = vec3(turn(vec2(0.62, 0), angle - 0.9), sqrt(1 - 0.62 * 0.62));
    float bound = RING_RADIUS + TUBE_RADIUS;
    float depth = sphere_depth(ray, CENTRE, bound);
    for (uint i = 0; i < MAX_STEPS && depth < CENTRE.z + bound; i++) {
        vec3 point = vec3(ray, depth) - CENTRE;
        float along = dot(point, axis);
        float gap = length(vec2(length(point - along * axis) - RING_RADIUS, along)) - TUBE_RADIUS;
        if (gap < NEAR_ENOUGH) {
            return depth;
        }
        depth += gap;
    }
    return NOTHING;
}

float moon_depth(vec2 ray, uint moon)
{
    float phase = angle + TAU * moon / MOONS + 0.35;
    vec3 offset =
        ORBIT_RADIUS * vec3(cos(phase), 0.1 * cos(phase) - 0.3 * sin(phase), 0.5 * sin(phase));
    return sphere_depth(ray, CENTRE + offset, MOON_RADIUS * (1 + 0.2 * cos(2.4 * moon)));
}

// Rings spread over the floor and the wall alike.
float room_depth(vec2 ray)
{
    float floor_depth = CENTRE.z + (FLOOR_DROP - ray.y) / FLOOR_TILT;
    float depth = max(min(floor_depth, WALL_DEPTH), 0.02);
    float reach = distance(vec3(ray, depth), CENTRE);
    return depth + 0.006 * sin(TAU * (fract(reach * 14 - 3 * angle / TAU) - 0.5));
}

void main()
{
    if (gl_GlobalInvocationID.x >= pixel_count) {
        return;
    }
    uint pixel = first_pixel + gl_GlobalInvocationID.x;
    vec2 ray = (vec2(pixel % size.x, pixel / size.x) + 0.5 - size / 2.0) / max(size.x, size.y);
    float depth =
        min(min(room_depth(ray), ring_depth(ray)), sphere_depth(ray, CENTRE, CORE_RADIUS));
    for (uint moon = 0; moon < MOONS; moon++) {
        depth = min(depth, moon_depth(ray, moon));
    }
    depths[gl_GlobalInvocationID.x] = depth;
}
