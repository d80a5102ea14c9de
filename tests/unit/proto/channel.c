// Two ends of a channel, over a socket that takes little at a time; tokens' text; TCP addresses.
// The system tests check the handshake against another implementation.
#include <errno.h>
#include <sodium.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "proto/address.h"
#include "proto/array.h"
#include "proto/handshake.h"
#include "tests/check.h"

enum {
    STREAM_BYTES = 3 << 20
};

static const struct token token = {0x0123456789abcdef, {0xfe, 1, 2, 3}};

struct ends {
    struct channel *client;
    struct channel *daemon;
    int sockets[2];
};

static struct handshake_message shake(struct noise *noise, struct channel **daemon)
{
    struct error error = {0};
    struct handshake_message call;
    struct handshake_message answer;
    uint64_t id = 0;
    assert_int_equal(handshake_call(noise, &token, 1, &call, &error), STATUS_OK);
    assert_int_equal(handshake_call_lacks(&call), 0);
    assert_int_equal(handshake_identify(&call, &id, &error), STATUS_OK);
    assert_int_equal(id, token.id);
    assert_int_equal(handshake_answer(&call, &token, 8000, &answer, daemon, &error), STATUS_OK);
    return answer;
}

static int open_ends(void **state)
{
    static struct ends ends;
    struct noise noise;
    struct handshake_message answer = shake(&noise, &ends.daemon);
    *state = &ends;
    return handshake_finish(&noise, &answer, &ends.client, &(struct error){0}) ||
           socketpair(AF_UNIX, SOCK_STREAM, 0, ends.sockets) ||
           setsockopt(ends.sockets[0], SOL_SOCKET, SO_SNDBUF, &(int){10000}, sizeof(int));
}

static int close_ends(void **state)
{
    struct ends *ends = *state;
    channel_free(ends->client);
    channel_free(ends->daemon);
    return close(ends->sockets[0]) || close(ends->sockets[1]);
}

// From nothing to several records, with small sizes as likely as large ones.
static size_t some_size(size_t most)
{
    size_t size = randombytes_uniform(1U << randombytes_uniform(20));
    return MIN(size, most);
}

static void bytes_pass_whole_however_they_are_cut(void **state)
{
    struct ends *ends = *state;
    static uint8_t source[STREAM_BYTES];
    static uint8_t sink[STREAM_BYTES];
    randombytes_buf(source, sizeof source);
    for (size_t sent = 0, received = 0; received < STREAM_BYTES;) {
        struct iovec parts[8];
        for (size_t i = 0, at = sent; i < COUNT_OF(parts); at += parts[i++].iov_len) {
            parts[i] = (struct iovec){source + at, some_size(STREAM_BYTES - at)};
        }
        ssize_t size = channel_send(ends->client, ends->sockets[0], parts, COUNT_OF(parts));
        assert_true(size >= 0 || errno == EAGAIN);
        sent += size > 0 ? (size_t)size : 0;
        assert_true(channel_beat(ends->client, ends->sockets[0]));
        size = channel_receive(ends->daemon, ends->sockets[1], sink + received,
                               some_size(STREAM_BYTES - received));
        assert_true(size > 0 || errno == EAGAIN);
        received += size > 0 ? (size_t)size : 0;
    }
    assert_memory_equal(sink, source, STREAM_BYTES);
}

static void a_heartbeat_confirms_and_carries_nothing(void **state)
{
    struct ends *ends = *state;
    assert_int_equal(ends->client->beat_ms, 2000);
    assert_int_equal(ends->daemon->beat_ms, 25);
    assert_false(channel_is_confirmed(ends->daemon));
    assert_true(channel_beat(ends->client, ends->sockets[0]));
    assert_int_equal(channel_receive(ends->daemon, ends->sockets[1], &(char){0}, 1), -1);
    assert_int_equal(errno, EAGAIN);
    assert_true(channel_is_confirmed(ends->daemon));
}

static void nothing_passes_after_a_forged_record(void **state)
{
    struct ends *ends = *state;
    char text[] = "abc";
    struct iovec part = {text, 3};
    const uint8_t forged[RECORD_HEADER_BYTES + 20] = {0, 20};
    assert_int_equal(channel_send(ends->client, ends->sockets[0], &part, 1), 3);
    assert_int_equal(write(ends->sockets[0], forged, sizeof forged), sizeof forged);
    assert_int_equal(channel_send(ends->client, ends->sockets[0], &part, 1), 3);
    char sink[64];
    assert_int_equal(channel_receive(ends->daemon, ends->sockets[1], sink, sizeof sink), 3);
    for (int i = 0; i < 2; i++) {
        assert_int_equal(channel_receive(ends->daemon, ends->sockets[1], sink, sizeof sink), -1);
        assert_int_equal(errno, EBADMSG);
    }
}

static void every_byte_of_an_answer_counts(void **state)
{
    (void)state;
    struct noise noise;
    struct channel *channel;
    struct handshake_message answer = shake(&noise, &channel);
    channel_free(channel);
    for (size_t i = 0; i < answer.size; i++) {
        struct noise copy = noise;
        answer.bytes[i] ^= 1;
        assert_int_not_equal(handshake_finish(&copy, &answer, &channel, &(struct error){0}),
                             STATUS_OK);
        assert_null(channel);
        answer.bytes[i] ^= 1;
    }
    handshake_refuse(STATUS_DENIED, &answer);
    assert_int_equal(handshake_finish(&noise, &answer, &channel, &(struct error){0}),
                     STATUS_DENIED);
}

static bool reads_as_token(const char *text, size_t size)
{
    struct token parsed;
    return !token_parse((struct text){text, size}, &parsed, &(struct error){0}) &&
           memcmp(&parsed, &token, sizeof token) == 0;
}

static void a_token_has_one_spelling(void **state)
{
    (void)state;
    char text[TOKEN_TEXT_BYTES];
    token_format(&token, text);
    char saved[2 * TOKEN_TEXT_BYTES];
    snprintf(saved, sizeof saved, "\xef\xbb\xbf \t%s \r\n\r\n", text);
    assert_true(reads_as_token(saved, strlen(saved)));
    for (size_t i = 0; i < sizeof text - 1; i++) {
        assert_false(reads_as_token(text, i));
        const char own = text[i];
        for (int other = 0; other <= UINT8_MAX; other++) {
            text[i] = (char)other;
            assert_int_equal(reads_as_token(text, sizeof text - 1), text[i] == own);
        }
        text[i] = own;
    }
}

static void tcp_addresses_have_a_host_and_a_port(void **state)
{
    (void)state;
    const char *bad[] = {"tcp:",        "tcp:host",  "tcp::1",     "tcp:host:",  "tcp:h:0",
                         "tcp:h:65536", "tcp:h:+1",  "tcp:h:1 ",   "tcp:::1:80", "tcp:[::1]",
                         "tcp:[::1:80", "tcp:[]:80", "tcp://h:80", "h:80"};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        assert_int_equal(address_check(bad[i], &(struct error){0}), STATUS_INVALID);
    }
    struct addrinfo *found;
    assert_int_equal(address_resolve("tcp:[::1]:65535", &found, &(struct error){0}), STATUS_OK);
    assert_int_equal(found->ai_family, AF_INET6);
    assert_int_equal(((struct sockaddr_in6 *)found->ai_addr)->sin6_port, UINT16_MAX);
    freeaddrinfo(found);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(bytes_pass_whole_however_they_are_cut, open_ends,
                                        close_ends),
        cmocka_unit_test_setup_teardown(a_heartbeat_confirms_and_carries_nothing, open_ends,
                                        close_ends),
        cmocka_unit_test_setup_teardown(nothing_passes_after_a_forged_record, open_ends,
                                        close_ends),
        cmocka_unit_test(every_byte_of_an_answer_counts),
        cmocka_unit_test(a_token_has_one_spelling),
        cmocka_unit_test(tcp_addresses_have_a_host_and_a_port),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
