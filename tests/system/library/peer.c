// The library against a peer that the test plays, for what a real daemon will not do on demand.
// It makes its socket and files in the working folder.
#include <arpa/inet.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/un.h>
#include <unistd.h>

#include "tests/system/library/support.h"

#define PEER_TEST(test) cmocka_unit_test_setup_teardown(test, meet, part)

// A message is a string literal of msgpack.
#define REPLY(type, tag, message, bulk) reply(type, tag, message, sizeof(message) - 1, bulk)
#define TEN_ONES "1111111111"
#define WORTHLESS_TOKEN                                                                            \
    "kiln1_" TEN_ONES TEN_ONES TEN_ONES TEN_ONES TEN_ONES TEN_ONES TEN_ONES TEN_ONES
#define SUCCESS "\x93\x00\xa0\xc0"

enum {
    DONE = 128,
    DATA = 129,
    FIRST_TAG = 1, // hello's, and free again after it
};

static const struct sockaddr_un address = {AF_UNIX, "peer.sock"};
static int peer;

static void reply(uint32_t type, uint32_t tag, const char *message, uint32_t size, const char *bulk)
{
    const uint32_t header[] = {'K' | type << 8, tag, size, (uint32_t)strlen(bulk)};
    assert_int_equal(send(peer, header, sizeof header, 0), sizeof header);
    assert_int_equal(send(peer, message, size, 0), size);
    assert_int_equal(send(peer, bulk, strlen(bulk), 0), strlen(bulk));
}

static void *welcome(void *listener)
{
    char hello[256];
    peer = accept(*(int *)listener, NULL, NULL);
    assert_true(recv(peer, hello, sizeof hello, 0) > 0);
    REPLY(DONE, FIRST_TAG, "\x93\x00\xa0\x81\xa7version\x01", "");
    return NULL;
}

static void *drain(void *received)
{
    char bytes[65536];
    for (ssize_t size; (size = recv(peer, bytes, sizeof bytes, 0)) > 0;) {
        *(size_t *)received += (size_t)size;
    }
    return NULL;
}

static int listen_at_address(void)
{
    int listener = socket(AF_UNIX, SOCK_STREAM, 0);
    assert_int_equal(bind(listener, (const struct sockaddr *)&address, sizeof address), 0);
    assert_int_equal(listen(listener, 1), 0);
    return listener;
}

static int meet(void **state)
{
    int listener = listen_at_address();
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, welcome, &listener), 0);
    kiln_client *client;
    kiln_status status =
        kiln_connect(&KILN_DESC(kiln_connect_desc, .address = "unix:peer.sock"), &client);
    assert_ok(client, status);
    pthread_join(thread, NULL);
    close(listener);
    *state = client;
    return unlink(address.sun_path);
}

static int part(void **state)
{
    kiln_close(*state);
    return close(peer);
}

// Takes FIRST_TAG.
static kiln_buffer *ask_for_buffer(kiln_client *client, kiln_done_fn *done, void *user)
{
    kiln_buffer *buffer;
    kiln_buffer_desc desc = KILN_DESC(kiln_buffer_desc, .size = 1 << 30);
    assert_ok(client, kiln_buffer_create_async(client, &desc, &buffer, done, user));
    return buffer;
}

static void a_break_tells_not_run_from_unknown(void **state)
{
    struct tally tally = {0};
    kiln_job *job = kiln_job_create(*state);
    kiln_job_fill(job, ask_for_buffer(*state, count_result, &tally), 0, 4, 1);
    assert_ok(*state, kiln_job_submit(job, count_result, &tally));
    assert_ok(*state, kiln_flush(*state));
    assert_ok(*state, kiln_job_submit(job, count_result, &tally));
    REPLY(200, 99, "\xc0", "a frame from a later release");
    REPLY(DONE, FIRST_TAG, SUCCESS, "");
    REPLY(DONE, 0, "\x93\x0d\xa4gone\xc0", "");
    shutdown(peer, SHUT_RDWR);
    assert_status(*state, kiln_finish(*state), KILN_UNREACHABLE, "gone");
    assert_int_equal(tally.of[KILN_OK], 1);
    assert_int_equal(tally.of[KILN_OUTCOME_UNKNOWN], 1);
    assert_int_equal(tally.of[KILN_NOT_RUN], 1);
}

static void a_read_of_the_wrong_size_is_not_stored(void **state)
{
    char data[5] = "....";
    struct tally tally = {0};
    kiln_job *job = kiln_job_create(*state);
    kiln_job_read(job, ask_for_buffer(*state, NULL, NULL), 0, 4, data);
    assert_ok(*state, kiln_job_submit(job, count_result, &tally));
    assert_ok(*state, kiln_job_submit(job, count_result, &tally));
    REPLY(DATA, FIRST_TAG + 1, "\x91\x00", "good");
    REPLY(DONE, FIRST_TAG + 1, SUCCESS, "");
    REPLY(DATA, FIRST_TAG + 2, "\x91\x00", "much too long");
    assert_status(*state, kiln_finish(*state), KILN_UNREACHABLE, "not asked for");
    assert_string_equal(data, "good");
    assert_int_equal(tally.of[KILN_OK], 1);
    assert_int_equal(tally.of[KILN_OUTCOME_UNKNOWN], 1);
}

static void a_write_that_is_refused_early_is_still_sent_whole(void **state)
{
    enum {
        SIZE = 32 << 20
    };
    uint8_t *data = calloc(1, SIZE);
    assert_non_null(data);
    kiln_job *job = kiln_job_create(*state);
    kiln_job_write(job, ask_for_buffer(*state, NULL, NULL), 0, SIZE, data);
    REPLY(DONE, FIRST_TAG + 1,
          "\x93\x05\xa4"
          "full\xc0",
          "");
    pthread_t thread;
    size_t received = 0;
    assert_int_equal(pthread_create(&thread, NULL, drain, &received), 0);
    assert_status(*state, kiln_job_run(job), KILN_NO_MEMORY, "full");
    free(data);
    assert_int_equal(kiln_events(*state), POLLIN);
    shutdown(kiln_fd(*state), SHUT_WR);
    pthread_join(thread, NULL);
    assert_in_range(received, SIZE, SIZE + 1024);
}

static void a_silent_peer_times_out(void **state)
{
    (void)state;
    int listener = listen_at_address();
    kiln_connect_desc desc =
        KILN_DESC(kiln_connect_desc, .address = "unix:peer.sock", .read_timeout_ms = 50);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, welcome, &listener), 0);
    kiln_client *client;
    assert_int_equal(kiln_connect(&desc, &client), KILN_OK);
    pthread_join(thread, NULL);
    assert_status(client, kiln_get_info(client, &(const kiln_info *){NULL}), KILN_OUTCOME_UNKNOWN,
                  "silent for 50 ms");
    kiln_close(client);

    desc.connect_timeout_ms = 50;
    kiln_status status = kiln_connect(&desc, &client);
    assert_status(client, status, KILN_UNREACHABLE, "did not answer in 50 ms");
    close(listener);
    assert_int_equal(unlink(address.sun_path), 0);
    assert_status(client, kiln_reconnect(client), KILN_UNREACHABLE, "peer.sock");
    kiln_close(client);
    close(peer);
}

static void ignore_signal(int number)
{
    (void)number;
}

// With 0, it stops.
static void signal_every(suseconds_t microseconds)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = ignore_signal}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, microseconds}, {0, microseconds}}, NULL);
}

static bool count_down(void *questions)
{
    return --*(int *)questions == 0;
}

static void a_wait_can_be_interrupted(void **state)
{
    (void)state;
    int listener = listen_at_address();
    int questions = 1000;
    kiln_connect_desc desc = KILN_DESC(kiln_connect_desc, .address = "unix:peer.sock",
                                       .interrupted = count_down, .user = &questions);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, welcome, &listener), 0);
    kiln_client *client;
    assert_int_equal(kiln_connect(&desc, &client), KILN_OK);
    pthread_join(thread, NULL);
    struct tally tally = {0};
    ask_for_buffer(client, count_result, &tally);

    // Without the signals' help, so many questions would outlast the test.
    questions = 4000;
    signal_every(500); // any oftener, and an emulated machine would do nothing else
    assert_ok(client, kiln_dispatch(client, -1));
    assert_int_equal(questions, 4000);
    assert_status(client, kiln_get_info(client, &(const kiln_info *){NULL}), KILN_OUTCOME_UNKNOWN,
                  "interrupted");
    signal_every(0);
    assert_int_equal(questions, 0);
    assert_int_equal(tally.of[KILN_OUTCOME_UNKNOWN], 1);

    // Nobody accepts: two wait for the greeting, and fill the backlog for the third. The fourth
    // finds no socket, and waits to try again.
    for (int attempt = 0; attempt < 4; attempt++) {
        if (attempt == 3) {
            assert_int_equal(unlink(address.sun_path), 0);
        }
        questions = 2;
        assert_status(client, kiln_reconnect(client), KILN_UNREACHABLE, "interrupted");
        assert_int_equal(questions, 0);
    }
    kiln_close(client);
    close(listener);
    close(peer);
}

static void a_handshake_can_be_interrupted(void **state)
{
    (void)state;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    struct sockaddr_in local = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    assert_int_equal(bind(listener, (struct sockaddr *)&local, sizeof local), 0);
    assert_int_equal(listen(listener, 1), 0);
    getsockname(listener, (struct sockaddr *)&local, &(socklen_t){sizeof local});
    char text[32];
    snprintf(text, sizeof text, "tcp:127.0.0.1:%u", ntohs(local.sin_port));
    int questions = 3;
    kiln_client *client;
    kiln_status status =
        kiln_connect(&KILN_DESC(kiln_connect_desc, .address = text, .token = WORTHLESS_TOKEN,
                                .interrupted = count_down, .user = &questions),
                     &client);
    assert_status(client, status, KILN_UNREACHABLE, "interrupted");
    kiln_close(client);
    close(listener);
}

static void try_to_block(void *client, const kiln_result *result)
{
    assert_int_equal(result->status, KILN_OK);
    assert_status(client, kiln_finish(client), KILN_INVALID, "callback");
}

static void mistakes_are_refused_and_the_connection_lives(void **state)
{
    kiln_buffer *buffer = ask_for_buffer(*state, try_to_block, *state);
    kiln_job *job = kiln_job_create(*state);
    kiln_job_read(job, buffer, 0, 1 << 30, &job);
    assert_status(*state, kiln_job_run(job), KILN_OVER_LIMIT, "kiln_buffer_read");

    struct {
        kiln_buffer_desc known;
        uint64_t later;
    } desc = {{.struct_size = sizeof desc, .size = 4}, 1};
    assert_status(*state, kiln_buffer_create(*state, &desc.known, &buffer), KILN_UNSUPPORTED, "");

    REPLY(DONE, FIRST_TAG, SUCCESS, "");
    assert_ok(*state, kiln_finish(*state));
    assert_non_null(strstr(kiln_message(*state), "callback"));
}

static void put(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static void includes_are_found_and_sent_once(void **state)
{
    mkdir("near", 0700);
    mkdir("far", 0700);
    put("main.COMP", "\xef\xbb\xbf#include \"near\\a.glsl\"\r\n/*\r\n#include \"no.glsl\"\r\n*/\r\n"
                     "// #include \"no.glsl\"\r\n#include \"missing\"\r\n#include \"far\"\r\n");
    put("near/a.glsl", "#include \"../near/a.glsl\"\n # /* */ include <b.glsl>\nNEAR");
    put("far/b.glsl", "FAR");
    put("no.glsl", "UNWANTED");
    kiln_kernel *kernel;
    kiln_kernel_desc desc = KILN_DESC(kiln_kernel_desc, .path = "main.COMP",
                                      .include_paths = (const char *[]){"far", NULL});
    assert_ok(*state, kiln_kernel_load_async(*state, &desc, &kernel, NULL, NULL));
    assert_ok(*state, kiln_flush(*state));
    char sent[4096];
    ssize_t size = recv(peer, sent, sizeof sent, 0);
    assert_true(size > 0);
    assert_non_null(memmem(sent, (size_t)size, "files\x93", 6));
    assert_non_null(memmem(sent, (size_t)size, "NEAR", 4));
    assert_non_null(memmem(sent, (size_t)size, "FAR", 3));
    assert_null(memmem(sent, (size_t)size, "UNWANTED", 8));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        PEER_TEST(a_break_tells_not_run_from_unknown),
        PEER_TEST(a_read_of_the_wrong_size_is_not_stored),
        PEER_TEST(a_write_that_is_refused_early_is_still_sent_whole),
        cmocka_unit_test(a_silent_peer_times_out),
        cmocka_unit_test(a_wait_can_be_interrupted),
        cmocka_unit_test(a_handshake_can_be_interrupted),
        PEER_TEST(mistakes_are_refused_and_the_connection_lives),
        PEER_TEST(includes_are_found_and_sent_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
