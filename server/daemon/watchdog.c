// Pings the engine, kills one that hangs, and feeds systemd's watchdog.
#include "server/daemon/watchdog.h"

#include <signal.h>
#include <sys/socket.h>
#include <systemd/sd-daemon.h>

#include "server/base/arithmetic.h"
#include "server/base/control.h"
#include "server/base/log.h"

enum {
    // Each beat pings the engine and feeds systemd's watchdog, several times within their limits.
    LONGEST_BEAT_MS = 3000,
    BEATS_IN_LIMIT = 4,
    // The engine has no loop to answer from while it opens the device, or closes it.
    LOOPLESS_MS = 120000,
};

void watchdog_init(struct watchdog *watchdog, double limit_seconds)
{
    uint64_t systemd_us;
    watchdog->limit_ms = (uint64_t)(limit_seconds * 1000);
    watchdog->feeds_systemd = sd_watchdog_enabled(true, &systemd_us) > 0;
    uint64_t shortest_ms = watchdog->feeds_systemd ? smaller(watchdog->limit_ms, systemd_us / 1000)
                                                   : watchdog->limit_ms;
    watchdog->beat_ms = smaller(LONGEST_BEAT_MS, larger(1, shortest_ms / BEATS_IN_LIMIT));
}

// Silence is counted in beats, not read off a clock, so that time in which this process could not
// run either (a suspended machine, a frozen container, Ctrl-Z) is not held against the engine.
static void check_engine(const struct watchdog *watchdog, struct engine_process *engine)
{
    uint64_t limit_ms = watchdog->limit_ms;
    if (!engine->ready || engine->leaving) {
        limit_ms = larger(limit_ms, LOOPLESS_MS);
    }
    if (engine->silent_ms > limit_ms) {
        log_error("the engine has not answered for %g s; killing it", (double)limit_ms / 1000);
        sd_notify(false, "STATUS=Killing an engine that hangs");
        kill(engine->pid, SIGKILL);
        engine->hung = true;
        return;
    }
    if (engine->ready && engine->silent_ms == 0) {
        send(engine->control, &(char){CONTROL_PING}, 1, MSG_NOSIGNAL);
    }
    engine->silent_ms += watchdog->beat_ms;
}

void watchdog_beat(const struct watchdog *watchdog, struct engine_process *engine,
                   bool is_listening)
{
    // An engine that outlives SIGKILL is stuck in the driver, and no other can take its place.
    if (engine->pid && engine->hung) {
        return;
    }
    if (watchdog->feeds_systemd) {
        sd_notify(false, "WATCHDOG=1");
    }
    if (engine->pid && is_listening) {
        check_engine(watchdog, engine);
    }
}
