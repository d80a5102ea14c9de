// Fuzzes the readers of the state folder. An input is a byte that picks a file, a byte of flags,
// and the file's contents. The other files are sound, and must stay readable whatever this one
// holds.
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/named/object_store.h"
#include "server/store/token_table.h"
#include "tests/fuzz/fuzz.h"
#include "tests/remove_folder.h"

enum {
    HAS_HEADER = 1, // the input is the whole file; otherwise it gets a sound header
    IS_FOLDER = 2,
    IS_COMMITTED = 4,
};

// seeds.py has the same list.
static const char *const names[] = {
    "objects/buffer@user:1@a.label",
    "objects/buffer@user:1@a.data",
    "objects/kernel@user:1@a.label",
    "objects/buffer@user:1@a.label~",
    "objects/commit",
    "tokens",
};

// The msgpack of {"size": 4, "grants": {}, "label": {"size": 0}}.
static const char sound_label[] = "\x83\xa4size\x04\xa6grants\x80\xa5label\x81\xa4size\x00";

int skip_sync(int descriptor) REPLACES(fsync);
int skip_sync(int descriptor)
{
    (void)descriptor;
    return 0;
}

static void put(int store, const char *name, const void *data, size_t size)
{
    enum status status = store_write(store, name, data, size, &(struct error){0});
    assert(status == STATUS_OK);
}

static void put_input(int store, const char *name, uint8_t flags, const uint8_t *data, size_t size)
{
    unlinkat(store, name, 0);
    if (flags & IS_FOLDER) {
        mkdirat(store, name, 0700);
    } else if (flags & HAS_HEADER) {
        int file = openat(store, name, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
        ssize_t written = write(file, data, size);
        assert(written == (ssize_t)size);
        close(file);
    } else {
        put(store, name, data, size);
    }
}

static void read_entry(const struct named *named)
{
    static const atomic_bool never;
    char data[256];
    struct error error = {0};
    struct error check = {0};
    bool is_neighbour = strcmp(named->place.name, "sound") == 0;
    assert(named->damage ? !is_neighbour : named->label.bytes.count > 0);
    if (named->size <= sizeof data) {
        fuzz_check_status(object_store_read_data(named, data, &error), &error);
        object_store_check_data(named, &never, &check);
        assert(check.status == error.status && !(is_neighbour && error.status));
    }
}

static void read_all(int store)
{
    struct catalog catalog;
    struct error error = {0};
    static const struct limits limits = {.client_memory = UINT64_MAX, .owner_memory = UINT64_MAX};
    static struct scheduler scheduler;
    scheduler.desc.limits = &limits;
    catalog_init(&catalog, &scheduler);
    object_store_open(&catalog, store, &error);
    assert(error.status == STATUS_OK);
    const struct directory *directory = directory_of(catalog_find_owner(&catalog, "user:1"));
    assert(directory->entries.count >= 2);
    for (size_t i = 0; i < directory->entries.count; i++) {
        read_entry(directory->entries.items[i]);
    }
    catalog_free(&catalog);
    close(catalog.folder);
    struct token_table *tokens = token_table_load(store, &error);
    assert(!tokens == (error.status == STATUS_STORAGE));
    token_table_free(tokens);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char folder[] = "/tmp/kiln-fuzz-XXXXXX";
    if (size < 2 || !mkdtemp(folder)) {
        return 0;
    }
    int store = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    mkdirat(store, "objects", 0700);
    put(store, "objects/buffer@user:1@sound.label", sound_label, sizeof sound_label - 1);
    put(store, "objects/buffer@user:1@sound.data", "four", 4);
    put(store, names[0], sound_label, sizeof sound_label - 1);
    put(store, names[1], "four", 4);
    if (data[1] & IS_COMMITTED) {
        put(store, "objects/commit", "", 0);
    }
    put_input(store, names[data[0] % COUNT_OF(names)], data[1], data + 2, size - 2);
    read_all(store);
    close(store);
    remove_folder(folder);
    return 0;
}
