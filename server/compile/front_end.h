// From a request's files to SPIR-V.
#pragma once

#include "server/compile/compilation.h"

// The result is not validated yet. Errors and warnings start with their file and line.
enum status front_end_translate(struct compilation *compilation, struct text *spirv,
                                struct error *error);

// Names at least one kernel, without compiling any.
enum status front_end_list_kernels(struct compilation *compilation, string_list *names,
                                   struct error *error);
