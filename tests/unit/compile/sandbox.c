// What a process can and cannot do inside the compiler's sandbox.
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "server/compile/sandbox.h"
#include "tests/check.h"

struct scene {
    char file[32]; // the test's own
    int descriptor;
    int sockets[2]; // the child has the second
    pid_t parent;
};

// Each gives -1 if it fails.
typedef long attempt(const struct scene *scene);

static long open_file(const struct scene *scene)
{
    return open(scene->file, O_RDONLY);
}

static long look_at_file(const struct scene *scene)
{
    return stat(scene->file, &(struct stat){0});
}

static long remove_file(const struct scene *scene)
{
    return unlink(scene->file);
}

static long write_other_descriptor(const struct scene *scene)
{
    return write(scene->descriptor, "x", 1);
}

static long send_on_other_socket(const struct scene *scene)
{
    return send(scene->sockets[0], "x", 1, 0);
}

static long make_socket(const struct scene *scene)
{
    (void)scene;
    return socket(AF_UNIX, SOCK_STREAM, 0);
}

static long make_process(const struct scene *scene)
{
    (void)scene;
    return fork();
}

static long run_program(const struct scene *scene)
{
    return execl(scene->file, "program", NULL);
}

static long signal_parent(const struct scene *scene)
{
    return kill(scene->parent, 0) & tgkill(scene->parent, scene->parent, 0);
}

static long map_code(const struct scene *scene)
{
    (void)scene;
    return (long)mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static long ignore_alarm(const struct scene *scene)
{
    (void)scene;
    return signal(SIGALRM, SIG_IGN) == SIG_ERR ? -1 : 0;
}

static long allocate_and_reply(const struct scene *scene)
{
    char *block = calloc(64 << 20, 1);
    long sent = block ? send(scene->sockets[1], block, 1, 0) : -1;
    free(block);
    return sent;
}

static long wait_for_request(const struct scene *scene)
{
    return recv(scene->sockets[1], &(char){0}, 1, 0);
}

// Returns the wait status of a confined child, which exits with the attempt's errno, or with 0.
static int run_confined(const struct scene *scene, attempt *action, unsigned seconds)
{
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        struct error error = {0};
        if (sandbox_limit_resources(seconds, &error) || sandbox_enter(scene->sockets[1], &error)) {
            _exit(UINT8_MAX);
        }
        _exit(action(scene) == -1 ? errno : 0);
    }
    int ending;
    assert_int_equal(waitpid(child, &ending, 0), child);
    return ending;
}

static void it_can_compute_and_reply(void **state)
{
    assert_int_equal(run_confined(*state, allocate_and_reply, 60), 0);
}

static void it_can_do_nothing_else(void **state)
{
    static attempt *const attempts[] = {
        open_file,    look_at_file, remove_file, write_other_descriptor, send_on_other_socket,
        make_socket,  make_process, run_program, signal_parent,          map_code,
        ignore_alarm,
    };
    for (size_t i = 0; i < sizeof attempts / sizeof *attempts; i++) {
        int ending = run_confined(*state, attempts[i], 60);
        if (!WIFEXITED(ending) || WEXITSTATUS(ending) != EPERM) {
            fail_msg("attempt %zu ended with status 0x%x", i, (unsigned)ending);
        }
    }
}

static void its_time_is_limited(void **state)
{
    int ending = run_confined(*state, wait_for_request, 1);
    assert_true(WIFSIGNALED(ending));
    assert_int_equal(WTERMSIG(ending), SIGALRM);
}

int main(void)
{
    static struct scene scene = {"/tmp/kiln-sandbox-XXXXXX"};
    scene.descriptor = mkstemp(scene.file);
    scene.parent = getpid();
    if (scene.descriptor < 0 || socketpair(AF_UNIX, SOCK_STREAM, 0, scene.sockets) != 0) {
        return EXIT_FAILURE;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(it_can_compute_and_reply, &scene),
        cmocka_unit_test_prestate(it_can_do_nothing_else, &scene),
        cmocka_unit_test_prestate(its_time_is_limited, &scene),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    unlink(scene.file);
    return failures;
}
