// Finds the command that the arguments name, parses its options, runs it and reports how it ended.
#include "client/cli/core/command_line.h"

#include <assert.h>
#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/core/help.h"

enum {
    MOST_OPTIONS = 48,
    OPERAND_CODE = 1,        // what getopt_long returns for an operand
    FIRST_OPTION_CODE = 256, // and for the first option, unless that has a letter
};

struct common_settings {
    const char *address;
    const char *token_file;
    double timeout;
    bool help;
    bool version;
};

static const struct command_option common_options[] = {
    {"connect", "ADDR", parse_text, offsetof(struct common_settings, address),
     "unix:PATH or tcp:HOST:PORT; also $KILN_ADDR"},
    {"token-file", "FILE", parse_text, offsetof(struct common_settings, token_file),
     "the token for TCP; also $KILN_TOKEN_FILE"},
    {"timeout", "SECONDS", parse_seconds, offsetof(struct common_settings, timeout),
     "give up on a daemon that is silent this long"},
    {"help", NULL, parse_flag, offsetof(struct common_settings, help), "show this help",
     .letter = 'h'},
    {"version", NULL, parse_flag, offsetof(struct common_settings, version), "show the release"},
    {0},
};

// The options that hold at one level of the command line, also in getopt_long's two forms.
struct parser {
    struct choice {
        const struct command_option *option;
        void *target;
        bool given;
    } choices[MOST_OPTIONS];
    size_t count;
    struct option names[MOST_OPTIONS + 1];
    char letters[2 * MOST_OPTIONS + 3];
};

static void add_options(struct parser *parser, const struct command_option *options, void *settings)
{
    for (const struct command_option *option = options; option && option->name; option++) {
        assert(parser->count < MOST_OPTIONS);
        size_t index = parser->count++;
        parser->choices[index] = (struct choice){option, (char *)settings + option->offset};
        parser->names[index] = (struct option){
            .name = option->name,
            .has_arg = option->value ? required_argument : no_argument,
            .val = option->letter ? option->letter : FIRST_OPTION_CODE + (int)index,
        };
        if (option->letter) {
            char *end = strchr(parser->letters, '\0');
            end[0] = option->letter;
            end[1] = option->value ? ':' : '\0';
        }
    }
}

static struct choice *find_choice(struct parser *parser, int code)
{
    for (size_t i = 0; i < parser->count; i++) {
        if (parser->names[i].val == code) {
            return &parser->choices[i];
        }
    }
    return NULL;
}

// getopt_long also takes the start of a name. Then hologram would take depth's --color PICTURE for
// its own --colors FILE, and overwrite the picture.
static bool is_abbreviated(const char *word, const struct command_option *option)
{
    return strncmp(word, "--", 2) == 0 && strcspn(word + 2, "=") != strlen(option->name);
}

static enum status take_option(struct invocation *call, struct parser *parser, int code,
                               const char *word)
{
    bool refused = code == '?' || code == ':';
    struct choice *choice = find_choice(parser, refused ? optopt : code);
    if (!choice || is_abbreviated(word, choice->option)) {
        return command_misused(call, "there is no option '%s'", word);
    }
    const struct command_option *option = choice->option;
    if (refused) {
        return option->value ? command_misused(call, "--%s needs %s", option->name, option->value)
                             : command_misused(call, "--%s takes no value", option->name);
    }
    if (choice->given && option->parse != parse_list) {
        return command_misused(call, "--%s is given twice", option->name);
    }
    choice->given = true;
    option->parse(optarg, choice->target, &call->error);
    return error_within(&call->error, "--%s", option->name);
}

static enum status check_complete(struct invocation *call, const struct parser *parser)
{
    const struct command *command = call->command;
    size_t operands = call->operands.list.count;
    const char *usage = command->operands ? command->operands : "";
    size_t most = usage[0] != '\0';
    for (const char *next = usage; *next; next++) {
        most += *next == ' ';
    }
    if (operands < most - (strchr(usage, '[') != NULL)) {
        return command_misused(call, "%s needs %s", command->name, command->operands);
    }
    if (operands > most && !strstr(usage, "...")) {
        return command_misused(call, "'%s' is one argument too many",
                               call->operands.list.items[most]);
    }
    for (const struct choice *each = parser->choices; each < parser->choices + parser->count;
         each++) {
        const struct command_option *option = each->option;
        if (!each->given && option->required) {
            command_misused(call, "%s needs --%s %s", command->name, option->name, option->value);
        } else if (!each->given && option->fallback) {
            option->parse(option->fallback, each->target, &call->error);
        }
    }
    return call->error.status;
}

// Parses all that follows a command's name or, if it has subcommands, up to theirs, at `optind`.
static enum status parse_level(struct invocation *call, struct common_settings *common, int count,
                               char **arguments)
{
    const struct command *command = call->command;
    struct parser parser = {.letters = {command->subcommands ? '+' : '-', ':'}};
    add_options(&parser, command->options, call->settings);
    add_options(&parser, common_options, common);
    optind = 0;
    while (!call->error.status) {
        int index = optind ? optind : 1;
        int code = getopt_long(count, arguments, parser.letters, parser.names, NULL);
        if (code == -1) {
            break;
        }
        if (code == OPERAND_CODE) {
            parse_list(optarg, &call->operands, &call->error);
        } else {
            take_option(call, &parser, code, arguments[index]);
        }
    }
    if (call->error.status || command->subcommands || common->help || common->version) {
        return call->error.status;
    }
    for (int i = optind; i < count; i++) { // these follow "--"
        parse_list(arguments[i], &call->operands, &call->error);
    }
    return check_complete(call, &parser);
}

static enum status enter_subcommand(struct invocation *call, const char *name)
{
    for (const struct command *const *each = call->command->subcommands; *each; each++) {
        if (strcmp((*each)->name, name) == 0) {
            call->command = *each;
            if ((*each)->settings_size && !(call->settings = calloc(1, (*each)->settings_size))) {
                return error_no_memory(&call->error);
            }
            return STATUS_OK;
        }
    }
    return command_misused(call, "there is no command '%s'", name);
}

// Descends to the command that is named, and appends the words on the way to `path`.
static enum status parse_line(struct invocation *call, struct common_settings *common, int count,
                              char **arguments, char *path, size_t path_size)
{
    while (parse_level(call, common, count, arguments) == STATUS_OK && call->command->subcommands) {
        count -= optind;
        arguments += optind;
        if (count <= 0) {
            return common->help || common->version ? STATUS_OK
                                                   : command_misused(call, "name a command");
        }
        if (strcmp(arguments[0], "help") == 0) {
            common->help = true;
        } else if (enter_subcommand(call, arguments[0]) == STATUS_OK) {
            size_t length = strlen(path);
            snprintf(path + length, path_size - length, " %s", arguments[0]);
        } else {
            break;
        }
    }
    return call->error.status;
}

static void free_invocation(struct invocation *call)
{
    const struct command_option *option = call->settings ? call->command->options : NULL;
    for (; option && option->name; option++) {
        if (option->parse == parse_list) {
            const struct words *words = (void *)((char *)call->settings + option->offset);
            free(words->list.items);
        }
    }
    free(call->settings);
    free(call->operands.list.items);
    kiln_close(call->client);
}

enum exit_status command_main(const struct command *root, void (*prepare)(struct invocation *call),
                              int count, char **arguments)
{
    struct invocation call = {.command = root, .failure = EXIT_REFUSED};
    struct common_settings common = {0};
    char path[64];
    snprintf(path, sizeof path, "%s", root->name);

    if (parse_line(&call, &common, count, arguments, path, sizeof path)) {
        call.failure = EXIT_USAGE;
    } else if (common.help) {
        help_print(call.command, path, common_options);
    } else if (common.version) {
        printf("%s %s\n", root->name, KILN_RELEASE);
    } else {
        uint32_t timeout_ms = (uint32_t)ceil(common.timeout * 1000);
        call.daemon =
            KILN_DESC(kiln_connect_desc, .address = common.address, .token_file = common.token_file,
                      .connect_timeout_ms = timeout_ms, .read_timeout_ms = timeout_ms);
        prepare(&call);
        call.command->run(&call);
        command_explain_loss(&call);
    }
    if (fflush(stdout) != 0 || ferror(stdout)) {
        error_errno(&call.error, STATUS_SYSTEM, "cannot write to standard output");
    }
    free_invocation(&call);

    if (!call.error.status) {
        return EXIT_DONE;
    }
    if (call.failure == EXIT_USAGE) {
        diagnostic_print("%s; see '%s --help'", call.error.message, path);
    } else {
        diagnostic_print("%s", call.error.message);
    }
    return call.error.status == STATUS_DENIED ? EXIT_NO_DAEMON : call.failure;
}
