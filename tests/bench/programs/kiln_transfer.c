// Times encrypted uploads and downloads over TCP beside libsodium alone, and prints bytes a second
// as JSON. Its arguments are a daemon's Unix address, its TCP address, and seconds for each figure.
#include <kiln/kiln.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/support/clock.h"
#include "tests/bench/programs/scene.h"

enum {
    TRANSFER_BYTES = 256 << 20,
    // libsodium gets the largest message that Noise allows, and has it in its cache.
    MESSAGE_BYTES = 65535 - crypto_aead_chacha20poly1305_IETF_ABYTES,
    MESSAGES = 1024,
    FEWEST_ROUNDS = 3,
    MOST_ROUNDS = 255,
};

enum figure {
    UPLOAD,
    DOWNLOAD,
    ENCRYPT,
    DECRYPT,
    FIGURES
};

static kiln_client *connect_to(const char *address, const char *token)
{
    kiln_client *client;
    kiln_status status =
        kiln_connect(&KILN_DESC(kiln_connect_desc, .address = address, .token = token), &client);
    scene_check(client, status);
    return client;
}

static void time_sodium(const uint8_t *plain, double *encrypt_rate, double *decrypt_rate)
{
    static uint8_t sealed[MESSAGE_BYTES + crypto_aead_chacha20poly1305_IETF_ABYTES];
    static uint8_t opened[MESSAGE_BYTES];
    uint8_t key[crypto_aead_chacha20poly1305_IETF_KEYBYTES];
    uint8_t nonce[crypto_aead_chacha20poly1305_IETF_NPUBBYTES] = {0};
    crypto_aead_chacha20poly1305_ietf_keygen(key);

    double start = clock_seconds();
    for (size_t i = 0; i < MESSAGES; i++) {
        sodium_increment(nonce, sizeof nonce);
        crypto_aead_chacha20poly1305_ietf_encrypt(sealed, NULL, plain, MESSAGE_BYTES, NULL, 0, NULL,
                                                  nonce, key);
    }
    double middle = clock_seconds();
    int failed = 0;
    for (size_t i = 0; i < MESSAGES; i++) {
        failed |= crypto_aead_chacha20poly1305_ietf_decrypt(opened, NULL, NULL, sealed,
                                                            sizeof sealed, NULL, 0, nonce, key);
    }
    *decrypt_rate = (double)MESSAGES * MESSAGE_BYTES / (clock_seconds() - middle);
    *encrypt_rate = (double)MESSAGES * MESSAGE_BYTES / (middle - start);
    scene_require(!failed && memcmp(opened, plain, MESSAGE_BYTES) == 0,
                  "libsodium's result is wrong");
}

// Each round has new bytes, so a transfer that did nothing would be noticed.
static void time_kiln(kiln_client *client, kiln_buffer *buffer, uint8_t *sent, uint8_t *received,
                      double *upload_rate, double *download_rate)
{
    uint8_t seed[randombytes_SEEDBYTES];
    randombytes_buf(seed, sizeof seed);
    randombytes_buf_deterministic(sent, TRANSFER_BYTES, seed);
    double start = clock_seconds();
    scene_check(client, kiln_buffer_write(buffer, 0, TRANSFER_BYTES, sent));
    double middle = clock_seconds();
    scene_check(client, kiln_buffer_read(buffer, 0, TRANSFER_BYTES, received));
    *download_rate = TRANSFER_BYTES / (clock_seconds() - middle);
    *upload_rate = TRANSFER_BYTES / (middle - start);
    scene_require(memcmp(sent, received, TRANSFER_BYTES) == 0,
                  "other bytes came back than were sent");
}

static int compare_rates(const void *left, const void *right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

static double median(double *rates, size_t count)
{
    qsort(rates, count, sizeof *rates, compare_rates);
    return rates[count / 2];
}

// The contenders take turns, so that both meet the same load and the same clock.
static void measure(kiln_client *client, double seconds)
{
    kiln_buffer *buffer = scene_buffer(client, TRANSFER_BYTES, false);
    uint8_t *sent = malloc(TRANSFER_BYTES);
    uint8_t *received = malloc(TRANSFER_BYTES);
    scene_require(sent && received, "out of memory");

    double rates[FIGURES][MOST_ROUNDS];
    time_kiln(client, buffer, sent, received, rates[UPLOAD], rates[DOWNLOAD]); // touches the pages
    double end = clock_seconds() + seconds * FIGURES;
    size_t rounds = 0;
    for (; rounds < FEWEST_ROUNDS || (rounds < MOST_ROUNDS && clock_seconds() < end); rounds++) {
        time_kiln(client, buffer, sent, received, &rates[UPLOAD][rounds], &rates[DOWNLOAD][rounds]);
        time_sodium(sent, &rates[ENCRYPT][rounds], &rates[DECRYPT][rounds]);
    }
    printf("{\"bytes\": %d, \"rounds\": %zu, \"libsodium\": \"%s\", \"upload\": %.0f, "
           "\"download\": %.0f, \"encrypt\": %.0f, \"decrypt\": %.0f}\n",
           TRANSFER_BYTES, rounds, sodium_version_string(), median(rates[UPLOAD], rounds),
           median(rates[DOWNLOAD], rounds), median(rates[ENCRYPT], rounds),
           median(rates[DECRYPT], rounds));
    free(sent);
    free(received);
}

int main(int count, char **arguments)
{
    scene_require(count == 4, "usage: bench_transfer unix:PATH tcp:HOST:PORT SECONDS");
    scene_require(sodium_init() >= 0, "libsodium does not start");
    kiln_client *owner = connect_to(arguments[1], NULL);
    char token[KILN_TOKEN_BYTES];
    scene_check(owner,
                kiln_token_create(owner, &KILN_DESC(kiln_token_desc, .name = "bench"), token));
    kiln_client *client = connect_to(arguments[2], token);
    measure(client, strtod(arguments[3], NULL));
    kiln_close(client);
    scene_check(owner, kiln_token_revoke(owner, "bench"));
    kiln_close(owner);
    return EXIT_SUCCESS;
}
