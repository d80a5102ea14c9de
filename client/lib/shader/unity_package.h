// Finds the folder of a Unity package by its name, where that is not the folder's own.
#pragma once

#include <limits.h>

#include "proto/text.h"

// `folder` ends in a slash. Sets `path` to that folder itself, if its package.json has the name. Or
// else, if `folder` is a project's root, to the folder in Packages that has the name, or to where
// the manifest's "file:" entry points.
bool unity_package_find(struct text folder, struct text name, char path[PATH_MAX]);
