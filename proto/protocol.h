// The protocol's version and stated limits. A limit may rise in a later release, never fall.
#pragma once

#include <stdint.h>

enum {
    PROTOCOL_VERSION = 1,

    LIMIT_MESSAGE_BYTES = 16 << 20,
    LIMIT_MESSAGE_VALUES = 1 << 20,
    LIMIT_MESSAGE_DEPTH = 16,
    LIMIT_BULK_BYTES = 256 << 20, // of a frame, and of all the reads of a job
    LIMIT_OBJECT_ID = 65535,
    LIMIT_JOB_STEPS = 16384,
    LIMIT_NAME_BYTES = 128,
    LIMIT_TOKEN_NAME_BYTES = 64,
    LIMIT_GRANTS = 64, // of one named object
    LIMIT_CANCELLED_TAGS = 4096,
    LIMIT_TYPE_BYTES = 4096,
    LIMIT_SHAPE_AXES = 8,
    LIMIT_KERNEL_RESOURCES = 32,
    LIMIT_KERNEL_FILES = 256,
    LIMIT_STREAMS = 16, // of one connection
    LIMIT_STREAM_JOBS = 64,
};

// What a version of so many bytes costs a watch: a unit, and one more for each whole 256 KiB.
static inline uint32_t watch_credit_for(uint64_t size)
{
    return 1 + (uint32_t)(size >> 18);
}
