// Frames pass whole from an outbox to an inbox, through a socket that takes little at a time.
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "server/net/inbox.h"
#include "server/net/outbox.h"
#include "tests/check.h"

enum {
    FRAMES = 600,
    LARGEST = 40000
};

static uint8_t pattern[LARGEST + FRAMES];

static uint32_t bulk_size_of(uint32_t tag)
{
    return tag % 3 ? tag * 7919 % (tag % 2 ? 1500 : LARGEST) : 0;
}

static void count_release(void *count)
{
    ++*(int *)count;
}

static void post(struct outbox *outbox, uint32_t tag, int *released)
{
    size_t start = writer_begin_frame(&outbox->writer);
    writer_raw(&outbox->writer, pattern, tag);
    writer_end_frame(&outbox->writer, start,
                     (struct frame_header){FRAME_DATA, .tag = tag, .bulk_size = bulk_size_of(tag)});
    outbox_attach(outbox, pattern + tag, bulk_size_of(tag), count_release, released);
}

static void frames_arrive_whole_and_in_order(void **state)
{
    (void)state;
    static uint8_t bulk[LARGEST];
    for (size_t i = 0; i < sizeof pattern; i++) {
        pattern[i] = (uint8_t)(i * i >> 3);
    }
    int pair[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, pair), 0);
    setsockopt(pair[0], SOL_SOCKET, SO_SNDBUF, &(int){4096}, sizeof(int));
    struct outbox outbox = {0};
    struct inbox inbox = {0};
    int released = 0;
    for (uint32_t sent = 0, received = 0; received < FRAMES;) {
        if (sent < FRAMES) {
            post(&outbox, ++sent, &released);
        }
        enum inbox_state found = inbox_examine(&inbox, &(struct error){0});
        assert_int_not_equal(found, INBOX_MALFORMED);
        if (found == INBOX_PARTIAL) {
            assert_true(outbox_send(&outbox, pair[0]));
            inbox_receive(&inbox, pair[1]);
        } else if (found == INBOX_UNPLACED) {
            inbox_place_bulk(&inbox, bulk);
        } else {
            assert_int_equal(inbox.frame.header.tag, ++received);
            assert_memory_equal(inbox.frame.message, pattern, received);
            assert_memory_equal(bulk, pattern + received, bulk_size_of(received));
            inbox_pop(&inbox);
        }
    }
    assert_true(outbox_is_empty(&outbox));
    assert_int_equal(released, FRAMES);
    outbox_free(&outbox);
    inbox_free(&inbox);
    close(pair[0]);
    close(pair[1]);
}

static void what_was_never_sent_is_released(void **state)
{
    (void)state;
    struct outbox outbox = {0};
    int released = 0;
    for (uint32_t tag = 1; tag <= 10; tag++) {
        post(&outbox, tag, &released);
    }
    assert_true(released < 10);
    outbox_free(&outbox);
    assert_int_equal(released, 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(frames_arrive_whole_and_in_order),
        cmocka_unit_test(what_was_never_sent_is_released),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
