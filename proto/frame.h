// The fixed header that opens every frame, before its msgpack message and its bulk bytes.
#pragma once

#include <stdint.h>

#include "proto/error.h"

enum {
    FRAME_HEADER_BYTES = 16
};

enum frame_type {
    FRAME_HELLO = 1,
    FRAME_INFO = 2,
    FRAME_BUFFER = 3,
    FRAME_KERNEL = 4,
    FRAME_RELEASE = 5,
    FRAME_PUBLISH = 6,
    FRAME_OPEN = 7,
    FRAME_REMOVE = 8,
    FRAME_LIST = 9,
    FRAME_JOB = 10,
    FRAME_PREPARE = 11,
    FRAME_RUN = 12,
    FRAME_ENTRIES = 13,
    FRAME_STREAM = 14,
    FRAME_CREDIT = 15,
    FRAME_STOP = 16,
    FRAME_CANCEL = 17,
    FRAME_SHARE = 18,
    FRAME_PEERS = 19,
    FRAME_TOKEN = 20,
    FRAME_TOKENS = 21,
    FRAME_REVOKE = 22,
    FRAME_MAILBOXES = 23,
    FRAME_BUILTINS = 24,
    FRAME_RUN_RECORD = 25,
    FRAME_RINGS = 26,
    FRAME_WATCH = 30,
    FRAME_STAGE = 27,
    FRAME_STAT = 28,
    FRAME_EXPORT = 29,

    FRAME_DONE = 128,
    FRAME_DATA = 129,
    FRAME_TICK = 130,
    FRAME_REPORT = 131,
    FRAME_DONE_RECORD = 140,
};

struct frame_header {
    uint8_t type;
    uint8_t descriptors; // 0 or 1
    uint32_t tag;
    uint32_t message_size;
    uint32_t bulk_size;
};

void frame_encode(const struct frame_header *header, uint8_t bytes[FRAME_HEADER_BYTES]);

// After a failure the stream cannot be trusted: the connection must end.
enum status frame_decode(const uint8_t bytes[FRAME_HEADER_BYTES], struct frame_header *header,
                         struct error *error);
