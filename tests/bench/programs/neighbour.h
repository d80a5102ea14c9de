// Clients that keep the GPU or the daemon busy without pause, and check what they get.
#pragma once

struct neighbour;

// Connects and sets up. The kinds are "copies", "socket", "short-groups" and "long-groups".
struct neighbour *neighbour_create(const char *address, const char *kind);
void neighbour_destroy(struct neighbour *neighbour);

// It works on a thread of its own between these two. The second returns the seconds that it took
// for each transfer or kernel.
void neighbour_start(struct neighbour *neighbour);
double neighbour_stop(struct neighbour *neighbour);
