// The table of formats, and the reading of a file in any of them.
#include "client/cli/formats/format.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

#include "client/cli/formats/named_file.h"
#include "client/cli/formats/raster.h"

enum {
    FIRST_READ_BYTES = 4096
};

static const struct format *const formats[] = {
    &format_npy, &format_png, &format_jpeg, &format_tiff, &format_exr, &format_netpbm, &format_raw,
    &format_ply, &format_pcd, &format_csv,  &format_text, &format_npz, &format_colmap,
};

// `extensions` ends in NULL.
static bool has_extension(const char *path, const char *const *extensions)
{
    const char *dot = strrchr(path, '.');
    for (; dot && *extensions; extensions++) {
        if (strcasecmp(dot, *extensions) == 0) {
            return true;
        }
    }
    return false;
}

const struct format *format_of_path(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (has_extension(path, (const char *[]){formats[i]->extension, NULL})) {
            return formats[i];
        }
    }
    return NULL;
}

bool format_names_picture(const char *path)
{
    static const char *const extensions[] = {
        ".png", ".jpg", ".jpeg", ".tif", ".tiff", ".exr", ".pgm", ".ppm", ".pnm", ".pfm", NULL,
    };
    return has_extension(path, extensions);
}

bool format_wants_grey(const struct contents *file)
{
    return file->options.wants_depth && !file->options.channel;
}

size_t format_copy_bytes(const struct contents *file, uint64_t offset, void *target, size_t size)
{
    if (offset >= file->bytes.count) {
        return 0;
    }
    size_t left = file->bytes.count - offset;
    size = size < left ? size : left;
    memcpy(target, file->bytes.items + offset, size);
    return size;
}

void format_keep_bytes(struct contents *file, size_t offset, struct ndarray *array)
{
    array->storage = file->bytes.items;
    array->data = file->bytes.items + offset;
    memset(&file->bytes, 0, sizeof file->bytes);
}

static bool begins_with(const struct contents *file, const char *magic)
{
    size_t size = strlen(magic);
    return file->bytes.count >= size && memcmp(file->bytes.items, magic, size) == 0;
}

static const struct format *recognise(const char *path, const struct contents *file,
                                      struct error *error)
{
    // Raw bytes can begin with anything, so only the name or an option can tell.
    const struct format *named = format_of_path(path);
    bool is_heightmap = has_extension(path, (const char *[]){".raw", ".r16", NULL});
    if (file->bytes.count && (is_heightmap || file->options.raw_size.axes)) {
        return &format_heightmap;
    }
    // COLMAP's maps are named as raw bytes are, which would be of no use as depth.
    if (named == &format_raw && !(file->options.wants_depth && format_colmap.matches(file))) {
        return &format_raw;
    }
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        const struct format *format = formats[i];
        if (format->matches ? format->matches(file)
                            : format->magic && begins_with(file, format->magic)) {
            // The extension of a text file overrides the magic number, since a heading may be "P5".
            bool is_table = format == &format_netpbm && named == &format_csv;
            return is_table ? &format_text : format;
        }
    }
    if (file->bytes.count == 0) {
        error_set(error, STATUS_INVALID, "the file is empty");
    } else if (begins_with(file, "\xff\xfe") || begins_with(file, "\xfe\xff")) {
        error_set(error, STATUS_UNSUPPORTED, "it is UTF-16 text; save it as UTF-8");
    } else if (memchr(file->bytes.items, '\0', file->bytes.count) || named == &format_npy ||
               format_names_picture(path)) {
        error_set(error, STATUS_UNSUPPORTED,
                  "it is neither NPY, NPZ, PNG, JPEG, TIFF, OpenEXR, PGM, PPM, PFM or PLY, nor "
                  "UTF-8 text; "
                  "raw bytes need a name that ends in .bin, or in .raw for a heightmap");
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
    if (error->status || !array_reserve(&file->bytes, 1)) {
        return error_no_memory(error);
    }
    file->bytes.items[file->bytes.count] = '\0';
    return STATUS_OK;
}

static enum status read_text(const struct contents *file, bool has_options, struct ndarray *array,
                             struct error *error)
{
    if (memchr(file->bytes.items, '\0', file->bytes.count)) {
        return error_set(error, STATUS_INVALID, "it begins as text, but holds a zero byte");
    }
    return sheet_read(file->name, (const char *)file->bytes.items,
                      has_options ? &file->options.sheet : NULL, array, error);
}

// Applies or refuses the options that the format's own reader has no use for.
static enum status apply_options(const struct format *format, const struct read_options *options,
                                 struct ndarray *array, struct error *error)
{
    if (options->page > 1 && format != &format_tiff) {
        return error_set(error, STATUS_INVALID, "only a TIFF has pages; leave out --page");
    }
    if (options->big_endian && options->little_endian) {
        return error_set(error, STATUS_INVALID, "give --big-endian or --little-endian, not both");
    }
    if ((options->big_endian || options->little_endian) && format != &format_heightmap &&
        (format != &format_netpbm || ndarray_type(array) != SCALAR_UINT16)) {
        return error_set(error, STATUS_INVALID,
                         "only a .raw or .r16 file, or a PGM of 16 bits, leaves its byte order "
                         "open; leave out --%s-endian",
                         options->big_endian ? "big" : "little");
    }
    if (options->channel && format != &format_exr && format != &format_npz) {
        return raster_keep_named(array, options->channel, error);
    }
    return STATUS_OK;
}

// For "FILE.npz/NAME" it opens the archive, and sets the name as the channel to read.
static FILE *open_input(const char *path, struct read_options *options)
{
    FILE *stream = fopen(path, "rbe");
    const char *end = stream || errno != ENOTDIR ? NULL : strcasestr(path, ".npz/");
    if (!end) {
        return stream;
    }
    options->channel = end + strlen(".npz/");
    char *archive = strndup(path, (size_t)(options->channel - 1 - path));
    stream = archive ? fopen(archive, "rbe") : NULL;
    free(archive);
    return stream;
}

enum status format_read_file(const char *path, struct ndarray *array, struct error *error)
{
    return format_read_as(path, NULL, array, error);
}

enum status format_read_as(const char *path, const struct read_options *options,
                           struct ndarray *array, struct error *error)
{
    *array = (struct ndarray){0};
    if (named_file_is_input(path)) {
        if (named_file_read(path, array, error) == STATUS_OK && options) {
            apply_options(&format_npy, options, array, error);
        }
        return error_within(error, "%s", path);
    }
    bool piped = strcmp(path, "-") == 0;
    const char *name = piped ? "standard input" : path;
    struct contents file = {.name = name};
    if (options) {
        file.options = *options;
    }
    FILE *stream = piped ? stdin : open_input(path, &file.options);
    if (!stream) {
        return error_errno(error, STATUS_NOT_FOUND, "cannot open %s", path);
    }
    if (read_more(stream, FIRST_READ_BYTES, &file, error) == STATUS_OK) {
        const struct format *format = recognise(path, &file, error);
        if (format && read_rest(stream, &file, error) == STATUS_OK) {
            if (format == &format_text) {
                read_text(&file, options != NULL, array, error);
            } else {
                format->read(&file, array, error);
            }
        }
        if (!error->status) {
            apply_options(format, &file.options, array, error);
        }
    }
    free(file.bytes.items);
    if (!piped) {
        fclose(stream);
    }
    return error_within(error, "%s", name);
}
