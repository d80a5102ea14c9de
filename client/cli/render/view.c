// A picture that the draw step makes: the options for its size and camera, and its steps.
#include "client/cli/render/view.h"

enum status view_parse_point(const char *text, void *target, struct error *error)
{
    return parse_optional(text, target, 3, error);
}

enum status view_check(struct invocation *call, const struct view_options *options)
{
    if (options->eye.count != options->target.count) {
        return command_misused(call, "--eye and --target go together");
    }
    if (options->eye.count && (options->yaw.count || options->pitch.count)) {
        return command_misused(call, "--yaw and --pitch move the fitted camera, not one at --eye");
    }
    return STATUS_OK;
}

void step_set_optional(kiln_step *step, const char *name, struct optional_numbers option)
{
    if (option.count) {
        kiln_step_set(step, name, KILN_FLOAT64, option.values, option.count);
    }
}

enum status view_create_target(struct invocation *call, struct extent size, kiln_buffer **target)
{
    kiln_buffer_desc desc = KILN_DESC(kiln_buffer_desc, .texture = KILN_TEXTURE_2D,
                                      .format = "rgba8", .extent = {size.size[0], size.size[1]});
    return command_check(call, kiln_buffer_create(call->client, &desc, target));
}

kiln_step *view_draw(struct invocation *call, const struct view_options *options, kiln_job *job,
                     kiln_buffer *positions, struct ndarray *picture)
{
    const uint32_t *size = options->size.size;
    kiln_buffer *target;
    if (view_create_target(call, options->size, &target) ||
        ndarray_init(picture, SCALAR_UINT8, (struct shape){3, {size[1], size[0], 4}},
                     &call->error) ||
        ndarray_allocate(picture, &call->error)) {
        return NULL;
    }
    kiln_step *step = kiln_job_builtin(job, "draw");
    kiln_step_bind(step, "positions", positions);
    kiln_step_bind(step, "to", target);
    step_set_optional(step, "yaw", options->yaw);
    step_set_optional(step, "pitch", options->pitch);
    step_set_optional(step, "zoom", options->zoom);
    step_set_optional(step, "fov", options->fov);
    step_set_optional(step, "eye", options->eye);
    step_set_optional(step, "target", options->target);
    kiln_job_read(job, target, 0, ndarray_bytes(picture), picture->data);
    return step;
}
