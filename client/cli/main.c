// The kiln command.
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "client/cli/core/command_line.h"
#include "client/cli/resources/named_array.h"

// Each is defined in a file of commands/.
extern const struct command bench_command, buffer_command, compact_command, depth_command,
    fuse_command, hologram_command, info_command, inspect_command, job_command, kernel_command,
    matmul_command, max_command, min_command, planet_command, run_command, scan_command,
    sort_command, sum_command, terrain_command, token_command, top_command, view_command,
    wave_command;

static const struct command *const commands[] = {
    &info_command,    &depth_command,   &fuse_command,    &hologram_command,
    &wave_command,    &terrain_command, &planet_command,  &run_command,
    &job_command,     &view_command,    &inspect_command, &sum_command,
    &min_command,     &max_command,     &scan_command,    &sort_command,
    &compact_command, &matmul_command,  &buffer_command,  &kernel_command,
    &token_command,   &top_command,     &bench_command,   NULL,
};

static const struct command kiln_command = {
    .name = "kiln",
    .summary = "Run compute jobs on a GPU that many programs share",
    .details = "With no address, kiln tries this user's daemon, then the system's, then starts\n"
               "one that leaves when it has long been idle and holds nothing.\n"
               "\n"
               "Exit status: 0 done; 1 the input or the job was refused or failed; 2 wrong\n"
               "usage; 3 no daemon, or not let in.",
    .example = "kiln depth frame.png --camera camera.json -o points.ply",
    .subcommands = commands,
};

// The daemon's socket or an output file would take a closed stream's number, and get what is
// printed. Each stand-in is open the wrong way round, so that using it fails as it should.
static bool hold_closed_streams(void)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
        if (fcntl(stream, F_GETFD) < 0 &&
            open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY) != stream) {
            return false;
        }
    }
    return true;
}

int main(int count, char **arguments)
{
    if (!hold_closed_streams()) {
        diagnostic_print("a standard stream is closed, and /dev/null cannot take its place");
        return EXIT_REFUSED;
    }
    // A write that fails is then reported like any other error, and leaves no partial file.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    return (int)command_main(&kiln_command, named_array_enable, count, arguments);
}
