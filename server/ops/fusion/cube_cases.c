// Works out the table of marching cubes.
//
// On each face, a segment cuts off each run of corners that are behind the surface. That depends on
// the face's own corners alone, so two cubes always agree on the face between them, and the mesh
// has no cracks. The segments join into loops, and each loop becomes a fan of triangles.
#include "server/ops/fusion/cube_cases.h"

#include <stdbool.h>

enum {
    EDGES = 12,
    FACE_CORNERS = 4,
    DIGIT_BITS = 4,
    NO_EDGE = -1
};

// Where the surface goes from each edge that it crosses, and the faces that such an edge lies on.
struct segments {
    int next[EDGES];
    unsigned faces[EDGES];
};

static int edge_between(int corner, int other)
{
    int axis = (corner ^ other) >> 1;
    return 4 * axis + (corner >> (axis + 1) % 3 & 1) + 2 * (corner >> (axis + 2) % 3 & 1);
}

// A face's corners go anticlockwise as seen from outside the cube, and `step` may go on round.
static int corner_of_face(int axis, int side, int step)
{
    int place = side ? step % FACE_CORNERS : FACE_CORNERS - 1 - step % FACE_CORNERS;
    int u = place == 1 || place == 2;
    int v = place >= 2;
    return side << axis | u << (axis + 1) % 3 | v << (axis + 2) % 3;
}

static void cut_face(int behind, int axis, int side, struct segments *segments)
{
    for (int step = 0; step < FACE_CORNERS; step++) {
        int before = corner_of_face(axis, side, step);
        int first = corner_of_face(axis, side, step + 1);
        if (behind >> before & 1 || !(behind >> first & 1)) {
            continue;
        }
        int last = step + 1;
        while (behind >> corner_of_face(axis, side, last + 1) & 1) {
            last++;
        }
        int from = edge_between(before, first);
        int to =
            edge_between(corner_of_face(axis, side, last), corner_of_face(axis, side, last + 1));
        segments->next[from] = to;
        segments->faces[from] |= 1U << (2 * axis + side);
        segments->faces[to] |= 1U << (2 * axis + side);
    }
}

// A fan's diagonal must not lie in a face: the next cube might have it too, and then four triangles
// would meet there.
static bool is_good_apex(const struct segments *segments, int apex)
{
    const int *next = segments->next;
    for (int edge = next[next[apex]]; next[edge] != apex; edge = next[edge]) {
        if (segments->faces[edge] & segments->faces[apex]) {
            return false;
        }
    }
    return true;
}

static uint64_t make_case(int behind)
{
    struct segments segments = {0};
    for (int edge = 0; edge < EDGES; edge++) {
        segments.next[edge] = NO_EDGE;
    }
    for (int face = 0; face < 6; face++) {
        cut_face(behind, face / 2, face % 2, &segments);
    }
    uint64_t digits = 0;
    uint64_t triangles = 0;
    for (int apex = 0; apex < EDGES; apex++) {
        if (segments.next[apex] == NO_EDGE || !is_good_apex(&segments, apex)) {
            continue;
        }
        int edge = segments.next[apex];
        while (segments.next[edge] != apex) {
            int following = segments.next[edge];
            uint64_t triangle = (uint64_t)(apex | edge << DIGIT_BITS | following << 2 * DIGIT_BITS);
            digits |= triangle << (1 + 3 * triangles++) * DIGIT_BITS;
            segments.next[edge] = NO_EDGE;
            edge = following;
        }
        segments.next[edge] = NO_EDGE;
        segments.next[apex] = NO_EDGE;
    }
    return digits | triangles;
}

void cube_cases_make(uint64_t cases[CUBE_CASES])
{
    for (int behind = 0; behind < CUBE_CASES; behind++) {
        cases[behind] = make_case(behind);
    }
}
