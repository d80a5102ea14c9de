// Matches frames to poses and pictures: in order, by name, or by time.
#include "client/cli/fusion/recording.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "client/cli/calibration/timed_name.h"
#include "client/cli/depth/pictures.h"
#include "client/cli/depth/warnings.h"
#include "client/cli/support/pattern.h"

struct timed_picture {
    double time;
    const char *path;
};

static bool is_raw(const struct recording *recording)
{
    return recording->settings->frames.raw.size.axes;
}

static const char *input_of(const struct recording *recording, uint64_t frame)
{
    return recording->names.inputs->list.items[is_raw(recording) ? 0 : frame];
}

static bool has_timed_names(const struct recording *recording)
{
    bool timed = !is_raw(recording);
    for (uint64_t i = 0; timed && i < recording->names.frames; i++) {
        timed = !isnan(time_of_name(input_of(recording, i)));
    }
    return timed;
}

static enum status add_matches(struct recording *recording, uint64_t count, struct error *error)
{
    while (recording->matches.count < count && !error->status) {
        APPEND(&recording->matches, error, (struct frame_match){.pose = pose_identity});
    }
    return error->status;
}

// Tells of frames that were left out for one reason, and fails if no frame is left.
static enum status report_left_out(const struct recording *recording, uint64_t count,
                                   const char *reason, struct error *error)
{
    size_t total = recording->matches.count;
    size_t left = 0;
    for (size_t i = 0; i < total; i++) {
        left += !recording->matches.items[i].is_left_out;
    }
    if (count && left == 0) {
        return error_set(error, STATUS_INVALID, "no frame is left: %" PRIu64 " of the %zu %s",
                         count, total, reason);
    }
    if (count && !error->status) {
        diagnostic_print("leaving out %" PRIu64 " of the %zu frames, which %s", count, total,
                         reason);
    }
    return error->status;
}

static enum status report_unmatched(const struct recording *recording, uint64_t count,
                                    const char *what, struct error *error)
{
    char reason[128];
    snprintf(reason, sizeof reason, "have no %s within %g s (--max-gap) of the time in their name",
             what, recording->settings->max_gap);
    return report_left_out(recording, count, reason, error);
}

// The index of the item that is nearest in time to a frame, or SIZE_MAX if none is near enough.
static size_t match_by_time(const struct recording *recording, uint64_t frame, const void *items,
                            size_t count, size_t size)
{
    double time = time_of_name(input_of(recording, frame));
    size_t nearest = time_find_nearest(items, count, size, time);
    double found = *(const double *)((const char *)items + nearest * size);
    return fabs(found - time) <= recording->settings->max_gap ? nearest : SIZE_MAX;
}

// ---- Poses

static enum status match_timed_poses(struct recording *recording, struct trajectory *trajectory,
                                     struct error *error)
{
    struct timed_pose *poses = trajectory->poses.items;
    qsort(poses, trajectory->poses.count, sizeof *poses, time_compare);
    uint64_t unmatched = 0;
    for (size_t i = 0; i < recording->matches.count; i++) {
        size_t index = match_by_time(recording, i, poses, trajectory->poses.count, sizeof *poses);
        if (index == SIZE_MAX) {
            recording->matches.items[i].is_left_out = true;
            unmatched++;
        } else {
            recording->matches.items[i].pose = poses[index].pose;
        }
    }
    return report_unmatched(recording, unmatched, "pose", error);
}

// A shell puts 10.png before 2.png, and the poses would then go to the wrong frames.
static void warn_of_order(const struct recording *recording)
{
    const char *early = NULL;
    const char *late = NULL;
    for (uint64_t i = 1; !is_raw(recording) && i < recording->names.frames; i++) {
        const char *before = input_of(recording, i - 1);
        const char *after = input_of(recording, i);
        if (strcmp(before, after) > 0) {
            return; // the order is the user's own
        }
        if (!early && strverscmp(before, after) > 0) {
            early = before;
            late = after;
        }
    }
    if (early) {
        diagnostic_print("%s comes before %s, and takes the earlier pose; `ls -v` lists files in "
                         "the order of their numbers",
                         early, late);
    }
}

static enum status refuse_count(const struct recording *recording, size_t poses, uint64_t frames,
                                struct error *error)
{
    return error_set(error, STATUS_INVALID,
                     "%s has %zu pose%s for %" PRIu64 " frame%s; it must have one for each, in "
                     "order, unless both they and the files' names have times",
                     recording->settings->poses, poses, poses == 1 ? "" : "s", frames,
                     frames == 1 ? "" : "s");
}

static enum status match_in_order(struct recording *recording, const struct trajectory *trajectory,
                                  struct error *error)
{
    size_t count = trajectory->poses.count;
    if (recording->names.frames && recording->names.frames != count) {
        return refuse_count(recording, count, recording->names.frames, error);
    }
    for (size_t i = 0; i < count && !add_matches(recording, count, error); i++) {
        recording->matches.items[i].pose = trajectory->poses.items[i].pose;
    }
    return error->status;
}

static enum status read_pose_files(const struct recording *recording, struct trajectory *trajectory,
                                   struct error *error)
{
    if (recording->names.frames == 0) {
        return error_set(error, STATUS_INVALID, "frames from a pipe take one file of poses");
    }
    for (uint64_t i = 0; i < recording->names.frames && !error->status; i++) {
        char path[PATH_MAX];
        if (!depth_names_expand(&recording->names, recording->settings->poses, i, path, error) &&
            !trajectory_read(path, trajectory, error) && trajectory->poses.count != i + 1) {
            error_set(error, STATUS_INVALID, "%s must have one pose, and has %" PRIu64, path,
                      trajectory->poses.count - i);
        }
    }
    return error->status;
}

static enum status check_poses(struct recording *recording, struct error *error)
{
    uint64_t lost = 0;
    for (size_t i = 0; i < recording->matches.count; i++) {
        struct frame_match *match = &recording->matches.items[i];
        char what[PATH_MAX];
        snprintf(what, sizeof what, "the pose of %s",
                 is_raw(recording) ? "a frame" : input_of(recording, i));
        if (pose_is_finite(&match->pose)) {
            warn_of_pose(&match->pose, what);
        } else {
            match->is_left_out = true;
            lost++;
        }
    }
    return report_left_out(recording, lost, "have a pose that is not finite", error);
}

static enum status plan_poses(struct recording *recording, struct error *error)
{
    const char *path = recording->settings->poses;
    struct trajectory trajectory = {0};
    if (strstr(path, NAME_MARK) || strstr(path, FRAME_MARK)) {
        if (read_pose_files(recording, &trajectory, error) == STATUS_OK) {
            match_in_order(recording, &trajectory, error);
        }
    } else if (trajectory_read(path, &trajectory, error) == STATUS_OK) {
        if (!isnan(trajectory.poses.items[0].time) && has_timed_names(recording)) {
            match_timed_poses(recording, &trajectory, error);
        } else if (match_in_order(recording, &trajectory, error) == STATUS_OK) {
            warn_of_order(recording);
        }
    }
    free(trajectory.poses.items);
    return error->status ? error_within(error, "--poses") : check_poses(recording, error);
}

// ---- Pictures

static enum status match_timed_pictures(struct recording *recording, struct error *error)
{
    ARRAY(struct timed_picture) timed = {0};
    pictures_list(recording->settings->frames.color, &recording->pictures);
    for (size_t i = 0; i < recording->pictures.gl_pathc && !error->status; i++) {
        const char *path = recording->pictures.gl_pathv[i];
        if (!isnan(time_of_name(path))) {
            APPEND(&timed, error, (struct timed_picture){time_of_name(path), path});
        }
    }
    if (timed.count == 0) {
        return error->status;
    }
    qsort(timed.items, timed.count, sizeof *timed.items, time_compare);
    uint64_t unmatched = 0;
    for (size_t i = 0; i < recording->matches.count; i++) {
        struct frame_match *match = &recording->matches.items[i];
        size_t index = match_by_time(recording, i, timed.items, timed.count, sizeof *timed.items);
        if (index != SIZE_MAX) {
            match->picture = timed.items[index].path;
        } else if (!match->is_left_out) {
            match->is_left_out = true;
            unmatched++;
        }
    }
    free(timed.items);
    return report_unmatched(recording, unmatched, "picture", error);
}

// The first frame whose picture is missing, or UINT64_MAX.
static uint64_t find_missing_picture(const struct recording *recording, char path[PATH_MAX],
                                     struct error *error)
{
    for (uint64_t i = 0; i < recording->names.frames; i++) {
        const char *picture = recording_leaves_out(recording, i)
                                  ? NULL
                                  : recording_picture(recording, i, path, error);
        if (picture && !named_file_is_input(picture) && access(picture, F_OK) != 0) {
            return i;
        }
    }
    return UINT64_MAX;
}

static enum status plan_pictures(struct recording *recording, struct error *error)
{
    char path[PATH_MAX];
    if (find_missing_picture(recording, path, error) != UINT64_MAX) {
        if (strstr(recording->settings->frames.color, NAME_MARK) && has_timed_names(recording)) {
            match_timed_pictures(recording, error);
        }
        if (find_missing_picture(recording, path, error) != UINT64_MAX) {
            error_errno(error, STATUS_NOT_FOUND, "cannot open %s", path);
        }
    }
    return error_within(error, "--color");
}

// ---- The plan

enum status recording_plan(struct invocation *call, uint64_t frames, struct recording *recording)
{
    const struct fuse_settings *settings = call->settings;
    struct error *error = &call->error;
    *recording = (struct recording){settings, {&settings->frames, &call->operands, frames}};
    if (!add_matches(recording, frames, error) &&
        !(settings->poses && plan_poses(recording, error)) && settings->frames.color) {
        plan_pictures(recording, error);
    }
    return error->status;
}

bool recording_leaves_out(const struct recording *recording, uint64_t frame)
{
    return frame < recording->matches.count && recording->matches.items[frame].is_left_out;
}

const struct pose *recording_pose(const struct recording *recording, uint64_t frame,
                                  struct error *error)
{
    const struct fuse_settings *settings = recording->settings;
    if (!settings->poses) {
        return settings->frames.pose.text ? &settings->frames.pose.pose : NULL;
    }
    if (frame >= recording->matches.count) {
        error_set(error, STATUS_INVALID, "%s has %zu poses, and there are more frames",
                  settings->poses, recording->matches.count);
        return NULL;
    }
    return &recording->matches.items[frame].pose;
}

const char *recording_picture(const struct recording *recording, uint64_t frame,
                              char path[PATH_MAX], struct error *error)
{
    if (frame < recording->matches.count && recording->matches.items[frame].picture) {
        return recording->matches.items[frame].picture;
    }
    if (!recording->settings->frames.color ||
        depth_names_expand(&recording->names, recording->settings->frames.color, frame, path,
                           error)) {
        return NULL;
    }
    return path;
}

enum status recording_check_end(const struct recording *recording, uint64_t frames,
                                struct error *error)
{
    if (recording->settings->poses && frames < recording->matches.count) {
        refuse_count(recording, recording->matches.count, frames, error);
    }
    return error->status;
}

void recording_free(struct recording *recording)
{
    globfree(&recording->pictures);
    free(recording->matches.items);
}
