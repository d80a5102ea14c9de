// The front end for HLSL, in the dialects of Unity and Direct3D 11. See docs/hlsl.md.
#pragma once

#include "server/compile/common/compilation.h"

// Call slang_load first. The SPIR-V is not validated yet. Messages start with their file and line.
enum status hlsl_translate(struct compilation *compilation, struct text *spirv,
                           struct error *error);

enum status hlsl_list_kernels(struct compilation *compilation, string_list *names,
                              struct error *error);

// Gives resources and members the names that they have in the HLSL source, before reflection.
pass pass_restore_hlsl_names;

// After reflection, swaps matrices' rows and columns, and adds the unused names that Slang dropped.
pass pass_describe_hlsl;
