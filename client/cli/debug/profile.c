// Collects the GPU's time for each step, and writes it as a table or a trace.
#include "client/cli/debug/profile.h"

#include <inttypes.h>
#include <stdlib.h>

#include "client/cli/core/report.h"
#include "client/cli/support/append.h"

enum {
    MOST_EVENTS = 1000000 // a trace of some 130 MB, which a browser still opens
};

size_t profile_add_step(struct profile *profile, const char *name, const char *place,
                        struct error *error)
{
    struct profile_step step = {strdup(name), strdup(place)};
    if (!step.name || !step.place || !array_reserve(&profile->steps, 1)) {
        free(step.name);
        free(step.place);
        error_no_memory(error);
        return 0;
    }
    profile->steps.items[profile->steps.count] = step;
    return profile->steps.count++;
}

void profile_add_event(struct profile *profile, struct profile_event event, struct error *error)
{
    if (event.step >= profile->steps.count) {
        return; // memory ran out
    }
    struct profile_step *step = &profile->steps.items[event.step];
    step->runs++;
    step->total_ns += event.duration_ns;
    step->longest_ns = event.duration_ns > step->longest_ns ? event.duration_ns : step->longest_ns;
    event.start_ns = event.start_ns > profile->end_ns ? event.start_ns : profile->end_ns;
    profile->end_ns = event.start_ns + event.duration_ns;
    if (profile->events.count == MOST_EVENTS) {
        profile->skipped++;
    } else if (profile->keeps_events) {
        APPEND(&profile->events, error, event);
    }
}

void profile_print(const struct profile *profile, FILE *stream)
{
    double total_ns = 0;
    for (size_t i = 0; i < profile->steps.count; i++) {
        total_ns += (double)profile->steps.items[i].total_ns;
    }
    fprintf(stream, "%7s %11s %8s %11s %11s  %s\n", "share", "total ms", "runs", "mean us",
            "longest us", "step");
    for (size_t i = 0; i < profile->steps.count; i++) {
        const struct profile_step *step = &profile->steps.items[i];
        double step_ns = (double)step->total_ns;
        fprintf(stream, "%6.1f%% %11.3f %8" PRIu64 " %11.1f %11.1f  %s%s%s\n",
                total_ns > 0 ? 100 * step_ns / total_ns : 0, step_ns / 1e6, step->runs,
                step_ns / 1e3 / (double)step->runs, (double)step->longest_ns / 1e3, step->name,
                *step->place ? "  " : "", step->place);
    }
    fprintf(stream, "%6.1f%% %11.3f\n", 100.0, total_ns / 1e6);
}

// Times are in microseconds, from the first event on.
static json_t *describe_event(const struct profile *profile, const struct profile_event *event)
{
    const struct profile_step *step = &profile->steps.items[event->step];
    return json_pack("{s:o, s:s, s:i, s:i, s:f, s:f, s:{s:o, s:o}}", "name",
                     report_string(step->name), "ph", "X", "pid", 1, "tid", 1, "ts",
                     (double)(event->start_ns - profile->events.items[0].start_ns) / 1e3, "dur",
                     (double)event->duration_ns / 1e3, "args", "frame",
                     report_integer(event->frame), "place", report_string(step->place));
}

// The events are written one by one, since a tree of them all would take ten times the memory.
void profile_write_trace(const struct profile *profile, FILE *stream, struct error *error)
{
    fputs("{\"traceEvents\": [\n"
          "{\"name\":\"process_name\",\"ph\":\"M\",\"pid\":1,\"args\":{\"name\":\"Kiln\"}},\n"
          "{\"name\":\"thread_name\",\"ph\":\"M\",\"pid\":1,\"tid\":1,\"args\":{\"name\":\"GPU\"}}",
          stream);
    for (size_t i = 0; i < profile->events.count && !error->status; i++) {
        json_t *event = describe_event(profile, &profile->events.items[i]);
        fputs(",\n", stream);
        if (json_dumpf(event, stream, JSON_COMPACT | JSON_REAL_PRECISION(15))) {
            error_no_memory(error);
        }
        json_decref(event);
    }
    fputs("\n]}\n", stream);
    if (profile->skipped) {
        diagnostic_print("the trace has the first %d events, and lacks the last %" PRIu64,
                         MOST_EVENTS, profile->skipped);
    }
}

void profile_free(struct profile *profile)
{
    for (size_t i = 0; i < profile->steps.count; i++) {
        free(profile->steps.items[i].name);
        free(profile->steps.items[i].place);
    }
    free(profile->steps.items);
    free(profile->events.items);
}
