// The fixed header that opens every frame.
#include "proto/frame.h"

#include <endian.h>
#include <string.h>

#include "proto/protocol.h"

enum {
    MAGIC = 'K'
};

void frame_encode(const struct frame_header *header, uint8_t bytes[FRAME_HEADER_BYTES])
{
    const uint8_t start[] = {MAGIC, header->type, header->descriptors, 0};
    const uint32_t words[] = {htole32(header->tag), htole32(header->message_size),
                              htole32(header->bulk_size)};
    memcpy(bytes, start, sizeof start);
    memcpy(bytes + sizeof start, words, sizeof words);
}

enum status frame_decode(const uint8_t bytes[FRAME_HEADER_BYTES], struct frame_header *header,
                         struct error *error)
{
    if (bytes[0] != MAGIC || bytes[2] > 1 || bytes[3] != 0) {
        return error_set(error, STATUS_MALFORMED, "not a Kiln frame: it starts %02x %02x %02x %02x",
                         bytes[0], bytes[1], bytes[2], bytes[3]);
    }
    uint32_t words[3];
    memcpy(words, bytes + 4, sizeof words);
    *header = (struct frame_header){
        .type = bytes[1],
        .descriptors = bytes[2],
        .tag = le32toh(words[0]),
        .message_size = le32toh(words[1]),
        .bulk_size = le32toh(words[2]),
    };
    if (header->message_size > LIMIT_MESSAGE_BYTES) {
        return error_set(error, STATUS_OVER_LIMIT, "a message of %u bytes is over the limit of %d",
                         header->message_size, LIMIT_MESSAGE_BYTES);
    }
    if (header->bulk_size > LIMIT_BULK_BYTES) {
        return error_set(error, STATUS_OVER_LIMIT, "%u bulk bytes are over the limit of %d",
                         header->bulk_size, LIMIT_BULK_BYTES);
    }
    return STATUS_OK;
}
