// Finds and makes folders.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

bool folder_exists(const char *path);

// Makes whichever of the folder and its parents are missing. Sets errno if it fails.
bool folder_make(const char *path, mode_t mode);
