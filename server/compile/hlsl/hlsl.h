// The front end for HLSL, in the dialects of Unity and Direct3D 11. See docs/hlsl.md.
//
// Its folders, each of which uses those before it:
//   preprocess/  tokens, macros, includes and Unity's pragmas
//   emit/        SPIR-V instructions, the folding of constants, the removal of dead code
//   values/      HLSL's types, conversions, operators, variables and resources
//   intrinsics/  the built-in functions and methods
//   parse/       the grammar
#pragma once

#include "server/compile/common/compilation.h"

// Fills in `compilation->module`. Messages start with their file and line.
enum status hlsl_translate(struct compilation *compilation, struct error *error);

enum status hlsl_list_kernels(struct compilation *compilation, string_list *names,
                              struct error *error);

// Puts the kernel's file and line before an error that a pass found.
enum status hlsl_locate_error(const struct compilation *compilation, struct error *error);

// After reflection, adds the unused names, which the module does not have.
pass pass_describe_hlsl;
