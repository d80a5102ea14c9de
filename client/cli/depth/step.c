// The options that say what a depth map's values mean, and the step's arguments that they become.
#include "client/cli/depth/step.h"

enum status depth_parse_planes(const char *text, void *target, struct error *error)
{
    double numbers[2];
    if (parse_numbers(text, numbers, COUNT_OF(numbers), error)) {
        return error->status;
    }
    if (numbers[0] <= 0 || numbers[1] <= numbers[0]) {
        return error_set(error, STATUS_INVALID, "'%s' does not have 0 < NEAR < FAR", text);
    }
    *(struct depth_planes *)target = (struct depth_planes){numbers[0], numbers[1]};
    return STATUS_OK;
}

enum status depth_check_options(struct invocation *call, const struct depth_options *options)
{
    if (options->reversed_z && options->planes.far == 0) {
        return command_misused(call, "--reversed-z needs --linearize NEAR,FAR");
    }
    return STATUS_OK;
}

double depth_grid_scale(const struct depth_options *options, enum scalar stored)
{
    if (options->scale > 0) {
        return options->scale;
    }
    if (number_kind(stored) == 'f') {
        return 1;
    }
    size_t size = scalar_size(stored);
    double scale = size > 2 ? 1 : (1 << 8 * size) - 1;
    if (stored != SCALAR_UINT8 && stored != SCALAR_UINT16) {
        diagnostic_print("dividing these %s values by %g; --scale changes that",
                         scalar_name(stored), scale);
    }
    return scale;
}

void depth_set_arguments(kiln_step *step, const struct depth_options *options,
                         const struct depth_map *map, double scale)
{
    kiln_step_set_number(step, "height", (double)map->pixels.shape.size[0]);
    kiln_step_set_number(step, "width", (double)map->pixels.shape.size[1]);
    kiln_step_set_text(step, "type", scalar_name(ndarray_type(&map->pixels)));
    kiln_step_set_number(step, "scale", scale);
    kiln_step_set(step, "flip", KILN_BOOL, &(uint32_t){options->flip}, 1);
    if (options->planes.far > 0) {
        kiln_step_set_number(step, "near", options->planes.near);
        kiln_step_set_number(step, "far", options->planes.far);
        kiln_step_set(step, "reversed_z", KILN_BOOL, &(uint32_t){options->reversed_z}, 1);
    }
}
