// Bytes must arrive once and in order, whichever way each takes and however the two ends race.
#include "proto/ring.h"

#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tests/check.h"

enum {
    STREAM_BYTES = 1 << 22
};

struct pair {
    int sockets[2];
    struct ring ring;
    struct ring_writer writer;
    struct ring_reader reader;
};

static int set_up(void **state)
{
    static struct pair pair;
    pair = (struct pair){.writer.ring = &pair.ring, .reader.ring = &pair.ring};
    *state = &pair;
    return socketpair(AF_UNIX, SOCK_STREAM, 0, pair.sockets);
}

static int tear_down(void **state)
{
    const struct pair *pair = *state;
    return close(pair->sockets[0]) | close(pair->sockets[1]);
}

static void say(struct pair *pair, const char *text)
{
    const struct iovec part = {(void *)text, strlen(text)};
    assert_int_equal(ring_send(&pair->writer, pair->sockets[0], &part, 1, -1), strlen(text));
}

static void hear(struct pair *pair, size_t room, const char *expected)
{
    char text[16] = "";
    ring_receive(&pair->reader, pair->sockets[1], text, room, NULL);
    assert_string_equal(text, expected);
}

static void nothing_overtakes(void **state)
{
    struct pair *pair = *state;
    say(pair, "closed");
    ring_open(&pair->reader);
    say(pair, " behind");
    ring_poll(&pair->reader);
    assert_false(ring_has_unread(&pair->reader));
    hear(pair, 15, "closed behind");

    ring_open(&pair->reader);
    say(pair, "short");
    say(pair, " cut");
    ring_close(&pair->reader);
    say(pair, "asleep");
    assert_int_equal(pair->writer.sent, strlen("closed behindasleep"));
    hear(pair, 5, "short");
    ring_open(&pair->reader);
    hear(pair, 15, " cut");
    hear(pair, 15, "asleep");
}

static void a_full_ring_leaves_the_rest_to_the_socket(void **state)
{
    struct pair *pair = *state;
    ring_open(&pair->reader);
    for (int i = 0; i < RING_BYTES / 8; i++) {
        say(pair, "12345678");
    }
    assert_int_equal(pair->writer.sent, 0);
    say(pair, "more");
    for (int i = 0; i < RING_BYTES / 8; i++) {
        hear(pair, 8, "12345678");
    }
    hear(pair, 8, "more");
}

static void a_wild_position_stays_within_the_ring(void **state)
{
    struct pair *pair = *state;
    ring_open(&pair->reader);
    pair->ring.state = UINT64_MAX - 1;
    ring_close(&pair->reader);
    assert_int_equal(pair->reader.tail - pair->reader.head, RING_BYTES);
}

static uint8_t byte_at(size_t position)
{
    return (uint8_t)(position * 2654435761U >> 13);
}

static void *write_stream(void *argument)
{
    struct pair *pair = argument;
    static uint8_t bytes[2 * RING_BYTES];
    for (size_t done = 0, turn = 0; done < STREAM_BYTES; turn++) {
        size_t size = 1 + (turn % 64 ? byte_at(turn) : byte_at(turn) * 60U);
        for (size_t i = 0; i < size; i++) {
            bytes[i] = byte_at(done + i);
        }
        done +=
            (size_t)ring_send(&pair->writer, pair->sockets[0], &(struct iovec){bytes, size}, 1, -1);
        sched_yield();
    }
    return NULL;
}

static void two_threads_race(void **state)
{
    struct pair *pair = *state;
    pthread_t writer;
    assert_int_equal(pthread_create(&writer, NULL, write_stream, pair), 0);
    size_t wrong = 0;
    for (size_t done = 0, turn = 0; done < STREAM_BYTES; turn++) {
        ring_open(&pair->reader);
        sched_yield();
        ring_poll(&pair->reader);
        if (ring_has_unread(&pair->reader) ||
            poll(&(struct pollfd){pair->sockets[1], POLLIN}, 1, 0)) {
            uint8_t bytes[RING_BYTES];
            ssize_t size = ring_receive(&pair->reader, pair->sockets[1], bytes,
                                        turn % 2 ? 100 : sizeof bytes, NULL);
            for (ssize_t i = 0; i < size; i++) {
                wrong += bytes[i] != byte_at(done++);
            }
        }
    }
    pthread_join(writer, NULL);
    assert_int_equal(wrong, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(nothing_overtakes, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_full_ring_leaves_the_rest_to_the_socket, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_wild_position_stays_within_the_ring, set_up, tear_down),
        cmocka_unit_test_setup_teardown(two_threads_race, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
