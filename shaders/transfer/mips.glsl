// Makes a mip level from the one before it, which the including file's `fetch` reads.
//
// A new texel is the mean of the old ones that it covers. An even side gives it two along that
// axis. An odd side gives it parts of three, so that no row is dropped and the texture's mean is
// kept.
layout(local_size_x = 256) in;

layout(binding = 0) uniform writeonly imageBuffer to;

layout(push_constant) uniform Push
{
    uvec3 from_size;
    bool encodes_srgb;
    uvec3 to_size;
};

// The weights of the old texels that a new one covers along an axis, of which `first` is the first.
vec3 footprint(uint new, uint axis, out int first, out int count)
{
    uint old_side = from_size[axis];
    uint new_side = to_size[axis];
    if (old_side == new_side) {
        first = int(new);
        count = 1;
        return vec3(1, 0, 0);
    }
    first = int(2 * new);
    count = 2 + int(old_side % 2);
    return count == 2 ? vec3(0.5, 0.5, 0) : vec3(new_side - new, new_side, new + 1) / old_side;
}

vec3 to_srgb(vec3 color)
{
    return mix(1.055 * pow(color, vec3(1 / 2.4)) - 0.055, 12.92 * color,
               lessThanEqual(color, vec3(0.0031308)));
}

void main()
{
    uint index =
        gl_GlobalInvocationID.y * gl_NumWorkGroups.x * gl_WorkGroupSize.x + gl_GlobalInvocationID.x;
    uint row = index / to_size.x;
    uvec3 texel = uvec3(index % to_size.x, row % to_size.y, row / to_size.y);
    if (texel.z >= to_size.z) {
        return;
    }
    ivec3 first;
    ivec3 count;
    vec3 across = footprint(texel.x, 0, first.x, count.x);
    vec3 down = footprint(texel.y, 1, first.y, count.y);
    vec3 deep = footprint(texel.z, 2, first.z, count.z);
    vec4 mean = vec4(0);
    for (int z = 0; z < count.z; z++) {
        for (int y = 0; y < count.y; y++) {
            for (int x = 0; x < count.x; x++) {
                mean += across[x] * down[y] * deep[z] * fetch(first + ivec3(x, y, z));
            }
        }
    }
    imageStore(to, int(index), encodes_srgb ? vec4(to_srgb(mean.rgb), mean.a) : mean);
}
