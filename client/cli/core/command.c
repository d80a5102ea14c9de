// Records why a command failed.
#include "client/cli/core/command.h"

#include <fnmatch.h>
#include <stdarg.h>
#include <stdio.h>

enum status command_check(struct invocation *call, kiln_status status)
{
    if (status == KILN_OK) {
        return call->error.status;
    }
    return error_set(&call->error, (enum status)status, "%s", kiln_message(call->client));
}

enum status command_misused(struct invocation *call, const char *format, ...)
{
    char message[sizeof call->error.message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    call->failure = EXIT_USAGE;
    return error_set(&call->error, STATUS_INVALID, "%s", message);
}

void command_explain_shader(struct invocation *call, const char *path)
{
    if (call->error.status &&
        fnmatch("*.@(compute|hlsl|comp|glsl|spv)", path, FNM_EXTMATCH | FNM_CASEFOLD) == 0) {
        snprintf(call->error.message, sizeof call->error.message,
                 "%s is a shader: use 'kiln run', or name it in a job file, as docs/jobs.md shows",
                 path);
    }
}
