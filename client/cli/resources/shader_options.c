// The options that say how to compile a file.
#include "client/cli/resources/shader_options.h"

enum status shader_describe(struct invocation *call, struct shader_options *options,
                            const char *source, kiln_kernel_desc *desc)
{
    *desc = KILN_DESC(kiln_kernel_desc, .entry = options->kernel);
    if (source[0] != '@') {
        parse_list(NULL, &options->defines, &call->error);
        parse_list(NULL, &options->include_paths, &call->error);
        desc->path = source;
        desc->defines = options->defines.list.items;
        desc->include_paths = options->include_paths.list.items;
    } else if (options->defines.list.count || options->include_paths.list.count) {
        command_misused(call,
                        "%s got its macros and includes from 'kiln kernel add', so it takes "
                        "no -D or -I",
                        source);
    } else {
        desc->name = named_parse(call, source + 1, options->name);
    }
    return call->error.status;
}
