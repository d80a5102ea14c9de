// The options for finding mistakes that `kiln run` and `kiln job` share, and what they print.
#pragma once

#include <jansson.h>

#include "client/cli/debug/profile.h"
#include "client/cli/formats/output.h"

struct debug_options {
    const char *sanitize;
    const char *report;
    bool profile;
    const char *trace;
};

parse_fn parse_checks;

// Rows for the option table of a command whose `settings` have these as `debug`.
// clang-format off
#define DEBUG_OPTIONS(settings)                                                                    \
    {"sanitize", "KINDS", parse_checks, offsetof(settings, debug.sanitize),                        \
     "find mistakes: all, or such as race,out_of_range"},                                          \
    {"report", "FILE.json", parse_text, offsetof(settings, debug.report),                          \
     "also write the sanitizer's findings there"},                                                 \
    {"profile", NULL, parse_flag, offsetof(settings, debug.profile),                               \
     "print each step's time on the GPU"},                                                         \
    {"trace", "FILE.json", parse_text, offsetof(settings, debug.trace),                            \
     "write those times for ui.perfetto.dev"}
// clang-format on

static inline bool debug_options_time_steps(const struct debug_options *options)
{
    return options->profile || options->trace;
}

struct debugger {
    struct invocation *call;
    const struct debug_options *options;
    struct output outputs[2]; // the report and the trace, of those that are asked for
    size_t output_count;
    bool has_run;
    json_t *findings; // one for each place and kind
    json_t *notes;    // as keys
    struct profile profile;
};

// Checks that the files could be written. Call debugger_close even after a failure.
enum status debugger_open(struct debugger *debugger, struct invocation *call,
                          const struct debug_options *options);

// Takes the report of a run that has ended, which may be NULL. Prints printf's lines, and those
// findings and notes that are new.
void debugger_take(struct debugger *debugger, const kiln_report *report);

// If anything has run, prints the profile and writes the files, even after a failure. Then records
// a failure if there are findings.
enum status debugger_close(struct debugger *debugger);
