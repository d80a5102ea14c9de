// Tells the user something that is not a result.
#include "client/cli/support/diagnostic.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void diagnostic_print(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("kiln: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
}

void diagnostic_print_kernel_warning(const char *label, const char *warning)
{
    // One that names its line has the word after that, as compilers write it.
    const char *word = strstr(warning, ": warning: ");
    diagnostic_print("warning: %s%.*s%s", label, word ? (int)(word - warning) : 0, warning,
                     word ? word + strlen(": warning") : warning);
}
