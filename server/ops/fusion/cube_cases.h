// The triangles that marching cubes puts in a cube, for each set of corners behind the surface.
#pragma once

#include <stdint.h>

enum {
    CUBE_CASES = 256
};

// A corner's number has its x, y and z as bits 0, 1 and 2, and a case's number has a bit for each
// corner that is behind the surface. An edge's number is 4 times its axis, plus its offsets along
// the next two axes as bits 0 and 1.
//
// A case is 16 digits of four bits, lowest first: the number of its triangles, and then their
// edges, anticlockwise as seen from in front.
void cube_cases_make(uint64_t cases[CUBE_CASES]);
