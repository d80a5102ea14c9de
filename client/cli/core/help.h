// Prints --help from a command's tables.
#pragma once

#include "client/cli/core/command.h"

// `path` is the words that lead to the command, such as "kiln buffer put".
void help_print(const struct command *command, const char *path,
                const struct command_option *common_options);
