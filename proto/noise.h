// Noise_NNpsk0_25519_ChaChaPoly_SHA256, by revision 34 of the Noise Protocol Framework:
//
//     -> psk, e
//     <- e, ee
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    NOISE_KEY_BYTES = 32, // and the size of a hash
    NOISE_TAG_BYTES = 16,
    NOISE_HANDSHAKE_OVERHEAD = NOISE_KEY_BYTES + NOISE_TAG_BYTES,
    NOISE_MESSAGE_BYTES = 65535,
};

struct noise_cipher {
    uint8_t key[NOISE_KEY_BYTES];
    uint64_t nonce;
};

// A handshake under way. It holds secrets until noise_split or noise_wipe.
struct noise {
    bool is_initiator;
    uint8_t hash[NOISE_KEY_BYTES];
    uint8_t chaining_key[NOISE_KEY_BYTES];
    uint8_t private_key[NOISE_KEY_BYTES];
    uint8_t remote_key[NOISE_KEY_BYTES];
    struct noise_cipher cipher;
};

// False if libsodium cannot start.
bool noise_start(struct noise *noise, bool is_initiator, const uint8_t *prologue, size_t size,
                 const uint8_t shared_key[NOISE_KEY_BYTES]);

// Each side calls both once, and the initiator writes first. A message is NOISE_HANDSHAKE_OVERHEAD
// bytes longer than its payload, whose size both take. After false the handshake cannot go on.
bool noise_write(struct noise *noise, const uint8_t *payload, size_t size, uint8_t *message);
bool noise_read(struct noise *noise, const uint8_t *message, size_t size, uint8_t *payload);

// Ends a handshake that has succeeded.
void noise_split(struct noise *noise, struct noise_cipher *sending, struct noise_cipher *receiving);
void noise_wipe(struct noise *noise);

// Transport messages, which are NOISE_TAG_BYTES longer than the `size` of their plain text. The two
// may start at the same address.
void noise_seal(struct noise_cipher *cipher, const uint8_t *plain, size_t size, uint8_t *sealed);
bool noise_open(struct noise_cipher *cipher, const uint8_t *sealed, size_t size, uint8_t *plain);
