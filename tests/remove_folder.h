// Removes a test's temporary folder.
#pragma once

#include <ftw.h>
#include <stdio.h>

static inline int remove_entry(const char *path, const struct stat *about, int kind,
                               struct FTW *place)
{
    (void)about, (void)kind, (void)place;
    return remove(path);
}

// Removes all that it holds too, and follows no link. Returns 0 for a success.
static inline int remove_folder(const char *path)
{
    return nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}
