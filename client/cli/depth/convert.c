// Has the daemon turn one depth frame after another into a grid or a cloud.
#include "client/cli/depth/convert.h"

// The output buffer holds the counts and then each attribute, where a binding may start on any
// device.
enum {
    ALIGNMENT = 256,
    DROPPED_OFFSET = sizeof(uint32_t),
};

const char *const cloud_argument_names[MODEL_ATTRIBUTES] = {
    [MODEL_POINTS] = "points", [MODEL_NORMALS] = "normals", [MODEL_COLORS] = "point_colors"};

unsigned depth_attribute_bits(const struct depth_settings *settings)
{
    return 1U << MODEL_POINTS | (unsigned)settings->normals << MODEL_NORMALS |
           (unsigned)(settings->color != NULL) << MODEL_COLORS;
}

enum status depth_converter_run(struct depth_converter *converter, const struct pose *pose,
                                struct error *error)
{
    const struct depth_frame *frame = &converter->frame;
    const struct depth_settings *settings = frame->settings;
    uint64_t pixels = depth_frame_pixels(frame);
    uint64_t offsets[MODEL_ATTRIBUTES + 1] = {ALIGNMENT};
    for (int i = 0; i < MODEL_ATTRIBUTES; i++) {
        uint64_t size = depth_attribute_bits(settings) & 1U << i ? model_attribute_bytes[i] : 0;
        offsets[i + 1] = offsets[i] + (pixels * size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    }
    uint8_t *memory =
        depth_frame_reserve(frame, &converter->output, offsets[MODEL_ATTRIBUTES], error);
    if (!memory) {
        return error->status;
    }

    kiln_job *job = kiln_job_create(frame->client);
    kiln_step *step =
        depth_frame_add_step(frame, job, settings->is_cloud ? "cloud" : "depth", pose);
    converter->result = (struct model){pixels};
    for (int i = 0; i < MODEL_ATTRIBUTES; i++) {
        if (offsets[i + 1] > offsets[i]) {
            converter->result.attributes[i] = memory + offsets[i];
            kiln_step_bind_range(step, settings->is_cloud ? cloud_argument_names[i] : "positions",
                                 converter->output, offsets[i], pixels * model_attribute_bytes[i]);
        }
    }
    if (settings->is_cloud) {
        kiln_step_bind_range(step, "count", converter->output, 0, sizeof(uint32_t));
        kiln_step_bind_range(step, "dropped", converter->output, DROPPED_OFFSET,
                             sizeof converter->dropped);
    } else if (settings->offset.count) {
        kiln_step_set_number(step, "offset", settings->offset.values[0]);
    }
    kiln_status status = kiln_job_run(job);
    if (status != KILN_OK) {
        error_set(error, (enum status)status, "%s", kiln_message(frame->client));
    } else if (settings->is_cloud) {
        uint32_t count;
        memcpy(&count, memory, sizeof count);
        memcpy(converter->dropped, memory + DROPPED_OFFSET, sizeof converter->dropped);
        converter->result.count = count;
    }
    kiln_job_destroy(job);
    return error->status;
}

static void describe_left_out(const struct depth_frame *frame, char *text, size_t size)
{
    const struct depth_settings *settings = frame->settings;
    char near[64] = "";
    char far[64] = "";
    if (settings->min_depth > 0) {
        snprintf(near, sizeof near, "under --min-depth %g%s", settings->min_depth,
                 settings->max_depth > 0 ? " or " : "");
    }
    if (settings->max_depth > 0) {
        snprintf(far, sizeof far, "beyond --max-depth %g", settings->max_depth);
    }
    if (near[0] || far[0]) {
        snprintf(text, size, "%s%s at a --scale of %g%s", near, far, frame->scale,
                 frame->color_camera ? " or out of the colour camera's sight" : "");
    } else {
        snprintf(text, size, "%s",
                 frame->color_camera ? "out of the colour camera's sight"
                                     : "where the lens model has no ray");
    }
}

enum status depth_converter_check_points(const struct depth_converter *converter, const char *path,
                                         struct error *error)
{
    if (converter->result.count > 0) {
        return STATUS_OK;
    }
    char left_out[256];
    describe_left_out(&converter->frame, left_out, sizeof left_out);
    const char *const rules[HOLE_KINDS] = {
        "zero", "negative", "NaN or infinite",
        converter->frame.settings->packed ? "at the top value" : "at the 16-bit type's top value",
        left_out};
    char reasons[512] = "";
    for (size_t i = 0, length = 0; i < HOLE_KINDS; i++) {
        uint32_t count = converter->dropped[i];
        if (count) {
            length += snprintf(reasons + length, sizeof reasons - length, "%s%u %s %s",
                               length ? ", " : "", count, count == 1 ? "is" : "are", rules[i]);
        }
    }
    return error_set(error, STATUS_INVALID, "%s gives no points: of its pixels, %s", path, reasons);
}

enum status depth_converter_write(const struct depth_converter *converter, struct output *output,
                                  struct error *error)
{
    model_to_array(&converter->result, &output->array, error);
    if (!converter->frame.settings->is_cloud) {
        const uint64_t *size = converter->frame.map->pixels.shape.size;
        output->array.shape = (struct shape){3, {size[0], size[1], 3}};
    }
    return output_finish(output, 1, error);
}
