// Opens a channel. A call is a preamble and a record; an answer is a record.
#include "proto/handshake.h"

#include <endian.h>
#include <sys/param.h>

#include "proto/message.h"
#include "proto/writer.h"

#define MAGIC "kiln"

enum {
    CHANNEL_VERSION = 1,
    BEATS_PER_PATIENCE = 4,
    SHORTEST_BEAT_MS = 25, // so that an impatient peer cannot keep us busy
    REFUSAL_BYTES = 1,     // a status
};

// It is sent in clear, and is the handshake's prologue. The numbers are big-endian.
struct preamble {
    char magic[sizeof MAGIC - 1];
    uint32_t version;
    uint64_t token_id;
};

uint32_t handshake_beat_for(uint32_t patience_ms)
{
    return patience_ms ? MAX(patience_ms / BEATS_PER_PATIENCE, SHORTEST_BEAT_MS) : 0;
}

// Where the record that starts at `start` ends, as far as can be told yet.
static size_t record_end(const struct handshake_message *message, size_t start)
{
    size_t body = start + RECORD_HEADER_BYTES;
    return message->size < body ? body : body + record_size(message->bytes + start);
}

static size_t record_lacks(const struct handshake_message *message, size_t start)
{
    size_t end = record_end(message, start);
    return end <= HANDSHAKE_BYTES && end > message->size ? end - message->size : 0;
}

static bool may_be_call(const struct handshake_message *call)
{
    return memcmp(call->bytes, MAGIC, MIN(call->size, strlen(MAGIC))) == 0;
}

size_t handshake_call_lacks(const struct handshake_message *call)
{
    return may_be_call(call) ? record_lacks(call, sizeof(struct preamble)) : 0;
}

size_t handshake_answer_lacks(const struct handshake_message *answer)
{
    return record_lacks(answer, 0);
}

static enum status write_record(struct noise *noise, uint32_t patience_ms,
                                struct handshake_message *message, struct error *error)
{
    struct writer payload = {0};
    writer_map(&payload, 1);
    writer_field_uint(&payload, "patience", patience_ms);
    uint8_t *record = message->bytes + message->size;
    if (payload.failed) {
        error_no_memory(error);
    } else if (!noise_write(noise, payload.bytes.items, payload.bytes.count,
                            record + RECORD_HEADER_BYTES)) {
        error_set(error, STATUS_DENIED, "the other side's ephemeral key is weak");
    } else {
        record_set_size(record, payload.bytes.count + NOISE_HANDSHAKE_OVERHEAD);
        message->size += RECORD_HEADER_BYTES + record_size(record);
    }
    writer_free(&payload);
    return error->status;
}

static uint32_t read_beat(const uint8_t *payload, size_t size, struct error *error)
{
    msgpack_zone zone;
    if (!msgpack_zone_init(&zone, HANDSHAKE_BYTES)) {
        error_no_memory(error);
        return 0;
    }
    msgpack_object map;
    uint32_t patience_ms = 0;
    if (!message_unpack(payload, size, &zone, &map, error)) {
        patience_ms = value_uint_or(message_field(&map, "patience"), 0, UINT32_MAX, error);
    }
    msgpack_zone_destroy(&zone);
    return handshake_beat_for(patience_ms);
}

static enum status read_record(struct noise *noise, const struct handshake_message *message,
                               size_t start, uint32_t *beat_ms, struct error *error)
{
    const uint8_t *record = message->bytes + start;
    if (record_end(message, start) != message->size ||
        record_size(record) < NOISE_HANDSHAKE_OVERHEAD) {
        return error_set(error, STATUS_MALFORMED, "the other side does not speak Kiln's protocol");
    }
    uint8_t payload[HANDSHAKE_BYTES];
    size_t size = record_size(record) - NOISE_HANDSHAKE_OVERHEAD;
    if (!noise_read(noise, record + RECORD_HEADER_BYTES, size, payload)) {
        return error_set(error, STATUS_DENIED, "the other side does not have the token's secret");
    }
    *beat_ms = read_beat(payload, size, error);
    return error->status;
}

static enum status start(struct noise *noise, bool is_initiator,
                         const struct handshake_message *call, const struct token *token,
                         struct error *error)
{
    if (!noise_start(noise, is_initiator, call->bytes, sizeof(struct preamble), token->secret)) {
        return error_set(error, STATUS_SYSTEM, "libsodium cannot start");
    }
    return STATUS_OK;
}

static enum status conclude(struct noise *noise, uint32_t beat_ms, struct channel **channel,
                            struct error *error)
{
    *channel = error->status ? NULL : channel_create(noise, beat_ms);
    noise_wipe(noise);
    return *channel ? STATUS_OK : error_no_memory(error);
}

enum status handshake_call(struct noise *noise, const struct token *token, uint32_t patience_ms,
                           struct handshake_message *call, struct error *error)
{
    struct preamble preamble = {MAGIC, htobe32(CHANNEL_VERSION), htobe64(token->id)};
    memcpy(call->bytes, &preamble, sizeof preamble);
    call->size = sizeof preamble;
    if (start(noise, true, call, token, error) || write_record(noise, patience_ms, call, error)) {
        noise_wipe(noise);
    }
    return error->status;
}

static void explain_refusal(uint8_t status, struct error *error)
{
    if (status == STATUS_DENIED) {
        error_set(error, STATUS_DENIED,
                  "not let in: the token is wrong, revoked, expired or another daemon's");
    } else if (status == STATUS_UNSUPPORTED) {
        error_set(error, STATUS_UNSUPPORTED, "the daemon does not speak version %d of the channel",
                  CHANNEL_VERSION);
    } else {
        error_set(error, STATUS_DENIED, "not let in (%s): the daemon's log says why",
                  status_name(status));
    }
}

enum status handshake_finish(struct noise *noise, const struct handshake_message *answer,
                             struct channel **channel, struct error *error)
{
    uint32_t beat_ms = 0;
    if (answer->size == RECORD_HEADER_BYTES + REFUSAL_BYTES) {
        explain_refusal(answer->bytes[RECORD_HEADER_BYTES], error);
    } else {
        read_record(noise, answer, 0, &beat_ms, error);
    }
    return conclude(noise, beat_ms, channel, error);
}

enum status handshake_identify(const struct handshake_message *call, uint64_t *token_id,
                               struct error *error)
{
    struct preamble preamble;
    if (call->size < sizeof preamble || !may_be_call(call)) {
        return error_set(error, STATUS_MALFORMED, "the other side does not speak Kiln's protocol");
    }
    memcpy(&preamble, call->bytes, sizeof preamble);
    if (be32toh(preamble.version) != CHANNEL_VERSION) {
        return error_set(error, STATUS_UNSUPPORTED, "version %u of the channel is unknown",
                         be32toh(preamble.version));
    }
    *token_id = be64toh(preamble.token_id);
    return STATUS_OK;
}

enum status handshake_answer(const struct handshake_message *call, const struct token *token,
                             uint32_t patience_ms, struct handshake_message *answer,
                             struct channel **channel, struct error *error)
{
    struct noise noise;
    uint32_t beat_ms = 0;
    answer->size = 0;
    if (!start(&noise, false, call, token, error) &&
        !read_record(&noise, call, sizeof(struct preamble), &beat_ms, error)) {
        write_record(&noise, patience_ms, answer, error);
    }
    return conclude(&noise, beat_ms, channel, error);
}

void handshake_refuse(enum status status, struct handshake_message *answer)
{
    record_set_size(answer->bytes, REFUSAL_BYTES);
    answer->bytes[RECORD_HEADER_BYTES] = (uint8_t)status;
    answer->size = RECORD_HEADER_BYTES + REFUSAL_BYTES;
}
