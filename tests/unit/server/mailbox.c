// A mailbox takes one write each time that it is opened, and only if nothing is in the socket.
#include "server/net/mailbox.h"

#include <string.h>

#include "tests/check.h"

static size_t put(struct mailbox *mailbox, uint64_t sent, const char *text)
{
    return mailbox_put(mailbox, sent, &(struct iovec){(void *)text, strlen(text)}, 1);
}

static void take(struct mailbox_reader *reader, size_t room, const char *expected)
{
    char text[16] = "";
    mailbox_take(reader, text, room);
    assert_string_equal(text, expected);
}

static void nothing_overtakes(void **state)
{
    (void)state;
    struct mailbox mailbox = {0};
    struct mailbox_reader reader = {&mailbox};
    assert_int_equal(put(&mailbox, 0, "closed"), 0);
    mailbox_open(&reader, 0);
    assert_int_equal(put(&mailbox, 6, "behind"), 0);
    take(&reader, 15, "");

    mailbox_open(&reader, 12);
    assert_int_equal(put(&mailbox, 12, "short cut"), 9);
    assert_int_equal(put(&mailbox, 12, "full"), 0);
    take(&reader, 5, "short");
    mailbox_open(&reader, 12);
    assert_int_equal(put(&mailbox, 12, "unread"), 0);
    take(&reader, 15, " cut");
}

static void a_wild_size_stays_within_the_mailbox(void **state)
{
    (void)state;
    struct mailbox mailbox = {0};
    struct mailbox_reader reader = {&mailbox};
    mailbox_open(&reader, 0);
    mailbox.state = UINT64_MAX - 1;
    mailbox_close(&reader);
    assert_int_equal(reader.end, MAILBOX_BYTES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_overtakes),
        cmocka_unit_test(a_wild_size_stays_within_the_mailbox),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
