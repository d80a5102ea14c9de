// kilnd is three kinds of process, all forks of this program:
//
//   supervisor  Holds the listening sockets and the state folder, and starts the other two. It
//               parses nothing from clients and loads no driver, so little can go wrong in it.
//   engine      Owns the GPU and serves every client from one event loop. After a crash, a lost
//               device or a job past its time limit, a new one starts with a new generation number.
//   compiler    Turns one shader into validated SPIR-V under tight limits, and exits.
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "server/base/log.h"
#include "server/daemon/settings.h"
#include "server/daemon/supervisor.h"

enum {
    EXIT_USAGE = 2
};

// A closed one's number would go to a socket or a stored file, which would then get the log.
static bool fill_standard_streams(void)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
        if (fcntl(stream, F_GETFD) < 0 && open("/dev/null", O_RDWR) != stream) {
            return false;
        }
    }
    return true;
}

int main(int count, char **words)
{
    struct settings settings;
    struct error error = {0};
    if (!fill_standard_streams()) {
        log_error("a standard stream is closed, and /dev/null cannot be opened in its place");
        return EXIT_FAILURE;
    }
    log_open();
    if (settings_parse(&settings, count, words, &error)) {
        log_error("%s; see kilnd --help", error.message);
        return settings.check_config ? EXIT_FAILURE : EXIT_USAGE;
    }
    if (settings.help) {
        settings_print_help(stdout);
    } else if (settings.version) {
        puts("kilnd " KILN_RELEASE);
    } else if (!settings.check_config && supervisor_run(&settings, &error)) {
        log_error("%s", error.message);
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
