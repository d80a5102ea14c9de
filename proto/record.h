// Fixed records, which stand in for msgpack in the two messages that a small job needs: the run of
// a prepared job, and its success. They are little-endian, as every machine that Kiln runs on is.
#pragma once

#include <stdint.h>

// The message of a FRAME_RUN_RECORD is one of these, and then its changes.
struct run_record {
    uint32_t id;
    uint32_t deadline_us; // 0 for none
};

enum change_kind {
    CHANGE_UINT,   // a number, or the new offset of a range
    CHANGE_INT,    // below zero
    CHANGE_DOUBLE, // `value` has its bits
    CHANGE_BOOL,
    CHANGE_BUFFER, // `value` is an id. Two of CHANGE_UINT follow: the offset, and the size
    CHANGE_KINDS,
};

// A value of several numbers takes a record for each.
struct change_record {
    uint32_t step;
    uint16_t argument;
    uint8_t kind;
    uint8_t following; // how many more records belong to this change
    uint64_t value;
};

enum {
    RUN_MOST_CHANGE_RECORDS = 255
};

// The message of a FRAME_DONE_RECORD.
struct done_record {
    uint64_t queue_ns;
    uint64_t gpu_ns;
};

_Static_assert(sizeof(struct run_record) == 8 && sizeof(struct change_record) == 16 &&
                   sizeof(struct done_record) == 16,
               "records have no padding");
