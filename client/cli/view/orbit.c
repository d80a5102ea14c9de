// Draws a source from where the page's camera is.
#include "client/cli/view/orbit.h"

#include <stdlib.h>

#include "client/cli/core/report.h"

enum {
    FRAMING_WORDS = 12,
    LONGEST_SIDE = 4096,
    PIXEL_BYTES = 4,
};

struct camera {
    int width, height;
    double yaw, pitch, zoom, pan[2];
    const char *up;
    int cull;
    uint32_t framing[FRAMING_WORDS];
};

static enum status parse_camera(json_t *request, struct camera *camera, struct error *error)
{
    json_error_t fault;
    if (json_unpack_ex(request, &fault, 0, "{si si sF sF sF s[FF] ss sb}", "width", &camera->width,
                       "height", &camera->height, "yaw", &camera->yaw, "pitch", &camera->pitch,
                       "zoom", &camera->zoom, "pan", &camera->pan[0], &camera->pan[1], "up",
                       &camera->up, "cull", &camera->cull) != 0) {
        return error_set(error, STATUS_INVALID, "the camera: %s", fault.text);
    }
    if (camera->width < 1 || camera->height < 1 || camera->width > LONGEST_SIDE ||
        camera->height > LONGEST_SIDE) {
        return error_set(error, STATUS_INVALID, "a draw has sides of 1 to %d, not %dx%d",
                         LONGEST_SIDE, camera->width, camera->height);
    }
    const json_t *framing = json_object_get(request, "framing");
    for (size_t i = 0; i < FRAMING_WORDS; i++) {
        camera->framing[i] = (uint32_t)json_integer_value(json_array_get(framing, i));
    }
    return STATUS_OK;
}

static enum status make_objects(struct orbit *orbit, struct invocation *call,
                                const struct camera *camera)
{
    kiln_buffer_desc target =
        KILN_DESC(kiln_buffer_desc, .texture = KILN_TEXTURE_2D, .format = "rgba8",
                  .extent = {(uint32_t)camera->width, (uint32_t)camera->height, 1});
    kiln_buffer_desc framing = KILN_DESC(kiln_buffer_desc, .size = sizeof camera->framing);
    if (orbit->target && memcmp(kiln_buffer_describe(orbit->target)->extent, target.extent,
                                sizeof target.extent) == 0) {
        return STATUS_OK;
    }
    orbit_free(orbit);
    if (!command_check(call, kiln_buffer_create(call->client, &framing, &orbit->framing))) {
        command_check(call, kiln_buffer_create(call->client, &target, &orbit->target));
    }
    return call->error.status;
}

static void aim(kiln_step *draw, const struct orbit *orbit, const struct camera *camera)
{
    kiln_step_bind(draw, "to", orbit->target);
    kiln_step_bind(draw, "framing", orbit->framing);
    kiln_step_set_number(draw, "yaw", camera->yaw);
    kiln_step_set_number(draw, "pitch", camera->pitch);
    kiln_step_set_number(draw, "zoom", camera->zoom);
    kiln_step_set(draw, "pan", KILN_FLOAT64, camera->pan, COUNT_OF(camera->pan));
    kiln_step_set_text(draw, "up", camera->up);
    kiln_step_set(draw, "cull", KILN_BOOL, &camera->cull, 1);
}

enum status orbit_draw(struct orbit *orbit, struct invocation *call, const struct source *source,
                       json_t *request, struct reply *reply)
{
    struct error *error = &call->error;
    struct camera camera = {0};
    if (parse_camera(request, &camera, error) || make_objects(orbit, call, &camera)) {
        return error->status;
    }
    size_t size = (size_t)camera.width * (size_t)camera.height * PIXEL_BYTES;
    if (!(reply->data = malloc(size))) {
        return error_no_memory(error);
    }
    kiln_job *job = kiln_job_create(call->client);
    kiln_job_write(job, orbit->framing, 0, sizeof camera.framing, camera.framing);
    aim(source->record_draw(source, job), orbit, &camera);
    kiln_job_read(job, orbit->framing, 0, sizeof camera.framing, camera.framing);
    kiln_job_read(job, orbit->target, 0, size, reply->data);
    if (!error->status && !command_check(call, kiln_job_run(job))) {
        json_t *framing = json_array();
        for (size_t i = 0; i < FRAMING_WORDS; i++) {
            report_append(framing, report_integer(camera.framing[i]), error);
        }
        reply->size = size;
        reply->shown = json_pack("{si si so}", "width", camera.width, "height", camera.height,
                                 "framing", framing);
    }
    kiln_job_destroy(job);
    return error->status;
}

void orbit_free(struct orbit *orbit)
{
    kiln_buffer_destroy(orbit->target);
    kiln_buffer_destroy(orbit->framing);
    *orbit = (struct orbit){0};
}
