// Parses the command line, and runs the command that it names.
#pragma once

#include "client/cli/core/command.h"

// Runs whichever command under `root` the arguments name, and reports its failure.
// `prepare` is called just before the chosen command runs.
enum exit_status command_main(const struct command *root, void (*prepare)(struct invocation *call),
                              int count, char **arguments);
