// The names of a sequence's files, and the checks that writing them loses nothing.
#include "client/cli/depth/paths.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/cli/support/pattern.h"
#include "proto/folder.h"

enum {
    FRAME_DIGITS = 6
};

// A folder with a name such as out.npy is probably not meant as the output folder, unless a slash
// follows the name.
static bool is_folder(const char *path)
{
    return path[strlen(path) - 1] == '/' || (!format_of_path(path) && folder_exists(path));
}

static bool has_marks(const char *path)
{
    return strstr(path, NAME_MARK) || strstr(path, FRAME_MARK);
}

bool depth_names_are_many(const char *output)
{
    return has_marks(output) || (strcmp(output, "-") != 0 && is_folder(output));
}

static const char *input_of(const struct depth_names *names, uint64_t frame)
{
    return names->inputs->list.items[names->settings->raw.size.axes ? 0 : frame];
}

enum status depth_names_expand(const struct depth_names *names, const char *pattern, uint64_t frame,
                               char path[PATH_MAX], struct error *error)
{
    const char *input = input_of(names, frame);
    const char *slash = strrchr(input, '/');
    const char *name = slash ? slash + 1 : input;
    const char *dot = strrchr(name, '.');
    struct text stem = {name, dot && dot != name ? (size_t)(dot - name) : strlen(name)};
    return pattern_fill(&(struct pattern){pattern, 0, FRAME_DIGITS, stem}, frame, path, error);
}

static int compare_identities(const void *left, const void *right)
{
    const struct file_identity *a = left;
    const struct file_identity *b = right;
    if (a->device != b->device) {
        return a->device < b->device ? -1 : 1;
    }
    return (a->inode > b->inode) - (a->inode < b->inode);
}

static enum status note_input(struct depth_names *names, const char *path, struct error *error)
{
    struct stat about = {0};
    if (!named_file_is_input(path) &&
        (strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &about) : stat(path, &about)) != 0) {
        return error_errno(error, STATUS_NOT_FOUND, "cannot open %s", path);
    }
    return APPEND(&names->taken, error, (struct file_identity){about.st_dev, about.st_ino});
}

// The frames whose names can be checked before any is read.
static uint64_t known_frames(const struct depth_names *names)
{
    return names->frames ? names->frames : 1;
}

static enum status note_inputs(struct depth_names *names, struct error *error)
{
    const struct depth_settings *settings = names->settings;
    for (size_t i = 0; i < names->inputs->list.count && !error->status; i++) {
        note_input(names, names->inputs->list.items[i], error);
    }
    const char *others[] = {
        settings->pose.is_file ? settings->pose.text : NULL,
        settings->color_transform.is_file ? settings->color_transform.text : NULL,
        settings->camera.file,
        settings->color_camera.file,
    };
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        if (others[i] && access(others[i], F_OK) == 0) {
            note_input(names, others[i], error);
        }
    }
    for (uint64_t i = 0; settings->color && i < known_frames(names) && !error->status; i++) {
        char path[PATH_MAX];
        if (depth_names_expand(names, settings->color, i, path, error) == STATUS_OK) {
            note_input(names, path, error);
        }
    }
    if (!error->status) {
        qsort(names->taken.items, names->taken.count, sizeof *names->taken.items,
              compare_identities);
    }
    return error->status;
}

static enum status check_not_input(const struct depth_names *names, const char *path,
                                   struct error *error)
{
    struct stat about;
    if ((strcmp(path, "-") == 0 ? fstat(STDOUT_FILENO, &about) : stat(path, &about)) == 0 &&
        S_ISREG(about.st_mode) &&
        bsearch(&(struct file_identity){about.st_dev, about.st_ino}, names->taken.items,
                names->taken.count, sizeof *names->taken.items, compare_identities)) {
        return error_set(error, STATUS_INVALID,
                         "writing %s would replace an input; choose another folder or name", path);
    }
    return STATUS_OK;
}

enum status depth_names_output(const struct depth_names *names, uint64_t frame, char path[PATH_MAX],
                               struct output *output, struct error *error)
{
    if (depth_names_expand(names, names->pattern, frame, path, error) ||
        check_not_input(names, path, error)) {
        return error->status;
    }
    return output_plan(output, path, error);
}

struct target {
    char *path;
    uint64_t frame;
};

static int compare_targets(const void *left, const void *right)
{
    return strcmp(((const struct target *)left)->path, ((const struct target *)right)->path);
}

static enum status check_outputs(const struct depth_names *names, struct error *error)
{
    uint64_t count = known_frames(names);
    struct target *targets = calloc(count, sizeof *targets);
    if (!targets) {
        return error_no_memory(error);
    }
    for (uint64_t i = 0; i < count; i++) {
        char path[PATH_MAX];
        struct output output = {0};
        if (depth_names_output(names, i, path, &output, error)) {
            goto done;
        }
        targets[i] = (struct target){strdup(output.kind == OUTPUT_FILE ? output.target : path), i};
        if (!targets[i].path) {
            error_no_memory(error);
            goto done;
        }
    }
    qsort(targets, count, sizeof *targets, compare_targets);
    for (uint64_t i = 1; i < count && !error->status; i++) {
        if (compare_targets(&targets[i - 1], &targets[i]) == 0) {
            error_set(error, STATUS_INVALID,
                      "%s and %s would both be written to %s; put " FRAME_MARK " in the name",
                      input_of(names, targets[i - 1].frame), input_of(names, targets[i].frame),
                      targets[i].path);
        }
    }
done:
    for (uint64_t i = 0; i < count; i++) {
        free(targets[i].path);
    }
    free(targets);
    return error->status;
}

static bool takes_records(const char *path)
{
    struct stat about;
    return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0 ||
           format_of_path(path) == &format_raw ||
           (stat(path, &about) == 0 && !S_ISREG(about.st_mode));
}

enum status depth_names_plan(struct invocation *call, uint64_t frames, struct depth_names *names)
{
    const struct depth_settings *settings = call->settings;
    const char *output = settings->output;
    struct error *error = &call->error;
    bool raw = settings->raw.size.axes;
    *names = (struct depth_names){settings, &call->operands, frames};
    if (note_inputs(names, error)) {
        return error->status;
    }
    if (!depth_names_are_many(output) && takes_records(output)) {
        return check_not_input(names, output, error);
    }
    if (output_is_named(output) && !has_marks(output)) { // each frame is a version of the name
        snprintf(names->pattern, PATH_MAX, "%s", output);
        return STATUS_OK;
    }
    int length;
    if (!has_marks(output) && is_folder(output)) {
        if (mkdir(output, 0777) != 0 && errno != EEXIST) {
            return error_errno(error, STATUS_SYSTEM, "cannot make the folder %s", output);
        }
        length = snprintf(names->pattern, PATH_MAX, "%s%s%s%s", output,
                          output[strlen(output) - 1] == '/' ? "" : "/",
                          raw ? FRAME_MARK : NAME_MARK, settings->is_cloud ? ".ply" : ".npy");
    } else if (frames == 1 || (raw ? strstr(output, FRAME_MARK) != NULL : has_marks(output))) {
        length = snprintf(names->pattern, PATH_MAX, "%s", output);
    } else {
        return command_misused(call,
                               "every frame would be written to %s; put %s in its name, or give a "
                               "folder, or '-' or a .bin file for a stream of records",
                               output, raw ? FRAME_MARK : NAME_MARK " or " FRAME_MARK);
    }
    if (length >= PATH_MAX) {
        return error_set(error, STATUS_INVALID, "the output's path is too long");
    }
    return check_outputs(names, error);
}
