// The daemon's settings.
#include "server/daemon/settings.h"

#include <ctype.h>
#include <getopt.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>

#include "proto/array.h"
#include "server/daemon/settings_file.h"

// Each stores `text` at `target`, or returns what the text should have been.
typedef const char *parser(const char *text, void *target);

static const char *parse_flag(const char *text, void *target)
{
    static const char *const words[] = {"no", "yes", "false", "true", "off", "on", "0", "1"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strcasecmp(text, words[i]) == 0) {
            *(bool *)target = i % 2;
            return NULL;
        }
    }
    return "yes or no";
}

static const char *parse_string(const char *text, void *target)
{
    return *text && snprintf(target, PATH_MAX, "%s", text) < PATH_MAX ? NULL : "a name";
}

// Where no shell has expanded it, a tilde would become a folder's name.
static const char *parse_path(const char *text, void *target)
{
    return *text == '~' ? "a path with ~ written out" : parse_string(text, target);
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

static const char *parse_endpoint(const char *text, void *target)
{
    bool fits = snprintf(target, ADDRESS_BYTES, "tcp:%s", text) < ADDRESS_BYTES;
    return fits && strchr(text, ':') && !strchr(text, '/') ? NULL : "HOST:PORT";
}

static const char *parse_mode(const char *text, void *target)
{
    char *end;
    long mode = strtol(text, &end, 8);
    *(uint32_t *)target = (uint32_t)mode;
    return !*end && mode > 0 && mode <= 0777 ? NULL : "an octal mode such as 0660";
}

static const char *parse_seconds(const char *text, void *target)
{
    char *end;
    double seconds = strtod(text, &end);
    *(double *)target = seconds;
    return !*end && seconds > 0 && seconds < 1e9 ? NULL : "a number of seconds above 0";
}

static const char *parse_count(const char *text, void *target)
{
    char *end;
    long long count = strtoll(text, &end, 10);
    *(uint32_t *)target = (uint32_t)count;
    return !*end && count > 0 && count <= UINT16_MAX ? NULL : "a number from 1 to 65535";
}

static const char *parse_when(const char *text, void *target)
{
    static const char *const words[] = {
        [WHEN_AUTO] = "auto", [WHEN_ALWAYS] = "always", [WHEN_NEVER] = "never"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strcmp(text, words[i]) == 0) {
            *(enum when *)target = i;
            return NULL;
        }
    }
    return "auto, always or never";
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

// A user's name becomes its number, by which the daemon knows users.
static bool read_owner(char *text, char owner[OWNER_BYTES])
{
    const char *name = strchr(text, ':') ? strchr(text, ':') + 1 : "";
    bool is_user = strncmp(text, "user:", strlen("user:")) == 0;
    if (is_user && name[strspn(name, "0123456789")]) {
        const struct passwd *user = getpwnam(name);
        return user && snprintf(owner, OWNER_BYTES, "user:%u", user->pw_uid) > 0;
    }
    return *name && (is_user || strncmp(text, "token:", strlen("token:")) == 0) &&
           snprintf(owner, OWNER_BYTES, "%s", text) < (int)OWNER_BYTES;
}

static const char *parse_weight(const char *text, void *target)
{
    struct weights *weights = target;
    if (weights->count == LIMITS_MOST_WEIGHTS) {
        return "at most 64 owners";
    }
    struct weight *added = &weights->items[weights->count];
    char owner[2 * OWNER_BYTES];
    snprintf(owner, sizeof owner, "%.*s", (int)strcspn(text, "= \t"), text);
    const char *number = text + strcspn(text, "= \t");
    if (parse_count(number + strspn(number, "= \t"), &added->weight) ||
        added->weight > LIMITS_GREATEST_WEIGHT || !read_owner(owner, added->owner)) {
        return "user:USER=N for a user that exists, or token:NAME=N, with N from 1 to 100";
    }
    for (const struct weight *earlier = weights->items; earlier < added; earlier++) {
        if (strcmp(earlier->owner, added->owner) == 0) {
            return "one weight for each owner";
        }
    }
    weights->count++;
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
    bool is_command; // it has no place in the file
} table[] = {
    {"config", "FILE", parse_path, AT(config), NULL,
     "read settings from lines of NAME = VALUE; the command line wins", true},
    {"listen", "ADDR", parse_address, AT(listen), NULL,
     "unix:PATH or tcp:HOST:PORT; may be repeated (default: $XDG_RUNTIME_DIR/kiln.sock)"},
    {"socket-group", "GROUP", parse_string, AT(socket_group), NULL,
     "let this group's members use the Unix sockets"},
    {"socket-mode", "OCTAL", parse_mode, AT(socket_mode), NULL,
     "the Unix sockets' mode (default: 0600, or 0660 with a group)"},
    {"metrics", "HOST:PORT", parse_endpoint, AT(metrics), NULL,
     "serve /metrics and /healthz over HTTP"},
    {"state-dir", "DIR", parse_path, AT(state_dir), NULL,
     "where tokens and stored objects are kept (default: ~/.local/state/kiln)"},
    {"kernel-cache", "SIZE", parse_size, AT(limits.kernel_cache), "64M",
     "how much of the state folder compiled kernels may take"},
    {"device", "WHICH", parse_string, AT(device), "auto", "auto, cpu, an index or part of a name"},
    {"job-timeout", "SECONDS", parse_seconds, AT(limits.job_timeout), "30",
     "how long a job may hold the GPU"},
    {"loop-checks", "WHEN", parse_when, AT(loop_checks), "auto",
     "let a kernel be stopped at that limit: always, never, or auto for as the driver needs"},
    {"engine-timeout", "SECONDS", parse_seconds, AT(engine_timeout), "30",
     "how long the engine may be silent before it is replaced"},
    {"client-memory", "SIZE", parse_size, AT(limits.client_memory), NULL,
     "what one client may hold, such as 256M (default: all)"},
    {"client-objects", "N", parse_count, AT(limits.client_objects), "65535",
     "how many buffers, kernels and prepared jobs one client may have"},
    {"client-jobs", "N", parse_count, AT(limits.client_jobs), "1024",
     "how many unfinished jobs one client may have before its next waits"},
    {"owner-clients", "N", parse_count, AT(limits.owner_clients), "4096",
     "how many connections one user or token may have"},
    {"owner-memory", "SIZE", parse_size, AT(limits.owner_memory), NULL,
     "what one user or token may hold, in all its connections and names (default: no limit)"},
    {"owner-weight", "OWNER=N", parse_weight, AT(limits.weights), NULL,
     "give user:USER or token:NAME N times the usual share of GPU time; may be repeated"},
    {"qualified-names", NULL, parse_flag, AT(limits.qualified_names), NULL,
     "find what another owner shares only as OWNER/NAME"},
    {"peer-timeout", "SECONDS", parse_seconds, AT(limits.peer_timeout), "30",
     "how long a TCP client may be silent before it is dropped"},
    {"idle-exit", "SECONDS", parse_seconds, AT(idle_exit), NULL,
     "leave after this long with no client and no named object"},
    {"bundling", "WHEN", parse_when, AT(bundling), "auto",
     "run many small jobs in one dispatch: always, never, or auto for where it pays"},
    {"polling", "WHEN", parse_when, AT(polling), "auto",
     "spend CPU time on quicker replies: always, never, or auto for on a GPU"},
    {"overlap", "WHEN", parse_when, AT(overlap), "auto",
     "run independent transfers and kernels side by side: always, never, or auto for where the "
     "device can"},
    {"no-graphics", NULL, parse_flag, AT(no_graphics), NULL,
     "open no graphics queue: on NVIDIA, some kernels are faster, but long ones hold up small "
     "jobs"},
    {"no-shared-memory", NULL, parse_flag, AT(no_shared_memory), NULL,
     "have clients send all their data through the socket"},
    {"validate", NULL, parse_flag, AT(validate), NULL, "run under Vulkan's validation layer"},
    {"check-config", NULL, parse_flag, AT(check_config), NULL,
     "check the settings, and exit with 0 or 1", true},
    {"help", NULL, parse_flag, AT(help), NULL, "show this", true},
    {"version", NULL, parse_flag, AT(version), NULL, "show the release", true},
};

struct parsing {
    struct settings *settings;
    bool on_command_line[COUNT_OF(table)];
    bool in_file[COUNT_OF(table)];
    struct settings overruled; // takes the lines that lose to a flag, which are still checked
};

static enum status apply(struct settings *settings, const struct setting *setting,
                         const char *dashes, const char *text, struct error *error)
{
    const char *expected = setting->parse(text, (char *)settings + setting->offset);
    if (expected) {
        return error_set(error, STATUS_INVALID, "%s%s takes %s, not '%s'", dashes, setting->name,
                         expected, text);
    }
    return STATUS_OK;
}

static enum status apply_line(void *context, const char *name, const char *text,
                              struct error *error)
{
    struct parsing *parsing = context;
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        if (strcmp(name, table[i].name) != 0) {
            continue;
        }
        if (table[i].is_command) {
            return error_set(error, STATUS_INVALID, "%s is for the command line only", name);
        }
        if (parsing->in_file[i] && table[i].parse != parse_address &&
            table[i].parse != parse_weight) {
            return error_set(error, STATUS_INVALID, "%s is set a second time", name);
        }
        parsing->in_file[i] = true;
        return apply(parsing->on_command_line[i] ? &parsing->overruled : parsing->settings,
                     &table[i], "", text, error);
    }
    return error_set(error, STATUS_INVALID, "'%s' is not a setting", name);
}

// getopt_long takes abbreviations, which any new option could make ambiguous.
static bool is_spelled_out(const char *word, const struct setting *setting)
{
    return strcspn(word, "=") == strlen("--") + strlen(setting->name);
}

static enum status apply_flags(struct parsing *parsing, int count, char **words,
                               struct error *error)
{
    struct option options[COUNT_OF(table) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        options[i] = (struct option){table[i].name, table[i].value_name != NULL, NULL, (int)i};
    }
    optind = 0; // starts afresh
    while (!error->status) {
        const char *word = words[optind ? optind : 1];
        int found = getopt_long(count, words, "+:", options, NULL);
        if (found == -1) {
            break;
        }
        if (found < (int)COUNT_OF(table) && is_spelled_out(word, &table[found])) {
            parsing->on_command_line[found] = true;
            apply(parsing->settings, &table[found], "--", optarg ? optarg : "yes", error);
        } else {
            error_set(error, STATUS_INVALID, "%s %s", word,
                      found == ':' ? "needs a value" : "is not an option");
        }
    }
    if (optind < count) {
        error_set(error, STATUS_INVALID, "%s is not an option", words[optind]);
    }
    return error->status;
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
    memset(settings, 0, sizeof *settings);
    settings->word_count = count;
    settings->words = words;
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        if (table[i].fallback) {
            apply(settings, &table[i], "--", table[i].fallback, error);
        }
    }
    struct parsing parsing = {settings};
    if (apply_flags(&parsing, count, words, error) || settings->help || settings->version) {
        return error->status;
    }
    if (settings->config[0] && settings_file_read(settings->config, apply_line, &parsing, error)) {
        return error->status;
    }
    return settings->state_dir[0] ? STATUS_OK : default_state_dir(settings, error);
}

enum status settings_reload(struct settings *settings, const char **unapplied, struct error *error)
{
    struct settings fresh;
    if (settings_parse(&fresh, settings->word_count, settings->words, error)) {
        return error->status;
    }
    settings->limits = fresh.limits;
    // The first byte that still differs belongs to the setting that starts last before it.
    size_t differs = 0;
    while (differs < AT(limits) && ((char *)settings)[differs] == ((char *)&fresh)[differs]) {
        differs++;
    }
    const struct setting *changed = NULL;
    for (const struct setting *setting = table;
         differs < AT(limits) && setting < table + COUNT_OF(table); setting++) {
        if (setting->offset <= differs && (!changed || setting->offset > changed->offset)) {
            changed = setting;
        }
    }
    *unapplied = changed ? changed->name : NULL;
    return STATUS_OK;
}

void settings_print_help(FILE *stream)
{
    fputs("usage: kilnd [OPTION]...\n\n"
          "Owns a GPU and runs compute jobs for other programs. It stays in the foreground and\n"
          "logs to standard error. On SIGTERM it finishes the jobs in flight and exits. On SIGHUP "
          "it\n"
          "reads its limits from the --config file again.\n\n",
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
