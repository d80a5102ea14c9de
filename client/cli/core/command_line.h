// Parses the command line, and runs the command that it names.
#pragma once

#include "client/cli/core/command.h"

// Runs whichever command under `root` the arguments name, and reports its failure.
enum exit_status command_main(const struct command *root, int count, char **arguments);
