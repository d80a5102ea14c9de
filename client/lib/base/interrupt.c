// Asks the caller, during a wait, whether to give it up.
#include "client/lib/base/interrupt.h"

#include <errno.h>

#include "client/lib/base/clock.h"

// A signal that goes to another thread, or comes between two sleeps, is noticed this late. Less
// wakes a waiting program more often.
enum {
    ASK_EVERY_MS = 100
};

bool interrupt_check(struct interrupt *interrupt, bool signalled)
{
    if (interrupt->ask && !interrupt->raised && (signalled || !clock_left(interrupt->due))) {
        interrupt->raised = interrupt->ask(interrupt->user);
        interrupt->due = clock_after_ms(ASK_EVERY_MS);
    }
    return interrupt->raised;
}

int64_t interrupt_bound(const struct interrupt *interrupt, int64_t deadline)
{
    return interrupt->ask && interrupt->due < deadline ? interrupt->due : deadline;
}

bool interrupt_await(struct interrupt *interrupt, int socket, short events, int64_t deadline)
{
    for (bool signalled = false; !interrupt_check(interrupt, signalled);) {
        int ready = clock_poll(socket, events, interrupt_bound(interrupt, deadline));
        signalled = ready < 0 && errno == EINTR;
        if (ready && !signalled) {
            return ready > 0;
        }
        if (!clock_left(deadline)) {
            errno = ETIMEDOUT;
            return false;
        }
    }
    errno = EINTR;
    return false;
}

enum status interrupt_explain(const struct interrupt *interrupt, struct error *error)
{
    if (interrupt->raised) {
        error->status = STATUS_OK;
        error_set(error, STATUS_UNREACHABLE,
                  "a wait for the daemon was interrupted, which ends the connection");
    }
    return error->status;
}
