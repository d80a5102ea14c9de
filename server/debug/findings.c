// Turns what sanitized kernels have left in their shadow buffers into findings.
#include "server/debug/findings.h"

#include <math.h>
#include <stdlib.h>

#include "server/base/arithmetic.h"
#include "server/compile/sanitize/layout.h"

enum {
    MOST_FINDINGS = 256,
    LONGEST_MESSAGE = 2048, // roughly
};

// The failures of one kind, at one line and about one subject.
struct finding {
    uint64_t count;

    // Of the lowest thread that has failed.
    struct checked_dispatch dispatch;
    const struct check_site *site;
    uint32_t thread[3];
    uint32_t details[SITE_DETAILS];
};

static uint64_t shadow_word(const struct checked_dispatch *dispatch, uint64_t index)
{
    uint64_t word;
    memcpy(&word, dispatch->shadow + index * sizeof word, sizeof word);
    return word;
}

static uint64_t groups_along(const struct checked_dispatch *dispatch, uint32_t axis)
{
    return larger((uint32_t)shadow_word(dispatch, SHADOW_SIZE + axis), 1);
}

// The coordinates of an item in a grid whose rows and layers have those sizes.
static void unravel(uint64_t index, uint64_t width, uint64_t height, uint32_t id[3])
{
    id[0] = (uint32_t)(index % width);
    id[1] = (uint32_t)(index / width % height);
    id[2] = (uint32_t)(index / width / height);
}

static struct finding read_site(const struct checked_dispatch *dispatch, size_t index)
{
    const struct kernel *kernel = dispatch->kernel;
    const uint32_t *size = kernel->interface.group_size;
    uint64_t first = SHADOW_FIRST_SITE(kernel->interface.parameters.count) + index * SITE_WORDS;
    struct finding finding = {shadow_word(dispatch, first), *dispatch,
                              &kernel->instrumentation.sites.items[index]};
    if (finding.count) {
        for (size_t i = 0; i < SITE_DETAILS; i++) {
            finding.details[i] = (uint32_t)shadow_word(dispatch, first + 1 + i);
        }
        unravel(~shadow_word(dispatch, first + 1) >> 32, groups_along(dispatch, 0) * size[0],
                groups_along(dispatch, 1) * size[1], finding.thread);
    }
    return finding;
}

static int compare_numbers(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int compare_texts(struct text a, struct text b)
{
    int order = a.size && b.size ? memcmp(a.data, b.data, smaller(a.size, b.size)) : 0;
    return order ? order : compare_numbers(a.size, b.size);
}

static int compare_places(const struct check_site *a, const struct check_site *b)
{
    int order = compare_texts(a->file, b->file);
    order = order ? order : compare_numbers(a->line, b->line);
    return order ? order : compare_texts(a->kind, b->kind);
}

static int compare_threads(const struct finding *a, const struct finding *b)
{
    int order = 0;
    for (size_t axis = 3; axis-- && !order;) {
        order = compare_numbers(a->thread[axis], b->thread[axis]);
    }
    return order;
}

static void merge(struct findings *findings, struct finding added)
{
    for (size_t i = 0; i < findings->list.count; i++) {
        struct finding *old = &findings->list.items[i];
        if (old->site->line == added.site->line && compare_places(old->site, added.site) == 0 &&
            text_equals(old->site->subject, added.site->subject)) {
            uint64_t count = old->count + added.count;
            *old = compare_threads(&added, old) < 0 ? added : *old;
            old->count = count;
            return;
        }
    }
    if (findings->list.count == MOST_FINDINGS) {
        notes_add(findings->notes, "only a job's first %d findings are kept", MOST_FINDINGS);
    } else if (array_reserve(&findings->list, 1)) {
        findings->list.items[findings->list.count++] = added;
    } else {
        findings->failed = true;
    }
}

static struct text text_at(msgpack_object_array texts, size_t index)
{
    return value_text((struct value){&texts.ptr[index], ""}, &(struct error){0});
}

void findings_add(struct findings *findings, const struct checked_dispatch *dispatch)
{
    const struct instrumentation *instrumentation = &dispatch->kernel->instrumentation;
    for (size_t i = 0; i < instrumentation->notes.size; i++) {
        struct text note = text_at(instrumentation->notes, i);
        notes_add(findings->notes, "%.*s", (int)note.size, note.data);
    }
    for (size_t i = 0; i < instrumentation->sites.count; i++) {
        struct finding finding = read_site(dispatch, i);
        if (finding.count && finding.site->kind.size) {
            merge(findings, finding);
        } else if (finding.count) {
            notes_add(findings->notes, "%.*s: %.*s",
                      TEXT_ARGUMENTS(dispatch->kernel->interface.name),
                      TEXT_ARGUMENTS(finding.site->message));
        }
    }
}

// ---- Messages

// The dispatch id of a thread, from its group's coordinates and its index in that group.
static void place_thread(const struct finding *finding, const uint32_t group[3], uint32_t index,
                         uint32_t id[3])
{
    const uint32_t *size = finding->dispatch.kernel->interface.group_size;
    unravel(index, size[0], size[1], id);
    for (size_t axis = 0; axis < 3; axis++) {
        id[axis] += group[axis] * size[axis];
    }
}

static void append_neighbour(struct writer *text, const struct finding *finding, uint32_t index)
{
    const uint32_t *size = finding->dispatch.kernel->interface.group_size;
    const uint32_t *own = finding->thread;
    uint32_t id[3];
    place_thread(finding, (uint32_t[]){own[0] / size[0], own[1] / size[1], own[2] / size[2]}, index,
                 id);
    text_append(text, "%u,%u,%u", id[0], id[1], id[2]);
}

// A claim names its thread by the group's number above the thread's index in the group.
static void append_claimant(struct writer *text, const struct finding *finding, uint32_t claimant)
{
    const uint32_t *size = finding->dispatch.kernel->interface.group_size;
    uint32_t bits = shadow_local_bits(size);
    uint32_t group[3];
    uint32_t id[3];
    unravel(claimant >> bits, groups_along(&finding->dispatch, 0),
            groups_along(&finding->dispatch, 1), group);
    place_thread(finding, group, claimant & ((1U << bits) - 1), id);
    if (memcmp(id, finding->thread, sizeof id) != 0) {
        text_append(text, "; thread %u,%u,%u was there first", id[0], id[1], id[2]);
    }
}

// A cell always has the bit of the access itself, so that counts only if no other line can race.
static void append_other_lines(struct writer *text, const struct check_site *site, uint32_t flags)
{
    size_t start = text->bytes.count;
    for (uint32_t bit = 0; bit < site->others.size; bit++) {
        struct text other = text_at(site->others, bit);
        if (flags >> (CELL_FIRST_LINE + bit) & 1 && bit != site->line_bit && other.size) {
            text_append(text, "%s%.*s", text->bytes.count > start ? " or " : "", (int)other.size,
                        other.data);
        }
    }
    if (text->bytes.count == start) {
        struct text own = site->line_bit < site->others.size ? text_at(site->others, site->line_bit)
                                                             : text_of("");
        own = own.size ? own : text_of("another thread's access");
        text_append(text, "%.*s", (int)own.size, own.data);
    }
}

static void append_race(struct writer *text, const struct finding *finding, uint32_t flags,
                        uint32_t claimant)
{
    const struct check_site *site = finding->site;
    uint8_t alias =
        site->resource < LIMIT_KERNEL_RESOURCES ? finding->dispatch.aliases[site->resource] : 0;
    if (alias) {
        text_append(text, "another access to the same memory, which is also bound as %.*s",
                    TEXT_ARGUMENTS(finding->dispatch.kernel->interface.resources[alias - 1].name));
    } else {
        append_other_lines(text, site, flags);
    }
    append_claimant(text, finding, claimant);
}

static void append_detail(struct writer *text, const struct finding *finding, char form,
                          size_t index)
{
    uint32_t detail = finding->details[index];
    float real;
    memcpy(&real, &detail, sizeof real);
    switch (form) {
    case 'i':
        text_append(text, "%d", (int32_t)detail);
        break;
    case 'f':
        text_append(text, "%s", isnan(real) ? "NaN" : real < 0 ? "-infinity" : "infinity");
        break;
    case 't':
        append_neighbour(text, finding, detail);
        break;
    case 'o':
        append_race(text, finding, detail, finding->details[(index + 1) % SITE_DETAILS]);
        break;
    default:
        text_append(text, "%u", detail);
    }
}

static void append_message(struct writer *text, const struct finding *finding)
{
    struct text message = finding->site->message;
    for (size_t at = 0; at < message.size && text->bytes.count < LONGEST_MESSAGE;) {
        const char *rest = message.data + at;
        if (message.size - at >= 3 && rest[0] == DETAIL_MARK[0]) {
            append_detail(text, finding, rest[1], (size_t)(uint8_t)(rest[2] - '0') % SITE_DETAILS);
            at += 3;
            continue;
        }
        const char *mark = memchr(rest + 1, DETAIL_MARK[0], message.size - at - 1);
        size_t size = mark ? (size_t)(mark - rest) : message.size - at;
        text_append(text, "%.*s", (int)size, rest);
        at += size;
    }
}

// ---- Writing

static int compare_findings(const void *first, const void *second)
{
    const struct finding *a = first;
    const struct finding *b = second;
    int order = compare_places(a->site, b->site);
    order = order ? order : compare_threads(a, b);
    return order ? order : compare_texts(a->site->subject, b->site->subject);
}

// Writes those of one line and kind as one. The first has the lowest thread.
static void write_finding(const struct finding *first, const struct finding *end,
                          struct writer *writer)
{
    struct writer message = {0};
    uint64_t count = 0;
    for (const struct finding *part = first; part < end; part++) {
        count += part->count;
        if (message.bytes.count < LONGEST_MESSAGE) {
            text_append(&message, "%s", part > first ? "; also " : "");
            append_message(&message, part);
        }
    }
    writer_map(writer, 8);
    text_write_name(writer, "kind", first->site->kind);
    text_write_name(writer, "file", first->site->file);
    writer_field_uint(writer, "line", first->site->line);
    writer_field_uint(writer, "step", first->dispatch.step);
    text_write_name(writer, "kernel", first->dispatch.kernel->interface.name);
    writer_field_array(writer, "thread", 3);
    for (size_t axis = 0; axis < 3; axis++) {
        writer_uint(writer, first->thread[axis]);
    }
    writer_field_uint(writer, "count", count);
    writer_string(writer, "message");
    writer_text(writer, (struct text){(const char *)message.bytes.items, message.bytes.count});
    writer->failed |= message.failed;
    writer_free(&message);
}

static size_t end_of_place(const struct findings *findings, size_t first)
{
    const struct finding *items = findings->list.items;
    size_t end = first + 1;
    while (end < findings->list.count && compare_places(items[first].site, items[end].site) == 0) {
        end++;
    }
    return end;
}

void findings_write(struct findings *findings, struct writer *writer)
{
    struct finding *items = findings->list.items;
    size_t places = 0;
    writer->failed |= findings->failed;
    if (!items) {
        writer_array(writer, 0);
        return;
    }
    qsort(items, findings->list.count, sizeof *items, compare_findings);
    for (size_t i = 0; i < findings->list.count; i = end_of_place(findings, i)) {
        places++;
    }
    writer_array(writer, places);
    for (size_t i = 0; i < findings->list.count; i = end_of_place(findings, i)) {
        write_finding(items + i, items + end_of_place(findings, i), writer);
    }
}

void findings_free(struct findings *findings)
{
    free(findings->list.items);
}
