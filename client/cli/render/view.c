// A picture that the draw step makes: the options for its size and camera, and its steps.
#include "client/cli/render/view.h"

static enum status parse_value(const char *text, struct view_value *value, size_t count,
                               struct error *error)
{
    value->given = true;
    return parse_numbers(text, value->numbers, count, error);
}

enum status view_parse_number(const char *text, void *target, struct error *error)
{
    return parse_value(text, target, 1, error);
}

enum status view_parse_point(const char *text, void *target, struct error *error)
{
    return parse_value(text, target, 3, error);
}

enum status view_check(struct invocation *call, const struct view_options *options)
{
    if (options->eye.given != options->target.given) {
        return command_misused(call, "--eye and --target go together");
    }
    if (options->eye.given && (options->yaw.given || options->pitch.given)) {
        return command_misused(call, "--yaw and --pitch move the fitted camera, not one at --eye");
    }
    return STATUS_OK;
}

static void set_if_given(kiln_step *step, const char *name, const struct view_value *value,
                         size_t count)
{
    if (value->given) {
        kiln_step_set(step, name, KILN_FLOAT64, value->numbers, count);
    }
}

kiln_step *view_draw(struct invocation *call, const struct view_options *options, kiln_job *job,
                     kiln_buffer *positions, struct ndarray *picture)
{
    const uint32_t *size = options->size.size;
    kiln_buffer_desc desc = KILN_DESC(kiln_buffer_desc, .texture = KILN_TEXTURE_2D,
                                      .format = "rgba8", .extent = {size[0], size[1]});
    kiln_buffer *canvas;
    if (command_check(call, kiln_buffer_create(call->client, &desc, &canvas)) ||
        ndarray_init(picture, SCALAR_UINT8, (struct shape){3, {size[1], size[0], 4}},
                     &call->error) ||
        ndarray_allocate(picture, &call->error)) {
        return NULL;
    }
    kiln_step *step = kiln_job_builtin(job, "draw");
    kiln_step_bind(step, "positions", positions);
    kiln_step_bind(step, "to", canvas);
    set_if_given(step, "yaw", &options->yaw, 1);
    set_if_given(step, "pitch", &options->pitch, 1);
    set_if_given(step, "zoom", &options->zoom, 1);
    set_if_given(step, "fov", &options->fov, 1);
    set_if_given(step, "eye", &options->eye, 3);
    set_if_given(step, "target", &options->target, 3);
    kiln_job_read(job, canvas, 0, ndarray_bytes(picture), picture->data);
    return step;
}
