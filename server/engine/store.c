// The state folder.
#include "server/engine/store.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FORMAT_VERSION = 1
};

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
    char partial[PATH_MAX];
    for (const char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        snprintf(partial, sizeof partial, "%.*s", (int)(end - path), path);
        if (mkdir(partial, 0700) != 0 && errno != EEXIST) {
            return error_errno(error, STATUS_SYSTEM, "cannot make the state folder %s", path);
        }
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

static enum status read_checked(FILE *stream, void **data, size_t *size, struct error *error)
{
    struct header header;
    struct stat file;
    if (fstat(fileno(stream), &file) != 0 || fread(&header, sizeof header, 1, stream) != 1) {
        return error_set(error, STATUS_MALFORMED, "it is cut short");
    }
    if (memcmp(header.magic, "KILN", 4) == 0 && le32toh(header.version) > FORMAT_VERSION) {
        return error_set(error, STATUS_UNSUPPORTED, "a later release wrote it, in format %u",
                         le32toh(header.version));
    }
    *size = (size_t)file.st_size - sizeof header;
    *data = malloc(*size + 1);
    if (!*data) {
        return error_no_memory(error);
    }
    struct header expected = header_for(*data, fread(*data, 1, *size, stream));
    if (memcmp(&header, &expected, sizeof header) != 0) {
        free(*data);
        *data = NULL;
        return error_set(error, STATUS_MALFORMED, "it is damaged");
    }
    return STATUS_OK;
}

enum status store_read(int store, const char *name, void **data, size_t *size, struct error *error)
{
    FILE *stream = open_stream(store, name, O_RDONLY, "rb");
    if (!stream) {
        return error_errno(error, errno == ENOENT ? STATUS_NOT_FOUND : STATUS_SYSTEM,
                           "cannot open '%s' in the state folder", name);
    }
    read_checked(stream, data, size, error);
    fclose(stream);
    return error_within(error, "cannot read '%s' in the state folder", name);
}

enum status store_write(int store, const char *name, const void *data, size_t size,
                        struct error *error)
{
    char draft[NAME_MAX + 1];
    snprintf(draft, sizeof draft, "%s~", name);
    struct header header = header_for(data, size);
    FILE *stream = open_stream(store, draft, O_WRONLY | O_CREAT | O_TRUNC, "wb");
    if (!stream || fwrite(&header, sizeof header, 1, stream) != 1 ||
        fwrite(data, 1, size, stream) != size || fflush(stream) != 0 ||
        fsync(fileno(stream)) != 0 || renameat(store, draft, store, name) != 0 ||
        fsync(store) != 0) {
        error_errno(error, STATUS_SYSTEM, "cannot write '%s' in the state folder", name);
        unlinkat(store, draft, 0);
    }
    if (stream) {
        fclose(stream);
    }
    return error->status;
}
