// The daemon's settings.
#include "server/settings.h"

#include <ctype.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "proto/array.h"

// Each stores `text` at `target`, or returns what the text should have been.
typedef const char *parser(const char *text, void *target);

static const char *parse_flag(const char *text, void *target)
{
    (void)text;
    *(bool *)target = true;
    return NULL;
}

static const char *parse_string(const char *text, void *target)
{
    return *text && snprintf(target, PATH_MAX, "%s", text) < PATH_MAX ? NULL : "a name";
}

static const char *parse_address(const char *text, void *target)
{
    struct addresses *addresses = target;
    if (addresses->count == SETTINGS_MAX_ADDRESSES) {
        return "at most 8 addresses";
    }
    int length = snprintf(addresses->items[addresses->count++], ADDRESS_BYTES, "%s", text);
    return length < ADDRESS_BYTES ? NULL : "a shorter address";
}

static const char *parse_seconds(const char *text, void *target)
{
    char *end;
    double seconds = strtod(text, &end);
    *(double *)target = seconds;
    return !*end && seconds > 0 && seconds < 1e9 ? NULL : "a number of seconds above 0";
}

static const char *parse_size(const char *text, void *target)
{
    static const char units[] = "KMGT";
    char *end;
    double size = strtod(text, &end);
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit) {
        size *= (double)(UINT64_C(1) << 10 * (unit - units + 1));
        end++;
    }
    if ((*end && strcasecmp(end, "B") != 0 && strcasecmp(end, "iB") != 0) ||
        !(size >= 1 && size < 0x1p60)) {
        return "a size such as 256M";
    }
    *(uint64_t *)target = (uint64_t)size;
    return NULL;
}

#define AT(member) offsetof(struct settings, member)

static const struct setting {
    const char *name;
    const char *value_name; // NULL for a flag
    parser *parse;
    size_t offset;
    const char *fallback;
    const char *help;
} table[] = {
    {"listen", "ADDR", parse_address, AT(listen), NULL,
     "unix:PATH; may be repeated (default: $XDG_RUNTIME_DIR/kiln.sock)"},
    {"state-dir", "DIR", parse_string, AT(state_dir), NULL,
     "where compiled pipelines are kept (default: ~/.local/state/kiln)"},
    {"device", "WHICH", parse_string, AT(device), "auto", "auto, cpu, an index or part of a name"},
    {"job-timeout", "SECONDS", parse_seconds, AT(job_timeout), "30",
     "how long a job may hold the GPU"},
    {"client-memory", "SIZE", parse_size, AT(client_memory), NULL,
     "what one client may hold, such as 256M (default: all)"},
    {"idle-exit", "SECONDS", parse_seconds, AT(idle_exit), NULL,
     "leave after this long with no client and no named object"},
    {"no-shared-memory", NULL, parse_flag, AT(no_shared_memory), NULL,
     "have clients send all their data through the socket"},
    {"validate", NULL, parse_flag, AT(validate), NULL, "run under Vulkan's validation layer"},
    {"help", NULL, parse_flag, AT(help), NULL, "show this"},
    {"version", NULL, parse_flag, AT(version), NULL, "show the release"},
};

static enum status apply(struct settings *settings, const struct setting *setting, const char *text,
                         struct error *error)
{
    const char *expected = setting->parse(text, (char *)settings + setting->offset);
    if (expected) {
        return error_set(error, STATUS_INVALID, "--%s takes %s, not '%s'", setting->name, expected,
                         text);
    }
    return STATUS_OK;
}

static enum status default_state_dir(struct settings *settings, struct error *error)
{
    static const struct {
        const char *variable;
        const char *below;
    } places[] = {
        {"STATE_DIRECTORY", ""}, {"XDG_STATE_HOME", "/kiln"}, {"HOME", "/.local/state/kiln"}};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        const char *folder = getenv(places[i].variable);
        if (folder && folder[0] == '/') {
            snprintf(settings->state_dir, PATH_MAX, "%s%s", folder, places[i].below);
            return STATUS_OK;
        }
    }
    return error_set(error, STATUS_INVALID, "HOME is not set, so --state-dir must be given");
}

enum status settings_parse(struct settings *settings, int count, char **words, struct error *error)
{
    *settings = (struct settings){0};
    struct option options[COUNT_OF(table) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        options[i] = (struct option){table[i].name, table[i].value_name != NULL};
        if (table[i].fallback) {
            apply(settings, &table[i], table[i].fallback, error);
        }
    }
    int found;
    int index;
    while (!error->status && (found = getopt_long(count, words, ":", options, &index)) != -1) {
        if (found == 0) {
            apply(settings, &table[index], optarg, error);
        } else {
            error_set(error, STATUS_INVALID, "%s %s", words[optind - 1],
                      found == ':' ? "needs a value" : "is not an option");
        }
    }
    if (optind < count) {
        error_set(error, STATUS_INVALID, "%s is not an option", words[optind]);
    }
    if (!settings->state_dir[0] && !settings->help && !settings->version) {
        default_state_dir(settings, error);
    }
    return error->status;
}

void settings_print_help(FILE *stream)
{
    fputs("usage: kilnd [OPTION]...\n\n"
          "Owns a GPU and runs compute jobs for other programs. It stays in the foreground and\n"
          "logs to standard error. On SIGTERM it finishes the jobs in flight and exits.\n\n",
          stream);
    for (const struct setting *setting = table; setting < table + COUNT_OF(table); setting++) {
        fprintf(stream, "  --%s %-*s %s", setting->name, 21 - (int)strlen(setting->name),
                setting->value_name ? setting->value_name : "", setting->help);
        if (setting->fallback) {
            fprintf(stream, " (default: %s)", setting->fallback);
        }
        fputc('\n', stream);
    }
    fputs("\nexample: kilnd --listen unix:/tmp/kiln.sock --client-memory 2G\n", stream);
}
