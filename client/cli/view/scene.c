// What `kiln view` shows, and its state as the page gets it.
#include "client/cli/view/scene.h"

#include <stdlib.h>

#include "client/cli/core/report.h"

// Moves a recorded failure to the page, under a key, or takes that key's message away.
static bool show_failure(struct scene *scene, const char *key)
{
    struct error *error = &scene->call->error;
    bool has_failed = error->status != STATUS_OK;
    json_object_del(scene->messages.shown, key);
    if (has_failed) {
        messages_put(&scene->messages, key, "error", error->message);
    }
    *error = (struct error){0};
    return has_failed;
}

static void unload(struct scene *scene)
{
    scene_clear_sources(scene);
    orbit_free(&scene->orbit);
    if (scene->contents) {
        scene->type->unload(scene);
    }
    scene->contents = NULL;
    scene->controls = NULL;
    scene->has_frames = false;
}

// Connects for the first time, or after the engine has restarted and all was lost.
static enum status connect_if_needed(struct scene *scene)
{
    struct invocation *call = scene->call;
    const kiln_info *info;
    if (call->client && kiln_get_info(call->client, &info) == KILN_OK) {
        return STATUS_OK;
    }
    unload(scene);
    if (!command_connect(call) && !command_check(call, kiln_get_info(call->client, &info))) {
        json_decref(scene->device);
        scene->device = report_string(info->device_name);
    }
    return call->error.status;
}

// Messages about the earlier contents go only if these are replaced.
static enum status load(struct scene *scene, bool keep)
{
    json_t *earlier = scene->messages.shown;
    scene->messages.shown = json_object();
    scene->revision++;
    if (connect_if_needed(scene) || scene->type->load(scene, keep)) {
        json_decref(scene->messages.shown);
        scene->messages.shown = earlier;
        return scene->call->error.status;
    }
    json_decref(earlier);
    scene->has_failed = false;
    return STATUS_OK;
}

enum status scene_open(struct scene *scene, const struct scene_type *type, struct invocation *call)
{
    *scene = (struct scene){.type = type,
                            .call = call,
                            .subject = call->operands.list.items[0],
                            .edits = json_object(),
                            .messages = {json_object(), json_object()}};
    watch_open(&scene->watch);
    if (load(scene, false) == STATUS_BAD_SHADER) {
        show_failure(scene, "load");
    }
    if (scene->watch.error.status) {
        error_set(&call->error, scene->watch.error.status, "%s", scene->watch.error.message);
    }
    return call->error.status;
}

void scene_close(struct scene *scene)
{
    unload(scene);
    free(scene->sources.items);
    watch_close(&scene->watch);
    json_decref(scene->edits);
    json_decref(scene->printed);
    json_decref(scene->device);
    json_decref(scene->messages.shown);
    json_decref(scene->messages.files);
}

void scene_load(struct scene *scene, bool keep)
{
    load(scene, keep);
    show_failure(scene, "load");
}

void scene_advance(struct scene *scene)
{
    if (scene->has_frames) {
        bool had_failed = scene->has_failed;
        scene->type->advance(scene);
        scene->has_failed = show_failure(scene, "frame");
        scene->revision += scene->has_failed || had_failed;
    }
}

void scene_set(struct scene *scene, const char *control, json_t *value)
{
    if (!scene->contents || !scene->type->set) {
        return;
    }
    scene->type->set(scene, control, value);
    scene->revision++;
    if (!show_failure(scene, "set")) {
        scene->has_failed = false;
        if (!scene->has_frames) {
            scene_load(scene, false);
        }
    }
}

static json_t *list_values(json_t *object, struct error *error)
{
    json_t *list = json_array();
    for (void *each = json_object_iter(object); each; each = json_object_iter_next(object, each)) {
        report_append(list, json_incref(json_object_iter_value(each)), error);
    }
    return list;
}

// Does nothing if there is no such source, as after the job file has changed.
static void show_source(struct scene *scene, json_t *request, struct reply *reply)
{
    json_t *camera = json_object_get(request, "camera");
    for (size_t i = 0; i < scene->sources.count; i++) {
        const struct source *source = &scene->sources.items[i];
        if (!json_equal(json_object_get(source->about, "id"), json_object_get(request, "source"))) {
            continue;
        }
        if (camera && source->record_draw) {
            orbit_draw(&scene->orbit, scene->call, source, camera, reply);
        } else if (!camera && source->buffer) {
            source_read(scene->call, source, request, reply);
        }
        return;
    }
}

json_t *scene_show(struct scene *scene, json_t *request, struct reply *reply)
{
    struct error *error = &scene->call->error;
    show_source(scene, request, reply);
    json_t *sources = json_array();
    for (size_t i = 0; i < scene->sources.count; i++) {
        report_append(sources, json_incref(scene->sources.items[i].about), error);
    }
    json_t *state = json_pack(
        "{so sO* sI sI sf sb sb so so so sO* so*}", "subject", report_string(scene->subject),
        "device", scene->device, "revision", (json_int_t)scene->revision, "frame",
        (json_int_t)scene->frame, "rate", scene->rate, "hasFrames", scene->has_frames, "paused",
        scene->is_paused || scene->has_failed, "sources", sources, "controls",
        list_values(scene->controls, error), "messages", list_values(scene->messages.shown, error),
        "printed", scene->printed, "shown", reply->shown);
    if (error->status) {
        json_object_set_new(state, "failure", report_string(error->message));
    }
    *error = (struct error){0};
    return state;
}

void scene_watch(void *user, const char *path)
{
    struct scene *scene = user;
    watch_add(&scene->watch, path);
    json_object_set_new_nocheck(scene->messages.files, path, json_null());
}

struct source *scene_add_source(struct scene *scene, const char *group, const char *name)
{
    // The id lasts through a reload, so that the page stays on the source.
    json_t *label = report_string(name);
    size_t namesakes = 0;
    for (size_t i = 0; i < scene->sources.count; i++) {
        namesakes += json_equal(json_object_get(scene->sources.items[i].about, "name"), label) != 0;
    }
    json_t *id =
        label ? json_sprintf("%s/%s/%zu", group, json_string_value(label), namesakes) : NULL;
    json_t *about = json_pack("{ss sO so}", "group", group, "name", label, "id", id);
    json_decref(label);
    struct source *source = about ? array_push(&scene->sources) : NULL;
    if (!source) {
        json_decref(about);
        error_no_memory(&scene->call->error);
        return NULL;
    }
    *source = (struct source){about};
    return source;
}

void scene_clear_sources(struct scene *scene)
{
    while (scene->sources.count) {
        json_decref(scene->sources.items[--scene->sources.count].about);
    }
}
