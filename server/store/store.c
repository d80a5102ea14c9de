// The state folder.
//
// A file's new contents are first written to a draft, NAME~, which is then renamed. To change
// several files at once, all their drafts are written, and then an empty file named `commit`: while
// that exists, recovery adopts the drafts. An empty draft stands for a removal.
#include "server/store/store.h"

#include <dirent.h>
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sodium.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/folder.h"

enum {
    FORMAT_VERSION = 1
};

static const char commit_name[] = "commit";

// Numbers are little-endian.
struct header {
    char magic[4];
    uint32_t version;
    uint64_t size;
    uint8_t checksum[32]; // BLAKE2b of the data that follows
};

static struct header header_for(const void *data, size_t size)
{
    struct header header = {{'K', 'I', 'L', 'N'}, htole32(FORMAT_VERSION), htole64(size)};
    crypto_generichash(header.checksum, sizeof header.checksum, data, size, NULL, 0);
    return header;
}

enum status store_open(const char *path, int *store, struct error *error)
{
    if (!folder_make(path, 0700)) {
        return error_errno(error, STATUS_SYSTEM, "cannot make the state folder %s", path);
    }
    *store = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (*store < 0) {
        return error_errno(error, STATUS_SYSTEM, "cannot open the state folder %s", path);
    }
    if (flock(*store, LOCK_EX | LOCK_NB) != 0) {
        close(*store);
        return error_set(error, STATUS_BUSY,
                         "another daemon is using the state folder %s; give --state-dir", path);
    }
    return STATUS_OK;
}

static FILE *open_stream(int store, const char *name, int flags, const char *mode)
{
    int descriptor = openat(store, name, flags | O_CLOEXEC, 0600);
    FILE *stream = descriptor < 0 ? NULL : fdopen(descriptor, mode);
    if (descriptor >= 0 && !stream) {
        close(descriptor);
    }
    return stream;
}

// Allocates `*data`, unless it is given, and then `*size` must be right.
static enum status read_checked(FILE *stream, void **data, size_t *size, struct error *error)
{
    struct header header;
    struct stat file;
    if (fstat(fileno(stream), &file) != 0 || fread(&header, sizeof header, 1, stream) != 1) {
        return error_set(error, STATUS_STORAGE, "it is damaged: it is cut short");
    }
    if (memcmp(header.magic, "KILN", 4) == 0 && le32toh(header.version) > FORMAT_VERSION) {
        return error_set(error, STATUS_STORAGE,
                         "it is damaged, or a later release wrote it in format %u",
                         le32toh(header.version));
    }
    size_t stored = (size_t)file.st_size - sizeof header;
    if (stored != le64toh(header.size) || (*data && stored != *size)) {
        return error_set(error, STATUS_STORAGE, "it is damaged: its size is wrong");
    }
    *size = stored;
    if (!*data && !(*data = malloc(stored + 1))) {
        return error_no_memory(error);
    }
    struct header expected = header_for(*data, fread(*data, 1, stored, stream));
    if (memcmp(&header, &expected, sizeof header) != 0) {
        return error_set(error, STATUS_STORAGE, "it is damaged: its checksum is wrong");
    }
    return STATUS_OK;
}

static enum status read_file(int store, const char *name, void **data, size_t *size,
                             struct error *error)
{
    FILE *stream = open_stream(store, name, O_RDONLY, "rb");
    if (!stream) {
        return error_errno(error, errno == ENOENT && !*data ? STATUS_NOT_FOUND : STATUS_STORAGE,
                           "cannot open '%s' in the state folder", name);
    }
    read_checked(stream, data, size, error);
    fclose(stream);
    return error_within(error, "cannot read '%s' in the state folder", name);
}

enum status store_read(int store, const char *name, void **data, size_t *size, struct error *error)
{
    *data = NULL;
    if (read_file(store, name, data, size, error)) {
        free(*data);
        *data = NULL;
    }
    return error->status;
}

enum status store_read_into(int store, const char *name, void *data, size_t size,
                            struct error *error)
{
    return read_file(store, name, &data, &size, error);
}

struct draft {
    char name[NAME_MAX + 2];
};

static struct draft draft_of(const char *name)
{
    struct draft draft;
    snprintf(draft.name, sizeof draft.name, "%s~", name);
    return draft;
}

// These give false after a failure, with errno set.
static bool write_file(int folder, const char *name, const void *data, size_t size)
{
    struct header header = header_for(data, data ? size : 0);
    FILE *stream = open_stream(folder, name, O_WRONLY | O_CREAT | O_TRUNC, "wb");
    if (!stream) {
        return false;
    }
    bool written = !data || (fwrite(&header, sizeof header, 1, stream) == 1 &&
                             fwrite(data, 1, size, stream) == size && fflush(stream) == 0);
    written = written && fsync(fileno(stream)) == 0;
    int cause = errno;
    fclose(stream);
    errno = cause;
    return written;
}

static bool remove_file(int folder, const char *name)
{
    return faccessat(folder, name, F_OK, 0) != 0 ? errno == ENOENT : unlinkat(folder, name, 0) == 0;
}

static bool adopt_draft(int folder, const char *name)
{
    struct draft draft = draft_of(name);
    struct stat file;
    if (fstatat(folder, draft.name, &file, 0) != 0) {
        return false;
    }
    return file.st_size ? renameat(folder, draft.name, folder, name) == 0
                        : remove_file(folder, name) && remove_file(folder, draft.name);
}

// The file `commit` must outlast the renames, and be gone before any later draft appears.
static bool end_commit(int folder)
{
    return fsync(folder) == 0 && remove_file(folder, commit_name) && fsync(folder) == 0;
}

enum status store_write(int store, const char *name, const void *data, size_t size,
                        struct error *error)
{
    struct draft draft = draft_of(name);
    if (!write_file(store, draft.name, data, size) || !adopt_draft(store, name) ||
        fsync(store) != 0) {
        error_errno(error, STATUS_STORAGE, "cannot write '%s' in the state folder", name);
        remove_file(store, draft.name);
    }
    return error->status;
}

static enum status write_drafts(int part, const struct store_file *files, size_t count,
                                struct error *error)
{
    for (const struct store_file *file = files; file < files + count && !error->status; file++) {
        if (!write_file(part, draft_of(file->name).name, file->data, file->size)) {
            error_errno(error, STATUS_STORAGE, "cannot write '%s' in the state folder", file->name);
        }
    }
    if (!error->status && count > 1 &&
        (fsync(part) != 0 || !write_file(part, commit_name, NULL, 0))) {
        error_errno(error, STATUS_STORAGE, "cannot write in the state folder");
    }
    if (!error->status) {
        return STATUS_OK;
    }
    bool undone = end_commit(part);
    for (size_t i = 0; i < count && undone; i++) {
        undone = remove_file(part, draft_of(files[i].name).name);
    }
    // A draft that is left would be taken for a part of the next commit.
    error->status = undone ? error->status : STATUS_OUTCOME_UNKNOWN;
    return error->status;
}

enum status store_commit(int part, const struct store_file *files, size_t count,
                         struct error *error)
{
    if (write_drafts(part, files, count, error)) {
        return error->status;
    }
    bool done = count < 2 || fsync(part) == 0;
    for (size_t i = 0; i < count && done; i++) {
        done = adopt_draft(part, files[i].name);
    }
    if (!done || !(count < 2 ? fsync(part) == 0 : end_commit(part))) {
        error_errno(error, STATUS_OUTCOME_UNKNOWN, "cannot finish a change to the state folder");
    }
    return error->status;
}

static int is_draft(const struct dirent *file)
{
    return file->d_name[strlen(file->d_name) - 1] == '~';
}

static bool recover(int part)
{
    bool committed = faccessat(part, commit_name, F_OK, 0) == 0;
    struct dirent **drafts = NULL;
    int count = scandirat(part, ".", &drafts, is_draft, NULL);
    bool done = count >= 0;
    for (int i = 0; i < count; i++) {
        char *name = drafts[i]->d_name;
        if (committed) {
            name[strlen(name) - 1] = '\0';
        }
        done = done && (committed ? adopt_draft(part, name) : remove_file(part, name));
        free(drafts[i]);
    }
    free(drafts);
    return done && (!committed || end_commit(part));
}

enum status store_open_part(int store, const char *name, int *part, struct error *error)
{
    bool exists = mkdirat(store, name, 0700) == 0 ? fsync(store) == 0 : errno == EEXIST;
    *part = exists ? openat(store, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (*part < 0 || !recover(*part)) {
        error_errno(error, STATUS_STORAGE, "cannot open '%s' in the state folder", name);
    }
    return error->status;
}
