// Addresses, and socket calls that carry a descriptor.
#include "tests/check.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "proto/address.h"
#include "proto/socket.h"

static int ends[2];
static int pipe_ends[2];

static int open_ends(void **state)
{
    (void)state;
    return socketpair(AF_UNIX, SOCK_STREAM, 0, ends) || pipe2(pipe_ends, O_NONBLOCK);
}

static int close_ends(void **state)
{
    (void)state;
    for (int i = 0; i < 2; i++) {
        close(ends[i]);
        close(pipe_ends[i]);
    }
    return 0;
}

static void close_early(int *descriptor)
{
    close(*descriptor);
    *descriptor = -1;
}

static void descriptor_comes_with_the_first_byte(void **state)
{
    (void)state;
    const struct iovec parts[] = {{"ab", 2}, {"cd", 2}};
    assert_int_equal(socket_send(ends[0], parts, 2, pipe_ends[1]), 4);
    char data[4];
    int descriptor;
    assert_int_equal(socket_receive(ends[1], data, 1, &descriptor), 1);
    assert_int_equal(fcntl(descriptor, F_GETFD), FD_CLOEXEC);
    assert_int_equal(write(descriptor, "!", 1), 1);
    assert_int_equal(read(pipe_ends[0], data, sizeof data), 1);
    close(descriptor);

    assert_int_equal(socket_receive(ends[1], data, sizeof data, &descriptor), 3);
    assert_memory_equal(data, "bcd", 3);
    assert_int_equal(descriptor, -1);
}

static void two_descriptors_are_refused_and_closed(void **state)
{
    (void)state;
    const int both[] = {pipe_ends[1], pipe_ends[1]};
    union {
        char space[CMSG_SPACE(sizeof both)];
        struct cmsghdr header;
    } control = {.space = {0}};
    control.header.cmsg_len = CMSG_LEN(sizeof both);
    control.header.cmsg_level = SOL_SOCKET;
    control.header.cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(&control.header), both, sizeof both);
    struct msghdr message = {
        .msg_iov = &(struct iovec){"a", 1},
        .msg_iovlen = 1,
        .msg_control = &control,
        .msg_controllen = sizeof control,
    };
    assert_int_equal(sendmsg(ends[0], &message, 0), 1);
    close_early(&pipe_ends[1]);

    char data;
    int descriptor;
    assert_int_equal(socket_receive(ends[1], &data, 1, &descriptor), -1);
    assert_int_equal(errno, EPROTO);
    assert_int_equal(descriptor, -1);
    assert_int_equal(read(pipe_ends[0], &data, 1), 0); // so no copy of the write end is left
}

static void closed_peer_raises_no_signal(void **state)
{
    (void)state;
    close_early(&ends[1]);
    assert_int_equal(socket_send(ends[0], &(struct iovec){"a", 1}, 1, -1), -1);
    assert_int_equal(errno, EPIPE);
    char data;
    int descriptor;
    assert_int_equal(socket_receive(ends[0], &data, 1, &descriptor), 0);
}

static void address_is_a_path_that_fits(void **state)
{
    (void)state;
    struct sockaddr_un parsed;
    assert_int_equal(address_parse("unix:a b/c:d", &parsed, &(struct error){0}), STATUS_OK);
    assert_int_equal(parsed.sun_family, AF_UNIX);
    assert_string_equal(parsed.sun_path, "a b/c:d");
    assert_int_equal(address_parse("", &parsed, &(struct error){0}), STATUS_INVALID);
    assert_int_equal(address_parse("unix:", &parsed, &(struct error){0}), STATUS_INVALID);
    assert_int_equal(address_parse("kiln.sock", &parsed, &(struct error){0}), STATUS_INVALID);

    char address[ADDRESS_BYTES];
    for (int extra = 0; extra < 2; extra++) {
        snprintf(address, sizeof address, "unix:%0*d", (int)sizeof parsed.sun_path - 1 + extra, 0);
        assert_int_equal(address_parse(address, &parsed, &(struct error){0}),
                         extra ? STATUS_INVALID : STATUS_OK);
    }
}

static void user_address_needs_an_absolute_runtime_folder(void **state)
{
    (void)state;
    char address[ADDRESS_BYTES];
    setenv("XDG_RUNTIME_DIR", "/runtime", 1);
    address_of_user(address);
    assert_string_equal(address, "unix:/runtime/kiln.sock");

    char fallback[ADDRESS_BYTES];
    snprintf(fallback, sizeof fallback, "unix:/tmp/kiln-%u/kiln.sock", geteuid());
    setenv("XDG_RUNTIME_DIR", "relative", 1);
    address_of_user(address);
    assert_string_equal(address, fallback);
    unsetenv("XDG_RUNTIME_DIR");
    address_of_user(address);
    assert_string_equal(address, fallback);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(descriptor_comes_with_the_first_byte, open_ends,
                                        close_ends),
        cmocka_unit_test_setup_teardown(two_descriptors_are_refused_and_closed, open_ends,
                                        close_ends),
        cmocka_unit_test_setup_teardown(closed_peer_raises_no_signal, open_ends, close_ends),
        cmocka_unit_test(address_is_a_path_that_fits),
        cmocka_unit_test(user_address_needs_an_absolute_runtime_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
