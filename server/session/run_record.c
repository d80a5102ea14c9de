// Reads the run of a prepared job that came as fixed records.
#include "server/session/run_record.h"

#include <string.h>

enum {
    BUFFER_RECORDS = 3
};

// The records of one change all name its step and its argument.
static enum status check_change(const struct change_record *change, size_t left,
                                struct error *error)
{
    bool is_whole = change->following < left;
    for (size_t i = 1; is_whole && i <= change->following; i++) {
        is_whole = change[i].step == change->step && change[i].argument == change->argument;
    }
    return is_whole ? STATUS_OK
                    : error_set(error, STATUS_INVALID, "a change lacks some of its %u records",
                                1U + change->following);
}

enum status run_record_read(struct run *run, const uint8_t *message, size_t size,
                            struct error *error)
{
    if (size < sizeof run->head || size - sizeof run->head > sizeof run->records ||
        (size - sizeof run->head) % sizeof *run->records) {
        return error_set(error, STATUS_INVALID,
                         "%zu bytes are not a run's record and up to %d records of changes", size,
                         RUN_MOST_CHANGE_RECORDS);
    }
    memcpy(&run->head, message, sizeof run->head);
    memcpy(run->records, message + sizeof run->head, size - sizeof run->head);
    run->record_count = (size - sizeof run->head) / sizeof *run->records;
    for (size_t i = 0; i < run->record_count; i += 1 + run->records[i].following) {
        if (check_change(&run->records[i], run->record_count - i, error)) {
            break;
        }
    }
    return error->status;
}

static msgpack_object whole_number(uint64_t value)
{
    return (msgpack_object){MSGPACK_OBJECT_POSITIVE_INTEGER, {.u64 = value}};
}

static msgpack_object number_of(const struct change_record *record, struct error *error)
{
    msgpack_object number = whole_number(record->value);
    if (record->kind == CHANGE_INT && number.via.i64 < 0) {
        number.type = MSGPACK_OBJECT_NEGATIVE_INTEGER;
    } else if (record->kind == CHANGE_DOUBLE) {
        number.type = MSGPACK_OBJECT_FLOAT64;
    } else if (record->kind == CHANGE_BOOL) {
        number = (msgpack_object){MSGPACK_OBJECT_BOOLEAN, {.boolean = record->value != 0}};
    } else if (record->kind != CHANGE_UINT && record->kind != CHANGE_INT) {
        error_set(error, STATUS_INVALID, "a record of kind %u holds no number", record->kind);
    }
    return number;
}

msgpack_object run_record_numbers(const struct change_record *change, msgpack_object *numbers,
                                  struct error *error)
{
    for (size_t i = 0; i <= change->following; i++) {
        numbers[i] = number_of(&change[i], error);
    }
    const msgpack_object all = {MSGPACK_OBJECT_ARRAY, {.array = {1 + change->following, numbers}}};
    return change->following ? all : numbers[0];
}

static msgpack_object range_of(const struct change_record *change, msgpack_object_kv *fields,
                               struct error *error)
{
    static const char *const keys[BUFFER_RECORDS] = {"id", "offset", "size"};
    if (1 + change->following != BUFFER_RECORDS) {
        error_set(error, STATUS_INVALID, "a buffer takes three records: id, offset and size");
        return whole_number(0);
    }
    for (size_t i = 0; i < BUFFER_RECORDS; i++) {
        fields[i].key = (msgpack_object){MSGPACK_OBJECT_STR, {.str = {strlen(keys[i]), keys[i]}}};
        fields[i].val = whole_number(change[i].value);
    }
    return (msgpack_object){MSGPACK_OBJECT_MAP, {.map = {BUFFER_RECORDS, fields}}};
}

msgpack_object_array run_record_changes(const struct run *run, msgpack_zone *zone,
                                        struct error *error)
{
    size_t most = run->record_count;
    msgpack_object *items = msgpack_zone_malloc(zone, 3 * most * sizeof *items);
    msgpack_object *numbers = msgpack_zone_malloc(zone, most * sizeof *numbers);
    msgpack_object_kv *fields = msgpack_zone_malloc(zone, most * sizeof *fields);
    msgpack_object_array changes = {0, items};
    if (!items || !numbers || !fields) {
        error_no_memory(error);
        return changes;
    }
    for (size_t i = 0; i < most; i += 1 + run->records[i].following) {
        const struct change_record *change = &run->records[i];
        items[changes.size++] = whole_number(change->step);
        items[changes.size++] = whole_number(change->argument);
        items[changes.size++] = change->kind == CHANGE_BUFFER
                                    ? range_of(change, fields + i, error)
                                    : run_record_numbers(change, numbers + i, error);
    }
    return changes;
}
