// What the library's tests share. Each test gets a new client of the daemon at $KILN_ADDR.
#pragma once

#include <kiln/kiln.h>
#include <stdlib.h>
#include <string.h>

#include "tests/check.h"

#define GLSL "#version 450\nlayout(local_size_x = 1) in;\n"

#define CLIENT_TEST(test) cmocka_unit_test_setup_teardown(test, connect_client, close_client)

#define assert_ok(client, call) assert_status(client, call, KILN_OK, "")

static inline void assert_status(kiln_client *client, kiln_status got, kiln_status wanted,
                                 const char *words)
{
    if (got != wanted || !strstr(kiln_message(client), words)) {
        fail_msg("wanted %s with '%s', got %s: %s", kiln_status_name(wanted), words,
                 kiln_status_name(got), kiln_message(client));
    }
}

static inline int connect_client(void **state)
{
    assert_non_null(getenv("KILN_ADDR"));
    kiln_client *client;
    kiln_status status = kiln_connect(NULL, &client);
    assert_ok(client, status);
    *state = client;
    return 0;
}

static inline int close_client(void **state)
{
    kiln_close(*state);
    return 0;
}

static inline kiln_buffer *make_buffer(kiln_client *client, uint64_t size, bool shared)
{
    kiln_buffer *buffer;
    kiln_buffer_desc desc = KILN_DESC(kiln_buffer_desc, .size = size, .shared = shared);
    assert_ok(client, kiln_buffer_create(client, &desc, &buffer));
    return buffer;
}

// Counts completions by status.
struct tally {
    int of[KILN_FINDING + 1];
};

static inline void count_result(void *tally, const kiln_result *result)
{
    ((struct tally *)tally)->of[result->status]++;
}
