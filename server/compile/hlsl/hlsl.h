// The front end for HLSL, in the dialects of Unity and Direct3D 11. See docs/hlsl.md.
#pragma once

#include "server/compile/compilation.h"

// As front_end_translate. It needs slang_load to have been called.
enum status hlsl_translate(struct compilation *compilation, struct text *spirv,
                           struct error *error);

enum status hlsl_list_kernels(struct compilation *compilation, string_list *names,
                              struct error *error);
