// NumPy's .npz, by minizip: an archive of .npy files, of which one is read.
#include <inttypes.h>
#include <minizip/unzip.h>
#include <stdlib.h>
#include <strings.h>

#include "client/cli/formats/format.h"

#define EXTENSION ".npy"

enum {
    NAME_BYTES = 256,
    READ_BYTES = 1 << 20, // memory grows with what unpacks, not with what the archive claims
};

// From the array that is least likely to be the wanted one to the most.
enum rating {
    RATING_NONE,
    RATING_ANY,
    RATING_RELATED, // such as clean_depth
    RATING_NAMED,
};

struct choice {
    unz64_file_pos place;
    uint64_t size;
    enum rating rating;
    size_t ties;
    char names[NAME_BYTES]; // of all the arrays, as far as they fit
};

static enum status refuse_damage(struct error *error)
{
    return error_set(error, STATUS_INVALID, "the .npz or zip archive is cut short or damaged");
}

static enum rating rate(const char *name, const struct read_options *options)
{
    if (options->channel) {
        return strcmp(name, options->channel) == 0 ? RATING_NAMED : RATING_NONE;
    }
    if (!options->wants_depth || !strcasestr(name, "depth")) {
        return RATING_ANY;
    }
    return strcasecmp(name, "depth") == 0 ? RATING_NAMED : RATING_RELATED;
}

static void consider(unzFile archive, char *name, uint64_t size, const struct read_options *options,
                     struct choice *choice)
{
    char *dot = strrchr(name, '.');
    if (!dot || strcmp(dot, EXTENSION) != 0) {
        return;
    }
    *dot = '\0';
    size_t used = strlen(choice->names);
    snprintf(choice->names + used, sizeof choice->names - used, "%s%.100s", used ? ", " : "", name);
    enum rating rating = rate(name, options);
    choice->ties += rating == choice->rating;
    if (rating > choice->rating) {
        unzGetFilePos64(archive, &choice->place);
        choice->size = size;
        choice->rating = rating;
        choice->ties = 0;
    }
}

static enum status choose(unzFile archive, const struct read_options *options,
                          struct choice *choice, struct error *error)
{
    int result = unzGoToFirstFile(archive);
    for (; result == UNZ_OK; result = unzGoToNextFile(archive)) {
        char name[NAME_BYTES] = "";
        unz_file_info64 about;
        if (unzGetCurrentFileInfo64(archive, &about, name, sizeof name - 1, NULL, 0, NULL, 0)) {
            return refuse_damage(error);
        }
        consider(archive, name, about.uncompressed_size, options, choice);
    }
    if (result != UNZ_END_OF_LIST_OF_FILE) {
        return refuse_damage(error);
    }
    if (!choice->names[0]) {
        return error_set(error, STATUS_UNSUPPORTED,
                         "it is a zip archive such as .xlsx or .pt, with no NumPy arrays; save the "
                         "numbers with numpy.save, or as CSV");
    }
    if (!choice->rating || choice->ties) {
        return error_set(error, STATUS_NOT_FOUND, "%s; give FILE.npz/NAME%s with one of: %s",
                         choice->rating ? "it holds several arrays" : "no array has that name",
                         options->wants_depth ? " or --channel" : "", choice->names);
    }
    if (choice->size > NDARRAY_MOST_BYTES) {
        return error_set(error, STATUS_OVER_LIMIT, "the array is past the limit of %" PRIu64 " GiB",
                         NDARRAY_MOST_BYTES >> 30);
    }
    return STATUS_OK;
}

static enum status unpack(unzFile archive, const struct choice *choice, struct contents *member,
                          struct error *error)
{
    if (unzGoToFilePos64(archive, &choice->place) || unzOpenCurrentFile(archive)) {
        return refuse_damage(error);
    }
    int size;
    do {
        if (!array_reserve(&member->bytes, READ_BYTES)) {
            return error_no_memory(error);
        }
        size = unzReadCurrentFile(archive, member->bytes.items + member->bytes.count, READ_BYTES);
        member->bytes.count += size > 0 ? (size_t)size : 0;
    } while (size > 0);
    member->bytes.items[member->bytes.count] = '\0';
    // Closing checks the CRC.
    if (size < 0 || member->bytes.count != choice->size || unzCloseCurrentFile(archive) ||
        strncmp((char *)member->bytes.items, format_npy.magic, strlen(format_npy.magic)) != 0) {
        return refuse_damage(error);
    }
    return STATUS_OK;
}

static void *open_bytes(void *user, const void *name, int mode)
{
    (void)name;
    (void)mode;
    const struct contents *file = user;
    return fmemopen(file->bytes.items, file->bytes.count, "rb");
}

static enum status read_npz(struct contents *file, struct ndarray *array, struct error *error)
{
    zlib_filefunc64_def stream;
    fill_fopen64_filefunc(&stream);
    stream.zopen64_file = open_bytes;
    stream.opaque = file;
    unzFile archive = unzOpen2_64(file->name, &stream);
    if (!archive) {
        return refuse_damage(error);
    }
    struct choice choice = {0};
    struct contents member = {.name = file->name};
    if (!choose(archive, &file->options, &choice, error) &&
        !unpack(archive, &choice, &member, error)) {
        format_npy.read(&member, array, error);
    }
    free(member.bytes.items);
    unzClose(archive);
    return error->status;
}

const struct format format_npz = {.magic = "PK\3\4", .read = read_npz};
