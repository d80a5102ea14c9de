// The supervisor keeps an engine running, and starts compilers for it.
#include "server/supervisor.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "proto/array.h"
#include "proto/socket.h"
#include "server/arithmetic.h"
#include "server/compile/compiler.h"
#include "server/engine/lifecycle.h"
#include "server/engine/store.h"
#include "server/log.h"
#include "server/net/listener.h"

enum {
    MAX_COMPILERS = 32,
    // An engine that ends young restarts after a pause, which doubles up to the limit. One that
    // lasted is restarted at once.
    FIRST_PAUSE_MS = 25,
    LONGEST_PAUSE_MS = 500,
    LONGEST_PAUSE_UNREADY_MS = 10000,
    LASTED_MS = 10000,
};

struct supervisor {
    struct engine_start start;
    struct listener listeners[SETTINGS_MAX_ADDRESSES];
    int signals;
    int control; // to the engine, or -1
    pid_t engine;
    bool engine_ready;
    bool has_served;
    bool stopping;
    int compilers;
    uint64_t pause_ms;
};

static uint64_t wall_clock_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

// The child dies with this process. It inherits the blocked signals, so that a Ctrl-C for the whole
// group is the supervisor's to act on.
static pid_t fork_child(const char *name)
{
    pid_t parent = getpid();
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_NAME, name);
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (getppid() != parent) {
            _exit(EXIT_FAILURE);
        }
    }
    return child;
}

static enum status start_engine(struct supervisor *supervisor, struct error *error)
{
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, pair) != 0) {
        return error_errno(error, STATUS_SYSTEM, "cannot start the engine");
    }
    // Taken from the clock, a generation is new even after the supervisor itself has restarted.
    supervisor->start.generation = larger(supervisor->start.generation + 1, wall_clock_ms());
    supervisor->start.supervisor = pair[1];
    pid_t engine = fork_child("kilnd-engine");
    if (engine == 0) {
        close(pair[0]);
        close(supervisor->signals);
        exit(engine_main(&supervisor->start));
    }
    if (engine < 0) {
        error_errno(error, STATUS_SYSTEM, "cannot start the engine");
    }
    close(pair[1]);
    supervisor->control = pair[0];
    supervisor->engine = engine;
    supervisor->engine_ready = false;
    return error->status;
}

// If this fails, the engine sees the socket close and tells its client.
static void start_compiler(struct supervisor *supervisor, int socket)
{
    pid_t compiler = fork_child("kilnd-compiler");
    if (compiler == 0) {
        dup2(socket, STDERR_FILENO + 1);
        closefrom(STDERR_FILENO + 2);
        exit(compiler_main(STDERR_FILENO + 1));
    }
    supervisor->compilers += compiler > 0;
    close(socket);
}

static void close_control(struct supervisor *supervisor)
{
    if (supervisor->control >= 0) {
        close(supervisor->control);
        supervisor->control = -1;
    }
}

static void read_control(struct supervisor *supervisor)
{
    char message;
    int socket;
    if (socket_receive(supervisor->control, &message, 1, &socket) <= 0) {
        close_control(supervisor);
    } else if (message == SUPERVISOR_READY) {
        supervisor->engine_ready = true;
        supervisor->has_served = true;
    } else if (message == SUPERVISOR_COMPILE) {
        start_compiler(supervisor, socket);
    }
}

static void on_engine_exit(struct supervisor *supervisor, int outcome, struct error *error)
{
    supervisor->engine = 0;
    close_control(supervisor);
    if (outcome == 0) {
        supervisor->stopping = true;
        return;
    }
    const char *cause = WIFSIGNALED(outcome) ? strsignal(WTERMSIG(outcome)) : "see above";
    if (supervisor->stopping || !supervisor->has_served) {
        error_set(error, STATUS_SYSTEM, "the engine failed (%s)", cause);
        return;
    }
    uint64_t longest = supervisor->engine_ready ? LONGEST_PAUSE_MS : LONGEST_PAUSE_UNREADY_MS;
    bool lasted = wall_clock_ms() > supervisor->start.generation + LASTED_MS;
    supervisor->pause_ms =
        lasted ? 0 : smaller(longest, larger(FIRST_PAUSE_MS, 2 * supervisor->pause_ms));
    log_line("the engine ended (%s); starting another", cause);
}

static void read_signal(struct supervisor *supervisor, struct error *error)
{
    struct signalfd_siginfo received;
    if (read(supervisor->signals, &received, sizeof received) != sizeof received) {
        return;
    }
    if (received.ssi_signo != SIGCHLD) {
        supervisor->stopping = true;
        if (supervisor->engine) {
            kill(supervisor->engine, SIGTERM);
        }
        return;
    }
    int outcome;
    for (pid_t child; (child = waitpid(-1, &outcome, WNOHANG)) > 0;) {
        if (child == supervisor->engine) {
            on_engine_exit(supervisor, outcome, error);
        } else {
            supervisor->compilers--;
        }
    }
}

static enum status supervise(struct supervisor *supervisor, struct error *error)
{
    while (!error->status && (supervisor->engine || !supervisor->stopping)) {
        struct pollfd watched[] = {
            {supervisor->compilers < MAX_COMPILERS ? supervisor->control : -1, POLLIN},
            {supervisor->signals, POLLIN},
        };
        int timeout = supervisor->engine ? -1 : (int)supervisor->pause_ms;
        if (poll(watched, COUNT_OF(watched), timeout) == 0) {
            start_engine(supervisor, error);
        } else if (watched[0].revents) {
            read_control(supervisor);
        } else if (watched[1].revents) {
            read_signal(supervisor, error);
        }
    }
    return error->status;
}

static enum status catch_signals(struct supervisor *supervisor, struct error *error)
{
    sigset_t caught;
    sigemptyset(&caught);
    sigaddset(&caught, SIGTERM);
    sigaddset(&caught, SIGINT);
    sigaddset(&caught, SIGCHLD);
    sigprocmask(SIG_BLOCK, &caught, NULL);
    signal(SIGCHLD, SIG_DFL); // whoever started us may have ignored it, which would hide the exits
    signal(SIGPIPE, SIG_IGN);
    supervisor->signals = signalfd(-1, &caught, SFD_CLOEXEC);
    return supervisor->signals < 0 ? error_errno(error, STATUS_SYSTEM, "cannot catch signals")
                                   : STATUS_OK;
}

static enum status open_listeners(struct supervisor *supervisor, struct error *error)
{
    struct engine_start *start = &supervisor->start;
    struct addresses addresses = start->settings->listen;
    if (addresses.count == 0) {
        address_of_user(addresses.items[addresses.count++]);
        listener_prepare_folder(addresses.items[0], error);
    }
    for (size_t i = 0; i < addresses.count && !error->status; i++) {
        if (!listener_open(&supervisor->listeners[i], addresses.items[i], error)) {
            start->sockets[start->socket_count++] = supervisor->listeners[i].socket;
            log_line("listening on %s", addresses.items[i]);
        }
    }
    return error->status;
}

enum status supervisor_run(const struct settings *settings, struct error *error)
{
    struct supervisor supervisor = {.start.settings = settings, .control = -1};
    if (!catch_signals(&supervisor, error) &&
        !store_open(settings->state_dir, &supervisor.start.store, error) &&
        !open_listeners(&supervisor, error)) {
        supervise(&supervisor, error);
    }
    for (size_t i = 0; i < supervisor.start.socket_count; i++) {
        listener_close(&supervisor.listeners[i]);
    }
    return error->status;
}
