// Lets "@NAME", a named buffer, stand wherever a file of an array does. Formats know no daemon, so
// the program says how to reach one.
#pragma once

#include <kiln/kiln.h>

#include "client/cli/array/ndarray.h"

// Both may be called from any thread, and from libkiln's callbacks unless `buffer` is given.
struct named_file_access {
    enum status (*read)(void *context, const char *name, struct ndarray *array,
                        struct error *error);
    // Names `buffer` or, if that is NULL, a new one that holds the array.
    enum status (*write)(void *context, const char *name, const struct ndarray *array,
                         kiln_buffer *buffer, struct error *error);
    void *context;
};

// Until this is called, every path is a file's.
void named_file_set_access(struct named_file_access access);

// Whether a path to read means a named buffer: it starts with '@', and no file has that name.
bool named_file_is_input(const char *path);

// Whether it may mean one when it is written. A known extension still makes it a file's.
bool named_file_may_be(const char *path);

enum status named_file_read(const char *path, struct ndarray *array, struct error *error);
enum status named_file_write(const char *path, const struct ndarray *array, kiln_buffer *buffer,
                             struct error *error);
