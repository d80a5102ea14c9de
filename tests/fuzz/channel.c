// Fuzzes the secure channel: a token's text, both sides of the handshake, and the records after it.
//
// An input's first byte picks one of those, and the rest is its data. Nothing that a fuzzer makes
// up will decrypt, so some inputs are sealed with the right keys first.
#include <errno.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "proto/array.h"
#include "proto/handshake.h"
#include "tests/fuzz/fuzz.h"

enum {
    PREAMBLE_BYTES = 16,
    MOST_PLAIN_BYTES = 1 << 19,
};

static const struct token token = {7, "a secret of the fuzzer"};

static void read_token(const uint8_t *data, size_t size)
{
    struct token parsed;
    struct error error = {0};
    fuzz_check_status(token_parse((struct text){(const char *)data, size}, &parsed, &error),
                      &error);
    if (!error.status) {
        char text[TOKEN_TEXT_BYTES];
        token_format(&parsed, text);
        assert(memmem(data, size, text, strlen(text)));
    }
}

// Takes bytes as from a socket. False if they end before the message does.
static bool gather(struct handshake_message *message,
                   size_t (*lacks)(const struct handshake_message *), const uint8_t *data,
                   size_t size)
{
    for (message->size = 0; lacks(message); message->size++) {
        assert(message->size + lacks(message) <= HANDSHAKE_BYTES);
        if (message->size == size) {
            return false;
        }
        message->bytes[message->size] = data[message->size];
    }
    return true;
}

static struct channel *answer_call(const struct handshake_message *call,
                                   struct handshake_message *answer)
{
    struct error error = {0};
    struct channel *channel = NULL;
    uint64_t id;
    if (handshake_identify(call, &id, &error) ||
        handshake_answer(call, &token, 1000, answer, &channel, &error)) {
        handshake_refuse(error.status, answer);
    }
    assert(!channel == (error.status != STATUS_OK));
    assert(!channel || !channel_is_confirmed(channel));
    return channel;
}

static void make_call(struct noise *noise, struct handshake_message *call)
{
    enum status status = handshake_call(noise, &token, 1000, call, &(struct error){0});
    assert(status == STATUS_OK);
}

static void forge_call(const uint8_t *data, size_t size)
{
    struct handshake_message call;
    struct handshake_message answer;
    if (gather(&call, handshake_call_lacks, data, size)) {
        struct channel *channel = answer_call(&call, &answer);
        assert(!channel);
    }
}

static void forge_answer(const uint8_t *data, size_t size)
{
    struct handshake_message call;
    struct handshake_message answer;
    if (gather(&answer, handshake_answer_lacks, data, size)) {
        struct noise noise;
        struct channel *channel;
        struct error error = {0};
        make_call(&noise, &call);
        fuzz_check_status(handshake_finish(&noise, &answer, &channel, &error), &error);
        assert(error.status && !channel);
    }
}

// A caller that has the token, and sends any payload.
static void seal_call(const uint8_t *data, size_t size)
{
    struct noise noise;
    struct handshake_message call;
    struct handshake_message answer;
    make_call(&noise, &call);
    uint8_t *record = call.bytes + PREAMBLE_BYTES;
    size_t overhead = PREAMBLE_BYTES + RECORD_HEADER_BYTES + NOISE_HANDSHAKE_OVERHEAD;
    size = MIN(size, HANDSHAKE_BYTES - overhead);
    bool is_sealed = noise_start(&noise, true, call.bytes, PREAMBLE_BYTES, token.secret) &&
                     noise_write(&noise, data, size, record + RECORD_HEADER_BYTES);
    assert(is_sealed);
    record_set_size(record, size + NOISE_HANDSHAKE_OVERHEAD);
    call.size = overhead + size;
    channel_free(answer_call(&call, &answer));
}

// Two ends with the fuzzer between them, which passes bytes on in any portions, and may alter one.
struct relay {
    struct channel *sender, *receiver;
    int before[2], after[2];
    size_t sent, received;
    bool is_altered, is_refused;
};

static uint8_t plain[MOST_PLAIN_BYTES];

static void relay_send(struct relay *relay, size_t size)
{
    size = MIN(size, MOST_PLAIN_BYTES - relay->sent);
    uint8_t *next = plain + relay->sent;
    struct iovec parts[] = {{next, size / 16}, {NULL, 0}, {next + size / 16, size - size / 16}};
    ssize_t taken = channel_send(relay->sender, relay->before[0], parts, COUNT_OF(parts));
    assert(taken < 0 ? errno == EAGAIN : (size_t)taken <= size);
    relay->sent += (size_t)MAX(taken, 0);
}

static bool relay_pass(struct relay *relay, size_t most, uint8_t flip)
{
    static uint8_t bytes[1 << 17];
    ssize_t size = recv(relay->before[1], bytes, MIN(most, sizeof bytes), MSG_PEEK);
    if (size <= 0) {
        return false;
    }
    bytes[size - 1] ^= flip;
    relay->is_altered |= flip != 0;
    ssize_t passed = send(relay->after[0], bytes, (size_t)size, 0);
    return passed > 0 && recv(relay->before[1], bytes, (size_t)passed, 0) > 0;
}

// Whatever happens on the way, what comes out is the start of what went in.
static bool relay_receive(struct relay *relay, size_t most)
{
    static uint8_t bytes[1 << 17];
    most = MIN(most, sizeof bytes);
    uint8_t *last = bytes + sizeof bytes - most;
    uint64_t heard = relay->receiver->in.total;
    ssize_t size = channel_receive(relay->receiver, relay->after[1], last, most);
    if (size < 0) {
        assert(errno == EAGAIN || (errno == EBADMSG && relay->is_altered));
        relay->is_refused |= errno == EBADMSG;
        return relay->receiver->in.total != heard;
    }
    assert(size > 0 && !relay->is_refused && relay->received + (size_t)size <= relay->sent);
    assert(memcmp(last, plain + relay->received, (size_t)size) == 0);
    relay->received += (size_t)size;
    return true;
}

static void relay_act(struct relay *relay, uint8_t action, size_t size)
{
    if (action < 80) {
        relay_send(relay, size);
    } else if (action < 160) {
        relay_pass(relay, size, 0);
    } else if (action < 240) {
        relay_receive(relay, size);
    } else if (action < 250) {
        channel_beat(relay->sender, relay->before[0]);
    } else {
        relay_pass(relay, size, (uint8_t)(1 << (action & 7)));
    }
}

// Each two bytes are an action and a size.
static void converse(const uint8_t *data, size_t size)
{
    struct noise noise;
    struct handshake_message call;
    struct handshake_message answer;
    make_call(&noise, &call);
    struct relay relay = {.receiver = answer_call(&call, &answer)};
    bool has_failed = handshake_finish(&noise, &answer, &relay.sender, &(struct error){0}) ||
                      socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, relay.before) ||
                      socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, relay.after);
    assert(relay.receiver && !has_failed);

    for (size_t i = 0; i + 1 < size; i += 2) {
        relay_act(&relay, data[i], (size_t)(data[i + 1] & 15) << (data[i + 1] >> 4));
    }
    while (channel_flush(relay.sender, relay.before[0]) &&
           (relay_pass(&relay, SIZE_MAX, 0) || relay_receive(&relay, SIZE_MAX) ||
            (!relay.is_refused && channel_has_unread(relay.receiver)))) {
    }
    assert(relay.is_altered || relay.received == relay.sent);

    for (int end = 0; end < 2; end++) {
        close(relay.before[end]);
        close(relay.after[end]);
    }
    channel_free(relay.sender);
    channel_free(relay.receiver);
}

int LLVMFuzzerInitialize(int *count, char ***arguments)
{
    (void)count;
    (void)arguments;
    uint64_t random = 1;
    for (size_t i = 0; i < sizeof plain; i++) {
        plain[i] = (uint8_t)fuzz_pick(&random, 256);
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static void (*const parts[])(const uint8_t *, size_t) = {
        read_token, forge_call, forge_answer, seal_call, converse,
    };
    if (size) {
        parts[data[0] % COUNT_OF(parts)](data + 1, size - 1);
    }
    return 0;
}
