// Turns the daemon's reports into the public structs, and counts the references to them.
#include "client/lib/core/report.h"

#include <stdatomic.h>

#include "client/lib/base/parse.h"

enum {
    ZONE_BYTES = 2048
};

struct held_report {
    kiln_report report;
    atomic_size_t references;
    msgpack_zone *zone;   // holds all of this
    struct error summary; // of the findings
};

static const char *parse_text(const struct parser *parser, const msgpack_object *map,
                              const char *key)
{
    return parse_string(parser, message_field(map, key).object);
}

static uint64_t parse_wide(const struct parser *parser, struct value value)
{
    return value_uint_or(value, 0, UINT64_MAX, parser->error);
}

static const void *parse_finding(const struct parser *parser, const msgpack_object *map)
{
    kiln_finding *finding = zone_allocate(parser->zone, 1, sizeof *finding, parser->error);
    if (!finding) {
        return NULL;
    }
    *finding = (kiln_finding){
        .kind = parse_text(parser, map, "kind"),
        .file = parse_text(parser, map, "file"),
        .line = parse_number(parser, map, "line", 0),
        .step = parse_number(parser, map, "step", 0),
        .kernel = parse_text(parser, map, "kernel"),
        .count = parse_wide(parser, message_field(map, "count")),
        .message = parse_text(parser, map, "message"),
    };
    for (size_t axis = 0; axis < 3; axis++) {
        struct value id = message_item(message_field(map, "thread").object, axis, "thread");
        finding->thread[axis] = (uint32_t)value_uint(id, UINT32_MAX, parser->error);
    }
    return finding;
}

static void parse_times(const struct parser *parser, const msgpack_object *map, kiln_report *report)
{
    msgpack_object_array times =
        value_array(message_field(map, "step_ns"), SIZE_MAX, parser->error);
    uint64_t *step_ns = zone_allocate(parser->zone, times.size + 1, sizeof *step_ns, parser->error);
    for (size_t i = 0; step_ns && i < times.size; i++) {
        step_ns[i] = parse_wide(parser, (struct value){&times.ptr[i], "step_ns"});
    }
    report->started_ns = parse_wide(parser, message_field(map, "started_ns"));
    report->step_count = times.size;
    report->step_ns = step_ns;
}

const kiln_report *report_parse(const msgpack_object *message, struct error *error)
{
    const struct parser parser = {msgpack_zone_new(ZONE_BYTES), error};
    struct held_report *held =
        parser.zone ? zone_allocate(parser.zone, 1, sizeof *held, error) : NULL;
    if (!held) {
        error_no_memory(error);
        goto fail;
    }
    atomic_init(&held->references, 1);
    held->zone = parser.zone;
    held->report = (kiln_report){
        .findings = parse_list(&parser, message, "findings", parse_finding),
        .notes = parse_list(&parser, message, "notes", parse_string),
        .printed = parse_text(&parser, message, "printed"),
        .dropped_prints = parse_wide(&parser, message_field(message, "dropped_prints")),
    };
    parse_times(&parser, message, &held->report);
    if (error->status) {
        goto fail;
    }
    const kiln_finding *first = held->report.findings[0];
    if (first) {
        error_set(&held->summary, STATUS_FINDING, "%s:%u: %s: %s", first->file, first->line,
                  first->kind, first->message);
    }
    return &held->report;
fail:
    msgpack_zone_free(parser.zone);
    return NULL;
}

void report_attach(kiln_result *result, const kiln_report *report)
{
    const struct held_report *held = (const struct held_report *)report;
    result->report = report;
    if (held && held->summary.status && result->status == KILN_OK) {
        result->status = KILN_FINDING;
        result->message = held->summary.message;
    }
}

const kiln_report *kiln_report_retain(const kiln_report *report)
{
    if (report) {
        atomic_fetch_add(&((struct held_report *)report)->references, 1);
    }
    return report;
}

void kiln_report_release(const kiln_report *report)
{
    struct held_report *held = (struct held_report *)report;
    if (held && atomic_fetch_sub(&held->references, 1) == 1) {
        msgpack_zone_free(held->zone);
    }
}
