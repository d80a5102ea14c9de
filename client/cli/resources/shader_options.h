// The options that say how to compile a file.
#pragma once

#include "client/cli/resources/named.h"

struct shader_options {
    const char *kernel;
    struct words defines;
    struct words include_paths;
    char name[NAMED_TEXT_BYTES]; // room for shader_describe
};

// Rows for the option table of a command whose `settings` have these as `shader`.
// clang-format off
#define SHADER_OPTIONS(settings, kernel_help)                                                      \
    {"kernel", "NAME", parse_text, offsetof(settings, shader.kernel), kernel_help},                \
    {"define", "NAME[=TEXT]", parse_list, offsetof(settings, shader.defines), "define a macro",    \
     .letter = 'D'},                                                                               \
    {"include", "DIR", parse_list, offsetof(settings, shader.include_paths),                       \
     "also look here for included files", .letter = 'I'}
// clang-format on

// `source` is a file or @NAME. This ends the lists in NULL, as libkiln wants them, so call it once.
// `desc` borrows from `options`.
enum status shader_describe(struct invocation *call, struct shader_options *options,
                            const char *source, kiln_kernel_desc *desc);
