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
#include "server/base/log.h"

enum {
    FORMAT_VERSION = 1,
    CHECK_BLOCK_BYTES = 64 << 10,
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

// Without O_NONBLOCK, a FIFO in a file's place would block the opening for ever.
static FILE *open_stream(int store, const char *name, int flags, const char *mode)
{
    int descriptor = openat(store, name, flags | O_CLOEXEC | O_NONBLOCK, 0600);
    FILE *stream = descriptor < 0 ? NULL : fdopen(descriptor, mode);
    if (descriptor >= 0 && !stream) {
        close(descriptor);
    }
    return stream;
}

// A file that is open for reading, just past its header.
struct reader {
    const char *name;
    FILE *stream;
    struct header header;
    struct stat about;
    size_t size; // of its data
};

// `size` is what the data's must be, or NULL for any.
static enum status read_header(struct reader *reader, const size_t *size, struct error *error)
{
    const struct header *header = &reader->header;
    if (fstat(fileno(reader->stream), &reader->about) != 0 || !S_ISREG(reader->about.st_mode)) {
        return error_set(error, STATUS_STORAGE, "it is damaged: it is not a plain file");
    }
    if (fread(&reader->header, sizeof *header, 1, reader->stream) != 1) {
        return error_set(error, STATUS_STORAGE, "it is damaged: it is cut short");
    }
    bool has_magic = memcmp(header->magic, "KILN", sizeof header->magic) == 0;
    if (has_magic && le32toh(header->version) > FORMAT_VERSION) {
        return error_set(error, STATUS_STORAGE,
                         "it is damaged, or a later release wrote it in format %u",
                         le32toh(header->version));
    }
    reader->size = (size_t)reader->about.st_size - sizeof *header;
    if (reader->size != le64toh(header->size) || (size && reader->size != *size)) {
        return error_set(error, STATUS_STORAGE, "it is damaged: its size is wrong");
    }
    if (!has_magic || le32toh(header->version) != FORMAT_VERSION) {
        return error_set(error, STATUS_STORAGE, "it is damaged: its header is wrong");
    }
    return STATUS_OK;
}

// Call reader_close in any case. A missing file is STATUS_NOT_FOUND if any size will do.
static enum status reader_open(struct reader *reader, int store, const char *name,
                               const size_t *size, struct error *error)
{
    *reader = (struct reader){name, open_stream(store, name, O_RDONLY, "rb")};
    if (!reader->stream) {
        enum status status = errno == ENOENT && !size ? STATUS_NOT_FOUND : STATUS_STORAGE;
        error_errno(error, status, "cannot open '%s' in the state folder", name);
        return status;
    }
    return read_header(reader, size, error);
}

static enum status reader_close(struct reader *reader, struct error *error)
{
    if (reader->stream) {
        fclose(reader->stream);
        error_within(error, "cannot read '%s' in the state folder", reader->name);
    }
    return error->status;
}

static enum status compare_checksum(const struct reader *reader, const uint8_t *checksum,
                                    struct error *error)
{
    if (memcmp(checksum, reader->header.checksum, sizeof reader->header.checksum) != 0) {
        error_set(error, STATUS_STORAGE, "it is damaged: its checksum is wrong");
    }
    return error->status;
}

static enum status read_data(struct reader *reader, void *data, struct error *error)
{
    const struct header found = header_for(data, fread(data, 1, reader->size, reader->stream));
    return compare_checksum(reader, found.checksum, error);
}

enum status store_read(int store, const char *name, void **data, size_t *size, struct error *error)
{
    struct reader reader;
    *data = NULL;
    if (!reader_open(&reader, store, name, NULL, error)) {
        *size = reader.size;
        *data = malloc(reader.size + 1);
        if (*data ? read_data(&reader, *data, error) : error_no_memory(error)) {
            free(*data);
            *data = NULL;
        }
    }
    return reader_close(&reader, error);
}

enum status store_read_into(int store, const char *name, void *data, size_t size,
                            struct error *error)
{
    struct reader reader;
    if (!reader_open(&reader, store, name, &size, error)) {
        read_data(&reader, data, error);
    }
    return reader_close(&reader, error);
}

enum status store_check_header(int store, const char *name, size_t size, uint64_t *changed_ns,
                               struct error *error)
{
    struct reader reader;
    reader_open(&reader, store, name, &size, error);
    const struct timespec *changed = &reader.about.st_mtim;
    *changed_ns = (uint64_t)changed->tv_sec * 1000000000 + (uint64_t)changed->tv_nsec;
    return reader_close(&reader, error);
}

enum status store_check_data(int store, const char *name, size_t size, const atomic_bool *stop,
                             struct error *error)
{
    struct reader reader;
    if (reader_open(&reader, store, name, &size, error)) {
        return reader_close(&reader, error);
    }
    uint8_t checksum[sizeof reader.header.checksum];
    crypto_generichash_state hash;
    crypto_generichash_init(&hash, NULL, 0, sizeof checksum);
    uint8_t block[CHECK_BLOCK_BYTES];
    for (size_t count = sizeof block; count == sizeof block && !*stop;) {
        count = fread(block, 1, sizeof block, reader.stream);
        crypto_generichash_update(&hash, block, count);
    }
    crypto_generichash_final(&hash, checksum, sizeof checksum);
    if (!*stop) {
        compare_checksum(&reader, checksum, error);
    }
    return reader_close(&reader, error);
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

// Renames whatever has the name and is not a plain file, such as a folder. It would make a commit
// fail halfway, and it is not the daemon's to delete.
static bool set_aside(int part, const char *name)
{
    struct stat about;
    if (fstatat(part, name, &about, AT_SYMLINK_NOFOLLOW) != 0 || S_ISREG(about.st_mode)) {
        return true;
    }
    char aside[32];
    snprintf(aside, sizeof aside, "damaged-%08x", randombytes_random());
    log_warning("'%s' in the state folder is not a plain file, and becomes '%s'", name, aside);
    return renameat(part, name, part, aside) == 0;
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
    if (!set_aside(part, commit_name)) {
        return error_errno(error, STATUS_STORAGE, "cannot write in the state folder");
    }
    for (const struct store_file *file = files; file < files + count && !error->status; file++) {
        const struct draft draft = draft_of(file->name);
        if (!set_aside(part, draft.name) || !write_file(part, draft.name, file->data, file->size) ||
            !set_aside(part, file->name)) {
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
    const char *name = file->d_name;
    return name[0] != '.' && name[0] != '~' && name[strlen(name) - 1] == '~';
}

static bool recover_draft(int part, char *name, bool committed)
{
    if (!set_aside(part, name)) {
        return false;
    }
    if (!committed || faccessat(part, name, F_OK, 0) != 0) {
        return remove_file(part, name);
    }
    name[strlen(name) - 1] = '\0';
    return set_aside(part, name) && adopt_draft(part, name);
}

static bool recover(int part)
{
    if (!set_aside(part, commit_name)) {
        return false;
    }
    bool committed = faccessat(part, commit_name, F_OK, 0) == 0;
    struct dirent **drafts = NULL;
    int count = scandirat(part, ".", &drafts, is_draft, NULL);
    bool done = count >= 0;
    for (int i = 0; i < count; i++) {
        done = done && recover_draft(part, drafts[i]->d_name, committed);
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
