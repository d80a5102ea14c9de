// Lets the caller end a blocking call: see kiln_connect_desc's `interrupted`.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "proto/error.h"

struct interrupt {
    bool (*ask)(void *user); // may be NULL
    void *user;
    int64_t due; // when to ask next
    bool raised; // the answer was yes
};

// Asks, if that is due or a signal has come. Returns `raised`.
bool interrupt_check(struct interrupt *interrupt, bool signalled);

// The deadline, or the time to ask again if that comes first.
int64_t interrupt_bound(const struct interrupt *interrupt, int64_t deadline);

// Sleeps until the socket, which may be -1, has one of `events`. False, with errno, if the deadline
// or an interruption comes first.
bool interrupt_await(struct interrupt *interrupt, int socket, short events, int64_t deadline);

// If it was raised, that replaces whatever failure it has led to. Returns the recorded status.
enum status interrupt_explain(const struct interrupt *interrupt, struct error *error);
