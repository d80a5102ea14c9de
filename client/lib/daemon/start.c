// Starts a daemon for this user.
#include "client/lib/daemon/start.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/lib/base/clock.h"
#include "proto/folder.h"

#define IDLE_SECONDS "600"

enum {
    POLL_MS = 5,
    LONGEST_START_MS = 60000,
    // A kilnd also exits if another, on its way in or out, holds the socket or the state folder.
    MOST_STARTS = 4,
    RESTART_MS = 300,
};

struct start {
    kiln_client *client;
    connect_fn *connect;
    char log_path[PATH_MAX];
    struct error *error;
};

// Also makes the folders that lead to it.
static enum status find_log(char path[PATH_MAX], struct error *error)
{
    const char *state = secure_getenv("XDG_STATE_HOME");
    const char *home = secure_getenv("HOME");
    int length = PATH_MAX;
    if (state && state[0] == '/') {
        length = snprintf(path, PATH_MAX, "%s/kiln/kilnd.log", state);
    } else if (home && home[0] == '/') {
        length = snprintf(path, PATH_MAX, "%s/.local/state/kiln/kilnd.log", home);
    }
    if (length >= PATH_MAX) {
        return error_set(error, STATUS_INVALID, "set HOME or XDG_STATE_HOME, for its log");
    }
    char copy[PATH_MAX];
    const char *folder = dirname(memcpy(copy, path, (size_t)length + 1));
    if (!folder_make(folder, 0700)) {
        return error_errno(error, STATUS_SYSTEM, "cannot make %s", folder);
    }
    return STATUS_OK;
}

// The kilnd beside this program is of the same release. Failing that, PATH is searched.
static const char *find_daemon(char path[PATH_MAX])
{
    static const char name[] = "kilnd";
    ssize_t length = readlink("/proc/self/exe", path, PATH_MAX - sizeof name);
    char *slash = length > 0 ? memrchr(path, '/', (size_t)length) : NULL;
    if (!slash) {
        return name;
    }
    memcpy(slash + 1, name, sizeof name);
    return access(path, X_OK) == 0 ? path : name;
}

// Runs kilnd and waits for it, in a forked helper process. Exits with the errno of a failed spawn.
// Killing the helper orphans the daemon, so the caller is left with no child to reap.
static _Noreturn void run_helper(const char *program, const posix_spawn_file_actions_t *actions,
                                 const posix_spawnattr_t *attributes)
{
    char *const arguments[] = {"kilnd", "--idle-exit", IDLE_SECONDS, NULL};
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    closefrom(0);
    pid_t daemon;
    int failure = posix_spawnp(&daemon, program, actions, attributes, arguments, environ);
    while (!failure && waitpid(daemon, NULL, 0) < 0 && errno == EINTR) {
    }
    _exit(failure);
}

// The daemon outlives the caller, so it must not keep the caller's terminal, folder or descriptors.
// Returns the helper's process id, or -1.
static pid_t spawn_daemon(const char *program, const char *log_path, struct error *error)
{
    pid_t helper = -1;
    sigset_t all;
    sigset_t none;
    sigfillset(&all);
    sigemptyset(&none);

    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDWR, 0) ||
        posix_spawn_file_actions_adddup2(&actions, STDIN_FILENO, STDOUT_FILENO) ||
        posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log_path, O_WRONLY | O_APPEND,
                                         0) ||
        posix_spawn_file_actions_addchdir_np(&actions, "/")) {
        error_no_memory(error);
    } else if ((helper = _Fork()) == 0) {
        run_helper(program, &actions, &attributes);
    } else if (helper < 0) {
        error_errno(error, STATUS_SYSTEM, "cannot fork");
    }
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return helper;
}

// False if the caller interrupted the pause, which is then the error.
static bool pause_for(const struct start *start, int64_t milliseconds)
{
    struct interrupt *interrupt = &start->client->connection.endpoint.interrupt;
    interrupt_await(interrupt, -1, 0, clock_after_ms(milliseconds));
    return !interrupt_explain(interrupt, start->error);
}

// True once connected. False with no error recorded if the daemon exited.
static bool start_once(const struct start *start)
{
    char path[PATH_MAX];
    const char *program = find_daemon(path);
    pid_t helper = spawn_daemon(program, start->log_path, start->error);
    if (helper < 0) {
        return false;
    }
    int64_t deadline = clock_after_ms(LONGEST_START_MS);
    bool connected = false;
    while (!connected && pause_for(start, POLL_MS)) {
        struct error attempt = {0};
        connected = start->connect(start->client, &attempt) == STATUS_OK;
        int status = 0;
        if (waitpid(helper, &status, WNOHANG) != 0) {
            if (WIFEXITED(status) && (errno = WEXITSTATUS(status))) {
                error_errno(start->error, STATUS_NO_DAEMON, "cannot run %s", program);
            }
            return connected;
        }
        if (!connected && !clock_left(deadline)) {
            error_set(start->error, STATUS_UNREACHABLE, "it does not answer (%s); its log is %s",
                      attempt.message, start->log_path);
        }
    }
    kill(helper, SIGKILL);
    while (waitpid(helper, NULL, 0) < 0 && errno == EINTR) {
    }
    return connected;
}

static enum status report_exit(int log, off_t start, const char *log_path, struct error *error)
{
    char words[sizeof error->message / 2];
    off_t tail = lseek(log, 0, SEEK_END) - (off_t)sizeof words;
    ssize_t length = pread(log, words, sizeof words, tail > start ? tail : start);
    while (length > 0 && words[length - 1] == '\n') {
        length--;
    }
    return error_set(error, STATUS_NO_DAEMON, "it exited, and %s ends with:\n%.*s", log_path,
                     length > 0 ? (int)length : 0, words);
}

// Programs that race take turns by a lock on the log, so all but the first find a daemon.
static void start_in_turn(const struct start *start, int log)
{
    while (flock(log, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK && pause_for(start, POLL_MS)) {
    }
    const struct endpoint *endpoint = &start->client->connection.endpoint;
    off_t log_start = 0;
    for (int i = 0; i < MOST_STARTS && pause_for(start, i ? RESTART_MS : 0); i++) {
        if (start->connect(start->client, &(struct error){0}) == STATUS_OK) {
            return;
        }
        log_start = lseek(log, 0, SEEK_END);
        if (start_once(start)) {
            if (endpoint->started) {
                endpoint->started(endpoint->interrupt.user, start->log_path);
            }
            return;
        }
    }
    report_exit(log, log_start, start->log_path, start->error);
}

enum status start_daemon(kiln_client *client, connect_fn *connect, struct error *error)
{
    struct start start = {.client = client, .connect = connect, .error = error};
    if (!find_log(start.log_path, error)) {
        int log = open(start.log_path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
        if (log < 0) {
            error_errno(error, STATUS_SYSTEM, "cannot open %s", start.log_path);
        } else {
            start_in_turn(&start, log);
            flock(log, LOCK_UN); // a process that another thread has forked may share the lock
            close(log);
        }
    }
    return error_within(error, "no daemon is running, and starting one failed");
}
