// Finds the pose and the picture of each frame of a recording.
#pragma once

#include <glob.h>

#include "client/cli/calibration/trajectory.h"
#include "client/cli/depth/paths.h"
#include "client/cli/fusion/settings.h"

// What is known of a frame before it is read.
struct frame_match {
    bool is_left_out;
    struct pose pose;
    const char *picture; // if it was found by its time
};

struct recording {
    const struct fuse_settings *settings;
    struct depth_names names;
    glob_t pictures;
    ARRAY(struct frame_match) matches; // one for each input, or for each pose of raw frames
};

// `frames` is 0 if only the end of a raw input will tell. Says how many frames are left out, and
// why. Free the recording in any case.
enum status recording_plan(struct invocation *call, uint64_t frames, struct recording *recording);

// These three may be called from any thread.
bool recording_leaves_out(const struct recording *recording, uint64_t frame);

// NULL if the frames have no poses, and after a failure.
const struct pose *recording_pose(const struct recording *recording, uint64_t frame,
                                  struct error *error);

// Returns `path` or another, or NULL if the frames have no pictures or after a failure.
const char *recording_picture(const struct recording *recording, uint64_t frame,
                              char path[PATH_MAX], struct error *error);

// Fails if a raw input has ended with poses left over.
enum status recording_check_end(const struct recording *recording, uint64_t frames,
                                struct error *error);

void recording_free(struct recording *recording);
