// A scene of one array: a named buffer or texture, whose versions are its frames, or a file.
#include "client/cli/view/data.h"

#include <stdlib.h>

#include "client/cli/core/report.h"
#include "client/cli/formats/ply.h"
#include "client/cli/resources/named.h"
#include "client/cli/resources/transfer.h"
#include "client/cli/view/drawable.h"

struct data {
    kiln_buffer *buffer;
    struct ndarray label;
    uint64_t version;
    bool is_replaced;         // the name is another buffer's now, or nobody's
    struct drawable drawable; // empty if `draw` takes `buffer` as it is, or not at all
};

static void destroy(struct data *data)
{
    drawable_free(&data->drawable);
    kiln_buffer_destroy(data->buffer);
    ndarray_free(&data->label);
    free(data);
}

static bool may_be_volume(const struct ndarray *label)
{
    return label->shape.axes == 1 && label->element.size == 1;
}

// Rows of three float32 are drawn where they lie.
static bool needs_model(const struct ndarray *label)
{
    return element_is_record(&label->element) ||
           (label->shape.axes == 2 && label->shape.size[1] == 3 &&
            ndarray_type(label) != SCALAR_FLOAT32);
}

// An array that holds no points is no mistake: it is only not drawn.
static void upload_points(struct invocation *call, const struct ndarray *array, struct data *data)
{
    struct model model = {0};
    if (model_from_array(array, &model, &(struct error){0}) == STATUS_OK) {
        drawable_upload(&data->drawable, call, &model);
    }
    model_free(&model);
}

static void note_version(void *user, const kiln_named *named)
{
    struct data *data = user;
    data->version = named->version;
    data->is_replaced = named->replaced;
}

static enum status open_named(struct invocation *call, const char *name, struct data *data)
{
    if (named_open(call, name, &data->buffer) ||
        command_check(call, kiln_buffer_stat(data->buffer, note_version, data)) ||
        transfer_label(kiln_buffer_describe(data->buffer), &data->label, &call->error) ||
        kiln_buffer_describe(data->buffer)->texture) {
        return call->error.status;
    }
    if (may_be_volume(&data->label)) {
        return drawable_extract(&data->drawable, call, data->buffer);
    }
    struct ndarray array = {0};
    if (needs_model(&data->label) && !transfer_download(call, data->buffer, false, &array)) {
        upload_points(call, &array, data);
    }
    ndarray_free(&array);
    return call->error.status;
}

static enum status open_file(struct invocation *call, const char *path, struct data *data)
{
    struct error *error = &call->error;
    struct ndarray array = {0};
    struct model model = {0};
    if (format_of_path(path) == &format_ply) {
        if (!ply_read_model(path, &model, error) && !model_to_array(&model, &array, error)) {
            drawable_upload(&data->drawable, call, &model);
        }
    } else if (!format_read_file(path, &array, error) && needs_model(&array)) {
        upload_points(call, &array, data);
    }
    if (!error->status && !transfer_upload(call, &array, &data->buffer)) {
        transfer_label(kiln_buffer_describe(data->buffer), &data->label, error);
    }
    ndarray_free(&array);
    model_free(&model);
    return error->status;
}

static kiln_step *draw_model(const struct source *source, kiln_job *job)
{
    return drawable_record(source->owner, job);
}

static void add_source(struct scene *scene, struct data *data)
{
    struct error *error = &scene->call->error;
    struct source *source = scene_add_source(scene, "Data", basename(scene->subject));
    if (!source) {
        return;
    }
    bool has_model = data->drawable.attributes[MODEL_POINTS] != NULL;
    source->buffer = data->buffer;
    source->owner = &data->drawable;
    if (kiln_buffer_describe(data->buffer)->texture) {
        source_describe_texture(source, error);
    } else {
        source_describe_array(source, &data->label, error);
    }
    if (!format_names_picture(scene->subject) && (has_model || source->holds_positions)) {
        source->record_draw = has_model ? draw_model : source_draw_positions;
        report_set(source->about, "camera", facing_camera(&data->drawable.facing), error);
        report_set(source->about, "isMesh", json_boolean(data->drawable.triangles), error);
    }
}

static enum status load(struct scene *scene, bool keep)
{
    (void)keep;
    struct invocation *call = scene->call;
    bool is_named = scene->subject[0] == '@';
    struct data *data = calloc(1, sizeof *data);
    if (!data) {
        return error_no_memory(&call->error);
    }
    if (!is_named) {
        scene_watch(scene, scene->subject);
    }
    if (is_named ? open_named(call, scene->subject + 1, data)
                 : open_file(call, scene->subject, data)) {
        destroy(data);
        return call->error.status;
    }
    scene_clear_sources(scene);
    if (scene->contents) {
        destroy(scene->contents);
    }
    scene->contents = data;
    scene->frame = data->version;
    scene->has_frames = is_named;
    add_source(scene, data);
    return call->error.status;
}

static enum status advance(struct scene *scene)
{
    struct invocation *call = scene->call;
    struct data *data = scene->contents;
    if (command_check(call, kiln_buffer_stat(data->buffer, note_version, data)) ||
        (!data->is_replaced && data->version == scene->frame)) {
        return call->error.status;
    }
    bool must_load = data->is_replaced || needs_model(&data->label) || may_be_volume(&data->label);
    // A name that has been removed keeps its last contents on the page until it comes back.
    if (must_load && load(scene, true) == STATUS_NOT_FOUND) {
        call->error = (struct error){0};
        return STATUS_OK;
    }
    scene->frame = ((const struct data *)scene->contents)->version;
    scene->revision++;
    return call->error.status;
}

static void unload(struct scene *scene)
{
    destroy(scene->contents);
}

const struct scene_type data_scene = {.load = load, .advance = advance, .unload = unload};
