// Named buffers in the place of files.
#include "client/cli/formats/named_file.h"

#include <unistd.h>

static struct named_file_access daemon_access;

void named_file_set_access(struct named_file_access access)
{
    daemon_access = access;
}

bool named_file_may_be(const char *path)
{
    return path[0] == '@' && daemon_access.context;
}

bool named_file_is_input(const char *path)
{
    return named_file_may_be(path) && access(path, F_OK) != 0;
}

enum status named_file_read(const char *path, struct ndarray *array, struct error *error)
{
    return daemon_access.read(daemon_access.context, path + 1, array, error);
}

enum status named_file_write(const char *path, const struct ndarray *array, kiln_buffer *buffer,
                             struct error *error)
{
    daemon_access.write(daemon_access.context, path + 1, array, buffer, error);
    return error_within(error, "cannot write %s", path);
}
