// The front end for GLSL.
#pragma once

#include "server/compile/common/compilation.h"

// The SPIR-V is not validated yet. Errors and warnings start with their file and line.
enum status glsl_translate(struct compilation *compilation, struct text *spirv,
                           struct error *error);
