// Finds each pixel's ray by inverting the lens model with Newton's method, and turns a distance
// along that ray into a depth.
#version 450
#extension GL_GOOGLE_include_directive : require

#include "frame.glsl"
#include "lens.glsl"

const uint MAX_STEPS = 24;
// Errors in the distorted ray: at a focal length of 1,000, the second is a hundredth of a pixel.
const float CONVERGED = 3e-7, ACCEPTED = 1e-5;

layout(binding = 0) writeonly buffer Rays
{
    vec2 rays[];
};

layout(push_constant) uniform Push
{
    Lens lens;
    float nearest;
    float farthest;
    uint radial;
};

// Returns false if no ray within the model's reach lands there.
bool undistort(inout vec2 ray)
{
    vec2 target = ray;
    float magnitude = max(length(target), 1);
    ray *= min(1, 0.5 * lens.reach / magnitude);
    for (uint i = 0;; i++) {
        mat2 jacobian;
        vec2 miss = distort(lens, ray, jacobian) - target;
        if (length(miss) < CONVERGED * magnitude || i == MAX_STEPS) {
            return length(miss) < ACCEPTED * magnitude;
        }
        // A step goes at most half of the way to the reach, where the model stops being monotonic.
        vec2 next = ray - inverse(jacobian) * miss;
        float longest = (length(ray) + lens.reach) / 2;
        ray = length(next) > longest ? normalize(next) * longest : next;
    }
}

void main()
{
    uint pixel = gl_GlobalInvocationID.x;
    if (pixel >= lens.size.x * lens.size.y || depths[pixel] == 0) {
        return;
    }
    vec2 ray = pinhole_ray(lens, pixel);
    bool kept = lens.distorts == 0 || undistort(ray);
    rays[pixel] = ray;
    if (radial != 0) {
        float depth = depths[pixel] / length(vec3(ray, 1));
        depths[pixel] = depth;
        kept = kept && depth > 0 && depth >= nearest && depth <= farthest;
    }
    if (!kept) {
        leave_out(pixel);
    }
}
