// A terrain picture's second pass: what each sample sees. All the rays of a column of the screen
// lie in one upright plane, so one thread walks that slice of ground from front to back, and gives
// each piece the samples that it is the first to rise above.
#version 450
#include "terrain_view.glsl"

layout(local_size_x = 32) in;

layout(binding = 1) writeonly buffer Hits
{
    float hits[];
};

void main()
{
    uvec2 samples = picture_size * SAMPLES;
    uint column = gl_GlobalInvocationID.x;
    if (column >= samples.x) {
        return;
    }
    float screen_x = screen_point(uvec2(column, 0)).x;
    vec2 span = crossing(screen_x);
    float depth = span.y - span.x;
    vec2 wall = screen_x * RIGHT + span.x * AHEAD;
    float foot = dot(vec2(span.x, -BASE), TILT);

    // The current segment of ground runs from `near` to `far`. In each, x is the distance past the
    // wall and y the height on screen.
    vec2 far = vec2(0, dot(vec2(span.x, surface(wall)), TILT));
    vec2 near = far;
    // Each iteration advances either the segment or the row. Nested loops could pass lavapipe's
    // iteration limit.
    for (uint row = 0; row < samples.y;) {
        float screen_y = screen_point(uvec2(column, row)).y;
        if (screen_y > far.y && far.x < depth) {
            near = far;
            far.x = min(far.x + max(sample_length(), depth / 8192), depth);
            far.y = dot(vec2(span.x + far.x, surface(wall + far.x * AHEAD)), TILT);
            continue;
        }
        float hit = HIT_NOTHING;
        if (depth > 0 && screen_y >= foot && screen_y <= far.y) {
            hit =
                far.x == 0 ? HIT_WALL : mix(near.x, far.x, (screen_y - near.y) / (far.y - near.y));
        }
        hits[row * samples.x + column] = hit;
        row++;
    }
}
