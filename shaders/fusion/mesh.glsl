// What the passes of marching cubes share. A group takes one block at a time, and loads its
// distances with a border from the blocks around it.
//
// A voxel owns the cube whose lowest corner it is, and the three edges that leave it along the
// axes. A cube counts only if all its corners were observed. An edge has a vertex if it crosses the
// surface and one of its four cubes counts, so every vertex is used, and by all its triangles.

#define INDEX_ACCESS readonly
#include "sparse.glsl"
#include "volume.glsl"

// The tile runs from voxel -1 to voxel 9: a gradient at the far end of an edge needs the last.
const int TILE_SIDE = BLOCK_SIDE + 3;
const uint TILE_VOXELS = TILE_SIDE * TILE_SIDE * TILE_SIDE;
const float UNSEEN = 2;

// A block has a bit for each edge: all those along x, then y, then z.
const uint EDGE_WORDS = 3 * BLOCK_VOXELS / 32;

struct EdgeWord {
    uint bits;    // set for the edges that have a vertex
    uint earlier; // the block's vertices in the words before
};

layout(local_size_x = THREADS) in;

layout(binding = 1) readonly buffer Voxels
{
    Voxel voxels[];
};

layout(push_constant) uniform Push
{
    uint kind;
    uint capacity;
    uint min_weight;
};

shared uint neighbours[27];
shared float tile[TILE_VOXELS];

uint block_count()
{
    return is_grid(header, kind, capacity) ? header.count : 0;
}

ivec3 along(uint axis)
{
    return ivec3(equal(uvec3(axis), uvec3(0, 1, 2)));
}

// The block that holds a voxel of the tile, or NO_CELL.
uint block_of(ivec3 voxel)
{
    ivec3 side = (voxel >> 3) + 1;
    return neighbours[side.x + 3 * side.y + 9 * side.z];
}

float distance_at(ivec3 voxel)
{
    return tile[voxel.x + 1 + TILE_SIDE * (voxel.y + 1 + TILE_SIDE * (voxel.z + 1))];
}

void load_tile(uint block)
{
    uint thread = gl_LocalInvocationID.x;
    barrier(); // the last block's tile may still be in use
    if (thread < 27) {
        ivec3 side = ivec3(uvec3(thread, thread / 3, thread / 9) % 3) - 1;
        neighbours[thread] = side == ivec3(0) ? block : find_cell(cell_at(block) + side);
    }
    barrier();
    for (uint i = thread; i < TILE_VOXELS; i += THREADS) {
        ivec3 voxel = ivec3(uvec3(i, i / TILE_SIDE, i / (TILE_SIDE * TILE_SIDE)) % TILE_SIDE) - 1;
        uint holder = block_of(voxel);
        Voxel found = Voxel(0, 0);
        if (holder != NO_CELL) {
            found = voxels[holder * BLOCK_VOXELS + number_in_block(voxel)];
        }
        uint weight = found.weights & 0xffff;
        tile[i] = weight >= min_weight ? found.distance_sum / (weight * DISTANCE_UNIT) : UNSEEN;
    }
    barrier();
}

// A bit for each corner that lies behind the surface, or 0 if the cube does not count.
uint case_of(ivec3 cube)
{
    uint corners = 0;
    bool seen = true;
    for (int corner = 0; corner < 8; corner++) {
        float value = distance_at(cube + (ivec3(corner) >> ivec3(0, 1, 2) & 1));
        corners |= uint(value < 0) << corner;
        seen = seen && value < UNSEEN;
    }
    return seen ? corners : 0;
}

// A case is 16 digits of four bits: the number of its triangles, and then their edges.
uint case_digit(uvec2 digits, uint place)
{
    return digits[place / 8] >> place % 8 * 4 & 15;
}

uint vertex_in_block(EdgeWord word, uint edge)
{
    return word.earlier + bitCount(word.bits & (1u << edge % 32) - 1);
}
