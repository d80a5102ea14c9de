// The definition of a command: a table that drives both parsing and --help, and a function.
#pragma once

#include <kiln/kiln.h>

#include "client/cli/support/diagnostic.h"
#include "client/cli/support/parse.h"

enum exit_status {
    EXIT_DONE,
    EXIT_REFUSED,
    EXIT_USAGE,
    EXIT_NO_DAEMON,
};

// Each option may be given once, unless its parser is parse_list.
struct command_option {
    const char *name;  // without its dashes
    const char *value; // what --help calls its value, or NULL if it takes none
    parse_fn *parse;
    size_t offset; // of the parser's target in the command's settings
    const char *help;
    const char *fallback; // parsed if the option is not given, and shown by --help
    char letter;
    bool required;
};

// One run of a command. Whoever calls the command frees all this, and prints the error.
struct invocation {
    const struct command *command;
    void *settings; // zeros, then whatever the options' parsers stored
    struct words operands;
    kiln_connect_desc daemon; // from the options that all commands have
    kiln_client *client;      // from command_connect
    uint64_t generation;      // of the engine that it found, or 0
    struct error error;
    enum exit_status failure; // how to exit if there is an error
};

struct command {
    const char *name;
    const char *operands; // the usage, which sets their number: "NAME FILE", "[IN]" or "IN..."
    const char *summary;  // one line
    const char *details;  // lines of up to 80 columns, or NULL
    const char *example;  // a whole command line
    const struct command_option *options; // ends in {0}, or NULL
    size_t settings_size;
    const void *context;                         // for a `run` that serves several commands
    enum status (*run)(struct invocation *call); // a failure is recorded in call->error
    const struct command *const *subcommands;    // in place of `run`; ends in NULL
};

// Sets call->client. If no address was given and no daemon runs, it starts one.
enum status command_connect(struct invocation *call);

// If the recorded failure comes from a restart of the engine, adds that to its message.
void command_explain_loss(struct invocation *call);

// If a job file or an array could not be read because `path` is a shader, says that instead.
void command_explain_shader(struct invocation *call, const char *path);

// Whether the daemon is reached over TCP, and so may have other users than this machine.
bool command_is_remote(const struct invocation *call);

// Takes what a libkiln call on call->client returned, and records its message if it failed.
enum status command_check(struct invocation *call, kiln_status status);

// Records a mistake in the command line, for which the exit status is EXIT_USAGE.
enum status command_misused(struct invocation *call, const char *format, ...) PRINTF_LIKE(2);
