// The sums of one attribute of the points in each cell. They are whole numbers, so they do not
// depend on the order of threads or of clouds.

const uint POSITIONS = 0, COLORS = 1, NORMALS = 2;

// Stands for 1 in a position within its cell, and in a normal's component plus 1.
const float SUM_UNIT = 16777216;

layout(local_size_x = THREADS) in;
layout(constant_id = 0) const uint ATTRIBUTE = POSITIONS;

// Three components and then the number of points, each of 64 bits.
struct Sums {
    uint low[4];
    uint high[4];
};
