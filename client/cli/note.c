// Tells the user something that is not a result.
#include "client/cli/note.h"

#include <stdarg.h>
#include <stdio.h>

void command_note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("kiln: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
}
