// Flattens YAML with libyaml, which reads JSON too.
#include "client/cli/calibration/document.h"

#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <yaml.h>

#include "client/cli/support/append.h"

enum {
    MOST_FILE_BYTES = 64 << 20, // a trajectory of 70,000 frames, as Open3D writes it
    MOST_DEPTH = 16,
    MOST_PATH_BYTES = 256,
    SNIFFED_BYTES = 1024,
};

// Maps with these names only bundle some of a camera's values, which then belong to the map around.
static const char *const bundles =
    "cameramatrix intrinsic intrinsics cameraintrinsics intrinsicparameters projectionparameters "
    "distortion distortioncoefficients distortionparameters resolution imagesize";

struct yaml_reader {
    yaml_parser_t parser;
    yaml_event_t event;
    struct document *document;
    struct error *error;
};

bool document_is_at(const char *path)
{
    static const char *const extensions[] = {".json", ".yaml", ".yml", ".xml"};
    const char *dot = strrchr(path, '.');
    for (size_t i = 0; dot && i < COUNT_OF(extensions); i++) {
        if (strcasecmp(dot, extensions[i]) == 0) {
            return true;
        }
    }
    // A pipe cannot be read twice. Otherwise, a colon outside comments is what an array lacks.
    struct stat about;
    FILE *stream = stat(path, &about) == 0 && S_ISREG(about.st_mode) ? fopen(path, "rbe") : NULL;
    char start[SNIFFED_BYTES] = "";
    if (stream) {
        start[fread(start, 1, sizeof start - 1, stream)] = '\0';
        fclose(stream);
    }
    const char *next = start + strcspn(start, "#:");
    while (*next == '#') {
        next += strcspn(next, "\n");
        next += strcspn(next, "#:");
    }
    return *next == ':';
}

void document_fold(char *name)
{
    char *kept = name;
    for (; *name; name++) {
        if (!strchr("_- ", *name)) {
            *kept++ = (char)tolower((unsigned char)*name);
        }
    }
    *kept = '\0';
}

bool document_name_is(const char *name, const char *names)
{
    size_t length = strlen(name);
    for (const char *next = names; *next; next += *next == ' ') {
        size_t word = strcspn(next, " ");
        if (word == length && memcmp(next, name, length) == 0) {
            return true;
        }
        next += word;
    }
    return false;
}

const struct entry *document_find(const struct document *document, const char *group,
                                  const char *keys)
{
    for (size_t i = 0; i < document->entries.count; i++) {
        const struct entry *entry = &document->entries.items[i];
        if (strcmp(entry->group, group) == 0 && document_name_is(entry->key, keys)) {
            return entry;
        }
    }
    return NULL;
}

static enum status advance(struct yaml_reader *reader)
{
    yaml_event_delete(&reader->event);
    if (!reader->error->status && !yaml_parser_parse(&reader->parser, &reader->event)) {
        error_set(reader->error, STATUS_INVALID, "line %zu is neither YAML nor JSON: %s",
                  reader->parser.problem_mark.line + 1,
                  reader->parser.problem ? reader->parser.problem : "out of memory");
    }
    return reader->error->status;
}

// Every name of a path follows a dot. Removes the last one, and returns it.
static const char *pop_name(char *path)
{
    char *dot = strrchr(path, '.');
    if (!dot) {
        return "";
    }
    *dot = '\0';
    return dot + 1;
}

// NULL when out of memory.
static struct entry *add_entry(struct yaml_reader *reader, const char *path)
{
    char group[MOST_PATH_BYTES];
    snprintf(group, sizeof group, "%s", path);
    const char *key = pop_name(group);
    bool is_matrix = strcmp(key, "data") == 0;
    key = is_matrix ? pop_name(group) : key;
    while (group[0] && document_name_is(strrchr(group, '.') + 1, bundles)) {
        pop_name(group);
    }
    struct entry *entry = array_push(&reader->document->entries);
    if (entry) {
        *entry =
            (struct entry){strdup(group + (group[0] != '\0')), strdup(key), .has_rows = is_matrix};
    }
    if (!entry || !entry->group || !entry->key) {
        error_no_memory(reader->error);
        return NULL;
    }
    return entry;
}

// RealSense's numbers are in quotes, so any scalar that reads as a number is one.
static void add_scalar(struct yaml_reader *reader, struct entry *entry)
{
    const char *text = (const char *)reader->event.data.scalar.value;
    char *end;
    double number = strtod(text, &end);
    if (end != text && !*end) {
        APPEND(&entry->numbers, reader->error, number);
    } else if (!entry->text && (entry->text = strdup(text))) {
        document_fold(entry->text);
    } else if (!entry->text) {
        error_no_memory(reader->error);
    }
}

static void read_node(struct yaml_reader *reader, const char *path, size_t *entry, int depth);

static void read_child(struct yaml_reader *reader, const char *path, const char *name, int depth)
{
    char inner[MOST_PATH_BYTES];
    if (snprintf(inner, sizeof inner, "%s.%s", path, name) >= (int)sizeof inner) {
        inner[sizeof inner - 2] = '?'; // so that what is left of the name matches none
    }
    document_fold(inner);
    read_node(reader, inner, &(size_t){SIZE_MAX}, depth + 1);
}

static void read_map(struct yaml_reader *reader, const char *path, int depth)
{
    while (!advance(reader) && reader->event.type != YAML_MAPPING_END_EVENT) {
        if (reader->event.type != YAML_SCALAR_EVENT) {
            error_set(reader->error, STATUS_INVALID, "line %zu has a key that is not a name",
                      reader->event.start_mark.line + 1);
            return;
        }
        char name[MOST_PATH_BYTES];
        snprintf(name, sizeof name, "%s", (const char *)reader->event.data.scalar.value);
        if (!advance(reader)) {
            read_child(reader, path, name, depth);
        }
    }
}

static void read_list(struct yaml_reader *reader, const char *path, size_t *entry, int depth)
{
    for (size_t i = 0; !advance(reader) && reader->event.type != YAML_SEQUENCE_END_EVENT; i++) {
        bool is_row = reader->event.type == YAML_SEQUENCE_START_EVENT;
        if (reader->event.type == YAML_MAPPING_START_EVENT) {
            char name[24];
            snprintf(name, sizeof name, "%zu", i);
            read_child(reader, path, name, depth);
        } else {
            read_node(reader, path, entry, depth + 1);
        }
        if (is_row && *entry != SIZE_MAX) {
            reader->document->entries.items[*entry].has_rows = true;
        }
    }
}

// `*entry` is the index of the one that gathers the path's scalars, or SIZE_MAX before the first.
static void read_node(struct yaml_reader *reader, const char *path, size_t *entry, int depth)
{
    yaml_event_type_t type = reader->event.type;
    if (depth > MOST_DEPTH) {
        error_set(reader->error, STATUS_OVER_LIMIT, "it nests more than %d deep", MOST_DEPTH);
    } else if (type == YAML_MAPPING_START_EVENT) {
        read_map(reader, path, depth);
    } else if (type == YAML_SEQUENCE_START_EVENT) {
        read_list(reader, path, entry, depth);
    } else if (type == YAML_ALIAS_EVENT) {
        error_set(reader->error, STATUS_UNSUPPORTED,
                  "line %zu has a YAML alias; write its values out",
                  reader->event.start_mark.line + 1);
    } else if (type == YAML_SCALAR_EVENT) {
        if (*entry == SIZE_MAX && add_entry(reader, path)) {
            *entry = reader->document->entries.count - 1;
        }
        if (!reader->error->status) {
            add_scalar(reader, &reader->document->entries.items[*entry]);
        }
    }
}

static void parse(char *text, size_t size, struct document *document, struct error *error)
{
    // OpenCV begins with "%YAML:1.0", which is no directive that YAML has. It becomes a comment.
    char *directive = memmem(text, size, "%YAML", strlen("%YAML"));
    if (directive) {
        *directive = '#';
    }
    struct yaml_reader reader = {.document = document, .error = error};
    if (!yaml_parser_initialize(&reader.parser)) {
        error_no_memory(error);
        return;
    }
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)text, size);
    // The starts of the stream and of its first document come before the first node. Later
    // documents do not count: `rostopic echo` repeats its message.
    for (int i = 0; i < 3; i++) {
        advance(&reader);
    }
    if (!error->status) {
        read_node(&reader, "", &(size_t){SIZE_MAX}, 0);
    }
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
}

enum status document_read(const char *path, struct document *document, struct error *error)
{
    *document = (struct document){0};
    FILE *stream = fopen(path, "rbe");
    if (!stream) {
        return error_errno(error, STATUS_NOT_FOUND, "cannot open %s", path);
    }
    char *text = malloc(MOST_FILE_BYTES + 1); // only the pages that are read take memory
    size_t size = text ? fread(text, 1, MOST_FILE_BYTES + 1, stream) : 0;
    if (!text) {
        error_no_memory(error);
    } else if (ferror(stream)) {
        error_errno(error, STATUS_SYSTEM, "cannot read it");
    } else if (size > MOST_FILE_BYTES) {
        error_set(error, STATUS_OVER_LIMIT, "it is past the limit of %d MiB",
                  MOST_FILE_BYTES >> 20);
    } else if (size && text[0] == '<') {
        error_set(error, STATUS_UNSUPPORTED, "it is XML; have OpenCV save it as .yaml or .json");
    } else {
        parse(text, size, document, error);
    }
    free(text);
    fclose(stream);
    return error_within(error, "%s", path);
}

void document_free(struct document *document)
{
    for (size_t i = 0; i < document->entries.count; i++) {
        struct entry *entry = &document->entries.items[i];
        free(entry->group);
        free(entry->key);
        free(entry->text);
        free(entry->numbers.items);
    }
    free(document->entries.items);
    *document = (struct document){0};
}
