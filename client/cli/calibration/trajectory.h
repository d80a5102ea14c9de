// A camera's poses over a recording, from the files that trackers and data sets write.
#pragma once

#include "client/cli/geometry/pose.h"

struct timed_pose {
    double time;      // in seconds, or NAN
    struct pose pose; // camera to world; not finite where the tracker was lost
};

// Zero is an empty one.
struct trajectory {
    ARRAY(struct timed_pose) poses;
};

// Adds a file's poses, of which it must have one at least. Errors name the file. Free `poses.items`
// in any case.
enum status trajectory_read(const char *path, struct trajectory *trajectory, struct error *error);
