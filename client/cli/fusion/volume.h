// A sparse volume in the daemon: one of this run alone, which grows, or a named one.
#pragma once

#include "client/cli/core/command.h"
#include "proto/volume.h"

struct volume {
    kiln_client *client;
    enum volume_kind kind;
    kiln_buffer *buffer;
    const char *name; // or NULL
    bool grows;
};

// Makes an empty volume of `size` bytes or, if that is 0, one that grows.
enum status volume_create(struct invocation *call, enum volume_kind kind, uint64_t size,
                          struct volume *volume);

// Opens a named volume of distances, and enlarges it to `size` if it is smaller. With `creates`, it
// makes one that is missing, of that size or a default one.
enum status volume_open(struct invocation *call, const char *name, uint64_t size, bool creates,
                        struct volume *volume);

// Runs a job whose last step adds to the volume, which this binds. Destroys the job.
enum status volume_feed(struct volume *volume, kiln_job *job, kiln_step *step, struct error *error);

enum status volume_read_header(const struct volume *volume, struct volume_header *header,
                               struct error *error);

// Fails if the volume's name has meanwhile been removed, or given to another buffer.
enum status volume_check_name(const struct volume *volume, struct error *error);
