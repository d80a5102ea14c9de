// A truncated signed distance volume. Each cell of a sparse grid is a block of 8x8x8 voxels, and
// voxel v is sampled at (v + 0.5) * voxel size.
//
// A voxel keeps whole-number sums of what was observed, so the order of frames does not matter.

const int BLOCK_SIDE = 8;
const uint BLOCK_VOXELS = 512;

const float DISTANCE_UNIT = 32767; // stands for the truncation distance in front of a surface
const uint MAX_WEIGHT = 8191;      // from here on, a mean is a moving one

struct Voxel {
    int distance_sum;
    uint weights; // the number of distances, and above bit 16 that of colours
};

ivec3 voxel_in_block(uint number)
{
    return ivec3(uvec3(number) >> uvec3(0, 3, 6) & 7);
}

uint number_in_block(ivec3 voxel)
{
    uvec3 within = uvec3(voxel & 7);
    return within.x | within.y << 3 | within.z << 6;
}

// Three sums of 21 bits lie in two words, with the blue one split between them.
uvec3 unpack_color_sums(uvec2 words)
{
    return uvec3(words & 0x1fffff, words.x >> 21 | words.y >> 21 << 11);
}

uvec2 pack_color_sums(uvec3 sums)
{
    return sums.rg | uvec2(sums.b, sums.b >> 11) << 21;
}
