// Remembers the names of resident buffers across restarts.
#include "server/named/residents.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/base/log.h"
#include "server/base/name.h"

#define FOLDER "resident"

// Of one owner. Past this, the names that were taken longest ago are forgotten.
enum {
    MAX_LOST_NAMES = 4096
};

struct marker {
    struct place place;
    time_t made;
};

struct path {
    char text[sizeof FOLDER + OWNER_BYTES + LIMIT_NAME_BYTES + 1];
};

static struct path path_of(const struct place *place)
{
    struct path path;
    snprintf(path.text, sizeof path.text, FOLDER "/%s@%s", place->owner->name, place->name);
    return path;
}

static int store_of(const struct place *place)
{
    return directory_of(place->owner)->catalog->store;
}

void residents_add(const struct place *place)
{
    mkdirat(store_of(place), FOLDER, 0700);
    if (mknodat(store_of(place), path_of(place).text, S_IFREG | 0600, 0) != 0 && errno != EEXIST) {
        log_warning("cannot note the name '%s' in the state folder: %m", place->name);
    }
}

void residents_remove(const struct place *place)
{
    unlinkat(store_of(place), path_of(place).text, 0);
}

// False for a file that is not ours.
static bool read_marker(struct catalog *catalog, const char *file, struct marker *marker)
{
    struct place *place = &marker->place;
    const char *at = strchr(file, '@');
    char owner[OWNER_BYTES];
    struct error error = {0};
    struct stat about;
    place->kind = OBJECT_RESOURCE;
    if (!at || name_read_owner((struct text){file, at - file}, owner, &error) ||
        name_read(text_of(at + 1), LIMIT_NAME_BYTES, place->name, &error) ||
        !(place->owner = catalog_owner(catalog, owner)) ||
        fstatat(catalog->store, path_of(place).text, &about, 0) != 0) {
        return false;
    }
    marker->made = about.st_mtime;
    return true;
}

static int newest_first(const void *a, const void *b)
{
    time_t left = ((const struct marker *)a)->made;
    time_t right = ((const struct marker *)b)->made;
    return (left < right) - (left > right);
}

static void note_lost(const struct place *place)
{
    struct directory *directory = directory_of(place->owner);
    if (catalog_at(place) || directory->lost.count == MAX_LOST_NAMES) {
        residents_remove(place);
    } else if (array_reserve(&directory->lost, 1)) {
        memcpy(directory->lost.items[directory->lost.count++].text, place->name,
               sizeof place->name);
    }
}

void residents_find_lost(struct catalog *catalog)
{
    struct dirent **files = NULL;
    int file_count = scandirat(catalog->store, FOLDER, &files, NULL, NULL);
    struct marker *markers = file_count > 0 ? calloc((size_t)file_count, sizeof *markers) : NULL;
    size_t count = 0;
    for (int i = 0; i < file_count; i++) {
        count += markers && read_marker(catalog, files[i]->d_name, &markers[count]);
        free(files[i]);
    }
    free(files);
    if (count) {
        qsort(markers, count, sizeof *markers, newest_first);
    }
    for (size_t i = 0; i < count; i++) {
        note_lost(&markers[i].place);
    }
    free(markers);
}
