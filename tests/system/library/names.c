// Named kernels, sharing, tokens and peers, against a real daemon on its Unix socket.
#include <stdio.h>
#include <unistd.h>

#include "tests/system/library/support.h"

static const char two_kernels[] = "#pragma kernel Add\n#pragma kernel Clear\n"
                                  "RWStructuredBuffer<int> values;\n"
                                  "[numthreads(1, 1, 1)] void Add() { values[0] += STEP; }\n"
                                  "[numthreads(1, 1, 1)] void Clear() { values[0] = 0; }\n";

enum {
    NOTES_BYTES = 1024
};

#define NOTE(notes, ...) snprintf(strchr(notes, '\0'), NOTES_BYTES - strlen(notes), __VA_ARGS__)

static void note_name(void *notes, const char *name)
{
    NOTE(notes, "%s;", name);
}

static void note_named(void *notes, const kiln_named *named)
{
    assert_null(named->damage);
    NOTE(notes, "%s %s %s %d", named->name,
         named->lifetime == KILN_DURABLE ? "durable" : "resident", named->file ? named->file : "-",
         named->buffer ? (int)named->buffer->size : -1);
    for (const kiln_grant *const *grant = named->grants; *grant; grant++) {
        NOTE(notes, " %s=%d", (*grant)->with, (int)(*grant)->access);
    }
    NOTE(notes, ";");
}

static void assert_listed(kiln_client *client, kiln_named_kind kind, const char *wanted)
{
    char notes[NOTES_BYTES] = "";
    assert_ok(client, kiln_named_list(client, kind, note_named, notes));
    assert_string_equal(notes, wanted);
}

static void a_named_kernel_keeps_its_entries_and_defines(void **state)
{
    kiln_kernel_desc file =
        KILN_DESC(kiln_kernel_desc, .path = "two.compute", .source = two_kernels,
                  .defines = (const char *[]){"STEP=7", NULL});
    assert_ok(*state, kiln_kernel_publish(*state, &file, "two"));
    assert_listed(*state, KILN_NAMED_KERNEL, "two durable two.compute -1;");

    kiln_kernel_desc named = KILN_DESC(kiln_kernel_desc, .name = "two", .entry = "Add");
    char notes[NOTES_BYTES] = "";
    assert_ok(*state, kiln_kernel_entries(*state, &named, note_name, notes));
    assert_string_equal(notes, "Add;Clear;");
    kiln_kernel *kernel;
    assert_ok(*state, kiln_kernel_load(*state, &named, &kernel));
    assert_ok(*state, kiln_named_remove(*state, KILN_NAMED_KERNEL, "two"));

    int value = 0;
    kiln_buffer *values = make_buffer(*state, 4, false);
    kiln_job *job = kiln_job_create(*state);
    kiln_step_bind(kiln_job_dispatch(job, kernel, KILN_GROUPS, 1, 1, 1), "values", values);
    kiln_job_read(job, values, 0, 4, &value);
    assert_ok(*state, kiln_job_run(job));
    assert_int_equal(value, 7);

    assert_status(*state, kiln_kernel_load(*state, &named, &kernel), KILN_NOT_FOUND, "two");
    named.defines = file.defines;
    assert_status(*state, kiln_kernel_load(*state, &named, &kernel), KILN_INVALID, "defines");
}

static void a_kernel_that_does_not_compile_is_not_published(void **state)
{
    kiln_kernel_desc desc = KILN_DESC(kiln_kernel_desc, .path = "half.compute",
                                      .source = "#pragma kernel Good\n#pragma kernel Missing\n"
                                                "[numthreads(1, 1, 1)] void Good() {}\n");
    assert_int_not_equal(kiln_kernel_publish(*state, &desc, "half"), KILN_OK);
    assert_non_null(strstr(kiln_message(*state), "Missing"));
    assert_listed(*state, KILN_NAMED_KERNEL, "");
    desc.entry = "Good";
    assert_ok(*state, kiln_kernel_publish(*state, &desc, "half"));
    assert_ok(*state, kiln_named_remove(*state, KILN_NAMED_KERNEL, "half"));
}

static void lists_give_lifetimes_and_grants(void **state)
{
    const kiln_named_kind kind = KILN_NAMED_BUFFER;
    assert_ok(*state, kiln_buffer_publish(make_buffer(*state, 8, false), "b", KILN_DURABLE));
    assert_ok(*state, kiln_buffer_publish(make_buffer(*state, 4, false), "a", KILN_RESIDENT));
    assert_ok(*state, kiln_named_share(*state, kind, "a", "everyone", KILN_READ_ACCESS));
    assert_ok(*state, kiln_named_share(*state, kind, "b", "user:4711", KILN_WRITE_ACCESS));
    assert_listed(*state, kind, "a resident - 4 everyone=1;b durable - 8 user:4711=2;");
    assert_ok(*state, kiln_named_share(*state, kind, "a", "everyone", KILN_NO_ACCESS));
    assert_ok(*state, kiln_named_remove(*state, kind, "b"));
    assert_listed(*state, kind, "a resident - 4;");
    assert_ok(*state, kiln_named_remove(*state, kind, "a"));
    assert_status(*state, kiln_named_remove(*state, 9, "a"), KILN_INVALID, "kiln_named_kind");
}

static void note_token(void *notes, const kiln_token_desc *token)
{
    NOTE(notes, "%s %s %d %lu;", token->name, token->owner, (int)token->scope,
         (unsigned long)token->expires);
}

static void tokens_are_made_listed_and_revoked(void **state)
{
    char first[KILN_TOKEN_BYTES];
    char second[KILN_TOKEN_BYTES];
    kiln_token_desc desc = KILN_DESC(kiln_token_desc, .name = "a");
    assert_ok(*state, kiln_token_create(*state, &desc, first));
    desc = KILN_DESC(kiln_token_desc, .name = "b", .owner = "user:4711", .scope = KILN_SCOPE_RUN,
                     .expires = 9000000000);
    assert_ok(*state, kiln_token_create(*state, &desc, second));
    assert_string_not_equal(first, second);
    char notes[NOTES_BYTES] = "";
    assert_ok(*state, kiln_token_list(*state, note_token, notes));
    assert_string_equal(notes, "a token:a 0 0;b user:4711 1 9000000000;");
    assert_ok(*state, kiln_token_revoke(*state, "a"));
    assert_ok(*state, kiln_token_revoke(*state, "b"));
    assert_status(*state, kiln_token_revoke(*state, "b"), KILN_NOT_FOUND, "b");
}

static void note_holder(void *notes, const kiln_peer *peer)
{
    if (peer->objects == 3) {
        assert_in_range(peer->memory, 3 << 20, 4 << 20);
        NOTE(notes, "%s, %s", peer->owner, peer->origin);
    }
}

static void a_client_finds_itself_among_the_peers(void **state)
{
    for (int i = 0; i < 3; i++) {
        make_buffer(*state, 1 << 20, false);
    }
    const kiln_info *info;
    assert_ok(*state, kiln_get_info(*state, &info));
    char wanted[NOTES_BYTES] = "";
    NOTE(wanted, "user:%u", geteuid());
    assert_string_equal(info->owner, wanted);
    NOTE(wanted, ", pid %d", getpid());
    char notes[NOTES_BYTES] = "";
    assert_ok(*state, kiln_peer_list(*state, note_holder, notes));
    assert_string_equal(notes, wanted);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CLIENT_TEST(a_named_kernel_keeps_its_entries_and_defines),
        CLIENT_TEST(a_kernel_that_does_not_compile_is_not_published),
        CLIENT_TEST(lists_give_lifetimes_and_grants),
        CLIENT_TEST(tokens_are_made_listed_and_revoked),
        CLIENT_TEST(a_client_finds_itself_among_the_peers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
