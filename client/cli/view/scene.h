// What `kiln view` shows: a running job, or a named buffer or a file. The functions here do not
// fail. They turn a failure into a message on the page, and leave what was there before.
#pragma once

#include "client/cli/support/watch.h"
#include "client/cli/view/messages.h"
#include "client/cli/view/orbit.h"

struct scene;

// A failure is recorded in the invocation's error.
struct scene_type {
    // Replaces the contents, and with `keep` carries the data over if it can. After a failure the
    // earlier contents are still there.
    enum status (*load)(struct scene *scene, bool keep);
    enum status (*advance)(struct scene *scene);
    enum status (*set)(struct scene *scene, const char *control, json_t *value); // or NULL
    void (*unload)(struct scene *scene);
};

struct scene {
    const struct scene_type *type;
    struct invocation *call;
    const char *subject; // as the command line gives it
    void *contents;      // the type's; NULL until a load has succeeded

    ARRAY(struct source) sources;
    json_t *controls; // borrowed from the contents, or NULL
    json_t *edits;    // the controls' values that were changed on the page, by id
    json_t *printed;  // what printf wrote in the latest frame that printed, or NULL
    json_t *device;
    struct messages messages;
    struct watch watch;
    struct orbit orbit;

    uint64_t revision; // rises whenever a page would show something else
    uint64_t frame;    // how many have run, or a named buffer's version
    double rate;       // the most frames a second
    bool has_frames;   // otherwise there is nothing to advance
    bool is_paused;
    bool has_failed; // a frame did, so none runs until something is changed
};

// Fails unless the scene has loaded, or a shader is at fault, which can be mended while it is
// shown. Close the scene in any case.
enum status scene_open(struct scene *scene, const struct scene_type *type, struct invocation *call);
void scene_close(struct scene *scene);

void scene_load(struct scene *scene, bool keep);
void scene_advance(struct scene *scene);
void scene_set(struct scene *scene, const char *control, json_t *value);

// Gives the state that the page shows, with the data of the source that it asks for. The caller
// frees the result and `reply->data`. NULL when out of memory.
json_t *scene_show(struct scene *scene, json_t *request, struct reply *reply);

// ---- For the types ----

// Has the scene load again when the file is saved. It suits kiln_kernel_files, so `user` is
// the scene.
void scene_watch(void *user, const char *path);

// Gives a source that has only its name, or NULL with an error. It moves the earlier ones.
struct source *scene_add_source(struct scene *scene, const char *group, const char *name);
void scene_clear_sources(struct scene *scene);
