// Reads the run of a prepared job that came as fixed records: see proto/record.h.
#pragma once

#include <msgpack.h>

#include "proto/error.h"
#include "proto/record.h"

struct run {
    struct run_record head;
    struct change_record records[RUN_MOST_CHANGE_RECORDS];
    size_t record_count;
};

// Copies the records out of a frame's message, and checks that they make whole changes.
enum status run_record_read(struct run *run, const uint8_t *message, size_t size,
                            struct error *error);

// The value of a change that is made of numbers. `numbers` has room for them.
msgpack_object run_record_numbers(const struct change_record *change, msgpack_object *numbers,
                                  struct error *error);

// The changes as a `run` request would have them, in the zone's memory.
msgpack_object_array run_record_changes(const struct run *run, msgpack_zone *zone,
                                        struct error *error);
