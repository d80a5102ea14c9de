// Files that are named by the time when they were recorded, as TUM's and ROS's are.
#pragma once

#include <stddef.h>

// A time since 1970 in seconds, from one that may be in milli-, micro- or nanoseconds.
double time_in_seconds(double stamp);

// The time in a file's name, or NAN. It is the last number that has a decimal point, or has ten
// digits or more and no leading zero. Any other number counts frames.
double time_of_name(const char *path);

// The index of the time that is nearest to `wanted`, among `count` rising ones that begin items of
// `size` bytes. `count` is at least 1.
size_t time_find_nearest(const void *items, size_t count, size_t size, double wanted);

// Orders such items, for qsort.
int time_compare(const void *left, const void *right);
