// The supervisor keeps an engine running, starts compilers for it, and reports to systemd.
#include "server/daemon/supervisor.h"

#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <systemd/sd-daemon.h>
#include <time.h>
#include <unistd.h>

#include "proto/array.h"
#include "proto/socket.h"
#include "server/base/arithmetic.h"
#include "server/base/control.h"
#include "server/base/log.h"
#include "server/compile/compiler.h"
#include "server/daemon/supervisor_sockets.h"
#include "server/daemon/watchdog.h"
#include "server/store/store.h"

enum {
    MAX_COMPILERS = 32,
    // An engine that ends young restarts after a pause, which doubles up to the limit. One that
    // lasted is restarted at once. The long limit is for engines that cannot even start.
    FIRST_PAUSE_MS = 25,
    LONGEST_PAUSE_MS = 400,
    LONGEST_PAUSE_UNREADY_MS = 10000,
    LASTED_MS = 10000,
};

struct supervisor {
    struct settings *settings;
    struct engine_start start;
    struct engine_process engine;
    struct watchdog watchdog;
    int signals;
    int compilers;
    bool has_served;
    bool stopping;
    uint64_t pause_ms;
    uint64_t restart_at_ms;
    uint64_t beat_at_ms;
};

static uint64_t clock_ms(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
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
        unsetenv("NOTIFY_SOCKET");
        if (getppid() != parent) {
            _exit(EXIT_FAILURE);
        }
    }
    return child;
}

static enum status start_engine(struct supervisor *supervisor, struct error *error)
{
    struct engine_start *start = &supervisor->start;
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, pair) != 0) {
        return error_errno(error, STATUS_SYSTEM, "cannot start the engine");
    }
    start->shared->counters.restarts += supervisor->has_served;
    // Taken from the clock, a generation is new even after the supervisor itself has restarted.
    start->generation = larger(start->generation + 1, clock_ms(CLOCK_REALTIME));
    start->supervisor = pair[1];
    pid_t pid = fork_child("kilnd-engine");
    if (pid == 0) {
        close(pair[0]);
        close(supervisor->signals);
        exit(engine_main(start));
    }
    if (pid < 0) {
        error_errno(error, STATUS_SYSTEM, "cannot start the engine");
    }
    close(pair[1]);
    supervisor->engine = (struct engine_process){pid, pair[0], clock_ms(CLOCK_MONOTONIC)};
    return error->status;
}

// If this fails, the engine sees the socket close and tells its client. A compiler reads hostile
// text, so it keeps no other descriptor and no shared memory. Tokens never enter this process.
static void start_compiler(struct supervisor *supervisor, int socket)
{
    pid_t compiler = fork_child("kilnd-compiler");
    if (compiler == 0) {
        munmap(supervisor->start.shared, sizeof *supervisor->start.shared);
        dup2(socket, STDERR_FILENO + 1);
        closefrom(STDERR_FILENO + 2);
        compiler_main(STDERR_FILENO + 1);
    }
    supervisor->compilers += compiler > 0;
}

static void on_ready(struct supervisor *supervisor)
{
    supervisor->engine.ready = true;
    supervisor->has_served = true;
    if (!supervisor->stopping) {
        sd_notifyf(false, "READY=1\nSTATUS=Serving (engine restarts: %" PRIu64 ")",
                   supervisor->start.shared->counters.restarts);
    }
}

// Takes one message, or closes the socket if it has none.
static void read_control(struct supervisor *supervisor)
{
    struct engine_process *engine = &supervisor->engine;
    char message;
    int socket;
    if (socket_receive(engine->control, &message, 1, &socket) <= 0) {
        close(engine->control);
        engine->control = -1;
        return;
    }
    engine->silent_ms = 0;
    engine->leaving |= message == CONTROL_LEAVING;
    engine->terminated |= message == CONTROL_TERMINATED;
    if (message == CONTROL_READY) {
        on_ready(supervisor);
    }
    if (socket >= 0) {
        if (message == CONTROL_COMPILE && engine->pid) {
            start_compiler(supervisor, socket);
        }
        close(socket);
    }
}

// At the limit, the engine's requests wait in the socket, and so do its answers to pings.
static bool is_listening(const struct supervisor *supervisor)
{
    return supervisor->compilers < MAX_COMPILERS;
}

static void stop(struct supervisor *supervisor)
{
    supervisor->stopping = true;
    sd_notify(false, "STOPPING=1\nSTATUS=Stopping");
    if (supervisor->engine.pid) {
        kill(supervisor->engine.pid, SIGTERM);
    }
}

static bool is_crash(int outcome)
{
    int number = WIFSIGNALED(outcome) ? WTERMSIG(outcome) : 0;
    return number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE ||
           number == SIGABRT;
}

static void plan_restart(struct supervisor *supervisor, bool cannot_start)
{
    uint64_t now = clock_ms(CLOCK_MONOTONIC);
    uint64_t longest = cannot_start ? LONGEST_PAUSE_UNREADY_MS : LONGEST_PAUSE_MS;
    bool lasted = !cannot_start && now - supervisor->engine.started_ms > LASTED_MS;
    supervisor->pause_ms =
        lasted ? 0 : smaller(longest, larger(FIRST_PAUSE_MS, 2 * supervisor->pause_ms));
    supervisor->restart_at_ms = now + supervisor->pause_ms;
}

static void on_engine_exit(struct supervisor *supervisor, int outcome, struct error *error)
{
    struct engine_process *engine = &supervisor->engine;
    engine->pid = 0;
    while (engine->control >= 0) {
        read_control(supervisor);
    }
    if (outcome == 0 && (supervisor->stopping || !engine->terminated)) {
        stop(supervisor);
        return;
    }
    const char *cause = engine->hung           ? "it hung"
                        : WIFSIGNALED(outcome) ? strsignal(WTERMSIG(outcome))
                        : outcome == 0         ? "it was sent SIGTERM"
                                               : "see the log";
    if (supervisor->stopping || !supervisor->has_served) {
        error_set(error, STATUS_SYSTEM, "the engine failed (%s)", cause);
        return;
    }
    bool faulted = engine->hung || is_crash(outcome);
    supervisor->start.shared->quarantine.engine_faulted |= faulted;
    bool failed = faulted || (WIFEXITED(outcome) && outcome != 0);
    plan_restart(supervisor, failed && !engine->ready);
    log_warning("the engine %s (%s); starting another", failed ? "failed" : "was ended", cause);
    sd_notifyf(false, "STATUS=Restarting the engine (%s)", cause);
}

static void reap(struct supervisor *supervisor, struct error *error)
{
    int outcome;
    for (pid_t child; (child = waitpid(-1, &outcome, WNOHANG)) > 0;) {
        if (child == supervisor->engine.pid) {
            on_engine_exit(supervisor, outcome, error);
        } else {
            supervisor->compilers--;
        }
    }
}

static void reload(struct supervisor *supervisor)
{
    struct settings *settings = supervisor->settings;
    struct error error = {0};
    const char *unapplied = NULL;
    if (!settings->config[0]) {
        log_warning("ignoring SIGHUP: there is no --config file to read again");
        return;
    }
    if (settings_reload(settings, &unapplied, &error)) {
        log_warning("ignoring SIGHUP, and keeping the old settings: %s", error.message);
        return;
    }
    // Without an engine this fails, and the next one starts with the new limits.
    const struct control_limits message = {CONTROL_LIMITS, settings->limits};
    send(supervisor->engine.control, &message, sizeof message, MSG_NOSIGNAL);
    log_line("took the limits from %s", settings->config);
    if (unapplied) {
        log_warning("the setting %s has changed; only a restart applies settings other than limits",
                    unapplied);
    }
}

static void read_signal(struct supervisor *supervisor, struct error *error)
{
    struct signalfd_siginfo received;
    if (read(supervisor->signals, &received, sizeof received) != sizeof received) {
        return;
    }
    if (received.ssi_signo == SIGCHLD) {
        reap(supervisor, error);
    } else if (received.ssi_signo == SIGHUP) {
        reload(supervisor);
    } else {
        stop(supervisor);
    }
}

// Does what is due, and gives the milliseconds until more is.
static int keep_time(struct supervisor *supervisor, struct error *error)
{
    uint64_t now = clock_ms(CLOCK_MONOTONIC);
    if (!supervisor->engine.pid && now >= supervisor->restart_at_ms &&
        start_engine(supervisor, error)) {
        return 0;
    }
    if (now >= supervisor->beat_at_ms) {
        supervisor->beat_at_ms = now + supervisor->watchdog.beat_ms;
        watchdog_beat(&supervisor->watchdog, &supervisor->engine, is_listening(supervisor));
    }
    uint64_t next = supervisor->beat_at_ms;
    return (int)((supervisor->engine.pid ? next : smaller(next, supervisor->restart_at_ms)) - now);
}

static enum status supervise(struct supervisor *supervisor, struct error *error)
{
    while (!error->status && (supervisor->engine.pid || !supervisor->stopping)) {
        int timeout = keep_time(supervisor, error);
        struct pollfd watched[] = {
            {is_listening(supervisor) ? supervisor->engine.control : -1, POLLIN},
            {supervisor->signals, POLLIN},
        };
        poll(watched, COUNT_OF(watched), timeout);
        if (watched[0].revents) {
            read_control(supervisor);
        }
        if (watched[1].revents) {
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
    sigaddset(&caught, SIGHUP);
    sigaddset(&caught, SIGCHLD);
    sigprocmask(SIG_BLOCK, &caught, NULL);
    signal(SIGCHLD, SIG_DFL); // whoever started us may have ignored it, which would hide the exits
    signal(SIGPIPE, SIG_IGN);
    supervisor->signals = signalfd(-1, &caught, SFD_CLOEXEC);
    return supervisor->signals < 0 ? error_errno(error, STATUS_SYSTEM, "cannot catch signals")
                                   : STATUS_OK;
}

enum status supervisor_run(struct settings *settings, struct error *error)
{
    struct shared_state *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED) {
        return error_no_memory(error);
    }
    struct supervisor supervisor = {settings, .start = {settings, .shared = shared},
                                    .engine.control = -1};
    struct own_sockets sockets = {0};
    watchdog_init(&supervisor.watchdog, settings->engine_timeout);
    if (!catch_signals(&supervisor, error) &&
        !store_open(settings->state_dir, &supervisor.start.store, error) &&
        !supervisor_open_sockets(&sockets, &supervisor.start, error)) {
        supervise(&supervisor, error);
    }
    if (error->status) {
        sd_notifyf(false, "STATUS=%.*s", (int)strcspn(error->message, "\n"), error->message);
    }
    supervisor_close_sockets(&sockets);
    munmap(shared, sizeof *shared);
    return error->status;
}
