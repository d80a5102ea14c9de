// Status codes, and the sentence that goes with a failure.
#include "proto/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const char *status_name(enum status status)
{
    static const char *const names[] = {
#define X(name, text) text,
        STATUS_LIST(X)
#undef X
    };
    return (size_t)status < sizeof names / sizeof *names ? names[status] : "unknown";
}

__attribute__((format(printf, 3, 0))) static void compose(struct error *error, const char *cause,
                                                          const char *format, va_list arguments)
{
    vsnprintf(error->message, sizeof error->message, format, arguments);
    if (cause) {
        size_t length = strlen(error->message);
        snprintf(error->message + length, sizeof error->message - length, ": %s", cause);
    }
}

enum status error_set(struct error *error, enum status status, const char *format, ...)
{
    if (!error->status) {
        error->status = status;
        va_list arguments;
        va_start(arguments, format);
        compose(error, NULL, format, arguments);
        va_end(arguments);
    }
    return error->status;
}

enum status error_errno(struct error *error, enum status status, const char *format, ...)
{
    if (!error->status) {
        error->status = status;
        char space[128];
        const char *cause = strerror_r(errno, space, sizeof space);
        va_list arguments;
        va_start(arguments, format);
        compose(error, cause, format, arguments);
        va_end(arguments);
    }
    return error->status;
}

enum status error_no_memory(struct error *error)
{
    return error_set(error, STATUS_NO_MEMORY, "out of memory");
}

enum status error_within(struct error *error, const char *format, ...)
{
    if (error->status) {
        struct error inner = *error;
        va_list arguments;
        va_start(arguments, format);
        compose(error, inner.message, format, arguments);
        va_end(arguments);
    }
    return error->status;
}
