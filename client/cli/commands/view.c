// kiln view: a job, a named buffer or a file, live in a browser.
#include <strings.h>

#include "client/cli/jobfile/plan.h"
#include "client/cli/view/data.h"
#include "client/cli/view/simulation.h"
#include "client/cli/view/viewer.h"

struct view_settings {
    struct job_options job; // first, where a plan looks for it
    const char *listen;
    bool paused;
};

static bool names_job(const char *subject)
{
    const char *extension = strrchr(subject, '.');
    return subject[0] != '@' && extension && strcasecmp(extension, ".json") == 0;
}

static enum status run_view(struct invocation *call)
{
    struct view_settings *settings = call->settings;
    struct job_options *job = &settings->job;
    bool is_job = names_job(call->operands.list.items[0]);
    if (!is_job && (job->frames || job->sets.list.count || job->defines.list.count ||
                    job->include_paths.list.count || job->debug.sanitize)) {
        return command_misused(call, "--frames, --set, -D, -I and --sanitize are for a job file");
    }
    job->is_viewed = true;
    struct scene scene;
    if (scene_open(&scene, is_job ? &simulation_scene : &data_scene, call) == STATUS_OK) {
        scene.is_paused = settings->paused;
        scene.rate = job->rate;
        viewer_run(&scene, settings->listen);
    }
    command_explain_shader(call, call->operands.list.items[0]);
    scene_close(&scene);
    return call->error.status;
}

static const struct command_option options[] = {
    {"listen", "HOST:PORT", parse_text, offsetof(struct view_settings, listen),
     "where to serve; port 0 is any", "127.0.0.1:0"},
    {"rate", "FPS", parse_positive, offsetof(struct view_settings, job.rate),
     "run at most this many frames a second", "60"},
    {"paused", NULL, parse_flag, offsetof(struct view_settings, paused),
     "wait before the first frame"},
    {"frames", "N", parse_text, offsetof(struct view_settings, job.frames),
     "pause after this many frames"},
    {"set", "NAME=V[,V...]", parse_list, offsetof(struct view_settings, job.sets),
     "replace a parameter in every step that has it"},
    {"define", "NAME[=TEXT]", parse_list, offsetof(struct view_settings, job.defines),
     "define a macro", .letter = 'D'},
    {"include", "DIR", parse_list, offsetof(struct view_settings, job.include_paths),
     "also look here for included files", .letter = 'I'},
    {"sanitize", "all|KIND,...", parse_checks, offsetof(struct view_settings, job.debug.sanitize),
     "find races, bad indices, NaN and unset values"},
    {0},
};

const struct command view_command = {
    .name = "view",
    .operands = "JOB.json|@NAME|FILE",
    .summary = "See a job, a named buffer or a model live in a browser",
    .details = "It prints the page's URL, and serves it until Ctrl-C. A job runs without end and\n"
               "writes no files; saving a shader reloads it and keeps the data. FILE is a PLY,\n"
               "a picture or any array. See docs/view.md.",
    .example = "kiln view examples/liquid/job.json",
    .options = options,
    .settings_size = sizeof(struct view_settings),
    .run = run_view,
};
