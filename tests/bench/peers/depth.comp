// The Vulkan peers' depth job. A group loads a tile of depths and stores its positions, both
// as whole vectors at neighbouring addresses, so that the bus carries only full packets.
#version 460
#extension GL_EXT_buffer_reference : require

const uint THREADS = 256;
const float OFFSET = 10;

layout(local_size_x = THREADS) in;

layout(buffer_reference, std430) buffer Vectors
{
    vec4 at[];
};

layout(push_constant) uniform Job
{
    Vectors depth;
    Vectors positions;
    uint width;
#ifdef BARE_LOOP
    uint pixels;
    uint slots[26]; // for each z, in 16 bits: which map it works on
#endif
};

shared vec4 tile[3 * THREADS];

void main()
{
#ifdef BARE_LOOP
    uint map = (slots[gl_WorkGroupID.z / 2] >> gl_WorkGroupID.z % 2 * 16 & 0xffff) * (pixels / 4);
#else
    const uint map = 0;
#endif
    uint thread = gl_LocalInvocationID.x;
    uint pixel = 4 * gl_GlobalInvocationID.x; // the first of four, all in one row
    float x = pixel % width;
    float y = pixel / width;
    vec4 z = depth.at[map + gl_GlobalInvocationID.x] * OFFSET;
    tile[3 * thread] = vec4(x, y, z[0], x + 1);
    tile[3 * thread + 1] = vec4(y, z[1], x + 2, y);
    tile[3 * thread + 2] = vec4(z[2], x + 3, y, z[3]);
    barrier();
    for (uint i = thread; i < 3 * THREADS; i += THREADS) {
        positions.at[3 * map + 3 * THREADS * gl_WorkGroupID.x + i] = tile[i];
    }
}
