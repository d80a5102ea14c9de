// The kiln command.
#include <signal.h>

#include "client/cli/command.h"

static const struct command *const commands[] = {
    &info_command,     &depth_command,
    &hologram_command, &wave_command,
    &terrain_command,  &planet_command,
    &run_command,      &job_command,
    &inspect_command,  &sum_command,
    &min_command,      &max_command,
    &scan_command,     &sort_command,
    &compact_command,  &matmul_command,
    &buffer_command,   &kernel_command,
    &token_command,    &top_command,
    &bench_command,    NULL,
};

static const struct command kiln_command = {
    .name = "kiln",
    .summary = "Run compute jobs on a GPU that many programs share",
    .details = "With no address, kiln tries this user's daemon, then the system's, then starts\n"
               "one that leaves when it has long been idle and holds nothing.\n"
               "\n"
               "Exit status: 0 done; 1 the input or the job was refused or failed; 2 wrong\n"
               "usage; 3 no daemon, or not let in.",
    .example = "kiln depth frame.png -o points.ply",
    .subcommands = commands,
};

int main(int count, char **arguments)
{
    // A write that fails is then reported like any other error, and leaves no partial file.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    return (int)command_main(&kiln_command, count, arguments);
}
