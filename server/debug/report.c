// A job's report, from the job's expansion to its message.
#include "server/debug/report.h"

#include <stdlib.h>

#include "server/base/append.h"
#include "server/compile/sanitize/layout.h"
#include "server/debug/findings.h"
#include "server/debug/printed.h"
#include "server/debug/shadow.h"

static void destroy(struct object *object)
{
    struct report *report = (struct report *)object;
    for (size_t i = 0; i < report->dispatches.count; i++) {
        object_release(report->dispatches.items[i].kernel);
    }
    notes_free(&report->notes);
    object_release(report->printed);
    free(report->dispatches.items);
    free(report->times.items);
    free(report);
}

enum status report_begin(struct job *job, size_t instrumented_steps, bool is_profiled)
{
    struct report *report = malloc(sizeof *report);
    if (!report) {
        return error_no_memory(job->error);
    }
    *report = (struct report){{OBJECT_INTERNAL, 1, destroy},
                              .instrumented_steps = instrumented_steps,
                              .is_profiled = is_profiled};
    job->report = &report->object;
    job->is_single_use = true;
    return STATUS_OK;
}

// All of a job's kernels append to one buffer. Scratch memory would not last from step to step.
static struct use bind_printed(struct job *job)
{
    struct report *report = job_report(job);
    const uint64_t size = (PRINT_RECORDS + PRINT_CAPACITY) * sizeof(uint32_t);
    if (!report->printed) {
        report->printed = buffer_create(job->device, job->waiter, size, -1, job->error);
    }
    return (struct use){{report->printed, 0, size}, true};
}

// Returns the copy's offset in the readback area.
static uint64_t read_back(struct job *job, struct range from)
{
    struct range copy = job_begin_readback(job, from.size);
    job_copy(job, copy, from);
    return copy.offset;
}

void report_launch(struct job *job, struct launch launch, struct use *uses,
                   const uint8_t *constants, const struct argument *resources)
{
    struct report *report = job_report(job);
    const struct instrumentation *instrumentation = &launch.kernel->instrumentation;
    struct reported_dispatch dispatch = {launch.kernel, report->step};
    if (job->error->status) {
        return;
    }
    const struct interface *interface = &launch.kernel->interface;
    struct use *next = uses + interface->binding_count - interface->checks_loops -
                       instrumentation_bindings(instrumentation);
    if (instrumentation->formats.count) {
        *next++ = bind_printed(job);
    }
    if (instrumentation->has_checks) {
        const struct shadow_request request = {&launch, constants, resources, dispatch.aliases,
                                               &report->notes};
        *next = (struct use){shadow_create(job, &request), true};
    }
    job_launch(job, &launch);
    if (job->error->status) {
        return;
    }
    if (instrumentation->formats.count) {
        const struct range used = {report->printed, PRINT_USED * sizeof(uint32_t),
                                   sizeof(uint32_t)};
        dispatch.print_count_copy = read_back(job, used);
    }
    if (instrumentation->has_checks) {
        dispatch.shadow_copy =
            read_back(job, range_part(next->range, 0, shadow_result_bytes(launch.kernel)));
    }
    if (array_add(&report->dispatches, dispatch, job->error)) {
        object_retain(launch.kernel);
    }
}

void report_end_step(struct job *job)
{
    struct report *report = job_report(job);
    if (++report->step == report->instrumented_steps) {
        report->printed_copy = report->printed ? read_back(job, range_whole(report->printed)) : 0;
        report->commands = job->arrays.commands.count;
    }
    if (report->is_profiled) {
        array_add(&report->times, (struct step_time){job->arrays.commands.count}, job->error);
    }
}

// NULL for a command that follows the last step.
static struct step_time *find_step(const struct report *report, size_t command)
{
    size_t low = 0;
    size_t high = report->times.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (report->times.items[middle].end_command <= command) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low < report->times.count ? &report->times.items[low] : NULL;
}

size_t report_step_end(const struct job *job, size_t command)
{
    const struct step_time *step = job->report ? find_step(job_report(job), command) : NULL;
    return step ? step->end_command : SIZE_MAX;
}

void report_add_time(const struct job *job, size_t command, uint64_t nanoseconds)
{
    struct step_time *step = job->report ? find_step(job_report(job), command) : NULL;
    if (step) {
        step->nanoseconds += nanoseconds;
    }
}

static const uint8_t *copy_at(const struct job *job, uint64_t offset)
{
    return (const uint8_t *)gpu_span_data(job->areas[JOB_READBACK].slot.span) + offset;
}

// Returns how many there are.
static size_t write_findings(const struct job *job, struct writer *writer)
{
    struct report *report = job_report(job);
    struct findings findings = {.notes = &report->notes};
    for (size_t i = 0; i < report->dispatches.count; i++) {
        const struct reported_dispatch *dispatch = &report->dispatches.items[i];
        // Threads that have left their loops early would have findings that are not the kernel's.
        if (dispatch->kernel->instrumentation.has_checks && !job->is_stopped) {
            const struct checked_dispatch checked = {dispatch->kernel, dispatch->step,
                                                     dispatch->aliases,
                                                     copy_at(job, dispatch->shadow_copy)};
            findings_add(&findings, &checked);
        }
    }
    size_t count = findings.list.count;
    writer_string(writer, "findings");
    findings_write(&findings, writer);
    findings_free(&findings);
    writer_field_array(writer, "notes", report->notes.count);
    for (size_t i = 0; i < report->notes.count; i++) {
        writer_string(writer, report->notes.items[i]);
    }
    return count + report->notes.count;
}

// Returns whether any printf was called.
static bool write_printed(const struct job *job, struct writer *writer)
{
    const struct report *report = job_report(job);
    struct printed printed = {report->printed ? copy_at(job, report->printed_copy) : NULL};
    for (size_t i = 0; i < report->dispatches.count; i++) {
        const struct reported_dispatch *dispatch = &report->dispatches.items[i];
        if (dispatch->kernel->instrumentation.formats.count) {
            uint32_t end;
            memcpy(&end, copy_at(job, dispatch->print_count_copy), sizeof end);
            printed_add(&printed, &dispatch->kernel->instrumentation, end);
        }
    }
    uint64_t dropped = printed_dropped(&printed);
    bool has_any = printed.text.bytes.count || dropped;
    writer_string(writer, "printed");
    writer_binary(writer, printed.text.bytes.items, printed.text.bytes.count);
    writer_field_uint(writer, "dropped_prints", dropped);
    writer->failed |= printed.text.failed;
    writer_free(&printed.text);
    return has_any;
}

bool report_write(const struct job *job, struct writer *writer)
{
    const struct report *report = job_report(job);
    if (report->commands > job->commands_submitted - job->commands_skipped) {
        return false;
    }
    writer_map(writer, 6);
    bool has_findings = write_findings(job, writer) > 0;
    bool has_printed = write_printed(job, writer);
    writer_field_uint(writer, "started_ns",
                      report->is_profiled ? job->admitted_at + job->queue_ns : 0);
    writer_field_array(writer, "step_ns", report->times.count);
    for (size_t i = 0; i < report->times.count; i++) {
        writer_uint(writer, report->times.items[i].nanoseconds);
    }
    return has_findings || has_printed || report->is_profiled;
}
