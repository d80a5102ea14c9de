// Finds the folder of a Unity package, by package.json and by the project's manifest.
#include "client/lib/shader/unity_package.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>

// Whether a JSON file has "key": "prefix...", at any depth. Sets `rest` to the rest of that value.
static bool find_entry(const char *folder, const char *file, struct text key, struct text prefix,
                       char rest[PATH_MAX])
{
    char path[PATH_MAX];
    bool fits = snprintf(path, sizeof path, "%s/%s", folder, file) < PATH_MAX;
    FILE *stream = fits ? fopen(path, "re") : NULL;
    if (!stream) {
        return false;
    }
    // Cut at its quotes, an entry is three pieces: the key, a colon, and the value.
    char *piece = NULL;
    size_t capacity = 0;
    int matched = 0;
    for (ssize_t size; matched < 3 && (size = getdelim(&piece, &capacity, '"', stream)) > 0;) {
        piece[size - 1] = '\0';
        if (matched == 2 && strncmp(piece, prefix.data, prefix.size) == 0) {
            matched = snprintf(rest, PATH_MAX, "%s", piece + prefix.size) < PATH_MAX ? 3 : 0;
        } else {
            matched = matched == 1 && strchr(piece, ':') ? 2 : text_is(key, piece);
        }
    }
    free(piece);
    fclose(stream);
    return matched == 3;
}

static bool is_package(const char *folder, struct text name)
{
    char rest[PATH_MAX];
    return find_entry(folder, "package.json", text_of("name"), name, rest) && !*rest;
}

static bool find_embedded(const char *packages, struct text name, char path[PATH_MAX])
{
    DIR *folder = opendir(packages);
    if (!folder) {
        return false;
    }
    bool found = false;
    for (const struct dirent *entry; !found && (entry = readdir(folder));) {
        found = snprintf(path, PATH_MAX, "%s/%s", packages, entry->d_name) < PATH_MAX &&
                is_package(path, name);
    }
    closedir(folder);
    return found;
}

bool unity_package_find(struct text folder, struct text name, char path[PATH_MAX])
{
    char packages[PATH_MAX];
    if (snprintf(packages, PATH_MAX, "%.*sPackages", (int)folder.size, folder.data) >= PATH_MAX) {
        return false;
    }
    snprintf(path, PATH_MAX, "%.*s", (int)folder.size, folder.data);
    if (is_package(path, name) || find_embedded(packages, name, path)) {
        return true;
    }
    char local[PATH_MAX];
    return find_entry(packages, "manifest.json", name, text_of("file:"), local) &&
           snprintf(path, PATH_MAX, "%s/%s", *local == '/' ? "" : packages, local) < PATH_MAX;
}
