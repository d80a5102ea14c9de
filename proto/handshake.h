// Opens a channel: the client's call and the daemon's answer, as docs/tcp.md lays them out. Nothing
// here touches a socket.
//
// Each side states its patience: its timeout for silence in milliseconds, or 0 for none.
#pragma once

#include "proto/channel.h"
#include "proto/token.h"

enum {
    HANDSHAKE_BYTES = 1024
};

struct handshake_message {
    size_t size;
    uint8_t bytes[HANDSHAKE_BYTES];
};

// How often a side with this patience is sent a heartbeat, or 0.
uint32_t handshake_beat_for(uint32_t patience_ms);

// How many bytes to add to a message that is coming in, before asking again. They always fit. 0
// once it is whole, or is sure to be refused.
size_t handshake_call_lacks(const struct handshake_message *call);
size_t handshake_answer_lacks(const struct handshake_message *answer);

// The client's side. handshake_finish wipes `noise`; use noise_wipe if no answer comes. It gives
// STATUS_DENIED for a token that was refused. The daemon then waits for a first record.
enum status handshake_call(struct noise *noise, const struct token *token, uint32_t patience_ms,
                           struct handshake_message *call, struct error *error);
enum status handshake_finish(struct noise *noise, const struct handshake_message *answer,
                             struct channel **channel, struct error *error);

// The daemon's side. If either of the first two fails, the third makes the answer for its status.
enum status handshake_identify(const struct handshake_message *call, uint64_t *token_id,
                               struct error *error);
enum status handshake_answer(const struct handshake_message *call, const struct token *token,
                             uint32_t patience_ms, struct handshake_message *answer,
                             struct channel **channel, struct error *error);
void handshake_refuse(enum status status, struct handshake_message *answer);
