// Output files, which are written whole or not at all.
#pragma once

#include <limits.h>

#include "client/cli/array/picture.h"
#include "client/cli/formats/format.h"
#include "client/cli/formats/named_file.h"

struct output {
    const char *path; // as the user gave it
    const struct format *format;
    enum {
        OUTPUT_FILE,   // replaced by a rename
        OUTPUT_DEVICE, // or a FIFO: written as it is
        OUTPUT_STANDARD,
        OUTPUT_NAMED, // "@NAME"
    } kind;
    char target[PATH_MAX];           // a file's real path, with links followed
    char temporary[PATH_MAX];        // empty unless it exists
    struct ndarray array;            // what to write, for the caller to fill and free
    const struct ndarray *triangles; // makes a PLY a mesh; set it after output_plan
    struct picture_options picture;  // for a picture; set it after output_plan
    bool is_one_of_many; // a frame, not worth a wait for the disk; set it after output_plan
    bool is_secret;
    kiln_buffer *buffer; // what a named output publishes in place of `array`, or NULL
};

// Whether an output's path means a named buffer.
bool output_is_named(const char *path);

// Picks the format, and checks that the file could be written. It changes nothing.
enum status output_plan(struct output *output, const char *path, struct error *error);

// The same for raw bytes under any name. The second makes a file that only this user can read.
enum status output_plan_raw(struct output *output, const char *path, struct error *error);
enum status output_plan_secret(struct output *output, const char *path, struct error *error);

// Refuses two outputs that are one file. output_write does too, but only once the work is done.
enum status output_check_distinct(const struct output *outputs, size_t count, struct error *error);

// Replaces no file unless all the outputs could be written.
enum status output_write(struct output *outputs, size_t count, struct error *error);

// Writes the outputs unless `error` already holds a failure, and frees their arrays in any case.
enum status output_finish(struct output *outputs, size_t count, struct error *error);
