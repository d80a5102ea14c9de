// Gathers a shader and the files that it includes.
//
// An include that cannot be found is silently left out. It may stand in a branch that is
// never compiled, and otherwise the compiler reports it with its line.
#include "client/lib/shader/source.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "client/lib/shader/include_find.h"
#include "client/lib/shader/include_scan.h"
#include "proto/protocol.h"

enum {
    MOST_INCLUDE_LINES = 4096 // in one file
};

struct include {
    struct text name;
    size_t file;
};

struct source_file {
    char *path;
    struct text text;
    char *contents; // what `text` points to, or NULL if that is the caller's
    dev_t device;
    ino_t inode;
    ARRAY(struct include) includes;
};

struct sources {
    const char *const *include_paths;
    size_t total_size;
    size_t count;
    struct source_file files[LIMIT_KERNEL_FILES];
};

static struct source_file *add_file(struct sources *sources, const char *path, size_t size,
                                    struct error *error)
{
    if (sources->count == LIMIT_KERNEL_FILES || size > LIMIT_MESSAGE_BYTES - sources->total_size) {
        error_set(error, STATUS_OVER_LIMIT,
                  "'%s' takes the kernel past its limit of %d files and %d bytes", path,
                  LIMIT_KERNEL_FILES, LIMIT_MESSAGE_BYTES);
        return NULL;
    }
    struct source_file *file = &sources->files[sources->count];
    file->path = strdup(path);
    if (!file->path) {
        error_no_memory(error);
        return NULL;
    }
    sources->count++;
    sources->total_size += size;
    return file;
}

static enum status read_contents(struct source_file *file, size_t size, struct error *error)
{
    file->contents = malloc(size + 1);
    if (!file->contents) {
        return error_no_memory(error);
    }
    FILE *stream = fopen(file->path, "rbe");
    if (!stream) {
        return error_errno(error, STATUS_SYSTEM, "cannot open '%s'", file->path);
    }
    file->text = (struct text){file->contents, fread(file->contents, 1, size, stream)};
    if (ferror(stream)) {
        error_errno(error, STATUS_SYSTEM, "cannot read '%s'", file->path);
    }
    fclose(stream);
    return error->status;
}

// Gives the file's index, reading it unless it is known already, perhaps by another path.
static enum status load_file(struct sources *sources, const char *path, const struct stat *facts,
                             size_t *index, struct error *error)
{
    for (*index = 0; *index < sources->count; ++*index) {
        const struct source_file *known = &sources->files[*index];
        if (known->contents && known->device == facts->st_dev && known->inode == facts->st_ino) {
            return STATUS_OK;
        }
    }
    struct source_file *file = add_file(sources, path, (size_t)facts->st_size, error);
    if (!file) {
        return error->status;
    }
    file->device = facts->st_dev;
    file->inode = facts->st_ino;
    return read_contents(file, (size_t)facts->st_size, error);
}

static enum status load_shader(struct sources *sources, const kiln_kernel_desc *desc, bool is_text,
                               struct error *error)
{
    if (desc->source && !desc->source_size && !is_text) {
        return error_set(error, STATUS_INVALID, "SPIR-V in memory needs its source_size");
    }
    if (desc->source) {
        size_t size = desc->source_size ? desc->source_size : strlen(desc->source);
        if (add_file(sources, desc->path ? desc->path : "source", size, error)) {
            sources->files[0].text = (struct text){desc->source, size};
        }
        return error->status;
    }
    if (!desc->path) {
        return error_set(error, STATUS_INVALID, "a kernel needs a path or a source");
    }
    struct stat facts;
    if (stat(desc->path, &facts) < 0) {
        return error_errno(error, errno == ENOENT ? STATUS_NOT_FOUND : STATUS_SYSTEM,
                           "cannot open '%s'", desc->path);
    }
    if (!S_ISREG(facts.st_mode)) {
        return error_set(error, STATUS_INVALID, "'%s' is not a regular file", desc->path);
    }
    return load_file(sources, desc->path, &facts, &(size_t){0}, error);
}

// Text in memory has no folder.
static const char *path_on_disk(const struct source_file *file)
{
    return file->contents ? file->path : NULL;
}

static bool has_include(const struct source_file *file, struct text name)
{
    for (size_t i = 0; i < file->includes.count; i++) {
        if (text_equals(file->includes.items[i].name, name)) {
            return true;
        }
    }
    return false;
}

static enum status load_includes(struct sources *sources, struct source_file *file,
                                 struct error *error)
{
    const struct include_places places = {path_on_disk(file), path_on_disk(&sources->files[0]),
                                          sources->include_paths};
    struct include_scan scan = include_scan_begin(file->text);
    struct text name;
    for (size_t lines = 0; include_scan_next(&scan, &name); lines++) {
        if (lines == MOST_INCLUDE_LINES) {
            return error_set(error, STATUS_OVER_LIMIT, "'%s' has more than %d #include lines",
                             file->path, MOST_INCLUDE_LINES);
        }
        char path[PATH_MAX];
        struct stat facts;
        if (has_include(file, name) || !include_find(&places, name, path, error) ||
            stat(path, &facts) < 0) {
            if (error->status) {
                return error_within(error, "an #include in '%s'", file->path);
            }
            continue;
        }
        struct include *include = array_push(&file->includes);
        if (!include) {
            return error_no_memory(error);
        }
        include->name = name;
        if (load_file(sources, path, &facts, &include->file, error)) {
            return error->status;
        }
    }
    return STATUS_OK;
}

static void write_file(struct writer *writer, const struct source_file *file)
{
    writer_map(writer, 3);
    writer_field_string(writer, "name", file->path);
    writer_string(writer, "text");
    writer_binary(writer, file->text.data, file->text.size);
    writer_field_map(writer, "includes", file->includes.count);
    for (size_t i = 0; i < file->includes.count; i++) {
        writer_text(writer, file->includes.items[i].name);
        writer_uint(writer, file->includes.items[i].file);
    }
}

// Gives what was found before a failure too. NULL only when out of memory.
static struct sources *sources_gather(const kiln_kernel_desc *desc, bool is_text,
                                      struct error *error)
{
    struct sources *sources = calloc(1, sizeof *sources);
    if (!sources) {
        error_no_memory(error);
        return NULL;
    }
    sources->include_paths = desc->include_paths;
    load_shader(sources, desc, is_text, error);
    // The list grows as it is walked.
    for (size_t i = 0; is_text && i < sources->count && !error->status; i++) {
        load_includes(sources, &sources->files[i], error);
    }
    return sources;
}

static void sources_free(struct sources *sources)
{
    for (size_t i = 0; sources && i < sources->count; i++) {
        free(sources->files[i].path);
        free(sources->files[i].contents);
        free(sources->files[i].includes.items);
    }
    free(sources);
}

enum status source_write_files(struct writer *writer, const kiln_kernel_desc *desc, bool is_text,
                               struct error *error)
{
    struct sources *sources = sources_gather(desc, is_text, error);
    if (sources && !error->status) {
        writer_array(writer, sources->count);
        for (size_t i = 0; i < sources->count; i++) {
            write_file(writer, &sources->files[i]);
        }
    }
    sources_free(sources);
    return error->status;
}

enum status source_visit_files(const kiln_kernel_desc *desc, bool is_text, kiln_name_fn *visit,
                               void *user, struct error *error)
{
    struct sources *sources = sources_gather(desc, is_text, error);
    for (size_t i = 0; visit && sources && i < sources->count; i++) {
        if (path_on_disk(&sources->files[i])) {
            visit(user, sources->files[i].path);
        }
    }
    sources_free(sources);
    return error->status;
}
