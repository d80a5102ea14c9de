// The Noise handshake and its ciphers. The functions follow those of the specification's section 5.
#include "proto/noise.h"

#include <endian.h>
#include <sodium.h>
#include <string.h>

#define PROTOCOL_NAME "Noise_NNpsk0_25519_ChaChaPoly_SHA256"

struct nonce {
    uint8_t bytes[crypto_aead_chacha20poly1305_ietf_NPUBBYTES];
};

// At a message a nanosecond, the counter would last for five centuries.
static struct nonce nonce_of(const struct noise_cipher *cipher)
{
    struct nonce nonce = {0};
    uint64_t counter = htole64(cipher->nonce);
    memcpy(nonce.bytes + sizeof nonce.bytes - sizeof counter, &counter, sizeof counter);
    return nonce;
}

// `hash` is the associated data of a handshake's message, and NULL afterwards.
static void encrypt_with(struct noise_cipher *cipher, const uint8_t *hash, const uint8_t *plain,
                         size_t size, uint8_t *sealed)
{
    struct nonce nonce = nonce_of(cipher);
    crypto_aead_chacha20poly1305_ietf_encrypt(sealed, NULL, plain, size, hash,
                                              hash ? NOISE_KEY_BYTES : 0, NULL, nonce.bytes,
                                              cipher->key);
    cipher->nonce++;
}

static bool decrypt_with(struct noise_cipher *cipher, const uint8_t *hash, const uint8_t *sealed,
                         size_t size, uint8_t *plain)
{
    struct nonce nonce = nonce_of(cipher);
    if (crypto_aead_chacha20poly1305_ietf_decrypt(plain, NULL, NULL, sealed, size + NOISE_TAG_BYTES,
                                                  hash, hash ? NOISE_KEY_BYTES : 0, nonce.bytes,
                                                  cipher->key) != 0) {
        return false;
    }
    cipher->nonce++;
    return true;
}

// HKDF. The first output may be the chaining key itself.
static void derive(const uint8_t *chaining_key, const uint8_t *material, size_t size,
                   uint8_t *const outputs[], uint8_t count)
{
    uint8_t key[NOISE_KEY_BYTES];
    crypto_auth_hmacsha256(key, material, size, chaining_key);
    crypto_auth_hmacsha256_state state;
    for (uint8_t i = 0; i < count; i++) {
        crypto_auth_hmacsha256_init(&state, key, sizeof key);
        if (i > 0) {
            crypto_auth_hmacsha256_update(&state, outputs[i - 1], NOISE_KEY_BYTES);
        }
        crypto_auth_hmacsha256_update(&state, &(uint8_t){i + 1}, 1);
        crypto_auth_hmacsha256_final(&state, outputs[i]);
    }
    sodium_memzero(key, sizeof key);
    sodium_memzero(&state, sizeof state);
}

static void mix_hash(struct noise *noise, const uint8_t *data, size_t size)
{
    crypto_hash_sha256_state state;
    crypto_hash_sha256_init(&state);
    crypto_hash_sha256_update(&state, noise->hash, sizeof noise->hash);
    crypto_hash_sha256_update(&state, data, size);
    crypto_hash_sha256_final(&state, noise->hash);
}

static void mix_key(struct noise *noise, const uint8_t material[NOISE_KEY_BYTES])
{
    derive(noise->chaining_key, material, NOISE_KEY_BYTES,
           (uint8_t *[]){noise->chaining_key, noise->cipher.key}, 2);
    noise->cipher.nonce = 0;
}

static void mix_key_and_hash(struct noise *noise, const uint8_t material[NOISE_KEY_BYTES])
{
    uint8_t hash[NOISE_KEY_BYTES];
    derive(noise->chaining_key, material, NOISE_KEY_BYTES,
           (uint8_t *[]){noise->chaining_key, hash, noise->cipher.key}, 3);
    noise->cipher.nonce = 0;
    mix_hash(noise, hash, sizeof hash);
    sodium_memzero(hash, sizeof hash);
}

// The token "e". With a pre-shared key, it goes into the key as well as the hash.
static void mix_ephemeral(struct noise *noise, const uint8_t public_key[NOISE_KEY_BYTES])
{
    mix_hash(noise, public_key, NOISE_KEY_BYTES);
    mix_key(noise, public_key);
}

// The token "ee". False for a remote key of low order.
static bool mix_agreement(struct noise *noise)
{
    uint8_t shared[NOISE_KEY_BYTES];
    if (crypto_scalarmult_curve25519(shared, noise->private_key, noise->remote_key) != 0) {
        return false;
    }
    mix_key(noise, shared);
    sodium_memzero(shared, sizeof shared);
    return true;
}

bool noise_start(struct noise *noise, bool is_initiator, const uint8_t *prologue, size_t size,
                 const uint8_t shared_key[NOISE_KEY_BYTES])
{
    *noise = (struct noise){.is_initiator = is_initiator};
    if (sodium_init() < 0) {
        return false;
    }
    _Static_assert(sizeof PROTOCOL_NAME - 1 > NOISE_KEY_BYTES, "a shorter name would be padded");
    crypto_hash_sha256(noise->hash, (const uint8_t *)PROTOCOL_NAME, sizeof PROTOCOL_NAME - 1);
    memcpy(noise->chaining_key, noise->hash, sizeof noise->hash);
    mix_hash(noise, prologue, size);
    mix_key_and_hash(noise, shared_key);
    return true;
}

bool noise_write(struct noise *noise, const uint8_t *payload, size_t size, uint8_t *message)
{
    randombytes_buf(noise->private_key, sizeof noise->private_key);
    crypto_scalarmult_curve25519_base(message, noise->private_key);
    mix_ephemeral(noise, message);
    if (!noise->is_initiator && !mix_agreement(noise)) {
        return false;
    }
    uint8_t *sealed = message + NOISE_KEY_BYTES;
    encrypt_with(&noise->cipher, noise->hash, payload, size, sealed);
    mix_hash(noise, sealed, size + NOISE_TAG_BYTES);
    return true;
}

bool noise_read(struct noise *noise, const uint8_t *message, size_t size, uint8_t *payload)
{
    memcpy(noise->remote_key, message, NOISE_KEY_BYTES);
    mix_ephemeral(noise, message);
    if (noise->is_initiator && !mix_agreement(noise)) {
        return false;
    }
    const uint8_t *sealed = message + NOISE_KEY_BYTES;
    if (!decrypt_with(&noise->cipher, noise->hash, sealed, size, payload)) {
        return false;
    }
    mix_hash(noise, sealed, size + NOISE_TAG_BYTES);
    return true;
}

void noise_split(struct noise *noise, struct noise_cipher *sending, struct noise_cipher *receiving)
{
    struct noise_cipher *first = noise->is_initiator ? sending : receiving;
    struct noise_cipher *second = noise->is_initiator ? receiving : sending;
    derive(noise->chaining_key, (const uint8_t *)"", 0, (uint8_t *[]){first->key, second->key}, 2);
    first->nonce = 0;
    second->nonce = 0;
    noise_wipe(noise);
}

void noise_wipe(struct noise *noise)
{
    sodium_memzero(noise, sizeof *noise);
}

void noise_seal(struct noise_cipher *cipher, const uint8_t *plain, size_t size, uint8_t *sealed)
{
    encrypt_with(cipher, NULL, plain, size, sealed);
}

bool noise_open(struct noise_cipher *cipher, const uint8_t *sealed, size_t size, uint8_t *plain)
{
    return decrypt_with(cipher, NULL, sealed, size, plain);
}
