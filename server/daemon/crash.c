// Gives the loop a moment to tell the clients why, when one of the driver's threads crashes.
#include "server/daemon/crash.h"

#include <signal.h>
#include <unistd.h>

enum {
    GRACE_SECONDS = 1
};

static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};

// A signal handler has no other way to its state.
static struct scheduler *watched;
static struct sigaction earlier[NSIG];
static volatile sig_atomic_t caught;

static void on_fatal_signal(int number, siginfo_t *info, void *context)
{
    (void)context;
    const struct task *task = task_of_this_thread();
    bool on_loop = gettid() == getpid();
    bool sent = info->si_code <= 0;
    if (task) {
        // What is on the GPU has no part in this, but a kernel that the driver was compiling has.
        quarantine_single_out(watched->desc.quarantine,
                              (struct batch_record){1, task->suspect.kernel != 0, {task->suspect}});
    } else if (!on_loop || sent) {
        caught = number;
        uv_async_send(&watched->wake);
        if (on_loop) {
            return;
        }
        sleep(GRACE_SECONDS);
    }
    // A fault comes again by itself, now to whoever handled it before.
    sigaction(number, &earlier[number], NULL);
    if (sent) {
        raise(number);
    }
}

void crash_watch(struct scheduler *scheduler)
{
    watched = scheduler;
    const struct sigaction action = {.sa_sigaction = on_fatal_signal,
                                     .sa_flags = SA_SIGINFO | SA_ONSTACK};
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++) {
        sigaction(fatal_signals[i], &action, &earlier[fatal_signals[i]]);
    }
}

enum status crash_check(struct error *error)
{
    return caught ? error_set(error, STATUS_FAULTED, "the driver crashed (%s)", strsignal(caught))
                  : STATUS_OK;
}
