// Writes the run of a prepared job as fixed records.
#include "client/lib/job/record.h"

enum {
    REBINDING_RECORDS = 3
};

// How many records a changed argument takes, or 0 if they cannot express it.
static size_t count_records(const kiln_argument *argument)
{
    if (argument->kind == ARGUMENT_VALUE) {
        return argument->numbers.count;
    }
    if (argument->buffer->desc.texture || buffer_is_counter(argument->buffer)) {
        return 0;
    }
    return argument->rebound ? REBINDING_RECORDS : 1;
}

bool record_suits(const kiln_job *job)
{
    size_t total = 0;
    for (size_t i = 0; i < job->changed.count; i++) {
        size_t count = count_records(job->changed.items[i]);
        if (!count || job->changed.items[i]->index > UINT16_MAX) {
            return false;
        }
        total += count;
    }
    return job->prepared && job->client->takes_records && job->deadline_us <= UINT32_MAX &&
           total <= RUN_MOST_CHANGE_RECORDS;
}

static void write_change(struct writer *writer, const kiln_argument *argument,
                         const struct number *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct change_record record = {(uint32_t)argument->step->index,
                                             (uint16_t)argument->index, numbers[i].kind,
                                             (uint8_t)(count - 1 - i), numbers[i].bits};
        writer_raw(writer, &record, sizeof record);
    }
}

void record_write_run(struct writer *writer, const kiln_job *job)
{
    const struct run_record run = {job->prepared->id, (uint32_t)job->deadline_us};
    writer_raw(writer, &run, sizeof run);
    for (size_t i = 0; i < job->changed.count; i++) {
        const kiln_argument *argument = job->changed.items[i];
        if (argument->kind == ARGUMENT_VALUE) {
            write_change(writer, argument, argument->numbers.items, argument->numbers.count);
        } else if (argument->rebound) {
            const struct number range[REBINDING_RECORDS] = {
                {CHANGE_BUFFER, argument->buffer->object.id},
                {CHANGE_UINT, argument->offset},
                {CHANGE_UINT, argument->size}};
            write_change(writer, argument, range, REBINDING_RECORDS);
        } else {
            write_change(writer, argument, &(struct number){CHANGE_UINT, argument->offset}, 1);
        }
    }
}
