// What the passes that prepare a frame write: its depths, and counts of what is kept and dropped.

const uint THREADS = 256, TILE_PIXELS = 1024;

// Why a pixel is dropped. The last is for one that has a depth, but is outside the limits, beyond
// the lens model's reach or out of the colour camera's sight.
const uint ZERO = 0, NEGATIVE = 1, NOT_FINITE = 2, TOP_VALUE = 3, LEFT_OUT = 4, KEPT = 5;

layout(local_size_x = THREADS) in;

layout(binding = 1) buffer Depths
{
    float depths[];
};
layout(binding = 2) buffer Counts
{
    uint tile_counts[];
};
layout(binding = 3) buffer Holes
{
    uint holes[]; // by reason; an empty binding, which drops writes, if they are not counted
};

// Drops a pixel that the first pass kept.
void leave_out(uint pixel)
{
    depths[pixel] = 0;
    atomicAdd(tile_counts[pixel / TILE_PIXELS], uint(-1));
    atomicAdd(holes[LEFT_OUT], 1);
}
