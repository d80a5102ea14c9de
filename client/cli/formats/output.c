// Output files, which are written under a temporary name and then renamed.
#include "client/cli/formats/output.h"

#include <errno.h>
#include <libgen.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/cli/formats/exr_write.h"
#include "client/cli/formats/ply.h"
#include "client/cli/support/diagnostic.h"

#define TEMPORARY_NAME ".kiln-XXXXXX"

// What is being written, for the signal handler.
static struct output *volatile unfinished;
static volatile size_t unfinished_count;

static bool join(char path[PATH_MAX], const char *folder, const char *name)
{
    errno = ENAMETOOLONG;
    return snprintf(path, PATH_MAX, "%s/%s", folder, name) < PATH_MAX;
}

// Unlike realpath alone, this also follows a link to a file that does not exist yet. The caller's
// stat has ruled out a loop of links.
static bool find_target(const char *path, char target[PATH_MAX])
{
    char copy[PATH_MAX];
    char folder[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    if (!realpath(dirname(copy), folder)) {
        return false;
    }
    const char *slash = strrchr(path, '/');
    if (!join(target, folder, slash ? slash + 1 : path)) {
        return false;
    }
    char link[PATH_MAX] = "";
    if (readlink(target, link, sizeof link - 1) < 0) {
        return access(folder, W_OK | X_OK) == 0;
    }
    return join(copy, link[0] == '/' ? "" : folder, link) && find_target(copy, target);
}

static bool is_standard_output(const struct stat *about)
{
    struct stat standard;
    return fstat(STDOUT_FILENO, &standard) == 0 && standard.st_dev == about->st_dev &&
           standard.st_ino == about->st_ino;
}

// Sets errno if it fails.
static bool locate(struct output *output)
{
    struct stat about;
    if (strcmp(output->path, "-") == 0) {
        output->kind = OUTPUT_STANDARD;
        return true;
    }
    if (stat(output->path, &about) != 0) {
        return errno == ENOENT && find_target(output->path, output->target);
    }
    if (is_standard_output(&about)) {
        output->kind = OUTPUT_STANDARD;
        return true;
    }
    if (S_ISDIR(about.st_mode)) {
        errno = EISDIR;
        return false;
    }
    output->kind = S_ISREG(about.st_mode) ? OUTPUT_FILE : OUTPUT_DEVICE;
    return access(output->path, W_OK) == 0 &&
           (output->kind == OUTPUT_DEVICE || find_target(output->path, output->target));
}

bool output_is_named(const char *path)
{
    return named_file_may_be(path) && !format_of_path(path);
}

enum status output_plan(struct output *output, const char *path, struct error *error)
{
    *output = (struct output){.path = path, .format = format_of_path(path)};
    if (output_is_named(path)) {
        output->kind = OUTPUT_NAMED;
        output->format = &format_npy; // which, like a buffer's label, keeps any type and shape
        snprintf(output->target, sizeof output->target, "%s", path);
        return STATUS_OK;
    }
    if (!locate(output)) {
        return error_errno(error, STATUS_SYSTEM, "cannot write %s", path);
    }
    if (!output->format && output->kind != OUTPUT_FILE) {
        output->format = &format_text;
    }
    if (!output->format) {
        return error_set(error, STATUS_UNSUPPORTED,
                         "cannot write %s: end its name in .npy, .png, .exr, .ply, .pcd, .csv, "
                         ".txt or .bin, or give "
                         "'-' to print text",
                         path);
    }
    return STATUS_OK;
}

enum status output_plan_raw(struct output *output, const char *path, struct error *error)
{
    *output = (struct output){.path = path, .format = &format_raw};
    return locate(output) ? STATUS_OK : error_errno(error, STATUS_SYSTEM, "cannot write %s", path);
}

enum status output_plan_secret(struct output *output, const char *path, struct error *error)
{
    enum status status = output_plan_raw(output, path, error);
    output->is_secret = true;
    return status;
}

enum status output_check_distinct(const struct output *outputs, size_t count, struct error *error)
{
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < i && outputs[i].target[0]; j++) {
            if (strcmp(outputs[i].target, outputs[j].target) == 0) {
                return error_set(error, STATUS_INVALID, "two results cannot both go to %s",
                                 outputs[i].path);
            }
        }
    }
    return error->status;
}

static mode_t mode_for(const struct output *output)
{
    if (output->is_secret) {
        return 0600;
    }
    struct stat about;
    if (stat(output->target, &about) == 0) {
        return about.st_mode & 0777;
    }
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

// Only root can give a file away, so anyone else keeps just the group, if it is one of theirs.
static void keep_owner(const struct output *output, int descriptor)
{
    struct stat old;
    if (!output->is_secret && stat(output->target, &old) == 0 &&
        fchown(descriptor, old.st_uid, old.st_gid) != 0 &&
        fchown(descriptor, (uid_t)-1, old.st_gid) != 0) {
        diagnostic_print("%s will not keep its group, which is not one of yours", output->path);
    }
}

static FILE *open_temporary(struct output *output)
{
    char copy[PATH_MAX];
    memcpy(copy, output->target, sizeof copy);
    bool named = join(output->temporary, dirname(copy), TEMPORARY_NAME);
    int descriptor = named ? mkstemp(output->temporary) : -1;
    if (descriptor < 0) {
        output->temporary[0] = '\0';
        return NULL;
    }
    keep_owner(output, descriptor);
    fchmod(descriptor, mode_for(output)); // FAT has no modes, and that is no failure
    FILE *stream = fdopen(descriptor, "wb");
    if (!stream) {
        close(descriptor);
    }
    return stream;
}

static void encode(const struct output *output, FILE *stream, struct error *error)
{
    if (output->triangles) {
        ply_write(&output->array, output->triangles, stream, error);
        return;
    }
    if (output->format == &format_exr) {
        exr_write(&output->array, output->picture.flip, stream, error);
        return;
    }
    if (output->format != &format_png) {
        output->format->write(&output->array, stream, error);
        return;
    }
    struct ndarray pixels;
    if (picture_render(&output->array, &output->picture, &pixels, error) == STATUS_OK) {
        format_png.write(&pixels, stream, error);
    }
    ndarray_free(&pixels);
}

// Otherwise a power cut could leave the new name on a file that lacks its contents.
static bool reach_disk(const struct output *output, FILE *stream)
{
    if (output->kind != OUTPUT_FILE || output->is_one_of_many) {
        return true;
    }
    return fflush(stream) == 0 && (fsync(fileno(stream)) == 0 || errno == EINVAL);
}

static enum status write_one(struct output *output, struct error *error)
{
    if (output->kind == OUTPUT_NAMED) {
        return named_file_write(output->path, &output->array, output->buffer, error);
    }
    bool standard = output->kind == OUTPUT_STANDARD;
    const char *name = standard ? "to standard output" : output->path;
    FILE *stream = stdout;
    if (!standard) {
        stream = output->kind == OUTPUT_FILE ? open_temporary(output) : fopen(output->path, "wbe");
    }
    if (!stream) {
        return error_errno(error, STATUS_SYSTEM, "cannot write %s", name);
    }
    encode(output, stream, error);
    error_within(error, "cannot write %s", name);
    bool failed = ferror(stream) || (!error->status && !reach_disk(output, stream));
    if ((standard ? fflush(stream) : fclose(stream)) != 0 || failed) {
        error_errno(error, STATUS_SYSTEM, "cannot write %s", name);
    }
    return error->status;
}

static void remove_temporaries(void)
{
    for (size_t i = 0; i < unfinished_count; i++) {
        if (unfinished[i].temporary[0]) {
            unlink(unfinished[i].temporary);
        }
    }
    unfinished_count = 0;
}

static void on_signal(int number)
{
    remove_temporaries();
    signal(number, SIG_DFL);
    raise(number);
}

static void remove_on_signals(struct output *outputs, size_t count)
{
    static const int signals[] = {SIGHUP, SIGINT, SIGTERM};
    unfinished = outputs;
    unfinished_count = count;
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        // One that is ignored, as under nohup, or caught by the command does not end the process.
        struct sigaction action;
        if (sigaction(signals[i], NULL, &action) == 0 && action.sa_handler == SIG_DFL) {
            signal(signals[i], on_signal);
        }
    }
}

enum status output_write(struct output *outputs, size_t count, struct error *error)
{
    output_check_distinct(outputs, count, error);
    remove_on_signals(outputs, count);
    // Files go first, because what has gone to a stream cannot be taken back.
    for (size_t i = 0; i < count && !error->status; i++) {
        if (outputs[i].kind == OUTPUT_FILE) {
            write_one(&outputs[i], error);
        }
    }
    for (size_t i = 0; i < count && !error->status; i++) {
        if (outputs[i].kind != OUTPUT_FILE) {
            write_one(&outputs[i], error);
        }
    }
    for (size_t i = 0; i < count && !error->status; i++) {
        struct output *output = &outputs[i];
        if (output->kind == OUTPUT_FILE && rename(output->temporary, output->target) != 0) {
            error_errno(error, STATUS_SYSTEM, "cannot write %s", output->path);
        } else {
            output->temporary[0] = '\0';
        }
    }
    remove_temporaries();
    return error->status;
}

enum status output_finish(struct output *outputs, size_t count, struct error *error)
{
    output_write(outputs, count, error);
    for (size_t i = 0; i < count; i++) {
        ndarray_free(&outputs[i].array);
    }
    return error->status;
}
