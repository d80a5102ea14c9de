// Deadlines, in nanoseconds of the monotonic clock.
#pragma once

#include <poll.h>
#include <stdint.h>
#include <time.h>

#define NANOSECONDS_PER_SECOND INT64_C(1000000000)
#define NANOSECONDS_PER_MILLISECOND INT64_C(1000000)
#define NEVER INT64_MAX

static inline int64_t clock_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * NANOSECONDS_PER_SECOND + now.tv_nsec;
}

static inline int64_t clock_after_ms(int64_t milliseconds)
{
    return clock_now() + milliseconds * NANOSECONDS_PER_MILLISECOND;
}

// 0 once the deadline has passed.
static inline int64_t clock_left(int64_t deadline)
{
    int64_t now = clock_now();
    return deadline > now ? deadline - now : 0;
}

static inline struct timespec clock_timespec(int64_t nanoseconds)
{
    return (struct timespec){nanoseconds / NANOSECONDS_PER_SECOND,
                             nanoseconds % NANOSECONDS_PER_SECOND};
}

// As poll, for one socket.
static inline int clock_poll(int socket, short events, int64_t deadline)
{
    struct pollfd watched = {.fd = socket, .events = events};
    struct timespec timeout = clock_timespec(deadline == NEVER ? 0 : clock_left(deadline));
    return ppoll(&watched, 1, deadline == NEVER ? NULL : &timeout, NULL);
}
