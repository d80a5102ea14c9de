// Tells the user something that is not a result.
#include "client/cli/support/diagnostic.h"

#include <stdarg.h>
#include <stdio.h>

void diagnostic_print(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("kiln: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
}
