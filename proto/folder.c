// Finds and makes folders.
#include "proto/folder.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

bool folder_exists(const char *path)
{
    struct stat about;
    return stat(path, &about) == 0 && S_ISDIR(about.st_mode);
}

bool folder_make(const char *path, mode_t mode)
{
    char partial[PATH_MAX];
    if (strlen(path) >= sizeof partial) {
        errno = ENAMETOOLONG;
        return false;
    }
    for (const char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        snprintf(partial, sizeof partial, "%.*s", (int)(end - path), path);
        if (mkdir(partial, mode) != 0 && errno != EEXIST) {
            return false;
        }
    }
    return true;
}
