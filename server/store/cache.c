// Compiled kernels, kept in the state folder. A file's time says when it was last used.
#include "server/store/cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/array.h"
#include "server/base/arithmetic.h"

#define FOLDER "kernels"

// What the smallest file counts as. It bounds their number, and so the time to list them.
enum {
    SMALLEST_ENTRY_BYTES = 16 << 10
};

struct path {
    char text[sizeof FOLDER "/" + 2 * sizeof(struct cache_key)];
};

static struct path path_of(const struct cache_key *key)
{
    struct path path = {FOLDER "/"};
    size_t start = strlen(path.text);
    sodium_bin2hex(path.text + start, sizeof path.text - start, key->hash, sizeof key->hash);
    return path;
}

struct cache_key cache_key_for(uint8_t request_type, const void *request, size_t size)
{
    struct stat program = {0};
    stat("/proc/self/exe", &program);
    const int64_t context[] = {program.st_size, program.st_mtim.tv_sec, program.st_mtim.tv_nsec,
                               request_type};
    struct cache_key key;
    crypto_generichash(key.hash, sizeof key.hash, request, size, (const uint8_t *)context,
                       sizeof context);
    return key;
}

enum status cache_read(int store, const struct cache_key *key, void **data, size_t *size,
                       struct error *error)
{
    struct path path = path_of(key);
    if (!store_read(store, path.text, data, size, error)) {
        utimensat(store, path.text, NULL, 0);
    }
    return error->status;
}

struct entry {
    char name[NAME_MAX + 1];
    double used_at;
    uint64_t size;
};

static int compare_newest_first(const void *a, const void *b)
{
    double left = ((const struct entry *)a)->used_at;
    double right = ((const struct entry *)b)->used_at;
    return (left < right) - (left > right);
}

static void evict(DIR *folder, uint64_t bound)
{
    ARRAY(struct entry) entries = {0};
    for (const struct dirent *item; (item = readdir(folder));) {
        struct stat file;
        bool is_file = fstatat(dirfd(folder), item->d_name, &file, 0) == 0 && S_ISREG(file.st_mode);
        struct entry *entry = is_file ? array_push(&entries) : NULL;
        if (entry) {
            snprintf(entry->name, sizeof entry->name, "%s", item->d_name);
            entry->used_at = (double)file.st_mtim.tv_sec + (double)file.st_mtim.tv_nsec / 1e9;
            entry->size = larger((uint64_t)file.st_size, SMALLEST_ENTRY_BYTES);
        }
    }
    if (!entries.items) {
        return;
    }
    qsort(entries.items, entries.count, sizeof *entries.items, compare_newest_first);
    uint64_t total = 0;
    for (size_t i = 0; i < entries.count; i++) {
        total += entries.items[i].size;
        if (total > bound) {
            unlinkat(dirfd(folder), entries.items[i].name, 0);
        }
    }
    free(entries.items);
}

enum status cache_write(int store, const struct cache_key *key, const void *data, size_t size,
                        uint64_t bound, struct error *error)
{
    mkdirat(store, FOLDER, 0700);
    int descriptor = openat(store, FOLDER, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *folder = descriptor < 0 ? NULL : fdopendir(descriptor);
    if (!folder) {
        error_errno(error, STATUS_STORAGE, "cannot open '" FOLDER "' in the state folder");
        close(descriptor);
        return error->status;
    }
    if (larger(size, SMALLEST_ENTRY_BYTES) <= bound) {
        store_write(store, path_of(key).text, data, size, error);
    }
    evict(folder, bound);
    closedir(folder);
    return error->status;
}
