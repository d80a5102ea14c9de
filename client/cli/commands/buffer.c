// kiln buffer: arrays that stay in the daemon under a name.
#include <inttypes.h>

#include "client/cli/core/report.h"
#include "client/cli/formats/output.h"
#include "client/cli/resources/named.h"
#include "client/cli/resources/named_array.h"
#include "client/cli/resources/texture.h"
#include "client/cli/resources/transfer.h"
#include "proto/texel.h"

struct put_settings {
    bool is_durable;
    bool is_mappable;
    bool is_texture;
    bool has_mips;
    struct texture_choice texture;
    struct sheet_options sheet;
};

struct get_settings {
    const char *output;
    struct picture_options picture;
};

static enum status parse_kind(const char *text, void *target, struct error *error)
{
    msgpack_object name = {MSGPACK_OBJECT_STR, {.str = {(uint32_t)strlen(text), text}}};
    *(kiln_texture_kind *)target =
        (kiln_texture_kind)value_texture_kind((struct value){&name, "kind"}, error);
    return error->status;
}

static enum status upload(struct invocation *call, struct ndarray *array, kiln_buffer **buffer)
{
    const struct put_settings *settings = call->settings;
    if (settings->is_texture) {
        return texture_upload(call, NULL, &settings->texture, array, buffer);
    }
    return (settings->is_mappable ? transfer_upload_shared : transfer_upload)(call, array, buffer);
}

// The name comes last, so that nobody sees half an array and a failure leaves the old one.
static enum status run_put(struct invocation *call)
{
    struct put_settings *settings = call->settings;
    struct texture_choice *choice = &settings->texture;
    choice->mips = settings->has_mips ? KILN_ALL_MIPS : 0;
    if (!settings->is_texture &&
        (choice->format || choice->kind || choice->size.axes || choice->sampler || choice->mips)) {
        return command_misused(call,
                               "--format, --kind, --size, --sampler and --mips need --texture");
    }
    if (settings->is_mappable && (settings->is_texture || settings->is_durable)) {
        return command_misused(call, "--mappable goes with neither --texture nor --durable");
    }
    const char *name = call->operands.list.items[0];
    struct ndarray array;
    kiln_buffer *buffer;
    const struct read_options options = {.sheet = settings->sheet};
    if (format_read_as(call->operands.list.items[1], &options, &array, &call->error) ||
        (array.kind == NDARRAY_TEXT &&
         ndarray_convert(&array, ndarray_word_type(&array), &call->error)) ||
        command_connect(call) || named_open_mip(call, name, &buffer)) {
        goto done;
    }
    if (buffer) {
        texture_write(call, buffer, &array);
    } else if (upload(call, &array, &buffer) == STATUS_OK) {
        named_array_publish(call, buffer, name, settings->is_durable);
    }
done:
    ndarray_free(&array);
    return call->error.status;
}

static enum status run_get(struct invocation *call)
{
    const struct get_settings *settings = call->settings;
    const char *name = call->operands.list.items[0];
    struct output output;
    kiln_buffer *buffer;
    if (output_plan(&output, settings->output, &call->error) || command_connect(call) ||
        named_open(call, name, &buffer)) {
        return call->error.status;
    }
    transfer_download(call, buffer, output.format == &format_raw, &output.array);
    error_within(&call->error, "buffer '%s'", name);
    output.picture = settings->picture;
    return output_finish(&output, 1, &call->error);
}

// Gives the name of the elements' type. Free `array` in any case.
static const char *find_type(const kiln_buffer_desc *desc, struct ndarray *array)
{
    if (transfer_label(desc, array, &(struct error){0})) {
        return "unknown";
    }
    if (element_is_record(&array->element)) {
        return "records";
    }
    if (array->kind == NDARRAY_RAW) {
        return "raw";
    }
    return strchr(array->element.descr, 'b') ? "bool" : scalar_name(ndarray_type(array));
}

static void print_buffer(const kiln_named *named)
{
    const kiln_buffer_desc *desc = named->buffer;
    if (!desc) {
        return;
    }
    struct ndarray array;
    const char *type = find_type(desc, &array);
    char shape[SHAPE_TEXT_BYTES];
    printf("%12" PRIu64 " bytes  %-8s %s", desc->size, type, shape_text(&array.shape, shape));
    if (desc->texture) {
        printf("  %s texture, %s", texture_kind_name((enum texture_kind)desc->texture),
               desc->format);
    }
    if (desc->mips > 1) {
        printf(", %" PRIu64 " mip levels", desc->mips);
    }
    if (named->lifetime == KILN_DURABLE) {
        printf("  durable");
    }
    if (named->mappable) {
        printf("  mappable");
    }
    ndarray_free(&array);
}

static void describe_buffer(const kiln_named *named, json_t *object, struct error *error)
{
    const kiln_buffer_desc *desc = named->buffer;
    if (!desc) {
        return;
    }
    struct ndarray array;
    report_set(object, "version", report_integer(named->version), error);
    report_set(object, "changed", json_real((double)named->changed_ns / 1e9), error);
    report_set(object, "mappable", json_boolean(named->mappable), error);
    report_set(object, "size", report_integer(desc->size), error);
    report_set(object, "type", json_string(find_type(desc, &array)), error);
    json_t *shape = json_array();
    for (size_t axis = 0; axis < array.shape.axes; axis++) {
        report_append(shape, report_integer(array.shape.size[axis]), error);
    }
    report_set(object, "shape", shape, error);
    const char *kind = desc->texture ? texture_kind_name((enum texture_kind)desc->texture) : NULL;
    report_set(object, "texture", report_string(kind), error);
    report_set(object, "format", report_string(desc->format), error);
    if (desc->texture) {
        report_set(object, "mips", report_integer(desc->mips), error);
    }
    ndarray_free(&array);
}

static const struct named_type buffer_type = {KILN_NAMED_BUFFER, print_buffer, describe_buffer};

static const struct command_option put_options[] = {
    {"durable", NULL, parse_flag, offsetof(struct put_settings, is_durable),
     "keep it on disk too, through restarts"},
    {"mappable", NULL, parse_flag, offsetof(struct put_settings, is_mappable),
     "keep it in shared memory, for local programs to map"},
    {"texture", NULL, parse_flag, offsetof(struct put_settings, is_texture), "make a texture"},
    {"format", "FORMAT", texture_parse_format, offsetof(struct put_settings, texture.format),
     "such as rgba8 or r32f; by default the file's own"},
    {"kind", "KIND", parse_kind, offsetof(struct put_settings, texture.kind),
     "1d, 2d, 3d, 2d_array, cube or cube_array; default: by shape"},
    {"size", "WxH[xD]", parse_box, offsetof(struct put_settings, texture.size),
     "for a file that has no shape"},
    {"sampler", "STATE", parse_text, offsetof(struct put_settings, texture.sampler),
     "the texture's own, such as point_repeat"},
    {"mips", NULL, parse_flag, offsetof(struct put_settings, has_mips),
     "give it all its mip levels, made by averaging"},
    SHEET_OPTIONS(struct put_settings),
    {0},
};

static const struct command put_command = {
    .name = "put",
    .operands = "NAME FILE",
    .summary = "Upload a file under a name, replacing what had the name",
    .details = "FILE is NPY, PNG, text or .bin. NAME is up to 128 letters, digits, '_', '-'\n"
               "and '.'. A name that is durable or shared stays so. NAME.mip2 replaces one\n"
               "level of a texture.",
    .example = "kiln buffer put weights weights.npy",
    .options = put_options,
    .settings_size = sizeof(struct put_settings),
    .run = run_put,
};

static const struct command_option get_options[] = {
    {"output", "FILE", parse_text, offsetof(struct get_settings, output),
     ".npy, .png, .exr, .ply, .csv, .txt or .bin; - prints text", .letter = 'o', .required = true},
    PICTURE_OPTIONS(struct get_settings),
    {0},
};

static const struct command get_command = {
    .name = "get",
    .operands = "NAME",
    .summary = "Write a named buffer to a file",
    .example = "kiln buffer get weights -o weights.npy",
    .options = get_options,
    .settings_size = sizeof(struct get_settings),
    .run = run_get,
};

static const struct command list_command = {
    .name = "list",
    .summary = "List your named buffers, and those shared with you",
    .example = "kiln buffer list",
    .options = report_options,
    .settings_size = sizeof(struct report_settings),
    .context = &buffer_type,
    .run = named_run_list,
};

static const struct command remove_command = {
    .name = "rm",
    .operands = "NAME",
    .summary = "Remove a named buffer",
    .example = "kiln buffer rm weights",
    .context = &buffer_type,
    .run = named_run_remove,
};

static const struct command_option share_options[] = {
    SHARE_OPTIONS,
    {"write", NULL, parse_flag, offsetof(struct share_settings, write), "let them change it too"},
    {0},
};

static const struct command share_command = {
    .name = "share",
    .operands = "NAME",
    .summary = "Let another user or a token read a named buffer",
    .details = "They call it OWNER/NAME, or just NAME if that is not ambiguous.",
    .example = "kiln buffer share weights --with alice",
    .options = share_options,
    .settings_size = sizeof(struct share_settings),
    .context = &buffer_type,
    .run = named_run_share,
};

extern const struct command buffer_watch_command;

static const struct command *const commands[] = {
    &put_command,   &get_command, &buffer_watch_command, &list_command, &remove_command,
    &share_command, NULL,
};

const struct command buffer_command = {
    .name = "buffer",
    .summary = "Keep arrays and textures on the GPU under a name",
    .details = "A named buffer is yours alone until you share it, and keeps its element type\n"
               "and shape. Bind it to a kernel with 'kiln run --in NAME=@BUFFER'.",
    .example = "kiln buffer put weights weights.npy",
    .subcommands = commands,
};
