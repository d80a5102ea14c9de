// The options that say how to compile a file.
#include "client/cli/shader.h"

enum status shader_describe(struct shader_options *options, const char *path,
                            kiln_kernel_desc *desc, struct error *error)
{
    parse_list(NULL, &options->defines, error);
    parse_list(NULL, &options->include_paths, error);
    *desc = KILN_DESC(kiln_kernel_desc, .path = path, .entry = options->kernel,
                      .defines = options->defines.list.items,
                      .include_paths = options->include_paths.list.items);
    return error->status;
}
