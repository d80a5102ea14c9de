// Makes, opens, feeds and enlarges volumes.
#include "client/cli/fusion/volume.h"

#include <inttypes.h>

#include "client/cli/fusion/device_model.h"
#include "client/cli/resources/named.h"
#include "client/cli/resources/named_array.h"

enum {
    // A volume that grows doubles from this size, which holds a few square metres at 1 cm.
    FIRST_BYTES = 16 << 20,
    // A named one cannot grow by itself while others use it. This holds a room at 1 cm.
    NAMED_BYTES = 256 << 20,
};

static uint64_t size_of(const struct volume *volume)
{
    return kiln_buffer_describe(volume->buffer)->size;
}

enum status volume_create(struct invocation *call, enum volume_kind kind, uint64_t size,
                          struct volume *volume)
{
    *volume = (struct volume){call->client, kind, .grows = size == 0};
    return device_allocate(call->client, size ? size : FIRST_BYTES, &volume->buffer, &call->error);
}

static enum status enlarge(struct volume *volume, uint64_t size, struct error *error)
{
    kiln_buffer *larger;
    if (device_allocate(volume->client, size, &larger, error) == STATUS_OK) {
        kiln_job *job = kiln_job_create(volume->client);
        kiln_step *step = kiln_job_builtin(job, "volume_copy");
        kiln_step_bind(step, "from", volume->buffer);
        kiln_step_bind(step, "to", larger);
        kiln_step_set_text(step, "holds", volume->kind == VOLUME_POINTS ? "points" : "distances");
        device_check(volume->client, kiln_job_run(job), error);
        kiln_job_destroy(job);
        kiln_buffer_destroy(volume->buffer);
        volume->buffer = larger;
    }
    return error_within(error, "cannot enlarge the volume to %" PRIu64 " MiB%s", size >> 20,
                        volume->grows ? ", so raise --voxel or lower --max-depth" : "");
}

enum status volume_open(struct invocation *call, const char *name, uint64_t size, bool creates,
                        struct volume *volume)
{
    struct error *error = &call->error;
    *volume = (struct volume){call->client, VOLUME_DISTANCES, .name = name};
    struct volume_header header;
    if (named_open(call, name, &volume->buffer) == STATUS_NOT_FOUND && creates) {
        *error = (struct error){0};
        device_allocate(call->client, size ? size : NAMED_BYTES, &volume->buffer, error);
    } else if (error->status || volume_read_header(volume, &header, error) ||
               size <= size_of(volume)) {
        return error->status;
    } else {
        enlarge(volume, size, error);
    }
    return error->status ? error->status : named_array_publish(call, volume->buffer, name, false);
}

// A volume that is full takes none of a step's data, so the job can simply run again.
enum status volume_feed(struct volume *volume, kiln_job *job, kiln_step *step, struct error *error)
{
    kiln_status status;
    do {
        kiln_step_bind(step, "volume", volume->buffer);
        status = kiln_job_run(job);
    } while (status == KILN_NO_MEMORY && volume->grows &&
             enlarge(volume, 2 * size_of(volume), error) == STATUS_OK);
    if (status == KILN_NO_MEMORY && !volume->grows) {
        error_set(error, STATUS_NO_MEMORY, "%s (--volume-size is now %.4g MiB)",
                  kiln_message(volume->client), (double)size_of(volume) / (1 << 20));
    }
    device_check(volume->client, status, error);
    kiln_job_destroy(job);
    return error->status;
}

enum status volume_read_header(const struct volume *volume, struct volume_header *header,
                               struct error *error)
{
    *header = (struct volume_header){0};
    device_check(volume->client, kiln_buffer_read(volume->buffer, 0, sizeof *header, header),
                 error);
    // A labelled array that begins with zeros would pass for an empty volume, and be written over.
    const char *label = kiln_buffer_describe(volume->buffer)->type;
    if ((header->kind && header->kind != volume->kind) ||
        (label && label[0] && strcmp(label, "|u1") != 0)) {
        error_set(error, STATUS_INVALID, "it holds something other than a volume for a mesh");
    }
    return volume->name ? error_within(error, "buffer '%s'", volume->name) : error->status;
}

static void note_replacement(void *is_replaced, const kiln_named *named)
{
    *(bool *)is_replaced = named->replaced;
}

enum status volume_check_name(const struct volume *volume, struct error *error)
{
    bool is_replaced = false;
    if (volume->name) {
        device_check(volume->client,
                     kiln_buffer_stat(volume->buffer, note_replacement, &is_replaced), error);
    }
    if (is_replaced) {
        error_set(error, STATUS_LOST,
                  "the volume '%s' was removed or replaced during this run, so it may lack these "
                  "frames; make or enlarge it before the cameras start",
                  volume->name);
    }
    return error->status;
}
