// Status codes, and the sentence that goes with a failure.
#pragma once

// The numbers cross the wire and are part of libkiln's ABI: add at the end only.
#define STATUS_LIST(X)                                                                             \
    X(OK, "ok")                                                                                    \
    X(INVALID, "invalid")                                                                          \
    X(NOT_FOUND, "not_found")                                                                      \
    X(OUT_OF_RANGE, "out_of_range")                                                                \
    X(OVER_LIMIT, "over_limit")                                                                    \
    X(NO_MEMORY, "no_memory")                                                                      \
    X(BAD_SHADER, "bad_shader")                                                                    \
    X(UNSUPPORTED, "unsupported")                                                                  \
    X(DENIED, "denied")                                                                            \
    X(MALFORMED, "malformed")                                                                      \
    X(NOT_RUN, "not_run")                                                                          \
    X(OUTCOME_UNKNOWN, "outcome_unknown")                                                          \
    X(TIMED_OUT, "timed_out")                                                                      \
    X(SYSTEM, "system")                                                                            \
    X(NO_DAEMON, "no_daemon")                                                                      \
    X(UNREACHABLE, "unreachable")                                                                  \
    X(BUSY, "busy")                                                                                \
    X(FORBIDDEN, "forbidden")                                                                      \
    X(FAULTED, "faulted")                                                                          \
    X(QUARANTINED, "quarantined")                                                                  \
    X(CANCELLED, "cancelled")                                                                      \
    X(EXPIRED, "expired")                                                                          \
    X(LOST, "lost")                                                                                \
    X(STORAGE, "storage")                                                                          \
    X(FINDING, "finding")

enum status {
#define X(name, text) STATUS_##name,
    STATUS_LIST(X)
#undef X
    STATUSES
};

// The first failure wins, so a run of calls can share one error and be checked once.
struct error {
    enum status status;
    char message[1024];
};

// For paths that run for every job, where `= {0}` would spend its time on the unused message.
static inline void error_init(struct error *error)
{
    error->status = STATUS_OK;
    error->message[0] = '\0';
}

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

const char *status_name(enum status status);

// Records a failure unless one is recorded already. Returns the recorded status.
enum status error_set(struct error *error, enum status status, const char *format, ...)
    PRINTF_LIKE(3);

// As error_set, with errno's description after a colon.
enum status error_errno(struct error *error, enum status status, const char *format, ...)
    PRINTF_LIKE(3);

enum status error_no_memory(struct error *error);

// Puts "context: " before a recorded failure, if there is one. Returns the recorded status.
enum status error_within(struct error *error, const char *format, ...) PRINTF_LIKE(2);
