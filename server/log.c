// The daemon's log, on standard error.
#include "server/log.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

void log_line(const char *format, ...)
{
    char line[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    for (char *letter = line; *letter; letter++) {
        if (iscntrl((unsigned char)*letter)) {
            *letter = ' ';
        }
    }
    fprintf(stderr, "kilnd: %s\n", line);
}
