// Shades what each pixel's samples show, once for each primitive, and averages that. Whoever
// includes this defines `store` first.

layout(local_size_x = 16, local_size_y = 8) in;

layout(binding = 5) readonly buffer Samples
{
    uvec4 sample_pairs[];
};

// `place` is the middle of the samples that the triangle covers, so it lies within the triangle.
vec3 shade_triangle(uint index, vec2 place)
{
    Triangle triangle = triangle_at(index);
    vec3 weights = abs(corner_weights(seen_corners(triangle), slope_at(projection(), place)));
    weights = max(weights, 1e-30);
    return mat3(corner_color(triangle, triangle.points.x),
                corner_color(triangle, triangle.points.y),
                corner_color(triangle, triangle.points.z)) *
           (weights / (weights.x + weights.y + weights.z));
}

void main()
{
    uvec2 pixel = gl_GlobalInvocationID.xy + uvec2(0, first_row);
    if (pixel.x >= extent.x || gl_GlobalInvocationID.y >= rows) {
        return;
    }
    const uint NOTHING = ~0u;
    uint ids[SAMPLES];
    unrolled_for (uint i = 0; i < SAMPLES / 2; i++) {
        uvec4 pair = sample_pairs[first_sample(pixel) / 2 + i];
        ids[2 * i] = ~pair.x;
        ids[2 * i + 1] = ~pair.z;
    }

    vec3 sum = vec3(0);
    float uncovered = SAMPLES;
    for (;;) {
        uint lowest = NOTHING;
        unrolled_for (uint i = 0; i < SAMPLES; i++) {
            lowest = min(lowest, ids[i]);
        }
        if (lowest == NOTHING) {
            break;
        }
        vec3 by_face = vec3(0);
        vec2 locations = vec2(0);
        unrolled_for (uint i = 0; i < SAMPLES; i++) {
            if (ids[i] / 4 == lowest / 4) {
                by_face += vec3(equal(uvec3(ids[i] % 4), uvec3(0, 1, 2)));
                locations += sample_location(i);
                ids[i] = NOTHING;
            }
        }
        float covered = by_face.x + by_face.y + by_face.z;
        uncovered -= covered;
        if (MESH) {
            sum +=
                covered * min(shade_triangle(lowest / 4, pixel + locations / covered), brightest);
        } else {
            mat3 faces = cube_colors(lowest / 4);
            sum +=
                mat3(min(faces[0], brightest), min(faces[1], brightest), min(faces[2], brightest)) *
                by_face;
        }
    }
    store(pixel, (sum + uncovered * min(background, brightest)) / SAMPLES);
}
