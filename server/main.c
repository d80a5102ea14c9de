// kilnd is three kinds of process, all forks of this program:
//
//   supervisor  Holds the listening sockets and the state folder, and starts the other two. It
//               parses nothing from clients and loads no driver, so little can go wrong in it.
//   engine      Owns the GPU and serves every client from one event loop. After a crash, a lost
//               device or a job past its time limit, a new one starts with a new generation number.
//   compiler    Turns one shader into validated SPIR-V under tight limits, and exits.
#include <stdlib.h>

#include "server/log.h"
#include "server/settings.h"
#include "server/supervisor.h"

enum {
    EXIT_USAGE = 2
};

int main(int count, char **words)
{
    struct settings settings;
    struct error error = {0};
    log_open();
    if (settings_parse(&settings, count, words, &error)) {
        log_error("%s; see kilnd --help", error.message);
        return EXIT_USAGE;
    }
    if (settings.help) {
        settings_print_help(stdout);
    } else if (settings.version) {
        puts("kilnd " KILN_RELEASE);
    } else if (supervisor_run(&settings, &error)) {
        log_error("%s", error.message);
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
