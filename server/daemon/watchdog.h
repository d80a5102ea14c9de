// The supervisor's watch over an engine that may hang, and systemd's over the supervisor.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct engine_process {
    pid_t pid;   // 0 between engines
    int control; // or -1
    uint64_t started_ms;
    uint64_t silent_ms;
    bool ready;
    bool leaving;
    bool terminated;
    bool hung; // and has been sent SIGKILL
};

struct watchdog {
    uint64_t limit_ms; // on an engine's silence
    uint64_t beat_ms;
    bool feeds_systemd;
};

void watchdog_init(struct watchdog *watchdog, double limit_seconds);

// Due every `beat_ms`. Pings the engine, or kills one that has been silent too long. The engine's
// silence counts only while the supervisor `is_listening`.
void watchdog_beat(const struct watchdog *watchdog, struct engine_process *engine,
                   bool is_listening);
