// Connects to a daemon, and starts one for this user if none is running or set up.
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/cli/core/command.h"
#include "proto/address.h"
#include "proto/folder.h"

#define IDLE_SECONDS "600"

enum {
    POLL_US = 5000,
    MOST_POLLS = 12000, // a minute
    // A kilnd also exits if another, on its way in or out, holds the socket or the state folder.
    MOST_STARTS = 4,
    RESTART_US = 300000,
    RECOVERY_MS = 5000, // how long an error may wait for the next engine, to learn of it
};

static kiln_status try_connect(struct invocation *call)
{
    kiln_close(call->client);
    const kiln_info *info;
    kiln_status status = kiln_connect(&call->daemon, &call->client);
    if (status == KILN_OK && (status = kiln_get_info(call->client, &info)) == KILN_OK) {
        call->generation = info->generation;
    }
    return status;
}

// Also makes the folders that lead to it.
static enum status find_log(char path[PATH_MAX], struct error *error)
{
    const char *state = getenv("XDG_STATE_HOME");
    const char *home = getenv("HOME");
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

// The daemon outlives us, so it must not keep our terminal, our folder or our caller's pipes.
static enum status spawn_daemon(const char *log_path, pid_t *daemon, struct error *error)
{
    char path[PATH_MAX];
    const char *program = find_daemon(path);
    char *const arguments[] = {"kilnd", "--idle-exit", IDLE_SECONDS, NULL};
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
        posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1) ||
        posix_spawn_file_actions_addchdir_np(&actions, "/")) {
        error_no_memory(error);
    } else {
        errno = posix_spawnp(daemon, program, &actions, &attributes, arguments, environ);
        if (errno) {
            error_errno(error, STATUS_NO_DAEMON, "cannot run %s", program);
        }
    }
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return error->status;
}

// False if it exited first, or with an error recorded if it does neither.
static bool await_answer(struct invocation *call, pid_t daemon, const char *log_path)
{
    for (int i = 0; i < MOST_POLLS; i++) {
        if (try_connect(call) == KILN_OK) {
            return true;
        }
        if (waitpid(daemon, NULL, WNOHANG) != 0) {
            return false;
        }
        usleep(POLL_US);
    }
    error_set(&call->error, STATUS_UNREACHABLE, "it does not answer (%s); its log is %s",
              kiln_message(call->client), log_path);
    return false;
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

static enum status start_daemon(struct invocation *call, int log, const char *log_path)
{
    off_t start = 0;
    for (int attempt = 0; attempt < MOST_STARTS && !call->error.status; attempt++) {
        usleep(attempt ? RESTART_US : 0);
        if (try_connect(call) == KILN_OK) {
            return STATUS_OK;
        }
        start = lseek(log, 0, SEEK_END);
        pid_t daemon = 0;
        if (spawn_daemon(log_path, &daemon, &call->error) == STATUS_OK &&
            await_answer(call, daemon, log_path)) {
            diagnostic_print("started kilnd for this user; its log is %s", log_path);
            return STATUS_OK;
        }
    }
    return report_exit(log, start, log_path, &call->error);
}

// Commands that race take turns by a lock on the log, so all but the first find a daemon.
static enum status start_in_turn(struct invocation *call)
{
    char log_path[PATH_MAX];
    if (find_log(log_path, &call->error)) {
        return call->error.status;
    }
    int log = open(log_path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (log < 0) {
        return error_errno(&call->error, STATUS_SYSTEM, "cannot open %s", log_path);
    }
    flock(log, LOCK_EX);
    start_daemon(call, log, log_path);
    close(log);
    return call->error.status;
}

// An engine that is killed says nothing, so only its successor can tell.
void command_explain_loss(struct invocation *call)
{
    enum status status = call->error.status;
    uint64_t generation = call->generation;
    if (!generation || (status != STATUS_NOT_RUN && status != STATUS_OUTCOME_UNKNOWN &&
                        status != STATUS_UNREACHABLE)) {
        return;
    }
    if (!call->daemon.connect_timeout_ms) {
        call->daemon.connect_timeout_ms = call->daemon.read_timeout_ms = RECOVERY_MS;
    }
    if (try_connect(call) == KILN_OK && call->generation != generation) {
        error_within(&call->error, "the daemon's engine restarted");
    }
}

bool command_is_remote(const struct invocation *call)
{
    const char *address = call->daemon.address ? call->daemon.address : getenv("KILN_ADDR");
    return address && address_is_tcp(address);
}

enum status command_connect(struct invocation *call)
{
    kiln_status status = try_connect(call);
    if (status == KILN_NO_DAEMON) {
        start_in_turn(call);
        error_within(&call->error, "no daemon is running, and starting one failed");
    } else {
        command_check(call, status);
    }
    if (call->error.status) {
        call->failure = status == KILN_INVALID ? EXIT_USAGE : EXIT_NO_DAEMON;
    }
    return call->error.status;
}
