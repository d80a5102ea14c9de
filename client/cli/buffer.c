// kiln buffer: arrays that stay in the daemon under a name.
#include <inttypes.h>

#include "client/cli/output.h"
#include "client/cli/texture.h"
#include "client/cli/transfer.h"
#include "proto/texel.h"

struct put_settings {
    bool is_texture;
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

// The name comes last, so that nobody sees half an array and a failure leaves the old one.
static enum status run_put(struct invocation *call)
{
    const struct put_settings *settings = call->settings;
    const struct texture_choice *choice = &settings->texture;
    if (!settings->is_texture &&
        (choice->format || choice->kind || choice->size.axes || choice->sampler)) {
        return command_misused(call, "--format, --kind, --size and --sampler need --texture");
    }
    const char *name = call->operands.list.items[0];
    struct ndarray array;
    kiln_buffer *buffer;
    if (format_read_with(call->operands.list.items[1], &settings->sheet, &array, &call->error) ||
        (array.kind == NDARRAY_TEXT &&
         ndarray_convert(&array, ndarray_word_type(&array), &call->error)) ||
        command_connect(call) ||
        (settings->is_texture ? texture_upload(call, NULL, choice, &array, &buffer)
                              : transfer_upload(call, &array, &buffer))) {
        goto done;
    }
    command_check(call, kiln_buffer_publish(buffer, name));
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
        command_check(call, kiln_buffer_open(call->client, name, &buffer))) {
        return call->error.status;
    }
    if (transfer_download(call, buffer, output.format == &format_raw, &output.array)) {
        error_within(&call->error, "buffer '%s'", name);
    } else {
        output.picture = settings->picture;
        output_write(&output, 1, &call->error);
    }
    ndarray_free(&output.array);
    return call->error.status;
}

static void print_buffer(void *user, const char *name, const kiln_buffer_desc *desc)
{
    (void)user;
    struct ndarray array;
    struct error error = {0};
    const char *type = "raw";
    if (transfer_label(desc, &array, &error)) {
        type = "unknown";
    } else if (element_is_record(&array.element)) {
        type = "records";
    } else if (array.kind != NDARRAY_RAW) {
        type = strchr(array.element.descr, 'b') ? "bool" : scalar_name(ndarray_type(&array));
    }
    char shape[SHAPE_TEXT_BYTES];
    printf("%-24s %12" PRIu64 " bytes  %-8s %s", name, desc->size, type,
           shape_text(&array.shape, shape));
    if (desc->texture) {
        printf("  %s texture, %s", texture_kind_name((enum texture_kind)desc->texture),
               desc->format);
    }
    putchar('\n');
    ndarray_free(&array);
}

static enum status run_list(struct invocation *call)
{
    if (command_connect(call)) {
        return call->error.status;
    }
    return command_check(call, kiln_buffer_list(call->client, print_buffer, NULL));
}

static enum status run_remove(struct invocation *call)
{
    if (command_connect(call)) {
        return call->error.status;
    }
    return command_check(call, kiln_buffer_remove(call->client, call->operands.list.items[0]));
}

static const struct command_option put_options[] = {
    {"texture", NULL, parse_flag, offsetof(struct put_settings, is_texture), "make a texture"},
    {"format", "FORMAT", texture_parse_format, offsetof(struct put_settings, texture.format),
     "such as rgba8 or r32f; by default the file's own"},
    {"kind", "KIND", parse_kind, offsetof(struct put_settings, texture.kind),
     "1d, 2d, 3d, 2d_array or cube; by default by the shape"},
    {"size", "WxH[xD]", parse_box, offsetof(struct put_settings, texture.size),
     "for a file that has no shape"},
    {"sampler", "STATE", parse_text, offsetof(struct put_settings, texture.sampler),
     "the texture's own, such as point_repeat"},
    SHEET_OPTIONS(struct put_settings),
    {0},
};

static const struct command put_command = {
    .name = "put",
    .operands = "NAME FILE",
    .fewest_operands = 2,
    .most_operands = 2,
    .summary = "Upload a file under a name, replacing what had the name",
    .details = "FILE is NPY, PNG, text or .bin. NAME is up to 128 letters, digits, '_', '-'\n"
               "and '.'.",
    .example = "kiln buffer put weights weights.npy",
    .options = put_options,
    .settings_size = sizeof(struct put_settings),
    .run = run_put,
};

static const struct command_option get_options[] = {
    {"output", "FILE", parse_text, offsetof(struct get_settings, output),
     ".npy, .png, .ply, .csv, .txt or .bin; - prints text", .letter = 'o', .required = true},
    PICTURE_OPTIONS(struct get_settings),
    {0},
};

static const struct command get_command = {
    .name = "get",
    .operands = "NAME",
    .fewest_operands = 1,
    .most_operands = 1,
    .summary = "Write a named buffer to a file",
    .example = "kiln buffer get weights -o weights.npy",
    .options = get_options,
    .settings_size = sizeof(struct get_settings),
    .run = run_get,
};

static const struct command list_command = {
    .name = "list",
    .summary = "List your named buffers, with their sizes, types and shapes",
    .example = "kiln buffer list",
    .run = run_list,
};

static const struct command remove_command = {
    .name = "rm",
    .operands = "NAME",
    .fewest_operands = 1,
    .most_operands = 1,
    .summary = "Remove a named buffer",
    .example = "kiln buffer rm weights",
    .run = run_remove,
};

static const struct command *const commands[] = {
    &put_command, &get_command, &list_command, &remove_command, NULL,
};

const struct command buffer_command = {
    .name = "buffer",
    .summary = "Keep arrays and textures on the GPU under a name",
    .details = "A named buffer belongs to you, and keeps its element type and shape. Bind it to a\n"
               "kernel with 'kiln run --in NAME=@BUFFER'.",
    .example = "kiln buffer put weights weights.npy",
    .subcommands = commands,
};
