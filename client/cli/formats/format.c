// The table of formats, and the reading of a file in any of them.
#include "client/cli/formats/format.h"

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

enum {
    FIRST_READ_BYTES = 4096
};

static const struct format *const formats[] = {
    &format_npy, &format_png, &format_raw, &format_ply, &format_csv, &format_text,
};

const struct format *format_of_path(const char *path)
{
    const char *extension = strrchr(path, '.');
    for (size_t i = 0; extension && i < COUNT_OF(formats); i++) {
        if (strcasecmp(extension, formats[i]->extension) == 0) {
            return formats[i];
        }
    }
    return NULL;
}

void format_keep_bytes(struct contents *file, size_t offset, struct ndarray *array)
{
    array->storage = file->bytes.items;
    array->data = file->bytes.items + offset;
    *file = (struct contents){0};
}

static bool begins_with(const struct contents *file, const char *magic)
{
    size_t size = strlen(magic);
    return file->bytes.count >= size && memcmp(file->bytes.items, magic, size) == 0;
}

static const struct format *recognise(const char *path, const struct contents *file,
                                      struct error *error)
{
    // Raw bytes can begin with anything, so only the name can tell.
    if (format_of_path(path) == &format_raw) {
        return &format_raw;
    }
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (formats[i]->magic && begins_with(file, formats[i]->magic)) {
            return formats[i];
        }
    }
    if (file->bytes.count == 0) {
        error_set(error, STATUS_INVALID, "the file is empty");
    } else if (begins_with(file, "PK\3\4")) {
        error_set(error, STATUS_UNSUPPORTED,
                  "it is a zip archive such as .npz or .xlsx; save the one array with numpy.save, "
                  "or as CSV");
    } else if (begins_with(file, "\xff\xfe") || begins_with(file, "\xfe\xff")) {
        error_set(error, STATUS_UNSUPPORTED, "it is UTF-16 text; save it as UTF-8");
    } else if (memchr(file->bytes.items, '\0', file->bytes.count) ||
               format_of_path(path) == &format_npy || format_of_path(path) == &format_png) {
        error_set(error, STATUS_UNSUPPORTED,
                  "it is neither an NPY nor a PNG file, nor UTF-8 text; raw bytes need a name that "
                  "ends in .bin");
    } else {
        return &format_text;
    }
    return NULL;
}

static enum status read_more(FILE *stream, uint64_t size, struct contents *file,
                             struct error *error)
{
    if (!array_reserve(&file->bytes, size)) {
        return error_no_memory(error);
    }
    file->bytes.count += fread(file->bytes.items + file->bytes.count, 1, size, stream);
    return ferror(stream) ? error_errno(error, STATUS_SYSTEM, "cannot read it") : STATUS_OK;
}

static enum status read_rest(FILE *stream, struct contents *file, struct error *error)
{
    struct stat about;
    uint64_t stated = fstat(fileno(stream), &about) == 0 ? (uint64_t)about.st_size : 0;
    while (!error->status && !feof(stream)) {
        uint64_t count = file->bytes.count;
        if (stated > NDARRAY_MOST_BYTES || count > NDARRAY_MOST_BYTES) {
            return error_set(error, STATUS_OVER_LIMIT, "it is past the limit of %" PRIu64 " GiB",
                             NDARRAY_MOST_BYTES >> 30);
        }
        // Asking for a byte more than a file has finds its end in the same read.
        read_more(stream, stated >= count ? stated - count + 1 : FIRST_READ_BYTES, file, error);
    }
    return error->status;
}

static enum status read_text(const char *name, struct contents *file,
                             const struct sheet_options *options, struct ndarray *array,
                             struct error *error)
{
    if (memchr(file->bytes.items, '\0', file->bytes.count)) {
        return error_set(error, STATUS_INVALID, "it begins as text, but holds a zero byte");
    }
    if (!array_reserve(&file->bytes, 1)) {
        return error_no_memory(error);
    }
    file->bytes.items[file->bytes.count] = '\0';
    return sheet_read(name, (const char *)file->bytes.items, options, array, error);
}

enum status format_read_file(const char *path, struct ndarray *array, struct error *error)
{
    return format_read_with(path, NULL, array, error);
}

enum status format_read_with(const char *path, const struct sheet_options *options,
                             struct ndarray *array, struct error *error)
{
    *array = (struct ndarray){0};
    bool piped = strcmp(path, "-") == 0;
    const char *name = piped ? "standard input" : path;
    FILE *stream = piped ? stdin : fopen(path, "rbe");
    if (!stream) {
        return error_errno(error, STATUS_NOT_FOUND, "cannot open %s", path);
    }
    struct contents file = {0};
    if (read_more(stream, FIRST_READ_BYTES, &file, error) == STATUS_OK) {
        const struct format *format = recognise(path, &file, error);
        if (format && read_rest(stream, &file, error) == STATUS_OK) {
            if (format == &format_text) {
                read_text(name, &file, options, array, error);
            } else {
                format->read(&file, array, error);
            }
        }
    }
    free(file.bytes.items);
    if (!piped) {
        fclose(stream);
    }
    return error_within(error, "%s", name);
}
