// kiln job: several kernels over shared resources, for one frame or many.
#include "client/cli/jobfile/load.h"
#include "client/cli/jobfile/runner.h"

static enum status run_job(struct invocation *call)
{
    const struct job_options *settings = call->settings;
    struct debugger debugger;
    struct plan plan = {0};
    if (!debugger_open(&debugger, call, &settings->debug) &&
        !plan_load(&plan, call, call->operands.list.items[0])) {
        runner_run(&plan, &debugger);
    }
    command_explain_shader(call, call->operands.list.items[0]);
    plan_free(&plan);
    return debugger_close(&debugger);
}

static const struct command_option options[] = {
    {"frames", "N", parse_text, offsetof(struct job_options, frames),
     "how many frames to run; 0 is until Ctrl-C"},
    {"rate", "FPS", parse_positive, offsetof(struct job_options, rate),
     "run at most this many frames a second"},
    {"newest", NULL, parse_flag, offsetof(struct job_options, newest),
     "do not wait for writing: write only the newest frames"},
    {"set", "NAME=V[,V...]", parse_list, offsetof(struct job_options, sets),
     "replace a parameter in every step that has it"},
    {"define", "NAME[=TEXT]", parse_list, offsetof(struct job_options, defines), "define a macro",
     .letter = 'D'},
    {"include", "DIR", parse_list, offsetof(struct job_options, include_paths),
     "also look here for included files", .letter = 'I'},
    {"output", "DIR", parse_text, offsetof(struct job_options, folder),
     "write into this folder, not the job file's", .letter = 'o'},
    DEBUG_OPTIONS(struct job_options),
    {"check", NULL, parse_flag, offsetof(struct job_options, check),
     "compile and check everything, and run nothing"},
    {0},
};

const struct command job_command = {
    .name = "job",
    .operands = "FILE.json",
    .summary = "Run several kernels over shared resources, frame by frame",
    .details = "The file names shaders and resources, and lists a frame's steps: run, builtin,\n"
               "draw, repeat, swap, copy, fill and read. Its paths are relative to itself. A\n"
               "mistake is reported with its place before anything runs. See docs/jobs.md.",
    .example = "kiln job slime.json --frames 600 --set speed=30 -o pictures",
    .options = options,
    .settings_size = sizeof(struct job_options),
    .run = run_job,
};
