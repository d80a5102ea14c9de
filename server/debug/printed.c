// Turns the records in a job's print buffer into text.
#include "server/debug/printed.h"

#include <stdlib.h>

#include "server/base/arithmetic.h"
#include "server/compile/sanitize/layout.h"
#include "server/debug/format.h"

enum {
    MOST_TEXT_BYTES = 1 << 20 // more would hold up the engine's loop
};

struct record {
    uint32_t format;
    uint32_t thread[3];
    uint32_t start;
};

typedef ARRAY(struct record) record_list;

static uint32_t word_at(const struct printed *printed, uint32_t index)
{
    uint32_t word;
    memcpy(&word, printed->buffer + (size_t)index * sizeof word, sizeof word);
    return word;
}

// A record that did not fit was left as zeros, and none follows it.
static record_list list_records(struct printed *printed,
                                const struct instrumentation *instrumentation, uint32_t end)
{
    record_list records = {0};
    while (printed->next + PRINT_RECORD_HEADER <= end) {
        uint32_t at = PRINT_RECORDS + printed->next;
        const struct record record = {
            word_at(printed, at) - 1,
            {word_at(printed, at + 1), word_at(printed, at + 2), word_at(printed, at + 3)},
            at + PRINT_RECORD_HEADER,
        };
        if (record.format >= instrumentation->formats.count) {
            break;
        }
        printed->next += PRINT_RECORD_HEADER + instrumentation->formats.items[record.format].words;
        if (printed->next > end) {
            break;
        }
        if (!array_reserve(&records, 1)) {
            printed->text.failed = true;
            break;
        }
        records.items[records.count++] = record;
    }
    printed->next = end;
    return records;
}

static int compare_records(const void *first, const void *second)
{
    const struct record *a = first;
    const struct record *b = second;
    for (size_t axis = 3; axis--;) {
        if (a->thread[axis] != b->thread[axis]) {
            return a->thread[axis] < b->thread[axis] ? -1 : 1;
        }
    }
    return (a->start > b->start) - (a->start < b->start);
}

static void end_line(struct writer *text)
{
    if (text->bytes.count && text->bytes.items[text->bytes.count - 1] != '\n') {
        writer_raw(text, "\n", 1);
    }
}

void printed_add(struct printed *printed, const struct instrumentation *instrumentation,
                 uint32_t end)
{
    record_list records = list_records(printed, instrumentation, smaller(end, PRINT_CAPACITY));
    if (!records.items) {
        return;
    }
    qsort(records.items, records.count, sizeof *records.items, compare_records);
    for (size_t i = 0; i < records.count; i++) {
        const struct record *record = &records.items[i];
        const struct print_format *format = &instrumentation->formats.items[record->format];
        if (i && memcmp(record->thread, record[-1].thread, sizeof record->thread) != 0) {
            end_line(&printed->text);
        }
        if (printed->left_out || printed->text.bytes.count + format->text.size > MOST_TEXT_BYTES) {
            printed->left_out++;
            continue;
        }
        format_append(&printed->text, format->text,
                      format->argument_count
                          ? &instrumentation->arguments.items[format->first_argument]
                          : NULL,
                      format->argument_count, printed->buffer + record->start * sizeof(uint32_t));
    }
    end_line(&printed->text);
    free(records.items);
}

uint64_t printed_dropped(const struct printed *printed)
{
    return printed->buffer ? word_at(printed, PRINT_DROPPED) + printed->left_out : 0;
}
