// printf, assert and line numbers in GLSL.
//
// glslang 12 garbles each string of a module that is not ASCII, so that the module may not even be
// valid. So printf's formats pass through it escaped, and its copy of the source is dropped.
#pragma once

#include <shaderc/shaderc.h>

#include "server/compile/common/compilation.h"

// Asks for line numbers, and defines KILN, printf and assert unless the shader has its own.
void glsl_configure_debugging(const struct compilation *compilation,
                              shaderc_compile_options_t options);

// Gives the text that shaderc is to see in place of a file's.
struct text glsl_escape_formats(struct arena *arena, struct text source);

// Copies shaderc's SPIR-V, with the formats restored.
struct text glsl_restore_formats(struct arena *arena, shaderc_compilation_result_t result);
