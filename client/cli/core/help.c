// Prints --help from a command's tables.
#include "client/cli/core/help.h"

#include <stdio.h>

enum {
    COMMAND_WIDTH = 10,
    OPTION_WIDTH = 28,
};

static void print_usage(const struct command *command, const char *path)
{
    printf("Usage: %s", path);
    if (command->subcommands) {
        printf(" COMMAND");
    } else if (command->operands) {
        printf(" %s", command->operands);
    }
    for (const struct command_option *option = command->options; option && option->name; option++) {
        if (option->required && option->letter) {
            printf(" -%c %s", option->letter, option->value);
        } else if (option->required) {
            printf(" --%s %s", option->name, option->value);
        }
    }
    printf(" [OPTION]...\n");
}

static void print_options(const struct command_option *options)
{
    for (const struct command_option *option = options; option && option->name; option++) {
        int width = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
        width += printf("--%s %s", option->name, option->value ? option->value : "");
        printf("%*s %s", width < OPTION_WIDTH ? OPTION_WIDTH - width : 0, "", option->help);
        if (option->fallback) {
            printf(" (default: %s)", option->fallback);
        }
        printf("\n");
    }
}

void help_print(const struct command *command, const char *path,
                const struct command_option *common_options)
{
    print_usage(command, path);
    printf("\n%s.\n", command->summary);
    if (command->details) {
        printf("\n%s\n", command->details);
    }
    if (command->subcommands) {
        printf("\nCommands, each with its own --help:\n");
        for (const struct command *const *each = command->subcommands; *each; each++) {
            printf("  %-*s%s\n", COMMAND_WIDTH, (*each)->name, (*each)->summary);
        }
    }
    printf("\nOptions:\n");
    print_options(command->options);
    print_options(common_options);
    printf("\nExample:\n  %s\n", command->example);
}
