// The daemon's log, on standard error.
#include "server/base/log.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

enum {
    TEXT_BYTES = 2048, // well within PIPE_BUF, so the lines of several processes never mix
    FRAMING_BYTES = 32,
};

static bool to_journal;

// The variable is inherited by programs whose output goes elsewhere, so it names the stream.
void log_open(void)
{
    const char *journal = getenv("JOURNAL_STREAM");
    struct stat stream;
    if (journal && fstat(STDERR_FILENO, &stream) == 0) {
        char identity[64];
        snprintf(identity, sizeof identity, "%ju:%ju", (uintmax_t)stream.st_dev,
                 (uintmax_t)stream.st_ino);
        to_journal = strcmp(journal, identity) == 0;
    }
}

// The journal keeps the program's name in a field of its own.
__attribute__((format(printf, 2, 0))) static void write_line(const char *priority,
                                                             const char *format, va_list arguments)
{
    char text[TEXT_BYTES];
    vsnprintf(text, sizeof text, format, arguments);
    for (char *letter = text; *letter; letter++) {
        if (iscntrl((unsigned char)*letter)) {
            *letter = ' ';
        }
    }
    char line[TEXT_BYTES + FRAMING_BYTES];
    int length = snprintf(line, sizeof line, "%s%s\n", to_journal ? priority : "kilnd: ", text);
    fwrite(line, 1, (size_t)length, stderr); // unbuffered: one write
}

void log_line(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_line(SD_INFO, format, arguments);
    va_end(arguments);
}

void log_warning(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_line(SD_WARNING, format, arguments);
    va_end(arguments);
}

void log_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_line(SD_ERR, format, arguments);
    va_end(arguments);
}
